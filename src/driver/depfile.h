// Dependency files: the rules in Make's syntax that Make and Ninja read, and that a C compiler writes.
#pragma once

#include "base/text.h"
#include "driver/options.h"

// False for a name that no rule can hold.
bool depfile_can_name(const char *path);

Text depfile_write(Arena *arena, const char *output, StringList inputs);

// Appends what the one rule in `text` depends on, but for its first file, which is the source itself.
void depfile_read_headers(Arena *arena, const char *text, StringList *headers);
