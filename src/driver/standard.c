#include "driver/standard.h"

#include <string.h>

typedef struct {
    const char *path;
    const unsigned char *text;
} StandardFile;

static const StandardFile FILES[] = {
#include "standard_files.inc"
    {},
};

// One text serves all the integer types and one both float types, since `Self` is the type of the module's
// name.
static const char INTEGER[] = "std/Numeric/Integer.cinch", FLOAT[] = "std/Numeric/Float.cinch";
static const struct {
    const char *module, *path;
} NUMBERS[] = {
    {"Int", INTEGER},   {"Nat", INTEGER},   {"I8", INTEGER},  {"I16", INTEGER}, {"I32", INTEGER},
    {"I64", INTEGER},   {"U8", INTEGER},    {"U16", INTEGER}, {"U32", INTEGER}, {"U64", INTEGER},
    {"Isize", INTEGER}, {"Usize", INTEGER}, {"F32", FLOAT},   {"F64", FLOAT},
};
enum { NUMBER_COUNT = sizeof NUMBERS / sizeof NUMBERS[0] };

static bool is_number_text(const char *path) {
    return strcmp(path, INTEGER) == 0 || strcmp(path, FLOAT) == 0;
}

static char *replace_all(char *text, char from, char to) {
    for (char *at = text; (at = strchr(at, from));)
        *at = to;
    return text;
}

const char *module_path(Arena *arena, const char *module) {
    return arena_format(arena, "%s.cinch", replace_all(arena_format(arena, "%s", module), '.', '/'));
}

const char *standard_path(Arena *arena, const char *module) {
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        if (strcmp(NUMBERS[i].module, module) == 0) return NUMBERS[i].path;
    const char *path = arena_format(arena, "std/%s", module_path(arena, module));
    return is_number_text(path) ? nullptr : path;
}

const Source *standard_source(Context *context, const char *module) {
    const char *path = standard_path(context->arena, module);
    for (const StandardFile *file = FILES; path && file->path; file++)
        if (strcmp(file->path, path) == 0)
            return source_add(context->sources, path, text_of((const char *)file->text), true);
    return nullptr;
}

const char *standard_module_name(Arena *arena, size_t index) {
    if (index < NUMBER_COUNT) return NUMBERS[index].module;
    index -= NUMBER_COUNT;
    for (const StandardFile *file = FILES; file->path; file++) {
        if (is_number_text(file->path) || index-- > 0) continue;
        const char *name = file->path + strlen("std/");
        return replace_all(arena_format(arena, "%.*s", (int)strcspn(name, "."), name), '/', '.');
    }
    return nullptr;
}
