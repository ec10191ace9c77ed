#include "llvm/foreign/guest.h"

#include "core/build.h"
#include "llvm/foreign/wasm.h"
#include "llvm/support.h"

#include <llvm-c/Target.h>
#include <string.h>

static const char RECURSIVE[] = "cinch-recursive", UNSEEN[] = "cinch-keeps-errno";

static bool runs_on_linux(const Generator *gen) {
    return !gen->options.freestanding && !is_wasm(gen) && !gen->options.is_image
           && !gen->program->source->is_version;
}

bool is_guest(const Generator *gen) {
    return runs_on_linux(gen) && (!gen->program->main || gen->options.shared_library);
}

// A static may hold what an earlier call allocated.
static bool touches_heap(Generator *gen, const Function *function, const Instr *instr) {
    if (instr->op == OP_PRIMITIVE) return primitive_info(instr->primitive)->flags & PRIM_ALLOCATES;
    if (instr->op == OP_STATIC) return layout_of(gen->layouts, instr->callee->result)->counted;
    if (instr->op != OP_CONSTRUCT || !instr->args.len || instr->home == HOME_STACK) return false;
    return layout_of(gen->layouts, core_var_type(function, instr->result))->kind == LAYOUT_BOXED;
}

static bool calls_system(Generator *, const Function *, const Instr *instr) {
    return instr->op == OP_PRIMITIVE && primitive_info(instr->primitive)->flags & PRIM_OS;
}

static bool writes_output(Generator *, const Function *, const Instr *instr) {
    return instr->op == OP_PRIMITIVE
           && (instr->primitive == PRIM_WRITE_OUT || instr->primitive == PRIM_WRITE_LINE
               || instr->primitive == PRIM_OS_WRITE);
}

static bool recurses(Generator *gen, const Function *, const Instr *instr) {
    return instr->op == OP_CALL && graph_is_recursive(&gen->plan->graph, instr->callee);
}

typedef bool InstrTest(Generator *gen, const Function *function, const Instr *instr);

static bool reaches(Generator *gen, const Function *function, InstrTest *test) {
    Arena *scratch = arena_create();
    bool *seen = ARENA_ARRAY(scratch, bool, gen->program->functions.len), found = false;
    Vec(const Function *) waiting = {};
    VEC_PUSH(scratch, &waiting, function);
    while (waiting.len && !found) {
        const Function *next = waiting.items[--waiting.len];
        VEC_EACH (block, next->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                found = found || test(gen, next, instr);
                if ((instr->op != OP_CALL && instr->op != OP_GLOBAL) || seen[instr->callee->id]) continue;
                seen[instr->callee->id] = true;
                VEC_PUSH(scratch, &waiting, instr->callee);
            }
    }
    arena_destroy(scratch);
    return found;
}

static Address tidier(Generator *gen) {
    return (Address){support_variable(gen, "cinch_tidy", GRANULE).pointer, GRANULE};
}

// One that allocates nothing may be a signal's handler, and have interrupted the allocator. Its calls of the
// system must not tidy the heap.
LLVMValueRef guest_enter(Generator *gen, const Function *function) {
    if (!runs_on_linux(gen)) return nullptr;
    if (!is_guest(gen) && reaches(gen, function, recurses))
        support_do(gen, "cinch_called_back", (IrValues){});
    if (!reaches(gen, function, calls_system) || reaches(gen, function, touches_heap)) return nullptr;
    LLVMValueRef suspended = ir_load(gen, gen->pointer, tidier(gen));
    ir_store(gen, tidier(gen), LLVMConstNull(gen->pointer));
    return suspended;
}

// The host may not call again for long, so this is the time to give idle memory back. A Wasm library is never
// told of its end, so it can keep no output waiting.
void guest_leave(Generator *gen, const Function *function, LLVMValueRef suspended) {
    if (suspended) ir_store(gen, tidier(gen), suspended);
    if (!function->export_symbol) return;
    if (is_guest(gen) && reaches(gen, function, touches_heap)) support_do(gen, "cinch_pause", (IrValues){});
    if (is_wasm(gen) && (!gen->program->main || gen->options.shared_library)
        && reaches(gen, function, writes_output))
        support_do(gen, "cinch_flush", (IrValues){});
}

static LLVMValueRef stack_checker(Generator *gen) {
    return support_c_function(gen, "cinch_check_stack",
                              LLVMFunctionType(gen->void_type, &gen->usize, 1, false));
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
    if (!is_guest(gen) || !graph_is_recursive(&gen->plan->graph, function) || asserts_its_depth(function))
        return;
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
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
             instr = LLVMGetNextInstruction(instr))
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

static bool meets_c(const Generator *gen) {
    VEC_EACH (function, gen->program->functions)
        if ((*function)->kind == FUNCTION_FOREIGN || (*function)->export_symbol) return true;
    return false;
}

// wasi-libc's mathematics sets no `errno`.
void guest_mark_unseen_call(Generator *gen, LLVMValueRef call) {
    if (gen->options.freestanding || is_wasm(gen) || gen->options.is_image || !meets_c(gen)) return;
    LLVMAddCallSiteAttribute(
        call, ON_FUNCTION, LLVMCreateStringAttribute(gen->context, UNSEEN, (unsigned)strlen(UNSEEN), "", 0));
}

static void keep_errno_around(Generator *gen, LLVMValueRef call) {
    LLVMRemoveCallSiteEnumAttribute(call, ON_FUNCTION,
                                    LLVMGetEnumAttributeKindForName("memory", strlen("memory")));
    LLVMSetTailCall(call, false);
    gen->builder = LLVMCreateBuilderInContext(gen->context);
    LLVMPositionBuilderBefore(gen->builder, call);
    LLVMValueRef place = support_call_c(gen, "__errno_location", gen->pointer, (IrValues){});
    LLVMValueRef kept = LLVMBuildLoad2(gen->builder, gen->i32, place, "");
    LLVMPositionBuilderBefore(gen->builder, LLVMGetNextInstruction(call));
    LLVMBuildStore(gen->builder, kept, place);
    LLVMDisposeBuilder(gen->builder);
}

void guest_keep_errno(Generator *gen, LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
             instr = LLVMGetNextInstruction(instr))
            if (LLVMIsACallInst(instr)
                && LLVMGetCallSiteStringAttribute(instr, ON_FUNCTION, UNSEEN, (unsigned)strlen(UNSEEN)))
                keep_errno_around(gen, instr);
}
