// `asm` statements, and the naked functions that are made of nothing else.
#pragma once

#include "llvm/data/value.h"
#include "llvm/ir.h"

// The statement may change memory, the flags and every register that a C function may.
Value assembly_emit(Generator *gen, const Instr *instr, const Value *inputs, const Layout *result);

// The compiler's own, in LLVM's notation.
LLVMValueRef assembly_call(Generator *gen, const char *text, const char *constraints, LLVMTypeRef result,
                           IrValues args);

// Writes the body of the function that is being written.
void assembly_emit_naked(Generator *gen, const Function *naked);

// LLVM's own globals always take room in the running program.
void assembly_embed_manifest(Generator *gen);

// Reports what the assembler said, at the statement that it quotes.
void assembly_report(const CoreProgram *program, const char *message);
