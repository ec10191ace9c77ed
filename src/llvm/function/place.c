#include "core/build.h"
#include "llvm/data/buffer.h"
#include "llvm/data/count.h"
#include "llvm/data/node.h"
#include "llvm/foreign/ingress.h"
#include "llvm/function/body.h"
#include "llvm/function/watch.h"
#include "llvm/primitives/nan.h"
#include "llvm/primitives/sequence.h"
#include "llvm/support.h"

static void go_to_step(Generator *gen, const Step *step) {
    if (step->span.source) gen->span = step->span;
}

static Place take_step(Body *body, Place place, const Step *step) {
    Generator *gen = body->gen;
    go_to_step(gen, step);
    if (step->kind == STEP_INDEX)
        return elements_index(gen, elements_at(gen, place), body_scalar(body, step->index), step->unchecked);
    watch_constructor(gen, place, step->tag);
    if (place.layout->kind == LAYOUT_FLAT)
        return place_field(gen, place.address, &place.layout->variants[step->tag].fields.items[step->field]);
    Value node = value_load(gen, place);
    node_check_alive(gen, &node);
    return node_field(gen, &node, step->tag, step->field);
}

Place body_place(Body *body, const Operand *operand) {
    Generator *gen = body->gen;
    Span span = gen->span;
    Place place = body->slots[operand->var];
    if (!place.layout) place = value_spill(gen, &body->values[operand->var]);
    VEC_EACH (step, operand->steps)
        place = take_step(body, place, step);
    gen->span = span;
    return place;
}

void place_write(Generator *gen, Place place, const Value *value) {
    (place.address.is_volatile ? nan_store_settled : value_store)(gen, place, value);
}

// The slice has a buffer of its own, so that the callee finds it exclusive. Unless it may be kept, that is a
// stand-in, and the elements stay where they are.
static Loan lend_cut(Body *body, const Operand *operand) {
    Generator *gen = body->gen;
    Operand whole = *operand;
    const Step *cut = &VEC_POP(&whole.steps);
    Place place = body_place(body, &whole);
    Elements elements = elements_at(gen, place);
    Span span = gen->span;
    go_to_step(gen, cut);
    elements = elements_cut(gen, elements, body_scalar(body, cut->index), body_scalar(body, cut->end),
                            cut->unchecked);
    gen->span = span;
    Place registers = place.address.is_volatile ? elements.first : (Place){};
    if (registers.layout) elements = elements_fetch(gen, place.layout, elements);
    const Layout *layout = layout_of(gen->layouts, core_operand_type(gen->program, body->function, operand));
    elements.buffer = cut->is_kept ? nullptr : buffer_stand_in(gen);
    Value slice = cut->is_kept ? count_copy_elements(gen, layout, elements.first.address.pointer,
                                                     elements.length, HOME_HEAP)
                               : elements_slice(gen, elements, layout);
    return (Loan){value_spill(gen, &slice), elements.first, elements.length, elements.buffer, registers};
}

// The callee was found not to keep the slice.
static void expect_count(Generator *gen, LLVMValueRef buffer, int32_t count) {
    if (!gen->options.verify) return;
    LLVMValueRef found = ir_load(gen, gen->i32, buffer_count(gen, buffer));
    trap_unless(gen, ir_compare(gen, LLVMIntEQ, found, ir_i32(gen, count)), TRAP_DEAD_LOAN);
}

static void copy_back(Generator *gen, const Loan *loan, const Value *slice) {
    Place first = elements_of(gen, slice).first;
    count_retain_elements(gen, first, loan->length);
    count_release_elements(gen, loan->original, loan->length);
    ir_copy(gen, loan->original.address, first.address,
            ir_exact(gen, LLVMMul, loan->length, ir_size(gen, first.layout->size)));
    count_release(gen, slice);
}

static void take_back_cut(Generator *gen, const Loan *loan) {
    Value slice = value_load(gen, loan->lent);
    trap_unless(gen, ir_compare(gen, LLVMIntEQ, slice.parts[PART_LENGTH], loan->length), TRAP_CUT_LENGTH);
    if (!loan->buffer) {
        copy_back(gen, loan, &slice);
        return;
    }
    LLVMBasicBlockRef done = ir_block(gen);
    Conditional replaced =
        ir_if(gen, ir_compare(gen, LLVMIntNE, buffer_of(&slice), loan->buffer), ODDS_UNLIKELY);
    expect_count(gen, loan->buffer, COUNT_DEAD);
    copy_back(gen, loan, &slice);
    ir_jump(gen, done);
    ir_end_if(gen, &replaced);
    expect_count(gen, loan->buffer, COUNT_UNIQUE_OFF_HEAP);
    ir_jump(gen, done);
    ir_move_to(gen, done);
}

// A callee takes its argument to be aligned.
static Loan loan_begin(Body *body, const Operand *operand) {
    Generator *gen = body->gen;
    if (operand_cut(operand)) return lend_cut(body, operand);
    Place place = body_place(body, operand);
    watch_write(body, operand, place);
    if (place.address.align >= place.layout->align) return (Loan){place};
    Value value = place.address.is_volatile ? ingress_load(gen, place) : value_load(gen, place);
    return (Loan){value_spill(gen, &value), place};
}

void loan_end(Generator *gen, const Loan *loan) {
    if (loan->length) {
        take_back_cut(gen, loan);
        if (!loan->registers.layout) return;
        nan_settle_elements(gen, loan->original, loan->length);
        place_copy_elements(gen, loan->registers, loan->original, loan->length);
    } else if (loan->original.layout) {
        Value value = value_view(gen, loan->lent);
        place_write(gen, loan->original, &value);
    }
}

Value *body_arguments(Body *body, const Instr *call, Loan *loans) {
    Generator *gen = body->gen;
    Value *args = ARENA_ARRAY(gen->arena, Value, call->args.len);
    for (uint32_t i = 0; i < call->args.len; i++) {
        args[i] = body->values[call->args.items[i].var];
        if (core_argument_mode(body->function, call, i) != MODE_INOUT) continue;
        loans[i] = loan_begin(body, &call->args.items[i]);
        args[i] = (Value){gen->address_layout, {loans[i].lent.address.pointer}};
    }
    return args;
}
