#include "llvm/foreign/wasm.h"

#include "llvm/function/routine.h"
#include "llvm/support.h"

enum { STACK_RESERVE = 1 << 14 };

static void report_overflow(Generator *gen) {
    support_call_c(gen, "cinch_stack_overflow", gen->void_type, (IrValues){});
    LLVMBuildUnreachable(gen->builder);
}

static void define_overflowed(Generator *gen, const Helper *) {
    report_overflow(gen);
}

void wasm_declare_overflow(Generator *gen) {
    if (gen->options.freestanding) return;
    // The checks come later than the runtime is gathered.
    support_c_function(gen, "cinch_stack_overflow", LLVMFunctionType(gen->void_type, nullptr, 0, false));
    if (!gen->program->main) return;
    LLVMValueRef entry = ir_add_helper(gen, (Helper){HELPER_OVERFLOW, nullptr, define_overflowed},
                                       "cinch_overflowed", gen->void_type, (IrTypes){});
    ir_hide(entry, LLVMExternalLinkage);
    ir_setting(gen, entry, "wasm-export-name", "cinch_overflowed");
}

static IrValues frame_of(Generator *gen, LLVMBasicBlockRef entry) {
    IrValues variables = {};
    for (LLVMValueRef instr = LLVMGetFirstInstruction(entry); instr; instr = LLVMGetNextInstruction(instr))
        if (LLVMIsAAllocaInst(instr)) VEC_PUSH(gen->arena, &variables, instr);
    return variables;
}

static LLVMValueRef linker_address(Generator *gen, const char *name) {
    return ir_reinterpret(gen, support_global(gen, name, 0), gen->usize);
}

// One unsigned comparison also catches a stack pointer that has wrapped below zero.
static void check_stack(Generator *gen, LLVMValueRef function) {
    LLVMBasicBlockRef body = LLVMGetEntryBasicBlock(function);
    IrValues variables = frame_of(gen, body);
    if (!variables.len) return;
    gen->function = function;
    gen->builder = LLVMCreateBuilderInContext(gen->context);
    LLVMPositionBuilderAtEnd(gen->builder, LLVMInsertBasicBlockInContext(gen->context, body, ""));
    VEC_EACH (variable, variables) {
        LLVMInstructionRemoveFromParent(*variable);
        LLVMInsertIntoBuilder(gen->builder, *variable);
    }
    LLVMValueRef low = linker_address(gen, "__stack_low");
    LLVMValueRef floor = ir_binary(gen, LLVMAdd, low, ir_like(low, STACK_RESERVE));
    LLVMValueRef top = ir_intrinsic(gen, "llvm.stacksave", IR_TYPES(gen->pointer), (IrValues){});
    LLVMValueRef height = ir_binary(gen, LLVMSub, ir_reinterpret(gen, top, gen->usize), floor);
    LLVMValueRef room = ir_binary(gen, LLVMSub, linker_address(gen, "__stack_high"), floor);
    LLVMBasicBlockRef full = ir_block(gen);
    LLVMBuildCondBr(gen->builder, ir_compare(gen, LLVMIntULE, height, room), body, full);
    LLVMPositionBuilderAtEnd(gen->builder, full);
    report_overflow(gen);
    LLVMDisposeBuilder(gen->builder);
}

void wasm_prepare_function(Generator *gen, LLVMValueRef function) {
    routine_use_plain_convention(function);
    if (!LLVMIsDeclaration(function) && !gen->options.freestanding) check_stack(gen, function);
}
