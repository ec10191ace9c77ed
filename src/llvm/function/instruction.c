#include "analysis/effects.h"
#include "core/build.h"

#include "llvm/census.h"
#include "llvm/data/count.h"
#include "llvm/data/heap.h"
#include "llvm/data/node.h"
#include "llvm/data/static.h"
#include "llvm/foreign/assembly.h"
#include "llvm/foreign/boundary.h"
#include "llvm/foreign/export.h"
#include "llvm/foreign/foreign.h"
#include "llvm/foreign/ingress.h"
#include "llvm/function/body.h"
#include "llvm/function/debug.h"
#include "llvm/function/global.h"
#include "llvm/function/launch.h"
#include "llvm/function/routine.h"
#include "llvm/function/tables.h"
#include "llvm/function/update.h"
#include "llvm/function/watch.h"
#include "llvm/primitives/bits.h"
#include "llvm/primitives/primitive.h"
#include "llvm/primitives/sequence.h"
#include "llvm/support.h"

enum { VIEW_REACH = 64 };

static const Value *operand(const Body *body, const Instr *instr, uint32_t index) {
    return &body->values[instr->args.items[index].var];
}

static Value *operands(Body *body, const Instr *instr) {
    Value *values = ARENA_ARRAY(body->gen->arena, Value, instr->args.len);
    for (uint32_t i = 0; i < instr->args.len; i++)
        values[i] = *operand(body, instr, i);
    return values;
}

static Value *node_operands(Body *body, const Instr *instr) {
    Value *values = operands(body, instr);
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (body->is_hole[instr->args.items[i].var]) values[i].layout = nullptr;
    return values;
}

static const Layout *result_layout(const Body *body, const Instr *instr) {
    return layout_of(body->gen->layouts, core_var_type(body->function, instr->result));
}

static bool only_reads(const Body *body, const Instr *instr) {
    return instr->op == OP_RETAIN || instr->op == OP_CONSTRUCT
           || instr_has_only(body->function, instr, EFFECT_TRAPS | EFFECT_READS);
}

// Whether a call can neither change nor free what `source` reads.
static bool call_spares(const Body *body, const Instr *source, const Instr *call) {
    if (call->op != OP_CALL || call->callee->kind != FUNCTION_BODY) return false;
    const Place *root = &body->slots[source->args.items[0].var];
    if (root->layout && LLVMIsAConstant(root->address.pointer)) return false;
    for (uint32_t i = 0; i < call->args.len; i++) {
        const Var *param = core_param(call->callee, i);
        bool may_free = param->owned && layout_of(body->gen->layouts, param->type)->counted;
        if (param->mode == MODE_INOUT || may_free) return false;
    }
    return true;
}

static bool is_view_of_part(const Body *body, const Instr *instr) {
    return (instr->op == OP_FIELD || instr->op == OP_INDEX || instr->op == OP_COPY)
           && shape_of(body->gen, result_layout(body, instr))->in_memory;
}

// Whether the large result of `from`, with each large part of it, is done with before the memory that
// `source` reads can change.
static bool ends_soon(const Body *body, const Block *block, const Instr *source, const Instr *from) {
    uint32_t left = body->uses[from->result];
    const Instr *end = block->instrs.items + block->instrs.len;
    for (const Instr *next = from + 1; left > 0; next++) {
        if (next == end || next - source > VIEW_REACH) return false;
        if (!only_reads(body, next) && !call_spares(body, source, next)) return false;
        VEC_EACH (used, next->args) {
            if (used->var != from->result) continue;
            if (is_view_of_part(body, next) && !ends_soon(body, block, source, next)) return false;
            left--;
        }
    }
    return true;
}

// The caller holds a borrowed argument throughout the call, so nothing in it is changed or freed.
static bool reads_borrowed(const Body *body, const Instr *source) {
    VEC_EACH (id, body->function->params) {
        const Var *param = core_var(body->function, *id);
        if (*id == source->args.items[0].var)
            return !param->is_slot && !param->owned && type_builtin(param->type) == BUILTIN_ARRAY;
    }
    return false;
}

static bool is_view_of_table(const Body *body, const Instr *source) {
    return body->tables && body->tables->is_view[source->result];
}

static bool may_view(const Body *body, const Block *block, const Instr *source) {
    return is_view_of_table(body, source) || reads_borrowed(body, source)
           || ends_soon(body, block, source, source);
}

static Value read_place(Body *body, const Block *block, const Instr *instr, Place place) {
    Generator *gen = body->gen;
    if (place.address.is_volatile) return ingress_load(gen, place);
    bool view = shape_of(gen, place.layout)->in_memory && may_view(body, block, instr);
    return view ? value_view(gen, place) : value_load(gen, place);
}

// The place of the record, if the operand is a bit-field; otherwise one without a layout.
static Place record_of_bits(Body *body, const Operand *field) {
    Operand record = *field;
    if (!record.steps.len || VEC_POP(&record.steps).kind != STEP_FIELD
        || !type_is_bits(core_operand_type(body->gen->program, body->function, &record)))
        return (Place){};
    return body_place(body, &record);
}

static Value read_operand(Body *body, const Block *block, const Instr *instr) {
    Place place = record_of_bits(body, instr->args.items);
    if (!place.layout) return read_place(body, block, instr, body_place(body, instr->args.items));
    Value record = value_load(body->gen, place);
    uint32_t field = VEC_LAST(instr->args.items->steps).field;
    if (place.address.is_volatile) bits_check(body->gen, &record, field);
    return bits_field(body->gen, &record, field);
}

static Value read_field(Body *body, const Block *block, const Instr *instr) {
    const Value *whole = operand(body, instr, 0);
    if (whole->layout->kind == LAYOUT_FLAT) return value_field(body->gen, whole, instr->tag, instr->field);
    node_check_alive(body->gen, whole);
    return read_place(body, block, instr, node_field(body->gen, whole, instr->tag, instr->field));
}

static Value read_element(Body *body, const Block *block, const Instr *instr) {
    Generator *gen = body->gen;
    const Value *whole = operand(body, instr, 0);
    Place place =
        elements_index(gen, elements_of(gen, whole), operand(body, instr, 1)->parts[0], instr->unchecked);
    return whole->layout->kind == LAYOUT_FIXED ? value_view(gen, place)
                                               : read_place(body, block, instr, place);
}

static Value cut(Body *body, const Instr *instr) {
    Generator *gen = body->gen;
    const Operand *whole = &instr->args.items[0];
    bool is_place = body->slots[whole->var].layout || whole->steps.len;
    Place place = is_place ? body_place(body, whole) : (Place){};
    Elements all = is_place ? elements_at(gen, place) : elements_of(gen, operand(body, instr, 0));
    Elements some = elements_cut(gen, all, operand(body, instr, 1)->parts[0],
                                 operand(body, instr, 2)->parts[0], instr->unchecked);
    if (place.address.is_volatile) some = elements_fetch(gen, place.layout, some);
    Value slice = elements_slice(gen, some, result_layout(body, instr));
    if (is_place) watch_cut(body, instr->result, &slice);
    return slice;
}

static Value construct(Body *body, const Instr *instr) {
    const Layout *layout = result_layout(body, instr);
    if (layout->kind != LAYOUT_FLAT)
        return node_construct(body->gen, layout, instr->tag, node_operands(body, instr), instr->home);
    Value updated = updates_construct(body, instr, layout);
    return updated.layout ? updated : value_construct(body->gen, layout, instr->tag, operands(body, instr));
}

static Value invoke(Body *body, const Instr *instr, const Value *args, const Loan *loans) {
    Generator *gen = body->gen;
    if (instr->op == OP_PRIMITIVE)
        return primitive_emit(gen, instr, instr->args.len ? loans->lent : (Place){}, args,
                              result_layout(body, instr));
    if (instr_launches(instr) && gen->census->has_threads) return launch_call(gen, instr->callee, args);
    if (instr->callee->kind == FUNCTION_BODY) return routine_call(gen, instr->callee, args);
    return (instr->callee->definition->is_entry ? boundary_call : foreign_call)(gen, instr->callee, args);
}

static Value call(Body *body, const Instr *instr) {
    Generator *gen = body->gen;
    Loan *loans = ARENA_ARRAY(gen->arena, Loan, instr->args.len);
    const Value *args = body_arguments(body, instr, loans);
    LentBytes *outer = ARENA_ARRAY(gen->arena, LentBytes, instr->args.len);
    for (uint32_t i = 0; instr->callee && instr->callee->kind == FUNCTION_BODY && i < instr->args.len; i++)
        outer[i] = watch_loan(body, &instr->args.items[i], loans[i].lent);
    Value result = invoke(body, instr, args, loans);
    for (uint32_t i = instr->args.len; i-- > 0;)
        watch_loan_end(gen, outer[i]);
    for (uint32_t i = 0; i < instr->args.len; i++)
        loan_end(gen, &loans[i]);
    // A call that does not return may stand for a value of any type.
    return result.layout == result_layout(body, instr) ? result : value_zero(gen, result_layout(body, instr));
}

static void free_token(Body *body, const Instr *instr) {
    Generator *gen = body->gen;
    Value node = {layout_of(gen->layouts, instr->type_args.items[0]), {operand(body, instr, 0)->parts[0]}};
    LLVMValueRef held =
        instr->unchecked ? LLVMConstAllOnes(gen->i1) : ir_compare_to(gen, LLVMIntNE, node.parts[0], 0);
    Conditional conditional = ir_if(gen, held, ODDS_UNKNOWN);
    node_free_from_heap(gen, &node, instr->tag);
    ir_end_if(gen, &conditional);
}

// The ledger wants each object of the arena to have ended, so under --verify they are released after all.
static void leave_arena(Body *body, const Instr *instr) {
    for (uint32_t i = 1; body->gen->options.verify && i < instr->args.len; i++) {
        support_do(body->gen, "cinch_ending_wholes", IR_VALUES(ir_i32(body->gen, 1)));
        count_release(body->gen, operand(body, instr, i));
        support_do(body->gen, "cinch_ending_wholes", IR_VALUES(ir_i32(body->gen, 0)));
    }
    heap_leave_arena(body->gen, operand(body, instr, 0)->parts[0]);
}

static void new_slot(Body *body, const Instr *instr) {
    Place slot = place_new(body->gen, result_layout(body, instr));
    for (uint32_t i = 0; body->tables && slot.layout->size && i < body->tables->all.len; i++)
        if (body->tables->all.items[i].slot == instr->result)
            ir_intrinsic(body->gen, "llvm.lifetime.start", IR_TYPES(body->gen->pointer),
                         IR_VALUES(slot.address.pointer));
    value_store(body->gen, slot, operand(body, instr, 0));
    body_set_slot(body, instr->result, slot);
}

static void name_static(Body *body, const Instr *instr) {
    body->statics[instr->result] = instr->callee;
    body->slots[instr->result] = global_place(body->gen, instr->callee);
    body->slots[instr->result].address.is_volatile =
        core_var(body->function, instr->result)->aliasing == ALIASING_VOLATILE;
}

static void write_place(Body *body, const Instr *instr) {
    Place place = record_of_bits(body, instr->args.items);
    Value value = *operand(body, instr, 1);
    if (place.layout) {
        Value record = value_load(body->gen, place);
        value = bits_with(body->gen, &record, VEC_LAST(instr->args.items->steps).field, &value);
    } else {
        place = body_place(body, instr->args.items);
    }
    watch_write(body, instr->args.items, place);
    place_write(body->gen, place, &value);
}

// Runs an instruction whose result is () or a slot.
static void perform(Body *body, const Instr *instr) {
    Generator *gen = body->gen;
    // clang-format off
    switch (instr->op) {
    case OP_SLOT:      new_slot(body, instr); return;
    case OP_STATIC:    name_static(body, instr); return;
    case OP_END_LOAN:  watch_cut_end(body, instr->args.items[0].var); break;
    case OP_WRITE:     write_place(body, instr); break;
    case OP_LEAVE:     leave_arena(body, instr); break;
    case OP_RETAIN:    count_retain(gen, operand(body, instr, 0)); break;
    case OP_RELEASE:   count_release(gen, operand(body, instr, 0)); break;
    case OP_DECREMENT: count_decrement(gen, operand(body, instr, 0)); break;
    case OP_UNSHARE:   count_unshare(gen, body_place(body, instr->args.items)); break;
    case OP_FREE:      free_token(body, instr); break;
    default:           internal_error("counted Core holds the operation %d", (int)instr->op);
    }
    // clang-format on
    body->values[instr->result] = value_zero(gen, result_layout(body, instr));
}

// Has no layout if the instruction computes no value.
static Value compute(Body *body, const Block *block, const Instr *instr) {
    Generator *gen = body->gen;
    const Layout *layout = result_layout(body, instr);
    const Value *first = instr->args.len ? operand(body, instr, 0) : nullptr;
    // clang-format off
    switch (instr->op) {
    case OP_CONSTANT:      return static_value(gen, instr->constant);
    case OP_ASM:           return assembly_emit(gen, instr, operands(body, instr), layout);
    case OP_COPY:          return *operand(body, instr, 0);
    case OP_CONSTRUCT:     return construct(body, instr);
    case OP_FIELD:         return read_field(body, block, instr);
    case OP_ELEMENTS:      return sequence_of_values(gen, layout, operands(body, instr), instr->args.len, instr->home);
    case OP_INDEX:         return read_element(body, block, instr);
    case OP_CUT:           return cut(body, instr);
    case OP_PRIMITIVE:
    case OP_CALL:          return call(body, instr);
    case OP_GLOBAL:        return (body->function->is_shared ? global_value_by_call : global_value)(gen, instr->callee);
    case OP_FUN_PTR:       return (Value){layout, {export_address(gen, instr->callee)}};
    case OP_READ:          return read_operand(body, block, instr);
    case OP_ENTER:         return (Value){layout, {heap_enter_arena(gen, instr->region)}};
    case OP_IS_UNIQUE:     return value_of_bool(gen, count_is_unique(gen, first));
    case OP_TOKEN:         return (Value){layout, {operand(body, instr, 0)->parts[0]}};
    case OP_REUSE:         return node_reuse(gen, layout, instr, body_scalar(body, instr->args.items->var), node_operands(body, instr) + 1);
    case OP_FIELD_ADDRESS: return (Value){layout, {node_field(gen, first, instr->tag, instr->field).address.pointer}};
    default:               return (Value){};
    }
    // clang-format on
}

// Whether the ledger may need to name the instruction.
static bool touches_heap(const Body *body, const Instr *instr) {
    if (instr->op == OP_CONSTANT || instr->op == OP_COPY) return false;
    bool touches = result_layout(body, instr)->counted || instr->op == OP_FREE || instr->op == OP_LEAVE;
    VEC_EACH (used, instr->args)
        touches |= layout_of(body->gen->layouts, core_var_type(body->function, used->var))->counted;
    return touches;
}

// False only where its result, if that is large, is known to lie in memory of its own.
static bool may_be_view(const Body *body, const Block *block, const Instr *instr) {
    bool reads_place = instr->op == OP_READ
                       || (instr->op == OP_FIELD && operand(body, instr, 0)->layout->kind == LAYOUT_BOXED)
                       || (instr->op == OP_INDEX && operand(body, instr, 0)->layout->kind != LAYOUT_FIXED);
    if (is_view_of_table(body, instr)) return true;
    if (reads_place) return !reads_borrowed(body, instr) && ends_soon(body, block, instr, instr);
    return instr->op != OP_CALL && instr->op != OP_CONSTRUCT && instr->op != OP_CONSTANT;
}

void body_instruction(Body *body, const Block *block, const Instr *instr) {
    Generator *gen = body->gen;
    debug_move_to_instr(gen, body->function, instr);
    if (gen->options.verify && touches_heap(body, instr)) support_note_site(gen);
    body->is_hole[instr->result] = instr->op == OP_CONSTANT && instr->constant->kind == CONSTANT_UNDEFINED;
    bool is_done = instr->op == OP_RETAIN && updates_retain(body, block, instr);
    Value value = is_done ? value_zero(gen, result_layout(body, instr)) : compute(body, block, instr);
    if (body->origins) updates_note(body, instr, may_be_view(body, block, instr));
    if (value.layout)
        body_set_value(body, instr->result, value);
    else
        perform(body, instr);
}
