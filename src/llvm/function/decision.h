// Switches, and the weights on them.
#pragma once

#include "llvm/data/value.h"

// Ends the current block. `blocks` is indexed by BlockId.
void decision_emit(Generator *gen, const Function *function, const Terminator *decision, const Value *subject,
                   const LLVMBasicBlockRef *blocks);
