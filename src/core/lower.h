// Lowering: from the typed tree to Core.
//
// Lambdas and local functions are lifted, with their captures as first parameters; matches become switches;
// written weights move to the arms. A call in tail position in the source is a tail call in Core. A call of a
// primitive becomes OP_PRIMITIVE, and a constant is read by OP_GLOBAL; OP_CALL of a FUNCTION_METHOD may yet
// stand for a constant, or for a function of another arity.
//
// Requires: a checked program, which may have errors: a definition with one gets a body that is unreachable.
// Ensures:  STAGE_GENERIC. No type has an effect.
// Reports:  non-exhaustive, unreachable-alternative, incomplete-branch-weights, incoherent-weights,
//           naked-body, unreachable-code and match-too-complex.
#pragma once

#include "core/core.h"

// Lowers every definition of the user's modules, and sets `main` and `roots`. The standard functions that
// they name have their parameters and result, but no blocks until lower_body is asked. Never null.
CoreProgram *lower_program(Program *source);

// The same, for a copy that reports elsewhere: `context` differs from the source's only in its diagnostics.
CoreProgram *lower_program_within(Program *source, Context *context);

// The one generic function for a definition, with its parameters and result. That of a primitive wraps it.
Function *lower_declare(CoreProgram *program, const Definition *definition);

// Gives a function from lower_declare its blocks, if it is of a kind that has any and has none yet, and may
// add functions to the program. Does nothing for any other function. Returns false if its source has an
// error.
bool lower_body(CoreProgram *program, Function *function);

// Removes a body's ghost code and its citations of lemmas. Once the program `is_erased`, lower_body does so.
void lower_erase_proofs(CoreProgram *program, Function *function);

static inline bool param_is_ghost(const Function *function, uint32_t index) {
    return index < function->ghost_params.len && function->ghost_params.items[index];
}
