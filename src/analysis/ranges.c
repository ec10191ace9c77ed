#include "analysis/ranges.h"

#include "core/build.h"

// Intervals

static Whole lesser(Whole a, Whole b) {
    return a < b ? a : b;
}

static Whole greater(Whole a, Whole b) {
    return a > b ? a : b;
}

Whole whole_floor_divide(Whole dividend, Whole divisor) {
    return divisor == 1 ? dividend : dividend / divisor - (dividend % divisor < 0);
}

static bool is_empty(Interval interval) {
    return interval.least > interval.most;
}

static Interval intersect(Interval left, Interval right) {
    return (Interval){greater(left.least, right.least), lesser(left.most, right.most)};
}

Interval interval_meet(Interval left, Interval right) {
    Interval both = intersect(left, right);
    return is_empty(both) ? left : both;
}

Interval interval_hull(Interval left, Interval right) {
    return (Interval){lesser(left.least, right.least), greater(left.most, right.most)};
}

static Interval product_of(Whole left, Whole right) {
    bool is_too_large = left != 0 && greater(right, -right) > MAX_PRODUCT / greater(left, -left);
    Whole product = !is_too_large ? left * right : (left < 0) == (right < 0) ? MAX_PRODUCT : -MAX_PRODUCT;
    return (Interval){product, product};
}

// Types and primitives

Interval range_of_type(const Type *type) {
    if (type_builtin(type) == BUILTIN_CHAR) return (Interval){0, LAST_CHAR};
    if (!type_is_discrete(type))
        return (Interval){0, type->data ? greater(type->data->constructors.len, 1) - 1 : 0};
    Whole count = (Whole)1 << type->data->bits;
    return type->data->is_signed ? (Interval){-count / 2, count / 2 - 1} : (Interval){0, count - 1};
}

Whole range_key(const Type *type, uint64_t bits) {
    return type_is_discrete(type) && type->data->is_signed ? (Whole)(int64_t)bits : (Whole)bits;
}

Interval range_exact(Primitive primitive, Interval left, Interval right) {
    switch (primitive) {
    case PRIM_ADD:
    case PRIM_WRAPPING_ADD:
        return (Interval){left.least + right.least, left.most + right.most};
    case PRIM_SUBTRACT:
    case PRIM_WRAPPING_SUBTRACT:
        return (Interval){left.least - right.most, left.most - right.least};
    case PRIM_MULTIPLY:
    case PRIM_WRAPPING_MULTIPLY:
    case PRIM_SHIFT_LEFT:
        return interval_hull(
            interval_hull(product_of(left.least, right.least), product_of(left.least, right.most)),
            interval_hull(product_of(left.most, right.least), product_of(left.most, right.most)));
    case PRIM_NEGATE:
        return (Interval){-left.most, -left.least};
    case PRIM_CONVERT:
    case PRIM_WRAP:
        return left;
    default:
        internal_error("primitive %d has no exact range", (int)primitive);
    }
}

Interval range_of_powers(const Type *type, Interval counts) {
    counts = interval_meet((Interval){0, type->data->bits - 1}, counts);
    return (Interval){(Whole)1 << counts.least, (Whole)1 << counts.most};
}

// Rounding down, by a divisor that is at least 1.
static Interval quotient(Interval dividend, Interval divisor) {
    return (Interval){whole_floor_divide(dividend.least, dividend.least < 0 ? divisor.least : divisor.most),
                      whole_floor_divide(dividend.most, dividend.most < 0 ? divisor.most : divisor.least)};
}

static Interval division(Primitive primitive, Interval dividend, Interval divisor) {
    if (primitive == PRIM_REMAINDER)
        return (Interval){dividend.least < 0 ? 1 - divisor.most : 0, divisor.most - 1};
    if (dividend.least >= 0) return quotient(dividend, divisor);
    return interval_hull((Interval){},
                         (Interval){dividend.least / divisor.least, dividend.most / divisor.least});
}

// Of two that are not negative.
static Interval bit_union(Primitive primitive, Interval left, Interval right) {
    Interval bits = {primitive == PRIM_OR ? greater(left.least, right.least) : 0, 0};
    while (bits.most < left.most || bits.most < right.most)
        bits.most = 2 * bits.most + 1;
    return bits;
}

Interval range_of_result(const Function *function, const Instr *instr, Interval left, Interval right) {
    const Type *type = core_var_type(function, instr->result);
    Interval whole = range_of_type(type);
    if (is_empty(left) || is_empty(right)) return is_empty(left) ? left : right;
    switch (instr->primitive) {
    case PRIM_ADD:
    case PRIM_SUBTRACT:
    case PRIM_MULTIPLY:
    case PRIM_NEGATE:
    case PRIM_CONVERT:
        return intersect(whole, range_exact(instr->primitive, left, right));
    case PRIM_DIVIDE:
    case PRIM_REMAINDER:
        return right.least > 0 ? intersect(whole, division(instr->primitive, left, right)) : whole;
    case PRIM_SHIFT_RIGHT:
        return quotient(left, range_of_powers(type, right));
    case PRIM_AND:
        if (left.least >= 0) whole = (Interval){0, left.most};
        return right.least >= 0 ? intersect(whole, (Interval){0, right.most}) : whole;
    case PRIM_OR:
    case PRIM_XOR:
        return left.least >= 0 && right.least >= 0 ? bit_union(instr->primitive, left, right) : whole;
    case PRIM_COUNT_ONES:
    case PRIM_LEADING_ZEROS:
    case PRIM_TRAILING_ZEROS:
        return (Interval){0, core_var_type(function, instr->args.items[0].var)->data->bits};
    default:
        return whole;
    }
}

// The walk

typedef struct {
    VarId var;
    Interval range;
} Saved;

typedef struct {
    const RangeGraph *graph;
    Arena *arena;
    Interval *ranges;
    bool *is_reached;
    Vec(Saved) trail;
    CallVisitor *visit;
    void *user;
} Walk;

RangeGraph *range_graph_create(Arena *arena, const Function *function) {
    return ARENA_NEW(arena, RangeGraph, function, cfg_build(arena, function),
                     definitions_locate(arena, function));
}

static const Type *type_of(const Walk *walk, VarId var) {
    return core_var_type(walk->graph->function, var);
}

static Interval range_of(const Walk *walk, VarId var) {
    return walk->ranges[definitions_original(&walk->graph->definitions, var)];
}

// Returns whether any value is left.
static bool narrow(Walk *walk, VarId var, Interval range) {
    var = definitions_original(&walk->graph->definitions, var);
    VEC_PUSH(walk->arena, &walk->trail, (Saved){var, walk->ranges[var]});
    range = walk->ranges[var] = intersect(walk->ranges[var], range);
    return range.least <= range.most;
}

static Interval without(Interval range, Whole value) {
    return (Interval){range.least + (range.least == value), range.most - (range.most == value)};
}

// A caller may keep one answer for each set of ranges, so the walk follows only the operations by which a
// number descends. With products and the rest, each call in a tree of them could have ranges of its own.
static bool is_followed(Primitive primitive) {
    return primitive == PRIM_ADD || primitive == PRIM_SUBTRACT || primitive == PRIM_DIVIDE
           || primitive == PRIM_REMAINDER || primitive == PRIM_SHIFT_RIGHT || primitive == PRIM_AND
           || primitive == PRIM_CONVERT;
}

static Interval evaluate(const Walk *walk, const Instr *instr) {
    const Type *type = type_of(walk, instr->result);
    Interval whole = range_of_type(type);
    const Constant *constant = known_constant(instr);
    if (constant && constant->kind == CONSTANT_CONSTRUCT) return (Interval){constant->tag, constant->tag};
    if (constant && type_is_discrete(type))
        return (Interval){range_key(type, constant->value.bits), range_key(type, constant->value.bits)};
    if (instr->op == OP_CONSTRUCT) return (Interval){instr->tag, instr->tag};
    if (instr->op != OP_PRIMITIVE || instr->args.len == 0 || !type_is_discrete(type)) return whole;
    if (instr->primitive == PRIM_ARRAY_LENGTH || instr->primitive == PRIM_SLICE_LENGTH)
        return (Interval){0, whole.most};
    VarId left = instr->args.items[0].var, right = VEC_LAST(instr->args).var;
    if (!is_followed(instr->primitive) || !type_is_discrete(type_of(walk, left))) return whole;
    return range_of_result(walk->graph->function, instr, range_of(walk, left), range_of(walk, right));
}

// That `left + gap <= right`.
static bool assume_ordered(Walk *walk, VarId left, Whole gap, VarId right) {
    Interval a = range_of(walk, left), b = range_of(walk, right);
    return narrow(walk, left, (Interval){a.least, b.most - gap})
           && narrow(walk, right, (Interval){a.least + gap, b.most});
}

static bool assume_comparison(Walk *walk, const Instr *test, bool holds) {
    VarId left = test->args.items[0].var, right = test->args.items[1].var;
    if (!type_is_discrete(type_of(walk, left))) return true;
    Whole gap = test->primitive == PRIM_LESS;
    if (test->primitive != PRIM_EQUAL)
        return holds ? assume_ordered(walk, left, gap, right) : assume_ordered(walk, right, 1 - gap, left);
    Interval a = range_of(walk, left), b = range_of(walk, right);
    if (holds) return narrow(walk, left, b) && narrow(walk, right, a);
    return (b.least < b.most || narrow(walk, left, without(a, b.least)))
           && (a.least < a.most || narrow(walk, right, without(b, a.least)));
}

static bool assume(Walk *walk, VarId condition, bool holds);
static bool assume_way_to(Walk *walk, BlockId block);

// `a && b` as a value joins a constant with `b`. If the constant is excluded, so is its path.
static bool assume_joined(Walk *walk, VarId param, bool holds) {
    const RangeGraph *graph = walk->graph;
    BlockId join = definitions_join(&graph->definitions, param), only = NO_BLOCK;
    if (cfg_is_loop_header(&graph->cfg, join) || core_block(graph->function, join)->params.len != 1)
        return true;
    VEC_EACH (from, graph->cfg.predecessors[join]) {
        Interval given = range_of(walk, core_block(graph->function, *from)->end.args.items[0].var);
        if (!walk->is_reached[*from] || given.least > holds || given.most < holds) continue;
        if (only != NO_BLOCK) return true;
        only = *from;
    }
    if (only == NO_BLOCK) return false;
    for (BlockId block = only; block != graph->cfg.dominator[join]; block = graph->cfg.dominator[block])
        if (!assume_way_to(walk, block)) return false;
    return assume(walk, core_block(graph->function, only)->end.args.items[0].var, holds);
}

// Each of these returns whether what it assumes is possible.
static bool assume(Walk *walk, VarId condition, bool holds) {
    condition = definitions_original(&walk->graph->definitions, condition);
    if (definitions_join(&walk->graph->definitions, condition)) return assume_joined(walk, condition, holds);
    const Instr *test = walk->graph->definitions.instr[condition];
    if (!test || test->op != OP_PRIMITIVE) return true;
    if (test->primitive == PRIM_NOT) return assume(walk, test->args.items[0].var, !holds);
    bool compares =
        test->primitive == PRIM_EQUAL || test->primitive == PRIM_LESS || test->primitive == PRIM_LESS_EQUAL;
    return !compares || assume_comparison(walk, test, holds);
}

static Interval arm_range(const Walk *walk, const Terminator *end, const Arm *arm) {
    VarId subject = end->args.items[0].var;
    const Type *type = type_of(walk, subject);
    Interval range = range_of(walk, subject), hull = {range.most + 1, range.least - 1};
    VEC_EACH (key, arm->keys) {
        Whole value = range_key(type, *key);
        if (value >= range.least && value <= range.most)
            hull = (Interval){lesser(hull.least, value), greater(hull.most, value)};
    }
    if (arm->keys.len > 0) return hull;
    VEC_EACH (other, end->arms)
        VEC_EACH (key, other->keys)
            range = without(range, range_key(type, *key));
    return range;
}

static bool assume_way_to(Walk *walk, BlockId block) {
    BlockList from = walk->graph->cfg.predecessors[block];
    const Terminator *end = from.len == 1 ? &core_block(walk->graph->function, from.items[0])->end : nullptr;
    if (!end || end->kind != END_SWITCH) return true;
    const Arm *arm = end->arms.items;
    while (arm->target != block)
        arm++;
    VarId subject = end->args.items[0].var;
    Interval range = arm_range(walk, end, arm);
    if (!narrow(walk, subject, range)) return false;
    const Type *type = type_of(walk, subject);
    bool is_truth = !type_is_discrete(type) && type->data->constructors.len == 2 && range.least == range.most;
    return !is_truth || assume(walk, subject, range.least == TAG_TRUE);
}

static bool walk_block(Walk *walk, BlockId id) {
    const Block *block = core_block(walk->graph->function, id);
    walk->is_reached[id] = true;
    VEC_EACH (param, block->params)
        walk->ranges[*param] = range_of_type(type_of(walk, *param));
    VEC_EACH (instr, block->instrs) {
        walk->ranges[instr->result] = evaluate(walk, instr);
        if (instr->callee && !walk->visit(walk->user, block, instr, walk->ranges)) return false;
    }
    VEC_EACH (child, walk->graph->cfg.dominated[id]) {
        uint32_t mark = walk->trail.len;
        bool is_entered = false;
        VEC_EACH (from, walk->graph->cfg.predecessors[*child])
            is_entered |= walk->is_reached[*from];
        if (is_entered && assume_way_to(walk, *child) && !walk_block(walk, *child)) return false;
        while (walk->trail.len > mark) {
            Saved saved = VEC_POP(&walk->trail);
            walk->ranges[saved.var] = saved.range;
        }
    }
    return true;
}

bool ranges_walk(const RangeGraph *graph, const Interval *params, CallVisitor *visit, void *user) {
    const Function *function = graph->function;
    Arena *arena = arena_create();
    Walk walk = {graph,
                 arena,
                 ARENA_ARRAY(arena, Interval, function->vars.len),
                 ARENA_ARRAY(arena, bool, function->blocks.len),
                 .visit = visit,
                 .user = user};
    for (uint32_t i = 0; i < function->params.len; i++)
        walk.ranges[function->params.items[i]] =
            params ? params[i] : range_of_type(core_var_type(function, function->params.items[i]));
    bool is_complete = walk_block(&walk, 0);
    arena_destroy(arena);
    return is_complete;
}
