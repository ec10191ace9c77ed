// Promotion of slots to values, by Cytron's construction of static single assignment: a slot gets a block
// parameter wherever two of its writes meet, and a walk down the dominator tree replaces each read by the
// last value written.
#include "opt/simplify.h"

// A larger value is better left in one place than copied along each edge.
enum { MAX_PROMOTED_BYTES = 128 };
// Many slots and many jumps would need their product in arguments. Past this many for each variable of the
// function, the remaining slots stay as they are.
enum { MAX_ARGUMENTS_PER_VAR = 8 };
// Of tuples within tuples.
enum { MAX_SPLIT_DEPTH = 3 };

typedef struct {
    VarId slot, value;
} Binding;

typedef struct {
    const Simplifier *simplifier;
    Function *function;
    Arena *scratch;
    Cfg cfg;
    uint32_t var_count; // Before this pass added any.
    bool optional;      // A slot may be left alone for the sake of speed.
    uint64_t arguments; // How many the new parameters need.
    bool *promoted;
    BlockList *writers; // By slot. The first is where it is made.
    VarList *joined;    // By block: the slots that its last parameters stand for.
    VarId *current;     // By slot.
    Vec(Binding) shadowed;
} Promotion;

static bool is_write(const Instr *instr) {
    return instr->op == OP_WRITE || (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_EXCHANGE);
}

static bool is_promotable_use(const Instr *instr, const Operand *place) {
    if (instr->op == OP_READ) return true;
    return place->steps.len == 0 && (is_write(instr) || instr->op == OP_DROP || instr->op == OP_FORGET);
}

static bool choose_slots(Promotion *pass, VarId first) {
    uint32_t count = 0;
    BlockList order = cfg_order(pass->scratch, pass->function);
    VEC_EACH (id, order)
        VEC_EACH (instr, core_block(pass->function, *id)->instrs) {
            if (instr->op == OP_SLOT && instr->result >= first) {
                const Type *type = core_var_type(pass->function, instr->result);
                pass->promoted[instr->result] =
                    !pass->optional || layout_of(pass->simplifier->layouts, type)->size <= MAX_PROMOTED_BYTES;
                count += pass->promoted[instr->result];
            }
            VEC_EACH (arg, instr->args)
                if (pass->promoted[arg->var] && !is_promotable_use(instr, arg)) {
                    pass->promoted[arg->var] = false;
                    count--;
                }
        }
    return count > 0;
}

// An arm cannot pass arguments, so one that leads to a join gets a block of its own.
static void split_arms(const Promotion *pass) {
    Cfg cfg = cfg_build(pass->scratch, pass->function);
    VEC_EACH (id, cfg.order)
        VEC_EACH (arm, core_block(pass->function, *id)->end.arms) {
            if (cfg.predecessors[arm->target].len == 1) continue;
            Builder builder = simplifier_builder(pass->simplifier, 0, arm->span);
            builder.block = build_block(&builder);
            build_jump(&builder, arm->target, (VarList){});
            arm->target = builder.block;
        }
}

static void find_writers(Promotion *pass) {
    VEC_EACH (id, pass->cfg.order)
        VEC_EACH (instr, core_block(pass->function, *id)->instrs) {
            if (instr->op != OP_SLOT && !is_write(instr)) continue;
            VarId slot = instr->op == OP_SLOT ? instr->result : instr->args.items[0].var;
            if (pass->promoted[slot]) VEC_PUSH(pass->scratch, &pass->writers[slot], *id);
        }
}

// For each block, the joins at which its dominance ends.
static BlockList *find_frontiers(const Promotion *pass) {
    const Cfg *cfg = &pass->cfg;
    BlockList *frontiers = ARENA_ARRAY(pass->scratch, BlockList, pass->function->blocks.len);
    VEC_EACH (join, cfg->order)
        VEC_EACH (from, cfg->predecessors[*join])
            for (BlockId above = *from; above != cfg->dominator[*join]; above = cfg->dominator[above]) {
                if (frontiers[above].len > 0 && VEC_LAST(frontiers[above]) == *join) break;
                VEC_PUSH(pass->scratch, &frontiers[above], *join);
            }
    return frontiers;
}

static void add_parameter(Promotion *pass, BlockId join, VarId slot) {
    Var param = *core_var(pass->function, slot);
    param.is_slot = false;
    VEC_PUSH(pass->simplifier->arena, &core_block(pass->function, join)->params,
             core_add_var(pass->simplifier->program, pass->function, param));
    VEC_PUSH(pass->scratch, &pass->joined[join], slot);
    pass->arguments += pass->cfg.predecessors[join].len;
}

static void place_parameters(Promotion *pass) {
    const BlockList *frontiers = find_frontiers(pass);
    VarId *expanded_for = ARENA_ARRAY(pass->scratch, VarId, pass->function->blocks.len);
    for (VarId slot = 1; slot < pass->var_count; slot++) {
        if (pass->optional && pass->arguments > (uint64_t)pass->var_count * MAX_ARGUMENTS_PER_VAR)
            pass->promoted[slot] = false;
        BlockList *pending = &pass->writers[slot];
        BlockId made = pending->len > 0 ? pending->items[0] : NO_BLOCK;
        while (pass->promoted[slot] && pending->len > 0) {
            BlockId writer = VEC_POP(pending);
            if (expanded_for[writer] == slot) continue;
            expanded_for[writer] = slot;
            VEC_EACH (join, frontiers[writer]) {
                bool in_scope = *join != made && cfg_dominates(&pass->cfg, made, *join);
                if (!in_scope || (pass->joined[*join].len && VEC_LAST(pass->joined[*join]) == slot)) continue;
                add_parameter(pass, *join, slot);
                VEC_PUSH(pass->scratch, pending, *join);
            }
        }
    }
}

static void bind(Promotion *pass, VarId slot, VarId value) {
    VEC_PUSH(pass->scratch, &pass->shadowed, (Binding){slot, pass->current[slot]});
    pass->current[slot] = value;
}

static VarId follow_step(Builder *builder, VarId value, const Step *step) {
    if (step->span.source) builder->span = step->span;
    if (step->kind == STEP_FIELD) return build_field(builder, value, step->tag, step->field);
    OperandList args = core_operands(builder->program, CORE_VARS(value, step->index), builder->span);
    return build_instr(builder, type_element(core_var_type(builder->function, value)),
                       (Instr){.op = OP_INDEX, .args = args, .unchecked = step->unchecked});
}

static void rewrite_access(Promotion *pass, Builder *builder, Instr instr) {
    Operand *place = &instr.args.items[0];
    if (instr.op == OP_WRITE) {
        bind(pass, place->var, instr.args.items[1].var);
        const Constant *unit = constant_tag(builder->program, core_var_type(pass->function, instr.result), 0);
        build_append(builder, (Instr){OP_CONSTANT, instr.result, instr.span, .constant = unit});
        return;
    }
    builder->span = instr.span;
    VarId value = pass->current[place->var];
    VEC_EACH (step, place->steps)
        value = follow_step(builder, value, step);
    if (is_write(&instr)) bind(pass, place->var, instr.args.items[1].var);
    Op op = instr.op == OP_DROP || instr.op == OP_FORGET ? instr.op : OP_COPY;
    OperandList args = core_operands(builder->program, CORE_VARS(value), place->span);
    build_append(builder, (Instr){op, instr.result, instr.span, args});
}

static void rewrite_from(Promotion *pass, BlockId id) {
    uint32_t outer = pass->shadowed.len;
    Block *block = core_block(pass->function, id);
    VarList joined = pass->joined[id];
    for (uint32_t i = 0; i < joined.len; i++)
        bind(pass, joined.items[i], block->params.items[block->params.len - joined.len + i]);

    Builder builder = simplifier_builder(pass->simplifier, id, block->end.span);
    InstrList instrs = block_take_instrs(pass->simplifier->arena, block);
    VEC_EACH (instr, instrs) {
        if (pass->promoted[instr->result])
            bind(pass, instr->result, instr->args.items[0].var);
        else if (instr->args.len > 0 && pass->promoted[instr->args.items[0].var])
            rewrite_access(pass, &builder, *instr);
        else
            build_append(&builder, *instr);
    }
    if (block->end.kind == END_JUMP)
        VEC_EACH (slot, pass->joined[block->end.target])
            VEC_PUSH(pass->simplifier->arena, &block->end.args,
                     core_operand(pass->current[*slot], block->end.span));

    VEC_EACH (child, pass->cfg.dominated[id])
        rewrite_from(pass, *child);
    while (pass->shadowed.len > outer) {
        Binding binding = VEC_POP(&pass->shadowed);
        pass->current[binding.slot] = binding.value;
    }
}

static bool promote(const Simplifier *simplifier, VarId first, bool optional) {
    Function *function = simplifier->function;
    Arena *scratch = simplifier->scratch;
    Promotion pass = {simplifier, function, scratch, .var_count = function->vars.len, .optional = optional};
    pass.promoted = ARENA_ARRAY(scratch, bool, pass.var_count);
    if (!choose_slots(&pass, first)) return false;

    split_arms(&pass);
    pass.cfg = cfg_build(scratch, function);
    pass.writers = ARENA_ARRAY(scratch, BlockList, pass.var_count);
    pass.current = ARENA_ARRAY(scratch, VarId, pass.var_count);
    pass.joined = ARENA_ARRAY(scratch, VarList, function->blocks.len);
    find_writers(&pass);
    place_parameters(&pass);
    rewrite_from(&pass, 0);
    return true;
}

// By variable: it is a slot that holds a tuple, and is only read and written by its fields.
static bool *find_split_tuples(const Simplifier *simplifier) {
    const Function *function = simplifier->function;
    bool *splits = ARENA_ARRAY(simplifier->scratch, bool, function->vars.len);
    uint32_t count = 0;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            const Type *type = core_var_type(function, instr->result);
            if (instr->op == OP_SLOT && type->kind == TYPE_DATA && type->data->is_tuple
                && type->args.len > 0) {
                splits[instr->result] = true;
                count++;
            }
            VEC_EACH (arg, instr->args) {
                bool is_by_field = arg->steps.len > 0 && (instr->op == OP_READ || is_write(instr));
                for (uint32_t i = 0; is_write(instr) && i < arg->steps.len; i++)
                    is_by_field &= arg->steps.items[i].kind == STEP_FIELD;
                if (!splits[arg->var] || is_by_field) continue;
                splits[arg->var] = false;
                count--;
            }
        }
    return count > 0 ? splits : nullptr;
}

// Gives each field a slot of its own, which can then be promoted. The cursor of `Iter.zip` is such a tuple.
static bool split_tuples(const Simplifier *simplifier) {
    const bool *splits = find_split_tuples(simplifier);
    if (!splits) return false;
    Function *function = simplifier->function;
    VarList *parts = ARENA_ARRAY(simplifier->scratch, VarList, function->vars.len);
    for (BlockId id = 0; id < function->blocks.len; id++) {
        InstrList instrs = block_take_instrs(simplifier->arena, core_block(function, id));
        VEC_EACH (instr, instrs) {
            Builder builder = simplifier_builder(simplifier, id, instr->span);
            Operand *place = instr->args.items;
            if (splits[instr->result]) {
                for (uint32_t i = 0; i < core_var_type(function, instr->result)->args.len; i++)
                    VEC_PUSH(simplifier->scratch, &parts[instr->result],
                             build_slot(&builder, build_field(&builder, place->var, 0, i)));
                continue;
            }
            if (instr->args.len > 0 && splits[place->var]) {
                Operand part =
                    core_operand(parts[place->var].items[place->steps.items[0].field], place->span);
                for (uint32_t i = 1; i < place->steps.len; i++)
                    VEC_PUSH(simplifier->arena, &part.steps, place->steps.items[i]);
                *place = part;
            }
            build_append(&builder, *instr);
        }
    }
    function_compact(function);
    return true;
}

bool simplify_slots(const Simplifier *simplifier) {
    bool changed = false;
    for (uint32_t depth = 0; depth < MAX_SPLIT_DEPTH && split_tuples(simplifier); depth++)
        changed = true;
    return promote(simplifier, NO_VAR, true) || changed;
}

void promote_slots_from(const Simplifier *simplifier, VarId first) {
    promote(simplifier, first, false);
}
