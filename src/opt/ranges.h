// Gathers the facts of a function: what each instruction says of its result, and each decision of its
// operands.
//
// The same walk serves twice. The first fixes every form, and learns every fact, so that in the second an
// induction can see round a loop.
#pragma once

#include "opt/facts.h"
#include "opt/places.h"
#include "types/layout.h"

typedef struct {
    CoreProgram *program;
    Layouts *layouts;
    Facts facts;
    Places places;
    const Instr **definitions;
    bool first_walk;
} Ranges;

// `function` is compact.
Ranges ranges_create(Arena *arena, CoreProgram *program, Layouts *layouts, const Function *function);

void ranges_enter_block(Ranges *ranges, BlockId block);
void ranges_define(Ranges *ranges, const Instr *instr, Point point); // It has run without a trap.

// The values of an integer type or Char, or the lengths of a sequence type.
Interval ranges_of_type(const Ranges *ranges, const Type *type);

// The length of the sequence that the first `steps` of the operand lead to; too large if nothing stands for
// it.
Linear ranges_length(const Ranges *ranges, const Operand *operand, uint32_t steps);

// What a sum, a difference, a product or a negation would be if nothing overflowed.
typedef struct {
    Linear form;
    Interval interval;
} Exact;

Exact ranges_exact(const Ranges *ranges, const Instr *instr, Point point);
