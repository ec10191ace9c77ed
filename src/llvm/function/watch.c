#include "llvm/function/watch.h"

#include "llvm/data/node.h"
#include "llvm/primitives/sequence.h"
#include "llvm/support.h"

static LLVMValueRef checksum_of(Generator *gen, const Value *slice) {
    Elements elements = elements_of(gen, slice);
    LLVMValueRef size = ir_exact(gen, LLVMMul, elements.length, ir_size(gen, elements.first.layout->size));
    return support_call(gen, "cinch_checksum", gen->i64, IR_VALUES(elements.first.address.pointer, size));
}

void watch_cut(Body *body, VarId cut, const Value *slice) {
    if (body->gen->options.verify) body->checksums[cut] = checksum_of(body->gen, slice);
}

void watch_cut_end(Body *body, VarId cut) {
    Generator *gen = body->gen;
    if (!body->checksums[cut]) return;
    trap_unless(gen, ir_compare(gen, LLVMIntEQ, checksum_of(gen, &body->values[cut]), body->checksums[cut]),
                TRAP_DEAD_LOAN);
}

void watch_constructor(Generator *gen, Place place, uint32_t tag) {
    if (!gen->options.verify || place.layout->type->data->constructors.len == 1) return;
    Value value = value_view(gen, place);
    trap_unless(gen,
                ir_compare_to(gen, LLVMIntEQ, constructor_key(gen, &value), layout_key(place.layout, tag)),
                TRAP_DEAD_LOAN);
}

static Address record_of(Generator *gen, const Function *variable, const char *part) {
    return support_own_variable(gen, arena_format(gen->arena, "%s.lent.%s", variable->name->text, part),
                                layout_of(gen->layouts, types_builtin(gen->program->types)->integer));
}

static LentBytes lent_bytes(Body *body, const Operand *operand) {
    Generator *gen = body->gen;
    const Function *variable = body->statics[operand->var];
    if (!gen->options.verify || !variable || variable->kind != FUNCTION_STATIC) return (LentBytes){};
    return (LentBytes){variable, ir_load(gen, gen->i64, record_of(gen, variable, "start")),
                       ir_load(gen, gen->i64, record_of(gen, variable, "size"))};
}

static LLVMValueRef start_of(Generator *gen, Place place) {
    return LLVMBuildPtrToInt(gen->builder, place.address.pointer, gen->i64, "");
}

void watch_write(Body *body, const Operand *operand, Place place) {
    Generator *gen = body->gen;
    LentBytes lent = lent_bytes(body, operand);
    if (!lent.variable || place.layout->size == 0) return;
    LLVMValueRef start = start_of(gen, place), size = ir_i64(gen, place.layout->size);
    LLVMValueRef starts_within =
        ir_compare(gen, LLVMIntULT, ir_binary(gen, LLVMSub, start, lent.start), lent.size);
    LLVMValueRef holds_start = ir_compare(gen, LLVMIntULT, ir_binary(gen, LLVMSub, lent.start, start), size);
    trap_if(gen, ir_binary(gen, LLVMOr, starts_within, holds_start), TRAP_DEAD_LOAN);
}

LentBytes watch_loan(Body *body, const Operand *operand, Place place) {
    LentBytes outer = lent_bytes(body, operand);
    if (outer.variable && place.layout->size)
        watch_loan_end(body->gen, (LentBytes){outer.variable, start_of(body->gen, place),
                                              ir_i64(body->gen, place.layout->size)});
    return outer;
}

void watch_loan_end(Generator *gen, LentBytes outer) {
    if (!outer.variable) return;
    ir_store(gen, record_of(gen, outer.variable, "start"), outer.start);
    ir_store(gen, record_of(gen, outer.variable, "size"), outer.size);
}
