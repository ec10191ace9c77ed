// Reading and writing whole files. Each function that can fail returns 0 or an `errno` value.
#pragma once

#include "base/text.h"
#include "driver/options.h"
#include "driver/system/signals.h"

// EFBIG where it holds more than `limit` bytes.
int file_read(Arena *arena, const char *path, size_t limit, Text *contents);
int file_read_descriptor(Arena *arena, int descriptor, size_t limit, Text *contents);

// The file appears whole or not at all. A device or a pipe is written in place, and `-` is standard output.
int file_write(Arena *arena, const char *path, Text contents, bool executable);

// The same for a file that exists, which keeps its owner, permissions, attributes and links. Where a new
// file could not have them, it is written in place. One that nobody may write is refused, even to root.
int file_rewrite(Arena *arena, const char *path, Text contents);

// The same, but whatever is at the path is replaced: a link is not followed, nor a pipe written to.
int file_replace(Arena *arena, const char *path, Text contents);

// Whether a file of that name is one that those write first, and rename when it is whole.
bool file_is_temporary(const char *name);

int file_write_descriptor(int descriptor, Text contents);

// Why a file or a folder could not be written, in words.
const char *write_failure(int error);

// Makes the folder and those above it, where they are missing.
int folder_make(Arena *arena, const char *path);

// Where the compiler keeps what belongs to the user and to no project. Null if that cannot be made.
const char *state_folder(Arena *arena);

bool file_exists(const char *path);

// In these four, a folder's path is empty or ends in a slash.
bool folder_exists(const char *folder);
bool folder_same(const char *left, const char *right);
const char *folder_above(Arena *arena, const char *folder);

// Appends the `.cinch` files in and below the folder, in order. It skips names that start with `.` or `_`,
// and follows no link to a folder.
void modules_list(Arena *arena, const char *folder, StringList *paths);

// Whether both paths lead to one regular file.
bool file_same(const char *left, const char *right);

// Equal for copies of this program, wherever and whenever they were installed.
const char *compiler_identity(Arena *arena);

// The last name in the path, without its extension.
const char *path_stem(Arena *arena, const char *path);

bool path_ends_with(const char *path, const char *suffix);

// Whether it exists, and is the folder or lies below it once links are followed.
bool path_stays_within(const char *path, const char *folder);
