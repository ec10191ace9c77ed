// Case-of-case, through join points.
//
// A join that decides on one of its parameters is copied for each jump that passes a known constructor, and
// the copy's decision is resolved. The alternatives themselves are shared, not copied. Since they are now
// reached from several definitions of the join's variables, those variables go through slots, and are
// promoted again.
#include "core/weight.h"
#include "opt/decision.h"
#include "opt/simplify.h"

enum { MAX_COPIED_INSTRS = 6 };

// A jump whose outcome is known.
typedef struct {
    BlockId from;
    const Arm *arm;
} Shortcut;

typedef Vec(Shortcut) ShortcutList;

typedef struct {
    const Simplifier *simplifier;
    Function *function;
    Arena *scratch;
    Cfg cfg;
    // By block:
    ShortcutList *shortcuts;
    BlockId *anchor; // Of a join with shortcuts: its nearest dominator that has none.
    // By variable:
    BlockId *join_of; // The join with shortcuts that defines it, or 0.
    VarId *slots;
    VarId *names;
    Builder builder;
} Joins;

static bool is_copyable(const Block *block) {
    VEC_EACH (instr, block->instrs)
        if (instr->op == OP_SLOT || instr->op == OP_STATIC || instr->op == OP_ENTER || instr->op == OP_LEAVE
            || instr->op == OP_ASM)
            return false;
    return block->instrs.len <= MAX_COPIED_INSTRS;
}

static ShortcutList find_shortcuts(const Joins *pass, const Instr **definitions, BlockId id) {
    ShortcutList shortcuts = {};
    const Block *join = core_block(pass->function, id);
    // A shortcut past a loop's header would give the loop a second entry.
    if (join->end.kind != END_SWITCH || cfg_is_loop_header(&pass->cfg, id)) return shortcuts;
    uint32_t index = 0;
    while (index < join->params.len && join->params.items[index] != join->end.args.items[0].var)
        index++;
    if (index == join->params.len || !is_copyable(join)) return shortcuts;

    ArmIndex arms = arm_index(pass->scratch, &join->end);
    VEC_EACH (from, pass->cfg.predecessors[id]) {
        uint64_t key = 0;
        if (known_key(definitions[core_block(pass->function, *from)->end.args.items[index].var], &key))
            VEC_PUSH(pass->scratch, &shortcuts, (Shortcut){*from, arm_index_find(&arms, key)});
    }
    return shortcuts;
}

// The weights of a resolved decision are discarded, but they are evidence about the decision that now leads
// to its alternatives. Where that one has no weights, each of its arms is inferred to weigh as much as all
// that it can lead to.
static void infer_from_resolved(const Joins *pass) {
    uint32_t count = pass->function->blocks.len;
    Weight *shares = ARENA_ARRAY(pass->scratch, Weight, count);
    uint64_t *totals = ARENA_ARRAY(pass->scratch, uint64_t, count); // By the block of the leading decision.
    for (BlockId id = 0; id < count; id++) {
        const Terminator *resolved = &core_block(pass->function, id)->end;
        if (pass->shortcuts[id].len == 0 || !switch_is_stated(resolved)) continue;
        uint64_t total = switch_total_weight(resolved);
        VEC_EACH (shortcut, pass->shortcuts[id]) {
            BlockList above = pass->cfg.predecessors[shortcut->from];
            if (above.len != 1 || !shortcut->arm) continue;
            shares[shortcut->from] = (Weight){WEIGHT_INFERRED, shortcut->arm->weight.value};
            totals[above.items[0]] = total;
        }
    }
    for (BlockId id = 0; id < count; id++) {
        Terminator *leading = &core_block(pass->function, id)->end;
        if (totals[id] == 0 || switch_is_weighted(leading)) continue;
        VEC_EACH (arm, leading->arms) {
            bool is_known = shares[arm->target].origin != WEIGHT_NONE;
            arm->weight = is_known ? shares[arm->target] : (Weight){WEIGHT_INFERRED, totals[id]};
        }
    }
}

static void note_join(Joins *pass, BlockId id) {
    const Block *join = core_block(pass->function, id);
    BlockId above = pass->cfg.dominator[id];
    pass->anchor[id] = pass->shortcuts[above].len > 0 ? pass->anchor[above] : above;
    VEC_EACH (param, join->params)
        pass->join_of[*param] = id;
    VEC_EACH (instr, join->instrs)
        pass->join_of[instr->result] = id;
}

static VarId read_from_slot(void *user, VarId use) {
    Joins *pass = user;
    BlockId join = pass->join_of[use];
    if (join == 0 || join == pass->builder.block) return use;
    if (pass->slots[use] == NO_VAR) {
        const Var *var = core_var(pass->function, use);
        Builder builder = simplifier_builder(pass->simplifier, pass->anchor[join], var->span);
        VarId unset = build_constant(&builder, constant_undefined(builder.program, var->type));
        pass->slots[use] = build_slot(&builder, unset);
    }
    return build_read(&pass->builder, core_operand(pass->slots[use], pass->builder.span));
}

// An anchor comes before every use of its slots, so it has been refilled by the time that it gains one.
static void read_from_slots(Joins *pass, BlockId id) {
    Block *block = core_block(pass->function, id);
    pass->builder = simplifier_builder(pass->simplifier, id, block->end.span);
    InstrList instrs = block_take_instrs(pass->simplifier->arena, block);
    VEC_EACH (instr, instrs) {
        operands_visit(instr->args, read_from_slot, pass);
        build_append(&pass->builder, *instr);
    }
    operands_visit(block->end.args, read_from_slot, pass);
}

static void write_to_slots(Joins *pass, BlockId id, uint32_t var_count) {
    const Block *join = core_block(pass->function, id);
    Builder builder = simplifier_builder(pass->simplifier, id, join->end.span);
    VarList defined = join->params;
    VEC_UNSHARE(pass->scratch, &defined);
    VEC_EACH (instr, join->instrs)
        if (instr->result < var_count) VEC_PUSH(pass->scratch, &defined, instr->result);
    VEC_EACH (var, defined)
        if (pass->slots[*var] != NO_VAR)
            build_write(&builder, core_operand(pass->slots[*var], builder.span), *var);
}

static void take_shortcut(Joins *pass, const Block *join, Shortcut shortcut) {
    Block *from = core_block(pass->function, shortcut.from);
    for (uint32_t i = 0; i < join->params.len; i++)
        pass->names[join->params.items[i]] = from->end.args.items[i].var;
    VEC_EACH (original, join->instrs) {
        Instr instr = instr_copy(pass->simplifier->arena, original);
        operands_rename(instr.args, pass->names);
        Var result = *core_var(pass->function, original->result);
        instr.result = core_add_var(pass->simplifier->program, pass->function, result);
        pass->names[original->result] = instr.result;
        VEC_PUSH(pass->simplifier->arena, &from->instrs, instr);
    }
    decision_resolve(&from->end, shortcut.arm);
}

static void take_shortcuts(Joins *pass) {
    Function *function = pass->function;
    uint32_t var_count = function->vars.len;
    for (BlockId id = 0; id < function->blocks.len; id++)
        read_from_slots(pass, id);
    for (BlockId id = 0; id < function->blocks.len; id++)
        if (pass->shortcuts[id].len > 0) write_to_slots(pass, id, var_count);
    pass->names = ARENA_ARRAY(pass->scratch, VarId, function->vars.len);
    for (BlockId id = 0; id < function->blocks.len; id++)
        VEC_EACH (shortcut, pass->shortcuts[id])
            take_shortcut(pass, core_block(function, id), *shortcut);
    promote_slots_from(pass->simplifier, var_count);
}

bool simplify_joins(const Simplifier *simplifier) {
    Function *function = simplifier->function;
    Arena *scratch = simplifier->scratch;
    Joins pass = {
        .simplifier = simplifier,
        .function = function,
        .scratch = scratch,
        .cfg = cfg_build(scratch, function),
        .shortcuts = ARENA_ARRAY(scratch, ShortcutList, function->blocks.len),
        .anchor = ARENA_ARRAY(scratch, BlockId, function->blocks.len),
        .join_of = ARENA_ARRAY(scratch, BlockId, function->vars.len),
        .slots = ARENA_ARRAY(scratch, VarId, function->vars.len),
    };
    const Instr **definitions = definitions_find(simplifier->scratch, simplifier->function);
    bool any = false;
    for (BlockId id = 1; id < function->blocks.len; id++) {
        pass.shortcuts[id] = find_shortcuts(&pass, definitions, id);
        if (pass.shortcuts[id].len == 0) continue;
        note_join(&pass, id);
        any = true;
    }
    if (!any) return false;
    infer_from_resolved(&pass);
    take_shortcuts(&pass);
    return true;
}
