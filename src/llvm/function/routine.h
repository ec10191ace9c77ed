// How Cinch functions call each other.
//
// Arguments are their parts, and an inout argument is an address. A result comes back in registers if it has
// few parts, and otherwise through a pointer that precedes the parameters.
//
// The frame is gone when the callee of a tail call starts, so large arguments wait in a room, from which it
// copies them before it does anything else. Whoever calls into a recursive group sets the room aside in its
// own frame, and the group's functions hand its address on, after their other arguments. For a
// microcontroller, LLVM cannot jump with arguments on the stack, so those that pass its registers wait in the
// room too. So they do on AArch64, where a `tailcc` callee pops such arguments, and LLVM may reload a spilled
// value before it has put the stack pointer back.
#pragma once

#include "llvm/data/value.h"

enum { TAIL_CALL_CONVENTION = 18 }; // LLVM's `tailcc`.

typedef struct Routine {
    LLVMValueRef function;
    const Layout *result;
    bool returns_in_memory, takes_room;
} Routine;

// Declares the functions that belong to the generator's unit. Others are declared when they are first called.
void routines_declare(Generator *gen);
const Routine *routine_of(Generator *gen, const Function *function);

// Of the argument for that parameter.
const Layout *routine_param_layout(Generator *gen, const Function *function, uint32_t index);

// The arguments of the function being written, in memory that lasts as long as it runs.
Value *routine_arguments(Generator *gen, const Function *function);

Value routine_call(Generator *gen, const Function *callee, const Value *args);

// Both leave `function`, which is the one being written.
void routine_return(Generator *gen, const Function *function, const Value *result);
void routine_jump(Generator *gen, const Function *function, const Function *callee, const Value *args);

// For Wasm and microcontrollers, after the optimiser. Their back ends have no sound `tailcc`, and LLVM's
// verifier no other way to demand a jump between different types.
void routine_use_plain_convention(LLVMValueRef function);
