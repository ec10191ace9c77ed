#include "opt/loops/overlap.h"

#include "opt/loops/storage.h"

enum { MAX_TERMS = 8 };

static bool is_consecutive(const CountedLoop *loop, VarId index) {
    Whole stride;
    return loop_stride(loop, index, false, &stride) && stride == 1;
}

// The index in the first round. A range that is no wider than the rounds are many is exact.
static Bound first_index(Bounds *bounds, VarId index) {
    const Range *range = bounds_of(bounds, index);
    if (!range || range->is_loose) {
        bounds_require(bounds, bound_constant(1), bound_constant(0));
        return bound_constant(0);
    }
    bounds_require(bounds, bound_compute(bounds, PRIM_SUBTRACT, range->most, range->least),
                   bounds->further_rounds);
    return range->least;
}

// Goes on in a new block if `left < right`, and otherwise in `other`.
static void build_if_less(Bounds *bounds, Bound left, Bound right, BlockId other) {
    Builder *builder = bounds->builder;
    const BuiltinTypes *builtin = types_builtin(builder->program->types);
    VarId low = bound_var(bounds, left), high = bound_var(bounds, right);
    VarId is_less =
        build_primitive(builder, PRIM_LESS, builtin->integer, builtin->boolean, CORE_VARS(low, high));
    BlockId next = build_block(builder);
    build_branch(builder, is_less, next, other);
    builder->block = next;
}

// After how many further rounds an index that starts at `from` comes to `to`; `never` if it starts past it.
static Bound rounds_until(Bounds *bounds, Bound from, Bound to, Bound never) {
    Builder *builder = bounds->builder;
    VarId ends[] = {bound_var(bounds, never),
                    bound_var(bounds, bound_compute(bounds, PRIM_SUBTRACT, to, from))};
    BlockId ahead = build_block(builder), join = build_block(builder);
    build_if_less(bounds, to, from, ahead);
    build_jump(builder, join, CORE_VARS(ends[0]));
    builder->block = ahead;
    build_jump(builder, join, CORE_VARS(ends[1]));
    builder->block = join;
    return (Bound){build_block_param(builder, join, types_builtin(builder->program->types)->integer)};
}

// Held reads

static bool may_overwrite(CountedLoop *loop, const Instr *instr, const Operand *place) {
    const Function *function = loop->nest->function;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *written = &instr->args.items[i];
        if (changes_place(function, instr, i)
            && paths_overlap(loop_path(loop, written, written->steps.len),
                             loop_path(loop, place, place->steps.len)))
            return true;
    }
    return false;
}

static bool reads_fixed_element(CountedLoop *loop, const Instr *read) {
    if (read->op != OP_READ || loop_is_invariant(loop, read->result)) return false;
    const Operand *place = &read->args.items[0];
    return place->steps.len > 0 && VEC_LAST(place->steps).kind == STEP_INDEX
           && loop_is_invariant(loop, VEC_LAST(place->steps).index)
           && !layout_of(loop->nest->layouts, loop_type(loop, read->result))->counted
           && loop_is_steady(loop, place, place->steps.len - 1);
}

// Each write that may change it comes later in the round, and walks upward.
static bool may_hold(CountedLoop *loop, const Instr *read) {
    const Operand *place = &read->args.items[0];
    bool is_read = false;
    VEC_EACH (instr, loop->instrs) {
        is_read |= *instr == read;
        if (!may_overwrite(loop, *instr, place)) continue;
        const Operand *written = &(*instr)->args.items[0];
        if (!is_read || (*instr)->op != OP_WRITE || written->steps.len != place->steps.len
            || !is_consecutive(loop, VEC_LAST(written->steps).index))
            return false;
    }
    return true;
}

void hold_reads(CountedLoop *loop) {
    if (loop->has_lazy_value || !is_consecutive(loop, loop->counter)) return;
    VEC_EACH (instr, loop->instrs)
        if (reads_fixed_element(loop, *instr) && may_hold(loop, *instr))
            VEC_PUSH(loop->nest->arena, &loop->held, *instr);
    if (loop->held.len > 0) loop_find_invariants(loop);
}

void clip_to_held_reads(Bounds *bounds) {
    CountedLoop *loop = bounds->loop;
    if (loop->held.len == 0) return;
    Bound rounds = bounds->further_rounds;
    VEC_EACH (read, loop->held) {
        const Operand *place = &(*read)->args.items[0];
        const Range *element = bounds_of(bounds, VEC_LAST(place->steps).index);
        VEC_EACH (instr, loop->instrs) {
            if (!may_overwrite(loop, *instr, place)) continue;
            Bound first = first_index(bounds, VEC_LAST((*instr)->args.items[0].steps).index);
            rounds = bound_least(bounds, rounds, rounds_until(bounds, first, element->least, rounds));
        }
    }
    bounds->counter.most = bound_compute(bounds, PRIM_ADD, bounds->counter.least, rounds);
}

bool may_carry(CountedLoop *loop, const Instr *read) {
    if (!reads_fixed_element(loop, read) || !loop_always_runs(loop, read->result)) return false;
    const Operand *place = &read->args.items[0];
    VEC_EACH (instr, loop->instrs)
        if (may_overwrite(loop, *instr, place)
            && ((*instr)->op != OP_WRITE || !is_same_place(&(*instr)->args.items[0], place)))
            return false;
    return true;
}

// Rows of a flat array

typedef struct {
    VarId items[MAX_TERMS];
    uint32_t len;
} Terms;

// What is added to make the index, but for constants.
static void gather_terms(const CountedLoop *loop, VarId var, uint32_t depth, Terms *terms) {
    const Instr *sum = loop_definition(loop, var);
    if (sum && sum->op == OP_PRIMITIVE && depth < MAX_TERMS
        && (sum->primitive == PRIM_ADD || sum->primitive == PRIM_SUBTRACT))
        VEC_EACH (arg, sum->args)
            gather_terms(loop, arg->var, depth + 1, terms);
    else if (terms->len < MAX_TERMS && !loop_constant(loop, var, &(Whole){0}))
        terms->items[terms->len++] = var;
}

static bool has_other_term(const Terms *terms, const Terms *others) {
    for (uint32_t i = 0; i < terms->len; i++) {
        bool is_common = false;
        for (uint32_t j = 0; j < others->len; j++)
            is_common |= terms->items[i] == others->items[j];
        if (!is_common) return true;
    }
    return false;
}

// An index such as `j - weight` stays near the other, and the test would mostly fail.
bool walk_other_rows(const CountedLoop *loop, const Operand *read, const Operand *written, uint32_t depth) {
    for (uint32_t i = 0; i < depth; i++)
        if (read->steps.items[i].index != written->steps.items[i].index) return false;
    VarId indices[] = {read->steps.items[depth].index, written->steps.items[depth].index};
    Terms terms[2] = {};
    for (uint32_t i = 0; i < 2; i++) {
        if (!is_consecutive(loop, indices[i])) return false;
        gather_terms(loop, indices[i], 0, &terms[i]);
    }
    return has_other_term(&terms[0], &terms[1]) && has_other_term(&terms[1], &terms[0]);
}

void require_no_carry(Bounds *bounds, VarId read, VarId written) {
    Bound ahead = bound_compute(bounds, PRIM_ADD, first_index(bounds, read), bound_constant(1));
    Bound last = bounds->further_rounds;
    bounds_require(bounds, last, rounds_until(bounds, ahead, first_index(bounds, written), last));
}
