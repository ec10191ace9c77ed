// Lines from standard input: edited with libedit on a terminal, and read as they are elsewhere.
#pragma once

#include "driver/options.h"

typedef struct Prompt Prompt;

// While the user types nothing, `has_news` is asked a few times a second. Where it says so, `tell_news` may
// print, and the line in hand is drawn again below.
typedef struct {
    void *user;
    bool (*has_news)(void *user);
    void (*tell_news)(void *user);
    StringList (*completions)(void *user, const char *word); // The prompt picks those that start with it.
} PromptHost;

typedef enum { LINE_READ, LINE_INTERRUPTED, LINE_NONE } LineStatus;

// From here on, an interrupt no longer ends this process.
Prompt *prompt_open(Arena *arena, PromptHost host);
void prompt_close(Prompt *prompt);

bool prompt_is_terminal(const Prompt *prompt);

// The line has no ending, and lives in the arena. `sign` is shown only on a terminal.
LineStatus prompt_read(Prompt *prompt, const char *sign, const char **line);
