// A certificate: every query behind a program's proofs, as one file of standard SMT-LIB.
//
// Each query ends with `(reset)`, and any solver must answer `unsat` to them all. Comments give the format's
// version, a digest of the file, and the digests of the definitions that each claim rests on.
#pragma once

#include "report/proofs.h"

typedef struct {
    const char *subject; // Its place, and what it shows.
    Text script;
} CertifiedQuery;

typedef Vec(CertifiedQuery) CertifiedQueryList;

// Requires: no error reported.
Text certificate_write(ProofReport report);

// Returns null, or what is wrong with the file. `models` gets the version of the vector models that it rests
// on.
const char *certificate_read(Arena *arena, Text file, CertifiedQueryList *queries, long *models);
