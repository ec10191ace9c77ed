// Gathers the facts of a function: what each instruction says of its result, and each decision of its
// operands. The range of a result comes from analysis/ranges.h, and its relations to other numbers from here.
//
// The same walk serves twice. The first fixes every form, and learns every fact, so that in the second an
// induction can see round a loop.
#pragma once

#include "analysis/steady.h"
#include "opt/facts.h"
#include "types/layout.h"

typedef struct {
    CoreProgram *program;
    Layouts *layouts;
    Facts facts;
    SteadyPlaces places;
    bool first_walk;
} Relations;

// `function` is compact.
Relations relations_create(Arena *arena, CoreProgram *program, Layouts *layouts, const Function *function);

void relations_enter_block(Relations *relations, BlockId block);
void relations_define(Relations *relations, const Instr *instr,
                      ProgramPoint point); // It has run without a trap.

// The values of an integer type or Char, or the lengths of a sequence type.
Interval relations_range_of_type(const Relations *relations, const Type *type);

// The length of the sequence that the first `steps` of the operand lead to; too large if nothing stands for
// it.
Linear relations_length(const Relations *relations, const Operand *operand, uint32_t steps);

// What a sum, a difference, a product or a negation would be if nothing overflowed.
typedef struct {
    Linear form;
    Interval interval;
} Exact;

Exact relations_exact(const Relations *relations, const Instr *instr, ProgramPoint point);
