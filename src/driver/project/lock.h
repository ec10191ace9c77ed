// cinch.lock: the commit that each git dependency stands for, and the digest of its files.
//
// Reports: lock-file.
#pragma once

#include "base/context.h"

#define LOCK_FILE "cinch.lock"

typedef enum { GIT_HEAD, GIT_BRANCH, GIT_TAG, GIT_REV } GitChoice;

typedef struct {
    const char *url; // Null for a dependency that is a folder.
    GitChoice choice;
    const char *reference; // Null with GIT_HEAD.
} GitSource;

typedef struct {
    const char *name;
    GitSource source;
    const char *commit, *digest;
} Locked;

typedef Vec(Locked) Lock;

// The key that makes that choice, such as "tag"; null for GIT_HEAD.
const char *git_choice_key(GitChoice choice);

// Whether it is from `least` to 64 hexadecimal digits, in small letters.
bool is_hash(const char *text, size_t least);

// Whether it is letters, digits, `-` and `_`, and starts with a letter.
bool is_package_name(const char *name);

// In quotes, as TOML writes it.
const char *toml_string(Arena *arena, const char *text);

// A missing file is an empty lock. False if it reported an error.
bool lock_read(Context *context, const char *path, Lock *lock);

// Equal locks have equal texts, in whatever order they list their packages.
Text lock_text(Arena *arena, Lock lock);
