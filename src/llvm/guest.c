#include "llvm/guest.h"

#include "core/build.h"
#include "llvm/support.h"
#include "llvm/wasm.h"

#include <llvm-c/Target.h>
#include <string.h>

static const char RECURSIVE[] = "cinch-recursive";

static bool runs_on_linux(const Generator *gen) {
    return !gen->options.freestanding && !is_wasm(gen) && !gen->program->source->is_version;
}

bool is_guest(const Generator *gen) {
    return runs_on_linux(gen) && (!gen->program->main || gen->options.shared_library);
}

void guest_enter(Generator *gen) {
    if (runs_on_linux(gen) && !is_guest(gen)) support_do(gen, "cinch_called_back", (IrValues){});
}

// A static may hold what an earlier call allocated.
static bool touches_heap(Generator *gen, const Function *function, const Instr *instr) {
    if (instr->op == OP_PRIMITIVE) return primitive_info(instr->primitive)->flags & PRIM_ALLOCATES;
    if (instr->op == OP_STATIC) return layout_of(gen->layouts, instr->callee->result)->counted;
    if (instr->op != OP_CONSTRUCT || !instr->args.len || instr->home == HOME_STACK) return false;
    return layout_of(gen->layouts, core_var_type(function, instr->result))->kind == LAYOUT_BOXED;
}

static bool uses_heap(Generator *gen, const Function *function, Arena *arena) {
    bool *seen = ARENA_ARRAY(arena, bool, gen->program->functions.len);
    FunctionList waiting = {};
    VEC_PUSH(arena, &waiting, (Function *)function);
    while (waiting.len) {
        const Function *next = waiting.items[--waiting.len];
        VEC_EACH (block, next->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                if (touches_heap(gen, next, instr)) return true;
                if (instr->op != OP_CALL || seen[instr->callee->id]) continue;
                seen[instr->callee->id] = true;
                VEC_PUSH(arena, &waiting, instr->callee);
            }
    }
    return false;
}

// The host may not call again for long, so this is the time to give idle memory back.
void guest_leave(Generator *gen, const Function *function) {
    if (!is_guest(gen) || !function->export_symbol) return;
    Arena *scratch = arena_create();
    if (uses_heap(gen, function, scratch))
        support_do(gen, "cinch_pause", (IrValues){});
    arena_destroy(scratch);
}

static LLVMValueRef stack_checker(Generator *gen) {
    return support_c_function(gen, "cinch_check_stack", LLVMFunctionType(gen->void_type, &gen->usize, 1, false));
}

static Address stack_floor(Generator *gen) {
    return (Address){support_variable(gen, "cinch_stack_floor", GRANULE).pointer, GRANULE};
}

// Its stack can be measured beforehand, which a call of libc would prevent.
static bool asserts_its_depth(const Function *function) {
    VEC_EACH (assertion, function->attributes.assertions)
        if (assertion->kind == ASSERT_RECURSION && assertion->claim == ASKS_BOUNDED_BY_NUMBER) return true;
    return false;
}

void guest_mark_recursion(Generator *gen, const Function *function, LLVMValueRef routine) {
    if (!is_guest(gen) || !graph_is_recursive(&gen->plan->graph, function) || asserts_its_depth(function)) return;
    ir_setting(gen, routine, RECURSIVE, "");
    // The checks come later than the runtime is gathered.
    if (gen->plan->unit_count == 1) return;
    stack_checker(gen);
    stack_floor(gen);
}

static bool is_marked(LLVMValueRef function) {
    return LLVMIsAFunction(function)
           && LLVMGetStringAttributeAtIndex(function, ON_FUNCTION, RECURSIVE, (unsigned)strlen(RECURSIVE));
}

static bool still_recurses(LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr; instr = LLVMGetNextInstruction(instr))
            if (LLVMIsACallInst(instr) && is_marked(LLVMGetCalledValue(instr))
                && LLVMGetTailCallKind(instr) != LLVMTailCallKindMustTail)
                return true;
    return false;
}

// Moves the variables of `body` to the builder's block, and gives their size.
static uint64_t move_frame(const Generator *gen, LLVMBasicBlockRef body) {
    uint64_t size = 0;
    for (LLVMValueRef instr = LLVMGetFirstInstruction(body), next; instr; instr = next) {
        next = LLVMGetNextInstruction(instr);
        if (!LLVMIsAAllocaInst(instr)) continue;
        size += LLVMABISizeOfType(LLVMGetModuleDataLayout(gen->module), LLVMGetAllocatedType(instr));
        LLVMInstructionRemoveFromParent(instr);
        LLVMInsertIntoBuilder(gen->builder, instr);
    }
    return size;
}

// It asks for room for one more frame like its own.
void guest_check_stack(Generator *gen, LLVMValueRef function) {
    if (!is_marked(function) || !still_recurses(function)) return;
    LLVMBasicBlockRef body = LLVMGetEntryBasicBlock(function);
    gen->function = function;
    gen->builder = LLVMCreateBuilderInContext(gen->context);
    LLVMPositionBuilderAtEnd(gen->builder, LLVMInsertBasicBlockInContext(gen->context, body, ""));
    uint64_t size = move_frame(gen, body);
    LLVMValueRef top = ir_intrinsic(gen, "llvm.stacksave", IR_TYPES(gen->pointer), (IrValues){});
    LLVMValueRef needed = ir_binary(gen, LLVMSub, ir_reinterpret(gen, top, gen->usize), ir_size(gen, size));
    LLVMValueRef floor = ir_load(gen, gen->usize, stack_floor(gen));
    Conditional is_low = ir_if(gen, ir_compare(gen, LLVMIntULT, needed, floor), ODDS_UNLIKELY);
    LLVMValueRef checker = stack_checker(gen);
    LLVMValueRef call = ir_call(gen, checker, IR_VALUES(needed));
    LLVMSetFunctionCallConv(checker, LLVMPreserveMostCallConv);
    LLVMSetInstructionCallConv(call, LLVMPreserveMostCallConv);
    ir_end_if(gen, &is_low);
    LLVMBuildBr(gen->builder, body);
    LLVMDisposeBuilder(gen->builder);
}
