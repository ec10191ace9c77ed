// The compiler's side of runtime/cycles.c: which cells can lie on a cycle, and how to walk from them.
//
// A cell can only if its type reaches itself. A program with no such cell never mentions the collector.
#pragma once

#include "llvm/data/value.h"

struct Cycles *cycles_find(Generator *gen);

// Whether this is the layout of a cell that the collector must know of.
bool cycles_watch(const Generator *gen, const Layout *layout);

// The uninitialised node of such a cell.
LLVMValueRef cycles_new_cell(Generator *gen, const Layout *layout);
