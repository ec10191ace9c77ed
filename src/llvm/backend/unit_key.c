#include "llvm/backend/unit_key.h"

#include "base/digest.h"

#include <llvm-c/BitWriter.h>

// Bitcode leaves out the order of each value's uses, which can sway the optimiser.
typedef struct {
    Arena *arena;
    Map numbers; // From an instruction to its place in the module, from 1.
    uint64_t hash;
} UseOrder;

static void add_uses(UseOrder *order, LLVMValueRef value) {
    LLVMUseRef first = LLVMGetFirstUse(value);
    if (!first || !LLVMGetNextUse(first)) return;
    for (LLVMUseRef use = first; use; use = LLVMGetNextUse(use))
        order->hash = hash_combine(order->hash, map_key(map_get(&order->numbers, map_key(LLVMGetUser(use)))));
}

static void number_instructions(UseOrder *order, LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
             instr = LLVMGetNextInstruction(instr))
            map_put(order->arena, &order->numbers, map_key(instr),
                    (void *)(uintptr_t)(order->numbers.len + 1));
}

static void add_function(UseOrder *order, LLVMValueRef function) {
    add_uses(order, function);
    for (LLVMValueRef param = LLVMGetFirstParam(function); param; param = LLVMGetNextParam(param))
        add_uses(order, param);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        add_uses(order, LLVMBasicBlockAsValue(block));
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
             instr = LLVMGetNextInstruction(instr))
            add_uses(order, instr);
    }
}

static uint64_t use_order(LLVMModuleRef module) {
    UseOrder order = {arena_create()};
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        number_instructions(&order, function);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        add_function(&order, function);
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        add_uses(&order, global);
    arena_destroy(order.arena);
    return order.hash;
}

const char *unit_key(const Generator *gen) {
    const CoreProgram *program = gen->program;
    const EmitOptions *options = &gen->options;
    const bool settings[] = {options->optimise,
                             options->verify,
                             options->freestanding,
                             options->is_image,
                             options->debug_info,
                             options->semihosting,
                             options->has_no_heap,
                             options->for_size,
                             options->shared_library,
                             options->links_runtime,
                             gen->plan->unit_count > 1,
                             gen->unit < gen->plan->ordinary_units,
                             gen->unit < gen->plan->optimised_units,
                             gen->role == UNIT_RUNTIME,
                             gen->role == UNIT_DATA,
                             program->main != nullptr,
                             program->measured_counts.len > 0,
                             program->source->is_version,
                             program->source->has_boundaries,
                             program->source->world != nullptr};
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(gen->module);
    Buffer key = {.arena = gen->arena};
    buffer_format(&key, "%s %s %jx ",
                  digest_of(gen->arena, (Text){LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode)}),
                  program->target->name, (uintmax_t)use_order(gen->module));
    LLVMDisposeMemoryBuffer(bitcode);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        buffer_byte(&key, settings[i] ? '1' : '0');
    return digest_of(gen->arena, buffer_text(&key));
}
