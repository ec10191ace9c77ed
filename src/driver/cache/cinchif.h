// A `.cinchif` file: the record that a module passed its checks, followed by its interface.
//
// It is an entry of the store, whose first line is the record, as JSON.
#pragma once

#include "base/context.h"

typedef Vec(Diag *) DiagList;

// Each key is a digest of all that some verdicts depend on. driver/cache/cache.h says which.
typedef struct {
    const char *module_key, *instances_key;
    const char *reads, *reads_key; // The modules whose bodies were read, with a space after each name.
    const char *program_key;       // Empty if the program was modular.
} RecordKeys;

typedef struct {
    RecordKeys keys;
    bool has_claims, has_searched;
    DiagList warnings; // All their places are in the module itself.
} Record;

// False if the text is no record. The warnings' places are put in `source`.
bool cinchif_parse(Arena *arena, Text text, const Source *source, Record *record);

Text cinchif_text(Arena *arena, const Record *record, Text interface);
