#include "opt/loops/guards.h"

#include "analysis/effects.h"
#include "opt/loops/copy.h"

bool instr_has_check(const CountedLoop *loop, const Instr *instr) {
    Instr checked = *instr;
    checked.unchecked = false;
    checked.args = (OperandList){};
    return instr_own_effects(loop->nest->function, &checked) & EFFECT_TRAPS;
}

Operand steady_place(const CountedLoop *loop, const Operand *place, uint32_t depth) {
    Operand prefix = *place;
    prefix.steps.len = depth;
    OperandList copy = operands_copy(loop->nest->program->context->arena, (OperandList){&prefix, 1});
    operands_rename(copy, loop->nest->names);
    VEC_EACH (step, copy.items[0].steps)
        step->unchecked = true;
    return copy.items[0];
}

static const Type *type_at(CountedLoop *loop, const Operand *sequence, uint32_t depth) {
    bool is_place = core_var(loop->nest->function, sequence->var)->is_slot;
    return is_place ? loop_path(loop, sequence, depth)->type : loop_type(loop, sequence->var);
}

static bool has_steady_length(CountedLoop *loop, const Operand *sequence, uint32_t depth) {
    if (type_builtin(type_at(loop, sequence, depth)) == BUILTIN_FIXED) return true;
    if (type_builtin(type_at(loop, sequence, depth)) == BUILTIN_STRING) return false;
    return core_var(loop->nest->function, sequence->var)->is_slot ? loop_is_steady(loop, sequence, depth)
                                                                  : loop_is_invariant(loop, sequence->var);
}

// The earlier steps of a place have been guarded.
static Bound length_of(Bounds *bounds, const Operand *sequence, uint32_t depth) {
    CountedLoop *loop = bounds->loop;
    const Type *type = type_at(loop, sequence, depth);
    if (type_builtin(type) == BUILTIN_FIXED)
        return bound_constant(layout_of(loop->nest->layouts, type)->length);
    VarId value = core_var(loop->nest->function, sequence->var)->is_slot
                      ? build_read(bounds->builder, steady_place(loop, sequence, depth))
                      : copy_name(loop, sequence->var);
    return (Bound){build_length(bounds->builder, value)};
}

// An index that comes from the data keeps its check: a table need not cover all that the type allows.
static Guard guard_index(Bounds *bounds, const Operand *sequence, uint32_t depth, VarId index,
                         uint64_t width) {
    const Range *range =
        has_steady_length(bounds->loop, sequence, depth) ? bounds_of(bounds, index) : nullptr;
    if (!range || (range->is_loose && !bounds->builder)) return GUARD_NONE;
    if (!bounds->builder) return GUARD_TIGHT;
    bounds_require(bounds, bound_constant(0), range->least);
    Bound length = length_of(bounds, sequence, depth);
    bounds_require(bounds, bound_compute(bounds, PRIM_ADD, range->most, bound_constant(width)), length);
    return GUARD_TIGHT;
}

// Even a step that was shown to be safe may owe that to a test within the loop.
static void guard_way_to(Bounds *bounds, const Operand *place, uint32_t depth) {
    if (!bounds->builder || !loop_is_steady(bounds->loop, place, depth)) return;
    for (uint32_t i = 0; i < depth; i++)
        if (place->steps.items[i].kind == STEP_INDEX)
            guard_index(bounds, place, i, place->steps.items[i].index, 1);
}

Guard guard_step(Bounds *bounds, const Operand *place, uint32_t depth) {
    guard_way_to(bounds, place, depth);
    return guard_index(bounds, place, depth, place->steps.items[depth].index, 1);
}

static Guard guard_of(const Range *range) {
    return !range ? GUARD_NONE : range->is_loose ? GUARD_LOOSE : GUARD_TIGHT;
}

static Guard guard_within(Bounds *bounds, VarId var, Whole least, Whole most) {
    const Range *range = bounds_of(bounds, var);
    if (!range || (range->is_loose && !bounds->builder)) return GUARD_NONE;
    if (!bounds->builder) return GUARD_TIGHT;
    bounds_require(bounds, bound_constant(least), range->least);
    bounds_require(bounds, range->most, bound_constant(most));
    return GUARD_TIGHT;
}

static Guard guard_swap(Bounds *bounds, const Instr *swap) {
    const Operand *array = &swap->args.items[0];
    guard_way_to(bounds, array, array->steps.len);
    return guard_index(bounds, array, array->steps.len, swap->args.items[1].var, 1)
               ? guard_index(bounds, array, array->steps.len, swap->args.items[2].var, 1)
               : GUARD_NONE;
}

Guard guard_instr(Bounds *bounds, const Instr *instr) {
    const Operand *args = instr->args.items;
    const Type *type = loop_type(bounds->loop, instr->result);
    if (instr->op == OP_INDEX) return guard_index(bounds, &args[0], 0, args[1].var, 1);
    if (instr->op != OP_PRIMITIVE) return GUARD_NONE;
    switch (instr->primitive) {
    case PRIM_ARRAY_SWAP:
        return guard_swap(bounds, instr);
    case PRIM_BYTES_LOAD:
        return guard_index(bounds, &args[1], 0, args[0].var,
                           layout_of(bounds->loop->nest->layouts, type)->size);
    case PRIM_DIVIDE:
    case PRIM_REMAINDER:
        return guard_within(bounds, args[1].var, 1, INT64_MAX);
    case PRIM_SHIFT_LEFT:
    case PRIM_SHIFT_RIGHT:
        return guard_within(bounds, args[1].var, 0, type->data->bits - 1);
    default:
        return guard_of(bounds_of_result(bounds, instr));
    }
}

static const Operand *measured_place(const CountedLoop *loop, const Instr *instr) {
    bool measures = instr->args.len == 1 && loop_reads_length(loop, instr->args.items[0].var);
    return measures ? &loop_definition(loop, instr->args.items[0].var)->args.items[0] : nullptr;
}

void hoist_instr(Bounds *bounds, const Instr *instr) {
    CountedLoop *loop = bounds->loop;
    const Operand *place = instr->op == OP_READ ? &instr->args.items[0] : measured_place(loop, instr);
    if (loop_holds(loop, instr))
        guard_step(bounds, place, place->steps.len - 1);
    else if (place)
        guard_way_to(bounds, place, place->steps.len);
    if (instr_has_check(loop, instr) && !guard_instr(bounds, instr))
        bounds_require(bounds, bound_constant(1), bound_constant(0));
    Instr copy = copy_renamed(loop, instr);
    copy.unchecked = true;
    if (place) copy.args.items[0] = steady_place(loop, place, place->steps.len);
    if (place && instr->op != OP_READ)
        copy.args.items[0] = core_operand(build_read(bounds->builder, copy.args.items[0]), instr->span);
    copy_append(loop, bounds->builder, instr, copy);
}

static Bound first_of(Bounds *bounds, VarId var) {
    return var ? bounds_of(bounds, var)->least : bound_constant(0);
}

// The sums that the loop tests and counts with may be ones that wrap, so they are held to their type here.
static void require_exact_test(Bounds *bounds, Bound start, Bound beyond, Bound offset) {
    const CountedLoop *loop = bounds->loop;
    Interval allowed = range_of_type(loop_type(loop, loop->counter));
    Primitive shift = loop->subtracts_offset ? PRIM_SUBTRACT : PRIM_ADD;
    Bound values[] = {beyond, bound_compute(bounds, shift, start, offset),
                      bound_compute(bounds, shift, beyond, offset)};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        bounds_require(bounds, bound_constant(allowed.least), values[i]);
        bounds_require(bounds, values[i], bound_constant(allowed.most));
    }
}

void guard_counter(Bounds *bounds, Whole fewest) {
    const CountedLoop *loop = bounds->loop;
    Primitive forth = loop->descends ? PRIM_SUBTRACT : PRIM_ADD,
              back = loop->descends ? PRIM_ADD : PRIM_SUBTRACT;
    Bound start = bound_of_value(bounds, copy_name(loop, loop->counter));
    Bound step = first_of(bounds, loop->step), offset = first_of(bounds, loop->offset);
    Bound last = bound_compute(bounds, loop->subtracts_offset ? PRIM_ADD : PRIM_SUBTRACT,
                               first_of(bounds, loop->limit), offset);
    last = bound_compute(bounds, back, last, bound_constant(!loop->includes_limit));
    Bound span = loop->descends ? bound_compute(bounds, PRIM_SUBTRACT, start, last)
                                : bound_compute(bounds, PRIM_SUBTRACT, last, start);
    bounds_require(bounds, bound_constant(1), step);
    bounds_prefer(bounds, bound_compute(bounds, PRIM_MULTIPLY, step, bound_constant(fewest - 1)), span);
    bounds->further_rounds = bound_compute(bounds, PRIM_DIVIDE, span, step);
    if (step.var || step.value != 1)
        last = bound_compute(bounds, forth, start,
                             bound_compute(bounds, PRIM_MULTIPLY, bounds->further_rounds, step));
    require_exact_test(bounds, start, bound_compute(bounds, forth, last, step), offset);
    bounds->counter = loop->descends ? (Range){last, start} : (Range){start, last};
}

// The number just past the range has been shown to fit.
void build_count_test(Bounds *bounds, VarId count, BlockId within, BlockId beyond) {
    Builder *builder = bounds->builder;
    const BuiltinTypes *builtin = types_builtin(builder->program->types);
    const Type *type = core_var_type(builder->function, count);
    bool descends = bounds->loop->descends;
    VarId last = bound_var(bounds, descends ? bounds->counter.least : bounds->counter.most);
    VarId end = build_primitive(builder, descends ? PRIM_SUBTRACT : PRIM_ADD, builtin->integer,
                                builtin->integer, CORE_VARS(last, bound_var(bounds, bound_constant(1))));
    VEC_LAST(core_block(builder->function, builder->block)->instrs).unchecked = true;
    if (type != builtin->integer) end = build_wrap(builder, end, type);
    build_branch(builder,
                 build_primitive(builder, PRIM_LESS, type, builtin->boolean,
                                 descends ? CORE_VARS(end, count) : CORE_VARS(count, end)),
                 within, beyond);
}
