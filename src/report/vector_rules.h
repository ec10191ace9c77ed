// The eight obligations of a rule that brings in vector code. They are one proof, sorted by what each of its
// queries is about.
#pragma once

#include "report/proofs.h"

// The target rules among the claims that the report lists.
ProvedRuleList vector_rules_listed(ProofReport report);

// `whole` holds the rule's claim with those of the library that it rests on, all of them judged.
void vector_rule_report(Buffer *out, const Proofs *whole, const Definition *justification);
json_t *vector_rule_json(Arena *arena, const Proofs *whole, const Definition *justification);
