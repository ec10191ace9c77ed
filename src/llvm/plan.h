// Where each function's code goes, and which calls are jumps.
//
// A large program is cut into units, which LLVM compiles on all cores. The cuts depend on the program alone,
// so every machine makes the same bytes. Units follow the call graph, callees first, and a small function is
// copied into each unit that calls it, where it can still be inlined.
//
// A cut falls where it parts the fewest calls that could be inlined, and among equals where names decide. So
// an edit may split or join the units around it, and leaves the others as the cache knows them.
#pragma once

#include "analysis/graph.h"
#include "base/map.h"
#include "llvm/emit.h"

#include <llvm-c/Types.h>

typedef struct {
    uint32_t unit;
    bool copied;
    bool huge; // LLVM's optimiser would take time out of all proportion, so it leaves the function alone.
    bool called_from_afar; // Another unit may name it.
    bool loops;            // It calls itself in tail position.
    bool jumps, jumped_to; // It calls, or is called by, another function of its group in tail position.
    LLVMValueRef original; // Set once its own unit has been written.
} Placement;

typedef struct {
    CallGraph graph;
    Placement *placements; // By Function.id.
    FunctionList *units;
    uint32_t unit_count;
    // After the ordinary units come those of one sprawling function each, which get only the passes whose
    // time is linear. Each unit after the optimised ones holds one huge function.
    uint32_t ordinary_units, optimised_units;
    Arena *arena;
    Map helpers, helper_symbols; // See common_helpers.c.
} Plan;

Plan plan_make(Arena *arena, const CoreProgram *program, EmitOptions options);

// The call that ends the block, if it must take no stack.
const Instr *plan_tail_call(const Plan *plan, const Function *function, const Block *block);
