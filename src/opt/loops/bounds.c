#include "opt/loops/bounds.h"

#include "core/weight.h"
#include "opt/loops/copy.h"

// What a rehearsal takes an invariant, a first count and an element to be.
enum { MODEST = 16 };
enum { NARROW_BITS = 17, MAX_SHIFT = 62 };

static const Range PENDING, UNKNOWN;

static const Type *integer(const Bounds *bounds) {
    return types_builtin(bounds->loop->nest->program->types)->integer;
}

static const Type *boolean(const Bounds *bounds) {
    return types_builtin(bounds->loop->nest->program->types)->boolean;
}

static bool fits_int(Whole value) {
    return value >= INT64_MIN && value <= INT64_MAX;
}

VarId bound_var(Bounds *bounds, Bound bound) {
    return bound.var ? bound.var : build_bits(bounds->builder, integer(bounds), (uint64_t)bound.value);
}

static VarId build_binary(Bounds *bounds, Primitive primitive, const Type *result, Bound left, Bound right) {
    VarId first = bound_var(bounds, left), second = bound_var(bounds, right);
    return build_primitive(bounds->builder, primitive, integer(bounds), result, CORE_VARS(first, second));
}

void bounds_fail_if(Bounds *bounds, VarId condition) {
    Builder *builder = bounds->builder;
    BlockId passed = build_block(builder);
    build_branch(builder, condition, bounds->fail, passed);
    Arm *arms = core_block(builder->function, builder->block)->end.arms.items;
    arms[0].weight = (Weight){WEIGHT_INFERRED, INFERRED_DOOMED};
    arms[1].weight = (Weight){WEIGHT_INFERRED, INFERRED_USUAL};
    builder->block = passed;
}

static void fail(Bounds *bounds) {
    bounds->has_failed = true;
    if (bounds->builder) bounds_fail_if(bounds, build_bool(bounds->builder, true));
}

void bounds_require(Bounds *bounds, Bound low, Bound high) {
    if (low.var || high.var) {
        if ((low.var || low.value > INT64_MIN) && (high.var || high.value < INT64_MAX) && low.var != high.var)
            bounds_fail_if(bounds, build_binary(bounds, PRIM_LESS, boolean(bounds), high, low));
    } else if (low.value > high.value) {
        fail(bounds);
    }
}

void bounds_prefer(Bounds *bounds, Bound low, Bound high) {
    Block *block = core_block(bounds->builder->function, bounds->builder->block);
    bounds_require(bounds, low, high);
    if (block->end.kind == END_SWITCH) switch_drop_weights(&block->end);
}

static bool is_constant(Bound bound, Whole value) {
    return !bound.var && bound.value == value;
}

static Bound fold(Bounds *bounds, Primitive primitive, Whole left, Whole right) {
    Whole value = primitive == PRIM_ADD           ? left + right
                  : primitive == PRIM_SUBTRACT    ? left - right
                  : primitive == PRIM_MULTIPLY    ? left * right
                  : primitive == PRIM_SHIFT_RIGHT ? left >> (right & 63)
                                                  : left / (right > 0 ? right : 1);
    if (fits_int(value)) return bound_constant(value);
    fail(bounds);
    return bound_constant(0);
}

Bound bound_compute(Bounds *bounds, Primitive primitive, Bound left, Bound right) {
    static const Primitive TESTS[] = {[PRIM_ADD] = PRIM_ADD_OVERFLOWS,
                                      [PRIM_SUBTRACT] = PRIM_SUBTRACT_OVERFLOWS,
                                      [PRIM_MULTIPLY] = PRIM_MULTIPLY_OVERFLOWS};
    if (!left.var && !right.var) return fold(bounds, primitive, left.value, right.value);
    bool scales = primitive == PRIM_MULTIPLY || primitive == PRIM_DIVIDE;
    if (is_constant(right, scales)) return left;
    if ((primitive == PRIM_ADD || primitive == PRIM_MULTIPLY) && is_constant(left, scales)) return right;
    if (primitive == PRIM_MULTIPLY && (is_constant(left, 0) || is_constant(right, 0)))
        return bound_constant(0);
    if (primitive == PRIM_ADD || primitive == PRIM_SUBTRACT || primitive == PRIM_MULTIPLY)
        bounds_fail_if(bounds, build_binary(bounds, TESTS[primitive], boolean(bounds), left, right));
    VarId result = build_binary(bounds, primitive, integer(bounds), left, right);
    VEC_LAST(core_block(bounds->builder->function, bounds->builder->block)->instrs).unchecked = true;
    return (Bound){result};
}

static bool is_same(Bound left, Bound right) {
    return left.var == right.var && left.value == right.value;
}

// The lesser, and the greater.
static Range ordered(Bounds *bounds, Bound left, Bound right) {
    if (is_same(left, right) || (!left.var && !right.var))
        return left.value <= right.value ? (Range){left, right} : (Range){right, left};
    Builder *builder = bounds->builder;
    VarId ends[] = {bound_var(bounds, left), bound_var(bounds, right)};
    BlockId ways[] = {build_block(builder), build_block(builder)}, join = build_block(builder);
    build_branch(builder, build_binary(bounds, PRIM_LESS, boolean(bounds), left, right), ways[0], ways[1]);
    for (uint32_t i = 0; i < 2; i++) {
        builder->block = ways[i];
        build_jump(builder, join, CORE_VARS(ends[i], ends[!i]));
    }
    builder->block = join;
    VarId least = build_block_param(builder, join, integer(bounds));
    return (Range){{least}, {build_block_param(builder, join, integer(bounds))}};
}

Bound bound_least(Bounds *bounds, Bound left, Bound right) {
    return ordered(bounds, left, right).least;
}

static Range hull(Bounds *bounds, Range left, Range right) {
    Bound least = bound_least(bounds, left.least, right.least);
    return (Range){least, ordered(bounds, left.most, right.most).most, true};
}

Bound bound_of_value(Bounds *bounds, VarId value) {
    const Type *type = core_var_type(bounds->builder->function, value);
    if (type == integer(bounds)) return (Bound){value};
    Bound wide = {build_wrap(bounds->builder, value, integer(bounds))};
    if (!fits_int(range_of_type(type).most)) bounds_require(bounds, bound_constant(0), wide);
    return wide;
}

// Ranges

static bool is_point(Range range) {
    return is_same(range.least, range.most);
}

static Range point(Bound bound) {
    return (Range){bound, bound};
}

// Of an operation that rises with its left operand, given the right one for each end.
static Range at_ends(Bounds *bounds, Primitive primitive, Range left, Bound for_least, Bound for_most) {
    Bound least = bound_compute(bounds, primitive, left.least, for_least);
    if (is_point(left) && is_same(for_least, for_most)) return point(least);
    return (Range){least, bound_compute(bounds, primitive, left.most, for_most)};
}

static Range scaled(Bounds *bounds, Range range, Bound factor) {
    Range ends = at_ends(bounds, PRIM_MULTIPLY, range, factor, factor);
    if (factor.var) return ordered(bounds, ends.least, ends.most);
    return factor.value >= 0 ? ends : (Range){ends.most, ends.least};
}

static Range product(Bounds *bounds, Range left, Range right) {
    if (is_point(left)) return scaled(bounds, right, left.least);
    Range first = scaled(bounds, left, right.least);
    return is_point(right) ? first : hull(bounds, first, scaled(bounds, left, right.most));
}

static Range sum(Bounds *bounds, Range left, Range right, bool subtracts) {
    Range range = subtracts ? at_ends(bounds, PRIM_SUBTRACT, left, right.most, right.least)
                            : at_ends(bounds, PRIM_ADD, left, right.least, right.most);
    range.is_loose = left.is_loose || right.is_loose;
    return range;
}

static const Range *keep(const Bounds *bounds, Range range) {
    return arena_copy(bounds->loop->nest->arena, &range, sizeof range);
}

static const Range *within_type(Bounds *bounds, Range range, const Type *type) {
    Interval allowed = range_of_type(type);
    bounds_require(bounds, bound_constant(allowed.least), range.least);
    bounds_require(bounds, range.most, bound_constant(allowed.most));
    return keep(bounds, range);
}

static bool is_subtraction(Primitive primitive) {
    return primitive == PRIM_SUBTRACT || primitive == PRIM_WRAPPING_SUBTRACT;
}

static bool is_addition(Primitive primitive) {
    return primitive == PRIM_ADD || primitive == PRIM_WRAPPING_ADD;
}

// The right operand is the same in every round.
static bool by_invariant(Bounds *bounds, const Instr *instr, Range left, Bound right, Range *result) {
    Whole count;
    if (instr->primitive == PRIM_SHIFT_LEFT) {
        if (!loop_constant(bounds->loop, instr->args.items[1].var, &count) || count < 0 || count > MAX_SHIFT)
            return false;
        *result = scaled(bounds, left, bound_constant((Whole)1 << count));
        return true;
    }
    if (instr->primitive != PRIM_DIVIDE && instr->primitive != PRIM_SHIFT_RIGHT) return false;
    bounds_require(bounds, bound_constant(instr->primitive == PRIM_DIVIDE), right);
    if (instr->primitive == PRIM_SHIFT_RIGHT) bounds_require(bounds, right, bound_constant(MAX_SHIFT + 1));
    *result = at_ends(bounds, instr->primitive, left, right, right);
    return true;
}

static const Range *compute_result(Bounds *bounds, const Instr *instr) {
    const Type *type = loop_type(bounds->loop, instr->result);
    if (instr->op != OP_PRIMITIVE || instr->args.len == 0 || type_builtin(type) != BUILTIN_INTEGER)
        return nullptr;
    Primitive primitive = instr->primitive;
    bool multiplies = primitive == PRIM_MULTIPLY || primitive == PRIM_WRAPPING_MULTIPLY;
    bool is_linear = is_addition(primitive) || is_subtraction(primitive) || primitive == PRIM_NEGATE;
    bool scales = primitive == PRIM_DIVIDE || primitive == PRIM_SHIFT_LEFT || primitive == PRIM_SHIFT_RIGHT;
    if (!multiplies && !is_linear && primitive != PRIM_CONVERT
        && !(scales && loop_is_invariant(bounds->loop, instr->args.items[1].var)))
        return nullptr;
    const Range *left = bounds_of(bounds, instr->args.items[0].var);
    const Range *right = left ? bounds_of(bounds, VEC_LAST(instr->args).var) : nullptr;
    if (!right) return nullptr;
    Range range = *left;
    if (is_linear)
        range = sum(bounds, primitive == PRIM_NEGATE ? point(bound_constant(0)) : *left, *right,
                    !is_addition(primitive));
    if (multiplies) range = product(bounds, *left, *right);
    if (scales && !by_invariant(bounds, instr, *left, right->least, &range)) return nullptr;
    range.is_loose = left->is_loose || right->is_loose;
    return within_type(bounds, range, type);
}

// Whether `var` is `param` with things added to it, on every way through a round.
static bool is_running_sum(const CountedLoop *loop, VarId var, VarId param, uint32_t *budget) {
    if (var == param || !loop_defines(loop, var) || *budget == 0) return var == param;
    --*budget;
    const Instr *instr = loop_definition(loop, var);
    if (instr)
        return instr->op == OP_PRIMITIVE
               && (is_addition(instr->primitive) || is_subtraction(instr->primitive))
               && (is_running_sum(loop, instr->args.items[0].var, param, budget)
                   || (is_addition(instr->primitive)
                       && is_running_sum(loop, instr->args.items[1].var, param, budget)));
    if (loop->nest->definitions.block[var] == loop->header) return false;
    VarList arrivals = loop_arrivals(loop, var);
    VEC_EACH (arrival, arrivals)
        if (!is_running_sum(loop, *arrival, param, budget)) return false;
    return true;
}

static bool adds_to(const CountedLoop *loop, VarId var, VarId param) {
    enum { MAX_VISITS = 64 };
    return is_running_sum(loop, var, param, &(uint32_t){MAX_VISITS});
}

static const Range *growth_of_all(Bounds *bounds, VarList vars, VarId param);

// By how much a running sum exceeds `param`.
static const Range *growth(Bounds *bounds, VarId var, VarId param) {
    if (var == param) return keep(bounds, point(bound_constant(0)));
    const Instr *instr = loop_definition(bounds->loop, var);
    if (!instr) return growth_of_all(bounds, loop_arrivals(bounds->loop, var), param);
    uint32_t running = !adds_to(bounds->loop, instr->args.items[0].var, param);
    const Range *before = growth(bounds, instr->args.items[running].var, param);
    const Range *added = before ? bounds_of(bounds, instr->args.items[!running].var) : nullptr;
    return added ? keep(bounds, sum(bounds, *before, *added, is_subtraction(instr->primitive))) : nullptr;
}

static const Range *growth_of_all(Bounds *bounds, VarList vars, VarId param) {
    const Range *all = nullptr;
    VEC_EACH (var, vars) {
        const Range *one = adds_to(bounds->loop, *var, param) ? growth(bounds, *var, param) : nullptr;
        if (!one) return nullptr;
        all = all ? keep(bounds, hull(bounds, *all, *one)) : one;
    }
    return all;
}

static Range first_value(Bounds *bounds, VarId var) {
    Whole value;
    if (loop_constant(bounds->loop, var, &value) && fits_int(value)) return point(bound_constant(value));
    return point(bounds->builder ? bound_of_value(bounds, copy_name(bounds->loop, var))
                                 : bound_constant(MODEST));
}

// A parameter of the header that each round adds to. What is added may be computed after a lazy value.
static const Range *accumulated(Bounds *bounds, VarId param) {
    const CountedLoop *loop = bounds->loop;
    const Range *each =
        loop->has_lazy_value ? nullptr : growth_of_all(bounds, loop_arrivals(loop, param), param);
    if (!each) return nullptr;
    Range all = at_ends(bounds, PRIM_MULTIPLY, *each, bounds->further_rounds, bounds->further_rounds);
    Range range = sum(bounds, first_value(bounds, param), hull(bounds, all, point(bound_constant(0))), false);
    range.is_loose = each->is_loose || !is_point(*each);
    return within_type(bounds, range, loop_type(loop, param));
}

static const Range *joined(Bounds *bounds, VarId param) {
    VarList arrivals = loop_arrivals(bounds->loop, param);
    const Range *all = nullptr;
    VEC_EACH (arrival, arrivals) {
        const Range *one = bounds_of(bounds, *arrival);
        if (!one) return nullptr;
        all = keep(bounds, hull(bounds, all ? *all : *one, *one));
    }
    return all;
}

// Runs `find` unless the rehearsal found nothing by it, or found what would not fit.
static const Range *derive(Bounds *bounds, VarId var, const Range *(*find)(Bounds *, VarId)) {
    const Range *range = map_get(&bounds->derived, var);
    if (range) return range == &PENDING || range == &UNKNOWN ? nullptr : range;
    if (bounds->rehearsal && map_get(&bounds->rehearsal->derived, var) == &UNKNOWN) return nullptr;
    Arena *arena = bounds->loop->nest->arena;
    bool had_failed = bounds->has_failed;
    bounds->has_failed = false;
    map_put(arena, &bounds->derived, var, &PENDING);
    range = find(bounds, var);
    if (bounds->has_failed && !bounds->builder) range = nullptr;
    bounds->has_failed = had_failed;
    map_put(arena, &bounds->derived, var, range ? range : &UNKNOWN);
    return range;
}

static const Range *of_definition(Bounds *bounds, VarId var) {
    const Instr *instr = loop_definition(bounds->loop, var);
    if (instr) return compute_result(bounds, instr);
    return bounds->loop->nest->definitions.block[var] == bounds->loop->header ? accumulated(bounds, var)
                                                                              : joined(bounds, var);
}

const Range *bounds_of_result(Bounds *bounds, const Instr *instr) {
    return derive(bounds, instr->result, of_definition);
}

static const Range *of_interval(const Bounds *bounds, Interval interval, uint32_t bits) {
    if (interval.least > interval.most || interval.most - interval.least >= (Whole)1 << bits
        || !fits_int(interval.most))
        return nullptr;
    return keep(bounds, (Range){bound_constant(interval.least), bound_constant(interval.most), true});
}

static const Range *of_data(Bounds *bounds, VarId var) {
    const Type *type = loop_type(bounds->loop, var);
    if (bounds->may_scan && type->data->bits >= NARROW_BITS && bounds->may_scan(bounds->loop, var)) {
        VEC_PUSH(bounds->loop->nest->arena, &bounds->scans, var);
        return keep(bounds, (Range){bound_constant(type->data->is_signed ? -MODEST : 0),
                                    bound_constant(MODEST), true});
    }
    return of_interval(bounds, bounds->intervals[var], type->data->bits / 2 + 1);
}

static const Range *find_range(Bounds *bounds, VarId var) {
    const CountedLoop *loop = bounds->loop;
    if (var == loop->counter) return keep(bounds, bounds->counter);
    if (loop_is_invariant(loop, var)) return keep(bounds, first_value(bounds, var));
    const Range *narrow = of_interval(bounds, bounds->intervals[var], NARROW_BITS);
    // The tests on the way to a join may say more than the values that meet there.
    if (narrow && !loop_definition(loop, var) && loop->nest->definitions.block[var] != loop->header)
        return narrow;
    const Range *derived = derive(bounds, var, of_definition);
    if (map_get(&bounds->derived, var) == &PENDING) return &PENDING;
    return derived ? derived : narrow ? narrow : of_data(bounds, var);
}

const Range *bounds_of(Bounds *bounds, VarId var) {
    if (type_builtin(loop_type(bounds->loop, var)) != BUILTIN_INTEGER) return nullptr;
    const Range *range = map_get(&bounds->ranges, var);
    if (!range) range = find_range(bounds, var);
    if (range == &PENDING) return nullptr;
    map_put(bounds->loop->nest->arena, &bounds->ranges, var, range ? range : &UNKNOWN);
    return range == &UNKNOWN ? nullptr : range;
}

void bounds_give(Bounds *bounds, VarId var, Range range) {
    map_put(bounds->loop->nest->arena, &bounds->ranges, var, keep(bounds, range));
}

Bounds bounds_rehearse(CountedLoop *loop, const Interval *intervals, Whole rounds) {
    enum { LARGEST_COUNT = 1 << 12 };
    Whole most = range_of_type(loop_type(loop, loop->counter)).most / 2;
    return (Bounds){
        loop, intervals,
        .counter = {bound_constant(MODEST), bound_constant(most < LARGEST_COUNT ? most : LARGEST_COUNT)},
        .further_rounds = bound_constant(rounds - 1)};
}
