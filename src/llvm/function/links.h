// The choice of a node's child, as in a search of a tree.
//
// The back end turns a choice between two loads into one load from a chosen address, which then waits for the
// comparison. Keeping both loads takes that wait off each step of the search.
#pragma once

#include "llvm/generator.h"

// After LLVM's optimiser.
void links_keep_loads(const Generator *gen);
