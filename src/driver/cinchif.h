// A `.cinchif` file: the record that a module passed its checks, followed by its interface.
//
// Its first line holds the format's version and a digest of the rest, and its second the record, as JSON.
#pragma once

#include "base/context.h"

typedef Vec(Diag *) DiagList;

// Each key is a digest of all that some verdicts depend on. driver/cache.h says which.
typedef struct {
    const char *module_key, *instances_key;
    const char *proofs_key;  // Empty unless the module has something to prove.
    const char *program_key; // Empty unless a verdict depended on every body in the program.
} RecordKeys;

typedef struct {
    RecordKeys keys;
    DiagList warnings; // All their places are in the module itself.
} Record;

// False if the file is missing, damaged or of another version. The warnings' places are put in `source`.
bool cinchif_read(Arena *arena, const char *path, const Source *source, Record *record);

// The file appears whole or not at all. Failing to write it is no error: the module is just checked again.
void cinchif_write(Arena *arena, const char *path, const Record *record, Text interface);
