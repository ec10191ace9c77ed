// The documentation of a program, as static pages: an index, a page for each module, a list of all names, and
// a search.
//
// Only the search needs a script, and the pages load nothing from elsewhere. Users' text is always escaped.
//
// Requires: a program without errors, and the facts of its safety assertions.
#pragma once

#include "safety/safety.h"

typedef struct {
    const char *title;
    Vec(const Module *) modules;
    FactList facts;
    bool shows_private;
    bool lists_standard; // Otherwise the library's pages are there only for links and the search.
} SiteRequest;

typedef struct {
    const char *name; // Without a folder.
    Text contents;
} SiteFile;

typedef Vec(SiteFile) SiteFiles;

SiteFiles site_make(Program *program, SiteRequest request);

// Whether a page looks like one of a site's.
bool site_has_frame(Text page);

// Whether it also says that it was written under this name, as a copy of one does not.
bool site_wrote_page(Arena *arena, const char *file, Text page);
