#include "safety/ranges.h"

#include "core/build.h"

typedef struct {
    VarId var;
    Range range;
} Saved;

typedef struct {
    const Shape *shape;
    Arena *arena;
    Range *ranges;
    bool *is_reached;
    Vec(Saved) trail;
    CallVisitor *visit;
    void *user;
} Walk;

Shape *shape_of_function(Arena *arena, const Function *function) {
    Shape *shape = ARENA_NEW(arena, Shape, function, cfg_build(arena, function),
                             ARENA_ARRAY(arena, const Instr *, function->vars.len),
                             ARENA_ARRAY(arena, BlockId, function->vars.len));
    VEC_EACH (id, shape->cfg.order) {
        VEC_EACH (param, core_block(function, *id)->params)
            shape->joins[*param] = *id;
        VEC_EACH (instr, core_block(function, *id)->instrs)
            shape->definitions[instr->result] = instr;
    }
    return shape;
}

Range type_range(const Type *type) {
    if (!type_is_discrete(type))
        return (Range){0, type->kind == TYPE_DATA && type->data->constructors.len
                              ? type->data->constructors.len - 1
                              : 0};
    Bound count = (Bound)1 << type->data->bits;
    return type->data->is_signed ? (Range){-count / 2, count / 2 - 1} : (Range){0, count - 1};
}

VarId original_of(const Shape *shape, VarId var) {
    while (shape->definitions[var]
           && (shape->definitions[var]->op == OP_COPY || shape->definitions[var]->op == OP_SHARE))
        var = shape->definitions[var]->args.items[0].var;
    return var;
}

static Bound least(Bound a, Bound b) {
    return a < b ? a : b;
}

static Bound greatest(Bound a, Bound b) {
    return a > b ? a : b;
}

static Range intersect(Range a, Range b) {
    return (Range){greatest(a.low, b.low), least(a.high, b.high)};
}

static Bound key_value(const Type *type, uint64_t bits) {
    return type_is_discrete(type) && type->data->is_signed ? (Bound)(int64_t)bits : (Bound)bits;
}

static const Type *type_of(const Walk *walk, VarId var) {
    return core_var_type(walk->shape->function, var);
}

static Range range_of(const Walk *walk, VarId var) {
    return walk->ranges[original_of(walk->shape, var)];
}

// Returns whether any value is left.
static bool narrow(Walk *walk, VarId var, Range range) {
    var = original_of(walk->shape, var);
    VEC_PUSH(walk->arena, &walk->trail, (Saved){var, walk->ranges[var]});
    range = walk->ranges[var] = intersect(walk->ranges[var], range);
    return range.low <= range.high;
}

static Range without(Range range, Bound value) {
    return (Range){range.low + (range.low == value), range.high - (range.high == value)};
}

static Range arithmetic(const Walk *walk, const Instr *instr, Range whole) {
    Range a = range_of(walk, instr->args.items[0].var), b = range_of(walk, VEC_LAST(instr->args).var);
    switch (instr->primitive) {
    case PRIM_ADD:
        return (Range){a.low + b.low, a.high + b.high};
    case PRIM_SUBTRACT:
        return (Range){a.low - b.high, a.high - b.low};
    case PRIM_DIVIDE:
        return a.low >= 0 && b.low > 0 ? (Range){a.low / b.high, a.high / b.low} : whole;
    case PRIM_REMAINDER:
        return b.low > 0 ? (Range){a.low >= 0 ? 0 : 1 - b.high, b.high - 1} : whole;
    case PRIM_SHIFT_RIGHT:
        return a.low >= 0 && b.low >= 0 && b.high < 64 ? (Range){a.low >> (int)b.high, a.high >> (int)b.low}
                                                       : whole;
    case PRIM_AND:
        return b.low >= 0 ? (Range){0, b.high} : whole;
    case PRIM_CONVERT:
        return type_is_discrete(type_of(walk, instr->args.items[0].var)) ? a : whole;
    case PRIM_ARRAY_LENGTH:
    case PRIM_SLICE_LENGTH:
        return (Range){0, whole.high};
    default:
        return whole;
    }
}

static Range evaluate(const Walk *walk, const Instr *instr) {
    const Type *type = type_of(walk, instr->result);
    Range whole = type_range(type);
    const Constant *constant = instr->op == OP_CONSTANT ? instr->constant
                               : instr->op == OP_GLOBAL ? instr->callee->value
                                                        : nullptr;
    if (constant && constant->kind == CONSTANT_CONSTRUCT) return (Range){constant->tag, constant->tag};
    if (constant && type_is_discrete(type))
        return (Range){key_value(type, constant->value.bits), key_value(type, constant->value.bits)};
    if (instr->op == OP_CONSTRUCT) return (Range){instr->tag, instr->tag};
    if (instr->op != OP_PRIMITIVE || instr->args.len == 0 || !type_is_discrete(type)) return whole;
    return intersect(arithmetic(walk, instr, whole), whole);
}

// That `left + gap <= right`.
static bool assume_ordered(Walk *walk, VarId left, Bound gap, VarId right) {
    Range a = range_of(walk, left), b = range_of(walk, right);
    return narrow(walk, left, (Range){a.low, b.high - gap})
           && narrow(walk, right, (Range){a.low + gap, b.high});
}

static bool assume_comparison(Walk *walk, const Instr *test, bool holds) {
    VarId left = test->args.items[0].var, right = test->args.items[1].var;
    if (!type_is_discrete(type_of(walk, left))) return true;
    Bound gap = test->primitive == PRIM_LESS;
    if (test->primitive != PRIM_EQUAL)
        return holds ? assume_ordered(walk, left, gap, right) : assume_ordered(walk, right, 1 - gap, left);
    Range a = range_of(walk, left), b = range_of(walk, right);
    if (holds) return narrow(walk, left, b) && narrow(walk, right, a);
    return (b.low < b.high || narrow(walk, left, without(a, b.low)))
           && (a.low < a.high || narrow(walk, right, without(b, a.low)));
}

static bool assume(Walk *walk, VarId condition, bool holds);
static bool assume_way_to(Walk *walk, BlockId block);

// `a && b` as a value joins a constant with `b`. If the constant is excluded, so is its path.
static bool assume_joined(Walk *walk, VarId param, bool holds) {
    const Shape *shape = walk->shape;
    BlockId join = shape->joins[param], only = NO_BLOCK;
    if (cfg_is_loop_header(&shape->cfg, join) || core_block(shape->function, join)->params.len != 1)
        return true;
    VEC_EACH (from, shape->cfg.predecessors[join]) {
        Range given = range_of(walk, core_block(shape->function, *from)->end.args.items[0].var);
        if (!walk->is_reached[*from] || given.low > holds || given.high < holds) continue;
        if (only != NO_BLOCK) return true;
        only = *from;
    }
    if (only == NO_BLOCK) return false;
    for (BlockId block = only; block != shape->cfg.dominator[join]; block = shape->cfg.dominator[block])
        if (!assume_way_to(walk, block)) return false;
    return assume(walk, core_block(shape->function, only)->end.args.items[0].var, holds);
}

// Each of these returns whether what it assumes is possible.
static bool assume(Walk *walk, VarId condition, bool holds) {
    condition = original_of(walk->shape, condition);
    if (walk->shape->joins[condition]) return assume_joined(walk, condition, holds);
    const Instr *test = walk->shape->definitions[condition];
    if (!test || test->op != OP_PRIMITIVE) return true;
    if (test->primitive == PRIM_NOT) return assume(walk, test->args.items[0].var, !holds);
    bool compares =
        test->primitive == PRIM_EQUAL || test->primitive == PRIM_LESS || test->primitive == PRIM_LESS_EQUAL;
    return !compares || assume_comparison(walk, test, holds);
}

static Range arm_range(const Walk *walk, const Terminator *end, const Arm *arm) {
    VarId subject = end->args.items[0].var;
    const Type *type = type_of(walk, subject);
    Range range = range_of(walk, subject), hull = {range.high + 1, range.low - 1};
    VEC_EACH (key, arm->keys) {
        Bound value = key_value(type, *key);
        if (value >= range.low && value <= range.high)
            hull = (Range){least(hull.low, value), greatest(hull.high, value)};
    }
    if (arm->keys.len > 0) return hull;
    VEC_EACH (other, end->arms)
        VEC_EACH (key, other->keys)
            range = without(range, key_value(type, *key));
    return range;
}

static bool assume_way_to(Walk *walk, BlockId block) {
    BlockList from = walk->shape->cfg.predecessors[block];
    const Terminator *end = from.len == 1 ? &core_block(walk->shape->function, from.items[0])->end : nullptr;
    if (!end || end->kind != END_SWITCH) return true;
    const Arm *arm = end->arms.items;
    while (arm->target != block)
        arm++;
    VarId subject = end->args.items[0].var;
    Range range = arm_range(walk, end, arm);
    if (!narrow(walk, subject, range)) return false;
    const Type *type = type_of(walk, subject);
    bool is_truth = !type_is_discrete(type) && type->data->constructors.len == 2 && range.low == range.high;
    return !is_truth || assume(walk, subject, range.low == TAG_TRUE);
}

static bool walk_block(Walk *walk, BlockId id) {
    const Block *block = core_block(walk->shape->function, id);
    walk->is_reached[id] = true;
    VEC_EACH (param, block->params)
        walk->ranges[*param] = type_range(type_of(walk, *param));
    VEC_EACH (instr, block->instrs) {
        walk->ranges[instr->result] = evaluate(walk, instr);
        if (instr->callee && !walk->visit(walk->user, block, instr, walk->ranges)) return false;
    }
    VEC_EACH (child, walk->shape->cfg.dominated[id]) {
        uint32_t mark = walk->trail.len;
        bool is_entered = false;
        VEC_EACH (from, walk->shape->cfg.predecessors[*child])
            is_entered |= walk->is_reached[*from];
        if (is_entered && assume_way_to(walk, *child) && !walk_block(walk, *child)) return false;
        while (walk->trail.len > mark) {
            Saved saved = VEC_POP(&walk->trail);
            walk->ranges[saved.var] = saved.range;
        }
    }
    return true;
}

bool ranges_walk(const Shape *shape, const Range *params, CallVisitor *visit, void *user) {
    const Function *function = shape->function;
    Arena *arena = arena_create();
    Walk walk = {shape,
                 arena,
                 ARENA_ARRAY(arena, Range, function->vars.len),
                 ARENA_ARRAY(arena, bool, function->blocks.len),
                 .visit = visit,
                 .user = user};
    for (uint32_t i = 0; i < function->params.len; i++)
        walk.ranges[function->params.items[i]] =
            params ? params[i] : type_range(core_var_type(function, function->params.items[i]));
    bool is_complete = walk_block(&walk, 0);
    arena_destroy(arena);
    return is_complete;
}
