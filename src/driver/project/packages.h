// The packages that a project depends on, from folders and from git.
//
// A git package lies in the project's `_build/cinch/packages`, and is held to its digest at each reading.
//
// Reports: dependency, and those of lock.h.
#pragma once

#include "driver/project/project.h"

// What one cinch.toml says.
typedef struct {
    const char *name;
    Span span;
    const char *folder; // Null for one from git.
    GitSource git;
} Dependency;

typedef struct {
    Project project; // Without what its dependencies bring.
    Vec(Dependency) dependencies;
} ProjectFile;

// With a `draft`, that is read in place of the file. With a `fence`, no path may lead out of that folder.
ProjectFile project_read_file(Context *context, const char *folder, const Text *draft, const char *fence);

// The nearest in or above the folder that has a cinch.toml; null if there is none.
const char *project_find(Arena *arena, const char *folder);

typedef struct {
    bool may_fetch;
    bool updates;      // The locked commits are given up,
    StringList names;  // for these packages, or if there are none for all.
    const Text *draft; // May be null.
} FetchRequest;

typedef struct {
    Project project;
    bool uses_git;      // Or did, as its lock shows.
    Lock before, after; // What the file holds, and what it should.
} Resolution;

// Of the project in that very folder. It writes nothing but caches.
Resolution packages_resolve(Context *context, const char *folder, FetchRequest request);

// Does nothing if the lock is as it should be. False if it reported an error.
bool packages_save_lock(Context *context, const Resolution *resolution);
