// Finds, reads and parses modules: the user's beside the root file or in its project's folders, and the
// library's in the compiler.
//
// Reports: file-too-large, unreadable-file, ambiguous-module.
#pragma once

#include "driver/project/project.h"
#include "types/program.h"

// An editor's text for a file, which is read in place of what is saved.
typedef struct {
    const char *path;
    Text text;
} Draft;

typedef Vec(Draft) DraftList;

// A file that was looked for.
typedef struct {
    const char *path;
    const char *digest; // Null if it could not be read.
} LoadedInput;

typedef struct {
    Context *context;
    Project project;
    StringList folders; // Where the project's own modules are. Each is empty, or ends in a slash.
    Map parsed;   // From a package's index and a name to the module that stands for it, without a search.
    Map sought;   // The same keys, where there has been a search.
    Map packages; // From the source of a dependency's module to its ProjectPackage.
    Map found;    // From a package's index and a name to what an import of it means there.
    const char *unplaced_root;     // Its path, until the folders are known.
    const struct SkimPlans *plans; // Unless it is null, imports are skimmed by these.
    const char *library; // Unless it is null, the root is a standard module, and this folder holds `std`.
    const AstModule *root;
    Symbol root_name; // Null unless its file has a header.
    StringList paths; // The user's files that were read, the root first.
    Vec(LoadedInput) inputs;
    DraftList drafts;
} Loader;

// Reads and parses the root file, and reads its project. Returns an `errno` value if the root cannot be read,
// and otherwise 0.
int loader_open(Loader *loader, Context *context, const char *path);

// The same for an editor, which may also open a file of the standard library.
int loader_open_drafts(Loader *loader, Context *context, const char *path, DraftList drafts);

// Opens a loader without a root, for the modules and the tests of a project, which may be none.
void loader_open_project(Loader *loader, Context *context, Project project);

// Reads and parses a file that imports may then name, and gives its name. Returns an `errno` value likewise.
int loader_add(Loader *loader, const char *path, const AstModule **module, Symbol *name);

// Whether looking for the file again would give the same.
bool loader_would_find(LoadedInput input);

ModuleLoader loader_interface(Loader *loader);
