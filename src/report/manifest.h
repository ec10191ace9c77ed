// The manifest: what an artifact's correctness rests on, as the JSON that is embedded in it.
#pragma once

#include "report/proofs.h"

// For the caller to release.
//
// Requires: the rules have fired, and no error was reported.
json_t *manifest_json(ProofReport report);

// Adds the profile that the code requires, and those that it uses where it detects them.
void manifest_add_profiles(json_t *manifest, const CoreProgram *program);
