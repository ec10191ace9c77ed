// What each instruction may run: the function that it names, a value that is computed at its first use, a
// closure of the type that it applies, or whatever C can call back. A Drop is an ordinary call by now.
//
// Requires: ground types. At STAGE_GENERIC no application has a known callee.
#pragma once

#include "base/components.h"
#include "core/core.h"

// A snapshot, worked out as far as it is asked about.
typedef struct CallSites CallSites;

CallSites *call_sites_create(Arena *arena, const CoreProgram *program);

typedef struct {
    const Function *function;
    uint32_t index;
} Receiver;

typedef Vec(Receiver) ReceiverList;

// Where operand `index` of an OP_CALL, an OP_CLOSURE or an OP_APPLY may arrive.
ReceiverList call_receivers(CallSites *sites, const Function *caller, const Instr *instr, uint32_t index);

// Whether it makes a closure of its operands: an OP_CLOSURE does, and so may an OP_APPLY, where the function
// waits for more arguments. Like any question about an application, this reads the whole program.
bool call_may_capture(CallSites *sites, const Function *caller, const Instr *instr);

// Whether it is a call that drops its operand. Null is none.
static inline bool is_drop_call(const Instr *instr) {
    return instr && instr->op == OP_CALL && instr->callee->is_dropper;
}

// Whether an import may run Cinch code that C has been given. The library's own never do.
bool import_may_call_back(const Function *import);

// The functions that C is given, by an OP_FUN_PTR or a `foreign export`. With `or_public`, those too that are
// symbols only because they are `pub`.
FunctionList call_entries(CallSites *sites, bool or_public);

// A node of the graph is a function, by its id; or C; or the applications of one type.
#define NO_NODE UINT32_MAX

typedef struct {
    uint32_t node;
    const Instr *instr; // Null unless the node is a function.
} Caller;

typedef Vec(Caller) CallerList;

typedef struct {
    uint32_t count, c_node;
    NodeList *callees;
    CallerList *callers;
} RunGraph;

const RunGraph *call_run_graph(CallSites *sites);

// The node that the instruction runs, or NO_NODE.
uint32_t call_target(CallSites *sites, const Function *caller, const Instr *instr);
