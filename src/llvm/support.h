// Calls of the runtime, whose side of them is runtime/runtime.h, and traps.
#pragma once

#include "core/trap.h"
#include "object.h"
#include "llvm/ir.h"

// Declares the function from its first call.
LLVMValueRef support_call(Generator *gen, const char *name, LLVMTypeRef result, IrValues args);
void support_do(Generator *gen, const char *name, IrValues args);

// A variable of the runtime, and one that is thread-local.
LLVMValueRef support_global(const Generator *gen, const char *name, uint64_t size);
Address support_variable(Generator *gen, const char *name, uint64_t size);
void support_make_thread_local(const Generator *gen, LLVMValueRef global);

// A function of C, or one of this module with that name. Each call states its own type.
LLVMValueRef support_c_function(Generator *gen, const char *name, LLVMTypeRef type);
LLVMValueRef support_call_c(Generator *gen, const char *name, LLVMTypeRef result, IrValues args);

// These name the generator's current place.
void trap_unless(Generator *gen, LLVMValueRef condition, Trap cause);
void trap_if(Generator *gen, LLVMValueRef condition, Trap cause);

// The trap shows the `bounds`, which are i64s: an index and a length, or a start, an end and a length.
void trap_unless_within(Generator *gen, LLVMValueRef condition, IrValues bounds);

typedef struct {
    SourceId source;
    Trap cause;
    uint32_t bounds; // How many numbers its function takes after the position.
} TrapKind;

// Checks are many, so each passes only its trap_position to a function that knows the cause and the file.
LLVMValueRef trap_function(Generator *gen, TrapKind kind);
LLVMValueRef trap_position(Generator *gen);

void trap_with_message(Generator *gen, LLVMValueRef bytes, LLVMValueRef length);

// Under --verify, tells the ledger which instruction runs next.
void support_note_site(Generator *gen);

// A variable that starts as zero, made when it is first named. Each thread has its own, where there are
// threads.
Address support_own_variable(Generator *gen, const char *name, const Layout *layout);
