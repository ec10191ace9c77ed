// The manifest: what an artifact's correctness rests on, as the JSON that is embedded in it.
#pragma once

#include "report/proofs.h"
#include "wit/wit.h"

// For the caller to release.
//
// Requires: the rules have fired, and no error was reported.
json_t *manifest_json(ProofReport report);

// Adds the target that the code requires, those that it uses where it detects them, and a component's world.
void manifest_add_targets(json_t *manifest, const CoreProgram *program);

// The type of each function, by its name. For the caller to release.
json_t *manifest_functions(Arena *arena, WitItemList items);
