// The reference evaluator: what a program means. Compiled code is tested against it.
//
// Requires: STAGE_SPECIALISED or STAGE_FIRST_ORDER.
// Reports:  eval-unsupported, where a running program reaches C, assembly, a register or raw memory.
#pragma once

#include "core/core.h"

typedef struct {
    void *user;
    void (*write)(void *user, int stream, Text bytes); // `stream` is 1 or 2, as a file descriptor is.
    void (*flush)(void *user);                         // Of stream 1.
    int64_t (*call_system)(Primitive call, int64_t stream, int64_t number, Text text); // See system.def.
    Text (*system_answer)(void);
    void (*end_process)(int status); // For a run that stops while it has other threads. It does not return.
    const char *const *args;         // Without the program's name.
    size_t arg_count;
    uint64_t hash_seed;
    uint32_t vector_level; // What detection reports.
} EvalHost;

// Runs `main` and returns the exit status. A trap is written to stream 2, as core/trap.h describes.
int eval_main(CoreProgram *program, const EvalHost *host);

// The value of a function without parameters, as static data. Null if computing it traps, has an effect,
// needs another target's libm or takes more than `step_limit` steps, or if it holds a Cell or a closure.
const Constant *eval_constant(CoreProgram *program, const Function *function, uint64_t step_limit);

// The result of an OP_PRIMITIVE, of type `result`, on `args`, a constant for each operand: for constant
// folding. Null if it would trap, if it depends on libm, or if it is not a primitive from scalars to a
// scalar.
const Constant *eval_fold(CoreProgram *program, const Instr *instr, const Type *result,
                          const Constant *const *args);
