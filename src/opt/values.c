// One walk down the dominator tree, which knows at each point how every value was made and what the decisions
// above have shown of it. An instruction that it makes redundant is left for simplify_dead_code.
#include "analysis/effects.h"
#include "core/eval.h"
#include "opt/decision.h"
#include "opt/simplify.h"

#include <string.h>

// Each merge rescales every arm, so a longer chain is merged in pieces.
enum { MAX_MERGED_ARMS = 256 };
enum { MAX_FOLDED_OPERANDS = 2 };

typedef struct {
    const Instr *instr;
    BlockId block;
} Computed;

typedef struct {
    const Simplifier *simplifier;
    Function *function;
    Arena *scratch;
    Cfg cfg;
    Map computed; // By a hash of the instruction.
    // By variable:
    const Instr **definitions;
    bool *used_whole; // By anything but a field or a decision.
    VarId *names;
    Knowledge *knowledge;
    Map *exclusions; // From a key to the default arm under which the variable cannot have it.
    // By block:
    bool *reached;
    const Arm **entry; // The arm that is the only way in.
    bool changed;
} Values;

static VarId rename_use(void *user, VarId use) {
    Values *pass = user;
    for (; pass->names[use] != NO_VAR; use = pass->names[use])
        pass->changed = true;
    return use;
}

// A parameter that is always passed one value, or itself, is that value.
static void forward_parameter(Values *pass, BlockId id, uint32_t index) {
    VarId param = core_block(pass->function, id)->params.items[index];
    VarId only = NO_VAR;
    VEC_EACH (from, pass->cfg.predecessors[id]) {
        if (*from < id && !pass->reached[*from]) continue;
        VarId *arg = &core_block(pass->function, *from)->end.args.items[index].var;
        *arg = rename_use(pass, *arg);
        if (*arg == param || *arg == only) continue;
        if (only != NO_VAR) return;
        only = *arg;
    }
    pass->names[param] = only;
}

// Larger constants stay where they are, so that their data exists once.
static bool is_atom(const Constant *constant) {
    return constant->items.len == 0 && constant->kind != CONSTANT_UNDEFINED;
}

static void become_constant(Values *pass, Instr *instr, const Constant *constant) {
    if (!constant || !is_atom(constant)) return;
    *instr = (Instr){OP_CONSTANT, instr->result, instr->span, .constant = constant};
    pass->changed = true;
}

static void become_copy(Values *pass, Instr *instr, VarId value) {
    pass->names[instr->result] = value;
    OperandList args = core_operands(pass->simplifier->program, CORE_VARS(value), instr->span);
    *instr = (Instr){OP_COPY, instr->result, instr->span, args};
    pass->changed = true;
}

// While a node lives on, a part that bypassed it would have two owners, and the node could not be reused.
static bool would_share(const Values *pass, VarId whole, VarId part) {
    return pass->used_whole[whole] && core_var_type(pass->function, whole)->data->boxed
           && layout_of(pass->simplifier->layouts, core_var_type(pass->function, part))->counted;
}

static void fold_field(Values *pass, Instr *instr) {
    const Instr *whole = pass->definitions[instr->args.items[0].var];
    uint64_t tag = 0;
    if (!known_key(whole, &tag) || tag != instr->tag) return;
    if (whole->op != OP_CONSTRUCT)
        become_constant(pass, instr, known_constant(whole)->items.items[instr->field]);
    else if (!would_share(pass, whole->result, instr->result))
        become_copy(pass, instr, whole->args.items[instr->field].var);
}

static void fold_primitive(Values *pass, Instr *instr) {
    const Constant *args[MAX_FOLDED_OPERANDS] = {};
    if (instr->args.len > MAX_FOLDED_OPERANDS) return;
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (!(args[i] = known_constant(pass->definitions[instr->args.items[i].var]))) return;
    const Type *type = core_var_type(pass->function, instr->result);
    CoreProgram *program = pass->simplifier->program;
    bool is_length = instr->primitive == PRIM_SLICE_LENGTH || instr->primitive == PRIM_ARRAY_LENGTH;
    become_constant(pass, instr,
                    is_length && args[0]->kind == CONSTANT_ELEMENTS
                        ? constant_literal(program, type, (Literal){.bits = args[0]->items.len})
                        : eval_fold(program, instr, type, args));
}

// Whether running it again on the same operands gives the same value, and has no effect but to trap as
// before.
static bool is_repeatable(const Values *pass, const Instr *instr) {
    uint64_t key = 0;
    if (instr->op == OP_CONSTANT) return is_atom(instr->constant) && known_key(instr, &key);
    if (instr->op != OP_PRIMITIVE) return instr->op == OP_FIELD;
    if (!instr_has_only(pass->function, instr, EFFECT_TRAPS) || instr_never_returns(instr)) return false;
    // C may write to a buffer through a raw pointer, so of a buffer only the length is taken as fixed.
    bool is_length = instr->primitive == PRIM_ARRAY_LENGTH || instr->primitive == PRIM_SLICE_LENGTH;
    VEC_EACH (arg, instr->args)
        if (!is_length
            && layout_of(pass->simplifier->layouts, core_var_type(pass->function, arg->var))->counted)
            return false;
    return true;
}

// What tells repeatable instructions of one kind apart, beside their operands and types.
static uint64_t detail_of(const Instr *instr) {
    uint64_t key = 0;
    if (known_key(instr, &key)) return key;
    return instr->op == OP_FIELD ? map_key_pair(instr->tag, instr->field) : instr->primitive;
}

static bool computes_same(const Values *pass, const Instr *left, const Instr *right) {
    if (left->op != right->op || detail_of(left) != detail_of(right)
        || core_var_type(pass->function, left->result) != core_var_type(pass->function, right->result)
        || left->type_args.len != right->type_args.len)
        return false;
    for (uint32_t i = 0; i < left->args.len; i++)
        if (left->args.items[i].var != right->args.items[i].var) return false;
    for (uint32_t i = 0; i < left->type_args.len; i++)
        if (left->type_args.items[i] != right->type_args.items[i]) return false;
    return true;
}

static void reuse_earlier(Values *pass, BlockId id, Instr *instr) {
    uint64_t hash = hash_combine(core_var_type(pass->function, instr->result)->id, detail_of(instr));
    VEC_EACH (arg, instr->args)
        hash = hash_combine(hash, arg->var);
    const Computed *earlier = map_get(&pass->computed, hash);
    if (earlier && cfg_dominates(&pass->cfg, earlier->block, id)
        && computes_same(pass, earlier->instr, instr))
        become_copy(pass, instr, earlier->instr->result);
    else
        map_put(pass->scratch, &pass->computed, hash, ARENA_NEW(pass->scratch, Computed, instr, id));
}

static void visit_instr(Values *pass, BlockId id, Instr *instr) {
    operands_visit(instr->args, rename_use, pass);
    if (instr->op == OP_COPY) pass->names[instr->result] = instr->args.items[0].var;
    if (instr->op == OP_GLOBAL) become_constant(pass, instr, instr->callee->value);
    if (instr->op == OP_FIELD) fold_field(pass, instr);
    if (instr->op == OP_PRIMITIVE) fold_primitive(pass, instr);
    if (is_repeatable(pass, instr)) reuse_earlier(pass, id, instr);
}

// A decision on `not c` is one on `c`, each weight staying with its alternative.
static void look_through_negation(Values *pass, Terminator *decision) {
    for (;;) {
        const Instr *test = pass->definitions[decision->args.items[0].var];
        if (!test || test->op != OP_PRIMITIVE || test->primitive != PRIM_NOT) return;
        decision->args.items[0].var = test->args.items[0].var;
        VEC_EACH (arm, decision->arms)
            VEC_EACH (key, arm->keys)
                *key = *key == TAG_TRUE ? TAG_FALSE : TAG_TRUE;
        pass->changed = true;
    }
}

typedef struct {
    const Values *pass;
    VarId var;
    BlockId block;
} Scrutiny;

static bool is_excluded(void *user, uint64_t key) {
    const Scrutiny *scrutiny = user;
    const BlockId *under = map_get(&scrutiny->pass->exclusions[scrutiny->var], key);
    return under && cfg_dominates(&scrutiny->pass->cfg, *under, scrutiny->block);
}

static void visit_decision(Values *pass, BlockId id, Terminator *decision) {
    look_through_negation(pass, decision);
    VarId var = decision->args.items[0].var;
    Knowledge known = pass->knowledge[var];
    uint64_t key = 0;
    if (known_key(pass->definitions[var], &key)) known.only = (KeyList){&key, 1, 1};
    pass->changed |= decision_condition(pass->scratch, decision, core_var_type(pass->function, var), known,
                                        is_excluded, &(Scrutiny){pass, var, id});
    VEC_EACH (arm, decision->arms)
        if (pass->cfg.predecessors[arm->target].len == 1) pass->entry[arm->target] = arm;
}

static Knowledge knowledge_under(Values *pass, const Terminator *decision, const Arm *taken) {
    if (taken->keys.len > 0) return (Knowledge){.only = taken->keys};
    VarId var = decision->args.items[0].var;
    Knowledge before = pass->knowledge[var];
    Knowledge after = {.excluded = before.excluded};
    VEC_EACH (arm, decision->arms)
        VEC_EACH (key, arm->keys) {
            map_put(pass->scratch, &pass->exclusions[var], *key, &taken->target);
            after.excluded++;
        }
    VEC_EACH (key, before.only)
        if (!is_excluded(&(Scrutiny){pass, var, taken->target}, *key))
            VEC_PUSH(pass->scratch, &after.only, *key);
    return after;
}

static void merge_decisions(Values *pass, Terminator *outer) {
    for (uint32_t i = outer->arms.len; i-- > 0;) {
        BlockId target = outer->arms.items[i].target;
        Block *block = core_block(pass->function, target);
        Terminator *inner = &block->end;
        if (!pass->entry[target] || block->instrs.len > 0 || inner->kind != END_SWITCH
            || inner->args.items[0].var != outer->args.items[0].var
            || outer->arms.len + inner->arms.len > MAX_MERGED_ARMS)
            continue;
        decision_merge(pass->simplifier->arena, outer, i, inner);
        pass->changed = true;
    }
}

static void visit(Values *pass, BlockId id);

static void visit_below(Values *pass, const Terminator *end, BlockId child) {
    if (!pass->entry[child]) {
        visit(pass, child);
        return;
    }
    Knowledge *knowledge = &pass->knowledge[end->args.items[0].var];
    Knowledge outer = *knowledge;
    *knowledge = knowledge_under(pass, end, pass->entry[child]);
    visit(pass, child);
    *knowledge = outer;
}

// Children come in reverse postorder, so each is visited after every forward edge to it is known.
static void visit(Values *pass, BlockId id) {
    Block *block = core_block(pass->function, id);
    for (uint32_t i = 0; i < block->params.len; i++)
        forward_parameter(pass, id, i);
    VEC_EACH (instr, block->instrs)
        visit_instr(pass, id, instr);
    Terminator *end = &block->end;
    operands_visit(end->args, rename_use, pass);
    if (end->kind == END_SWITCH) visit_decision(pass, id, end);
    for (uint32_t i = 0; i < successor_count(end); i++)
        pass->reached[successor_at(end, i)] = true;
    VEC_EACH (child, pass->cfg.dominated[id])
        if (pass->reached[*child]) visit_below(pass, end, *child);
    merge_decisions(pass, end);
}

static bool *find_used_whole(Arena *scratch, const Function *function) {
    bool *used = ARENA_ARRAY(scratch, bool, function->vars.len);
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs)
            VEC_EACH (arg, instr->args)
                used[arg->var] |= instr->op != OP_FIELD;
        VEC_EACH (arg, (*block)->end.args)
            used[arg->var] |= (*block)->end.kind != END_SWITCH;
    }
    return used;
}

bool simplify_values(const Simplifier *simplifier) {
    Function *function = simplifier->function;
    Arena *scratch = simplifier->scratch;
    Values pass = {
        .simplifier = simplifier,
        .function = function,
        .scratch = scratch,
        .cfg = cfg_build(scratch, function),
        .definitions = definitions_find(simplifier->scratch, simplifier->function),
        .used_whole = find_used_whole(scratch, function),
        .names = ARENA_ARRAY(scratch, VarId, function->vars.len),
        .knowledge = ARENA_ARRAY(scratch, Knowledge, function->vars.len),
        .exclusions = ARENA_ARRAY(scratch, Map, function->vars.len),
        .reached = ARENA_ARRAY(scratch, bool, function->blocks.len),
        .entry = ARENA_ARRAY(scratch, const Arm *, function->blocks.len),
    };
    pass.reached[0] = true;
    visit(&pass, 0);
    return pass.changed;
}
