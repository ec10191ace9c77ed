// What the files of bindgen share.
#pragma once

#include "base/map.h"
#include "cheader/bindgen.h"

typedef struct {
    Arena *arena;
    BindgenOptions options;
    Buffer out;
    Map values, types; // The names that are taken.
    Map names;         // Of a CDecl or a CRecord.
    Map records;       // From a CRecord to its plan.
    Map written;       // The typedefs and records that have been written, or are in `needed`.
    Vec(CDecl) needed; // Those that something mentions.
    CWords left_out;
} Writer;

// bindgen.c

// C's name, changed as little as Cinch allows, and unlike any other in `taken`.
const char *claim_name(Writer *writer, Map *taken, const char *name, bool is_type);

// The type of a value in memory; null if Cinch has none for it.
const char *stored_type(Writer *writer, const CType *type);

// The comment may be null.
void write_comment(Buffer *out, const char *indent, const char *comment);

void leave_out(Writer *writer, const char *name, const char *reason);

// records.c

// `hint` names a record that has no name in C.
const char *record_name(Writer *writer, const CRecord *record, const char *hint);

bool record_is_opaque(const CRecord *record);

// Whether Cinch's record goes in the same registers as C's.
bool record_can_be_passed(Writer *writer, const CRecord *record);

void write_record(Writer *writer, const CRecord *record);
