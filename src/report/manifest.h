// The manifest: what an artifact's correctness rests on, as the JSON that is embedded in it.
#pragma once

#include "report/proofs.h"

// For the caller to release.
//
// Requires: the rules have fired, and no error was reported.
json_t *manifest_json(ProofReport report);
