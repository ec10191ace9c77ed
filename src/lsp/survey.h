// Every mention of a name in the files around a document.
//
// Those are its project's. Without a project, they are the files that can import one another with it.
#pragma once

#include "lsp/workspace.h"
#include "types/editor/mentions.h"

typedef struct {
    const char *path, *real_path;
    Text text;      // Without a byte-order mark.
    uint32_t index; // In the list.
    Text earlier;   // Its text before a trial edit, or else the same.
    bool is_draft;  // Its text is not what is saved.
    bool is_own;    // Otherwise it is the library's or a dependency's.
    bool is_module; // Its project's other modules could import it.
} SurveyFile;

typedef struct {
    const Task *task;
    Arena *arena;
    const Loader *loader; // It has the project and its folders.
    Vec(SurveyFile *) files;
    Map by_path;
    SurveyFile *document;
} Workspace;

typedef struct {
    SurveyFile *file; // Null is nowhere.
    uint32_t offset;
} Spot;

typedef struct {
    Mention mention;
    const Context *context; // Of the mention's spans.
    Spot spot, meaning;
} Sighting;

typedef Vec(Sighting) SightingList;

typedef struct Survey {
    const char *names[2];       // The second may be null.
    Spot cursor;                // In the document, at the start of a name.
    const struct Survey *first; // Null, or the survey before a trial edit, whose files this one examines.

    // What the survey finds
    SightingList sightings; // Of both names, whatever they mean, in order and without repeats.
    Sighting sought;        // The one at the cursor. It has no context if there is none.
    bool is_local;          // Then no other file can hold a mention.
    const char *error;      // The first that may have hidden a mention, or null.
    const char *macro;      // Null, or a macro whose template has the first name where nothing checked it.
} Survey;

Workspace *survey_open(const Task *task);

// The name at the position in the task's request. False if there is none.
bool survey_cursor(const Workspace *workspace, Token *token, Spot *spot);

// A file is passed over if it holds neither name, or cannot reach what the name at the cursor means.
void survey_run(Workspace *workspace, Survey *survey);

int spot_compare(Spot left, Spot right);

// Of a sighting's own span.
json_t *sighting_location(const Workspace *workspace, const Sighting *sighting);
