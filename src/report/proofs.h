// What was proved, assumed, refuted and left unknown.
#pragma once

#include "prove/prove.h"

#include <jansson.h>

// The program may have errors.
typedef struct {
    Program *program;
    const Proofs *proofs;
} ProofReport;

typedef Vec(const Claim *) ClaimList;

void proofs_report(Buffer *out, ProofReport report);

// Both are for the caller to release.
json_t *proofs_json(ProofReport report);
json_t *claim_json(ProofReport report, const Claim *claim);

// In source order. Of the library's rules, only those that fired.
ClaimList claims_listed(ProofReport report);

// A digest of what a definition says: its refinements or its claim, its equations, and a rule's two sides.
const char *definition_digest(ProofReport report, const Definition *definition);
