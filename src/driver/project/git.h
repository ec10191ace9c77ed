// Fetching with the `git` program, into a bare copy of each repository that all of a user's projects share.
//
// A function that can fail gives the reason, or else null.
#pragma once

#include "driver/project/lock.h"

// Why git must not be given it; null if it may.
const char *git_url_fault(const char *url);
const char *git_reference_fault(GitChoice choice, const char *reference);

// Whether git would take it for a path that leads from the current folder.
bool git_url_is_relative(const char *url);

typedef struct {
    Arena *arena;
    const char *url, *folder;
    int lock; // A descriptor, by which other compilers are kept out until it is closed.
} Mirror;

// `fallback` is the folder for copies where the user has no cache. It must be closed, even after a failure.
const char *mirror_open(Arena *arena, const char *url, const char *fallback, Mirror *mirror);
void mirror_close(const Mirror *mirror);

// Only these two touch the network. The second is for a commit that no branch or tag leads to.
const char *mirror_fetch(const Mirror *mirror, bool with_head);
void mirror_fetch_commit(const Mirror *mirror, const char *commit);

// The commit's whole hash; null if the copy has none such.
const char *mirror_find(const Mirror *mirror, GitChoice choice, const char *reference);

// Writes the commit's files as they were committed, into `scratch/tree`.
const char *mirror_check_out(const Mirror *mirror, const char *commit, const char *scratch);

// Of the names and the contents of a folder's files and links, but for its `_build`.
const char *tree_digest(Arena *arena, const char *folder, const char **digest);
