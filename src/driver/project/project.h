// The project file, cinch.toml, with those of the projects that it depends on.
//
// Every path leads from the current folder. A folder's is empty or ends in a slash.
//
// Reports: project-file.
#pragma once

#include "base/context.h"
#include "driver/options.h"
#include "driver/project/lock.h"

#define PROJECT_FILE "cinch.toml"
#define BUILD_FOLDER "_build"

typedef struct {
    const Package *package;
    StringList folders; // Of its modules.
    StringList c_sources;
    StringList c_flags; // Those of every package that it heeds.
} ProjectPackage;

typedef Vec(ProjectPackage) ProjectPackages;

typedef struct {
    const char *path; // Null where there is no such file, and then all the rest is empty.
    bool is_broken;   // An error in it was reported.
    const char *folder;
    const char *name, *version; // Either may be null.
    const char *root;           // Null if it names none and has neither of the usual ones.
    StringList sources;
    const char *tests;
    bool has_monomorph_budget;
    uint32_t monomorph_budget;
    Board board; // Its target is null where there is no `[board]`.

    StringList c_sources;
    StringList c_flags; // `-I` and `-D`.

    // Its own, followed by those of its dependencies.
    ProjectPackages packages;
    StringList files;     // Each cinch.toml, and the lock.
    StringList libraries; // `-L` and `-l`.
} Project;

// Reads the nearest cinch.toml in or above the folder. It never fetches: see packages.h.
Project project_read(Context *context, const char *folder);

// The project's own modules, then its tests, each in the order of their names.
StringList project_modules(Arena *arena, const Project *project);

bool project_name_is_valid(const char *name);

// Adds its C inputs.
void project_apply(Arena *arena, const Project *project, Options *options);

// The `-I` and `-D` flags for the C of the package with that index, after those of the command line.
StringList package_c_flags(Arena *arena, const Project *project, const Options *options, uint32_t index);

// The current folder's project's folder, or without one the current folder.
const char *project_home(Arena *arena);

// Where the compiler keeps what it can make again: `_build/cinch` in the current folder's project, or without
// one in the current folder.
const char *cache_folder(Arena *arena);
