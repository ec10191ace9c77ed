// What runs on other threads, and which values two threads may count. AstLaunch says how it is started.
#pragma once

#include "analysis/calls.h"

static inline AstLaunch call_launch(const Instr *instr) {
    return instr->op == OP_CALL ? instr->callee->attributes.launch : LAUNCH_NONE;
}

// Whether a call of it may run on other threads.
static inline bool function_is_launched(const Function *function) {
    return function->attributes.launch >= LAUNCH_THREAD;
}

static inline bool function_is_split(const Function *function) {
    return function->attributes.launch >= LAUNCH_SPLIT;
}

static inline bool instr_launches(const Instr *instr) {
    return instr->op == OP_CALL && function_is_launched(instr->callee);
}

bool function_spawns(const Function *function);

// Whether it must stay a function of its own, with its parameters as they are.
bool function_is_thread_boundary(const Function *function);

bool program_launches(const CoreProgram *program);

// Elsewhere tasks run one after another, and there is no `spawn`.
bool program_may_have_threads(const CoreProgram *program);

// The type of what another thread may share by way of that parameter; null if there is nothing.
const Type *launch_shared_type(const Function *launched, uint32_t index);

// By node of the run graph: whether a thread or a task may run it. That holds too for a lazy value or a
// static that one names.
bool *threads_reach(Arena *arena, const CoreProgram *program, CallSites *sites);

// The nodes and buffers that two threads may count, by type: those that a thread or a task is given, and
// whose counts its code looks at.
//
// Requires: STAGE_COUNTED.
typedef struct {
    const bool *reached; // As threads_reach gives it.
    Map nodes;           // By the id of their type.
    Map buffers;         // By the id of their elements' type.
    bool is_everything;  // The types were too many to follow.
} Crossing;

Crossing crossing_find(Arena *arena, const CoreProgram *program);
