// What code for a microcontroller has of its own: the vector table, the priorities of handlers, `critical`,
// and the settings that the runtime's start-up code reads (runtime/bare/machine.h).
//
// Reports: unsupported-target.
#pragma once

#include "llvm/ir.h"

static inline bool is_bare(const Generator *gen) {
    return gen->program->target->is_bare;
}

// For any target, in the first unit.
void firmware_declare(Generator *gen);

// At the start of an image's `main`.
void firmware_enable_interrupts(Generator *gen);

// Where there are no interrupts, these do nothing.
LLVMValueRef firmware_mask(Generator *gen);
void firmware_unmask(Generator *gen, LLVMValueRef state);

// After the optimiser.
void firmware_prepare_function(Generator *gen, LLVMValueRef function);

// Before the runtime joins an image, after it has, and after the pruning.
void firmware_keep_entries(LLVMModuleRef runtime);
void firmware_seal(Generator *gen);
void firmware_part_sections(Generator *gen);
