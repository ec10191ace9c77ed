// Helpers that are never inlined, and so need not be written again in every unit that calls them.
//
// A unit that has its own depends on no other, which suits the cache. But mutually recursive types all need
// each other's helpers, and those of a wide record are long, so a copy in each unit would take quadratic
// time.
#pragma once

#include "llvm/ir.h"

// The helper, whose subject is a Layout. Unless `is_long`, units that have few each write their own.
LLVMValueRef common_helper(Generator *gen, Helper helper, const char *name, LLVMTypeRef result,
                           IrTypes params, bool is_long);
