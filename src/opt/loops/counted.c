#include "opt/loops/counted.h"

#include "analysis/effects.h"

// A larger loop gains little from losing a few checks, and is not worth a second copy.
enum { MAX_LOOP_LENGTH = 600, MAX_STRIDE = 1 << 20, MAX_STRIDE_DEPTH = 16 };

typedef enum { VARIES, INVARIANT, LENGTH_INVARIANT } Invariance;

Nest nest_find(Arena *arena, CoreProgram *program, Layouts *layouts, Function *function) {
    Nest nest = {arena, program, layouts, function, cfg_build(arena, function)};
    nest.loops = loops_build(arena, function, &nest.cfg);
    nest.definitions = definitions_locate(arena, function);
    nest.var_count = function->vars.len;
    nest.members = ARENA_ARRAY(arena, BlockList, function->blocks.len);
    nest.names = ARENA_ARRAY(arena, VarId, function->vars.len);
    bool *has_inner = ARENA_ARRAY(arena, bool, function->blocks.len);
    VEC_EACH (id, nest.cfg.order) {
        BlockId header = nest.loops.innermost[*id];
        if (header == NO_BLOCK) continue;
        VEC_PUSH(arena, &nest.members[header], *id);
        if (nest.loops.outer[header] != NO_BLOCK) has_inner[nest.loops.outer[header]] = true;
    }
    VEC_EACH (id, nest.cfg.order)
        if (nest.loops.innermost[*id] == *id && !has_inner[*id]) VEC_PUSH(arena, &nest.headers, *id);
    return nest;
}

bool loop_has_block(const CountedLoop *loop, BlockId block) {
    return loop->nest->loops.innermost[block] == loop->header;
}

bool loop_defines(const CountedLoop *loop, VarId var) {
    return var < loop->nest->var_count && loop_has_block(loop, loop->nest->definitions.block[var]);
}

bool loop_always_runs(const CountedLoop *loop, VarId var) {
    VEC_EACH (latch, loop->latches)
        if (!cfg_dominates(&loop->nest->cfg, loop->nest->definitions.block[var], *latch)) return false;
    return true;
}

static Invariance invariance_of(const CountedLoop *loop, VarId var) {
    return loop_defines(loop, var) ? (Invariance)(uintptr_t)map_get(&loop->invariants, var) : INVARIANT;
}

bool loop_is_invariant(const CountedLoop *loop, VarId var) {
    return invariance_of(loop, var) == INVARIANT;
}

bool loop_reads_length(const CountedLoop *loop, VarId var) {
    return invariance_of(loop, var) == LENGTH_INVARIANT;
}

bool is_trap_block(const Block *block) {
    return block->end.kind == END_UNREACHABLE && block->params.len == 0;
}

bool loop_constant(const CountedLoop *loop, VarId var, Whole *value) {
    const Constant *constant = known_constant(loop_definition(loop, var));
    if (!constant || constant->kind != CONSTANT_BITS) return false;
    *value = range_key(constant->type, constant->value.bits);
    return true;
}

VarList loop_arrivals(const CountedLoop *loop, VarId param) {
    const Nest *nest = loop->nest;
    BlockId join = nest->definitions.block[param];
    uint32_t index = 0;
    while (core_block(nest->function, join)->params.items[index] != param)
        index++;
    VarList arrivals = {};
    VEC_EACH (from, nest->cfg.predecessors[join])
        if (loop_has_block(loop, *from))
            VEC_PUSH(nest->arena, &arrivals, core_block(nest->function, *from)->end.args.items[index].var);
    return arrivals;
}

// Places

Path *loop_path(CountedLoop *loop, const Operand *place, uint32_t depth) {
    const Instr *root = loop_definition(loop, place->var);
    Path *path = root && root->op == OP_STATIC
                     ? path_static(&loop->paths, root->callee, place->var)
                     : path_root(&loop->paths, place->var, loop_type(loop, place->var));
    for (uint32_t i = 0; i < depth; i++)
        path = path_step(&loop->paths, path, &place->steps.items[i],
                         loop_definition(loop, place->steps.items[i].index));
    return path;
}

bool loop_writes(const CountedLoop *loop, const Path *path) {
    VEC_EACH (written, loop->written)
        if (paths_overlap(*written, path)) return true;
    return false;
}

// A field of one constructor among several is there only where the loop has tested for it.
static bool stays_in_place(CountedLoop *loop, const Operand *place, uint32_t depth) {
    for (uint32_t i = 0; i < depth; i++) {
        const Step *step = &place->steps.items[i];
        if (step->kind == STEP_FIELD ? loop_path(loop, place, i)->type->data->constructors.len > 1
                                     : step->kind == STEP_CUT || !loop_is_invariant(loop, step->index))
            return false;
    }
    return loop_is_invariant(loop, place->var);
}

bool loop_is_steady(CountedLoop *loop, const Operand *place, uint32_t depth) {
    if (!stays_in_place(loop, place, depth)) return false;
    VEC_EACH (written, loop->written)
        if (path_contains(*written, loop_path(loop, place, depth))) return false;
    return true;
}

static bool note_places(CountedLoop *loop, const Instr *instr) {
    const Function *function = loop->nest->function;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *place = &instr->args.items[i];
        const Var *var = core_var(function, place->var);
        if (var->is_slot && (var->aliasing || instr->op == OP_CUT || operand_cut(place))) return false;
        if (!changes_place(function, instr, i)) continue;
        Path *path = loop_path(loop, place, place->steps.len);
        bool keeps_length = instr->op == OP_PRIMITIVE && instr->primitive == PRIM_ARRAY_SWAP;
        VEC_PUSH(loop->nest->arena, &loop->written, keeps_length ? path_element(&loop->paths, path) : path);
    }
    return true;
}

// The first use of a top-level value may run a `release`, which may reach any static.
static bool gather_instrs(CountedLoop *loop) {
    const Function *function = loop->nest->function;
    bool has_static = false;
    VEC_EACH (id, loop->blocks)
        VEC_EACH (instr, core_block(function, *id)->instrs) {
            bool is_lazy = instr->op == OP_GLOBAL && !instr->callee->value;
            loop->has_lazy_value |= is_lazy;
            if (!is_lazy
                && !instr_has_only(function, instr,
                                   EFFECT_TRAPS | EFFECT_READS | EFFECT_WRITES | EFFECT_ALLOCATES))
                return false;
            VEC_PUSH(loop->nest->arena, &loop->instrs, instr);
            if (loop->instrs.len > MAX_LOOP_LENGTH || !note_places(loop, instr)) return false;
            VEC_EACH (arg, instr->args)
                has_static |=
                    loop_definition(loop, arg->var) && loop_definition(loop, arg->var)->op == OP_STATIC;
        }
    return !(has_static && loop->has_lazy_value);
}

// Invariants

static bool is_length(const Instr *instr) {
    return instr->op == OP_PRIMITIVE
           && (instr->primitive == PRIM_ARRAY_LENGTH || instr->primitive == PRIM_SLICE_LENGTH);
}

static bool is_only_measured(const CountedLoop *loop, const uint32_t *uses, VarId var) {
    uint32_t measured = 0;
    VEC_EACH (instr, loop->instrs)
        measured += is_length(*instr) && (*instr)->args.items[0].var == var;
    return measured > 0 && measured == uses[var];
}

bool loop_holds(const CountedLoop *loop, const Instr *read) {
    VEC_EACH (held, loop->held)
        if (*held == read) return true;
    return false;
}

static Invariance invariance_of_read(CountedLoop *loop, const uint32_t *uses, const Instr *read) {
    const Operand *place = &read->args.items[0];
    if (loop_holds(loop, read)) return INVARIANT;
    if (!loop_is_steady(loop, place, place->steps.len)) return VARIES;
    if (!loop_writes(loop, loop_path(loop, place, place->steps.len))) return INVARIANT;
    return is_only_measured(loop, uses, read->result) ? LENGTH_INVARIANT : VARIES;
}

// Its check must be one that guards.c can make, on any operands.
static bool is_hoistable_primitive(const CountedLoop *loop, const Instr *instr) {
    const Nest *nest = loop->nest;
    bool on_integers = type_builtin(loop_type(loop, instr->result)) == BUILTIN_INTEGER;
    VEC_EACH (arg, instr->args) {
        const Layout *layout = layout_of(nest->layouts, loop_type(loop, arg->var));
        if (layout->counted || layout->type->target) return false;
        on_integers &= type_builtin(layout->type) == BUILTIN_INTEGER;
    }
    Instr checked = *instr;
    checked.unchecked = false;
    return instr_has_only(nest->function, &checked, on_integers ? EFFECT_TRAPS : 0);
}

static Invariance invariance_of_instr(CountedLoop *loop, const uint32_t *uses, const Instr *instr) {
    if (instr->op == OP_READ) return invariance_of_read(loop, uses, instr);
    if (is_length(instr)) return invariance_of(loop, instr->args.items[0].var) ? INVARIANT : VARIES;
    VEC_EACH (arg, instr->args)
        if (!loop_is_invariant(loop, arg->var)) return VARIES;
    switch (instr->op) {
    case OP_CONSTANT:
        return instr->constant->kind == CONSTANT_UNDEFINED ? VARIES : INVARIANT;
    case OP_COPY:
    case OP_STATIC:
    case OP_GLOBAL:
    case OP_INDEX:
        return INVARIANT;
    case OP_FIELD:
        return loop_type(loop, instr->args.items[0].var)->data->constructors.len == 1 ? INVARIANT : VARIES;
    case OP_PRIMITIVE:
        return is_hoistable_primitive(loop, instr) ? INVARIANT : VARIES;
    default:
        return VARIES;
    }
}

static void count_uses(const CountedLoop *loop, OperandList operands, uint32_t *uses) {
    VEC_EACH (operand, operands)
        if (loop_defines(loop, operand->var)) uses[operand->var]++;
}

// Uses after the loop are the original's. The table of names is free until a copy is made.
void loop_find_invariants(CountedLoop *loop) {
    const Function *function = loop->nest->function;
    uint32_t *uses = loop->nest->names;
    VEC_EACH (instr, loop->instrs)
        count_uses(loop, (*instr)->args, uses);
    VEC_EACH (id, loop->blocks) {
        const Terminator *end = &core_block(function, *id)->end;
        count_uses(loop, end->args, uses);
        VEC_EACH (arm, end->arms)
            if (is_trap_block(core_block(function, arm->target)))
                VEC_EACH (instr, core_block(function, arm->target)->instrs)
                    count_uses(loop, instr->args, uses);
    }
    VEC_EACH (instr, loop->instrs)
        map_put(loop->nest->arena, &loop->invariants, (*instr)->result,
                (void *)(uintptr_t)invariance_of_instr(loop, uses, *instr));
    VEC_EACH (instr, loop->instrs)
        uses[(*instr)->result] = 0;
    VEC_EACH (id, loop->blocks)
        VEC_EACH (param, core_block(function, *id)->params)
            uses[*param] = 0;
}

// The counter

// An invariant that is added to a variable, or subtracted from it.
typedef struct {
    VarId base, amount;
    bool subtracts;
} Offset;

static Offset offset_of(const CountedLoop *loop, VarId var) {
    const Instr *instr = loop_defines(loop, var) ? loop_definition(loop, var) : nullptr;
    if (!instr || instr->op != OP_PRIMITIVE || instr->args.len != 2) return (Offset){var};
    VarId left = instr->args.items[0].var, right = instr->args.items[1].var;
    bool adds = instr->primitive == PRIM_ADD || instr->primitive == PRIM_WRAPPING_ADD;
    bool subtracts = instr->primitive == PRIM_SUBTRACT || instr->primitive == PRIM_WRAPPING_SUBTRACT;
    if ((adds || subtracts) && loop_is_invariant(loop, right)) return (Offset){left, right, subtracts};
    return adds && loop_is_invariant(loop, left) ? (Offset){right, left} : (Offset){var};
}

static bool is_header_param(const CountedLoop *loop, VarId var) {
    return loop_defines(loop, var) && definitions_join(&loop->nest->definitions, var) == loop->header;
}

// What every round adds to a parameter of the header. Its amount is NO_VAR if they differ.
static Offset step_of(const CountedLoop *loop, VarId param) {
    VarList arrivals = loop_arrivals(loop, param);
    Offset step = offset_of(loop, arrivals.items[0]);
    VEC_EACH (next, arrivals) {
        Offset other = offset_of(loop, *next);
        Whole one = 0, two = 1;
        bool agree = other.amount
                     && (other.amount == step.amount
                         || (loop_constant(loop, step.amount, &one) && loop_constant(loop, other.amount, &two)
                             && one == two));
        if (other.base != param || !agree || other.subtracts != step.subtracts) return (Offset){};
    }
    return step;
}

static bool take_counter(CountedLoop *loop, VarId tested, VarId limit, bool descends) {
    Offset side = offset_of(loop, tested);
    if (!is_header_param(loop, side.base) || !loop_is_invariant(loop, limit)) return false;
    Offset step = step_of(loop, side.base);
    if (!step.amount || step.subtracts != descends) return false;
    loop->counter = side.base;
    loop->step = step.amount;
    loop->offset = side.amount;
    loop->subtracts_offset = side.subtracts;
    loop->limit = limit;
    loop->descends = descends;
    return true;
}

static bool find_counter(CountedLoop *loop) {
    const Terminator *end = &core_block(loop->nest->function, loop->header)->end;
    const Instr *test = end->kind == END_SWITCH && end->arms.len == 2
                            ? loop_definition(loop, end->args.items[0].var)
                            : nullptr;
    if (!test || test->op != OP_PRIMITIVE
        || (test->primitive != PRIM_LESS && test->primitive != PRIM_LESS_EQUAL)
        || type_builtin(loop_type(loop, test->args.items[0].var)) != BUILTIN_INTEGER)
        return false;
    uint32_t stays = !loop_has_block(loop, end->arms.items[0].target);
    loop->body = end->arms.items[stays].target;
    loop->exit = end->arms.items[!stays].target;
    if (loop_has_block(loop, loop->exit)) return false;
    bool stays_if_true = (end->arms.items[0].keys.items[0] == TAG_TRUE) == (stays == 0);
    VarId low = test->args.items[!stays_if_true].var, high = test->args.items[stays_if_true].var;
    loop->includes_limit = (test->primitive == PRIM_LESS_EQUAL) == stays_if_true;
    return take_counter(loop, low, high, false) || take_counter(loop, high, low, true);
}

static bool stride_within(const CountedLoop *loop, VarId var, bool by_any, uint32_t depth, Whole *stride) {
    *stride = 0;
    if (loop_is_invariant(loop, var)) return true;
    if (is_header_param(loop, var)) {
        Offset step = by_any || var == loop->counter ? step_of(loop, var) : (Offset){};
        if (!step.amount || !loop_constant(loop, step.amount, stride)) return false;
        if (step.subtracts) *stride = -*stride;
        return true;
    }
    const Instr *instr = loop_definition(loop, var);
    if (!instr || instr->op != OP_PRIMITIVE || instr->args.len == 0 || depth == MAX_STRIDE_DEPTH)
        return false;
    VarId first = instr->args.items[0].var, second = VEC_LAST(instr->args).var;
    Whole left, right, factor;
    if (type_builtin(loop_type(loop, first)) != BUILTIN_INTEGER
        || !stride_within(loop, first, by_any, depth + 1, &left))
        return false;
    if (instr->args.len == 1) {
        *stride = left;
        return instr->primitive == PRIM_CONVERT;
    }
    if (!stride_within(loop, second, by_any, depth + 1, &right)) return false;
    if (instr->primitive == PRIM_ADD || instr->primitive == PRIM_WRAPPING_ADD)
        *stride = left + right;
    else if (instr->primitive == PRIM_SUBTRACT || instr->primitive == PRIM_WRAPPING_SUBTRACT)
        *stride = left - right;
    else if ((instr->primitive == PRIM_MULTIPLY || instr->primitive == PRIM_WRAPPING_MULTIPLY)
             && (loop_constant(loop, first, &factor) || loop_constant(loop, second, &factor))
             && factor < MAX_STRIDE && factor > -MAX_STRIDE)
        *stride = (left + right) * factor;
    else
        return false;
    return *stride < MAX_STRIDE && *stride > -MAX_STRIDE;
}

bool loop_stride(const CountedLoop *loop, VarId var, bool by_any, Whole *stride) {
    return stride_within(loop, var, by_any, 0, stride);
}

static const Instr *comparison_of(const CountedLoop *loop, BlockId block, Primitive primitive) {
    const Terminator *end = &core_block(loop->nest->function, block)->end;
    const Instr *test = end->kind == END_SWITCH && end->arms.len == 2
                            ? loop_definition(loop, end->args.items[0].var)
                            : nullptr;
    return test && test->op == OP_PRIMITIVE && test->primitive == primitive ? test : nullptr;
}

BlockId loop_way_unless_last(const CountedLoop *loop, BlockId block) {
    const Instr *within = comparison_of(loop, loop->header, PRIM_LESS_EQUAL);
    const Instr *before = within ? comparison_of(loop, block, PRIM_LESS) : nullptr;
    if (!before || before->args.items[0].var != within->args.items[0].var
        || before->args.items[1].var != within->args.items[1].var)
        return NO_BLOCK;
    const Arm *arms = core_block(loop->nest->function, block)->end.arms.items;
    uint32_t if_true = arms[0].keys.items[0] != TAG_TRUE;
    bool leaves_if_last =
        loop_has_block(loop, arms[if_true].target) && !loop_has_block(loop, arms[!if_true].target);
    return leaves_if_last ? arms[if_true].target : NO_BLOCK;
}

// The original repeats the round in which the copy finds a way out, so nothing may have changed by then.
static bool find_exits(CountedLoop *loop) {
    const Function *function = loop->nest->function;
    Map changed = {};
    VEC_EACH (id, loop->blocks) {
        const Block *block = core_block(function, *id);
        bool has_changed = *id != loop->header && map_get(&changed, *id);
        VEC_EACH (instr, block->instrs)
            has_changed |= (instr_own_effects(function, instr) & EFFECT_WRITES) != 0;
        for (uint32_t i = 0; i < successor_count(&block->end); i++) {
            BlockId next = successor_at(&block->end, i);
            if (next == loop->header) VEC_PUSH(loop->nest->arena, &loop->latches, *id);
            if (loop_has_block(loop, next)) {
                // A cycle that has two ways in is no loop to the nest.
                if (next <= *id && next != loop->header) return false;
                if (has_changed) map_put(loop->nest->arena, &changed, next, block);
                continue;
            }
            if (loop_way_unless_last(loop, *id) != NO_BLOCK) {
                loop->asks_if_last = true;
                continue;
            }
            loop->has_side_exit |= *id != loop->header;
            if (has_changed && (*id == loop->header || !is_trap_block(core_block(function, next))))
                return false;
        }
    }
    return true;
}

CountedLoop *counted_loop_find(Nest *nest, BlockId header) {
    CountedLoop *loop = ARENA_NEW(nest->arena, CountedLoop, nest, header, nest->members[header],
                                  .paths = {nest->arena, nest->program});
    if (core_block(nest->function, header)->params.len == 0 || !gather_instrs(loop) || !find_exits(loop))
        return nullptr;
    loop_find_invariants(loop);
    if (!find_counter(loop)) return nullptr;
    if (!loop->asks_if_last) return loop;
    bool is_closed_range = loop->includes_limit && !loop->descends && !loop->offset;
    loop->includes_limit = false;
    return is_closed_range ? loop : nullptr;
}
