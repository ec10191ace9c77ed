// Profiles in generated code: the counters of a program that records one, and the counts of one that is
// guided.
#pragma once

#include "llvm/generator.h"

// Defines the program's cells, and has the runtime told of them before anything else runs. Does nothing
// unless it records.
void profile_declare_cells(Generator *gen);
void profile_tally(Generator *gen, uint32_t cell);

// Tells LLVM which counts are hot and which are cold. Does nothing without a profile.
void profile_state_summary(Generator *gen);

void profile_set_entry_count(Generator *gen, LLVMValueRef function, uint64_t count);
