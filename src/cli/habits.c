// Answers to the commands and flags that people bring from cargo and its like.
#include "cli/cli.h"

#include "driver/system/files.h"

#include <string.h>

static const struct {
    const char *word, *advice;
} HABITS[] = {
    {"init", "`cinch new NAME` starts a project, and any folder with a `" PROJECT_FILE "` is one"},
    {"clean", "remove the folder `" BUILD_FOLDER "`"},
    {"install", "`cinch build -o FILE` writes the executable where you want it"},
    {"format", "did you mean `cinch fmt`?"},
    {"clippy", "`cinch check` gives every warning"},
    {"lint", "`cinch check` gives every warning"},
    {"--release", "a build is optimised unless you give `-O0`"},
};

const char *habit_advice(const char *word) {
    for (size_t i = 0; i < sizeof HABITS / sizeof *HABITS; i++)
        if (strcmp(HABITS[i].word, word) == 0) return HABITS[i].advice;
    return nullptr;
}
