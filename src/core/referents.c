#include "core/referents.h"

#include "core/build.h"

static Referent *add_referent(Referents *all, const Layout *layout, VarId var, Referent *root) {
    Referent *referent = ARENA_NEW(all->arena, Referent, layout, all->count++, var, .built_tag = UNKNOWN_TAG);
    referent->root = root ? root : referent;
    VEC_PUSH(all->arena, &referent->root->within, referent);
    return referent;
}

static const Layout *layout_of_var(const Referents *all, VarId var) {
    return layout_of(all->layouts, core_var_type(all->function, var));
}

static Referent *add_root(Referents *all, VarId var) {
    return add_referent(all, layout_of_var(all, var), var, nullptr);
}

bool referent_is_allocation(const Referent *referent) {
    return referent->layout->kind != LAYOUT_FLAT;
}

uint32_t referent_field_count(const Referent *whole, uint32_t tag) {
    return whole->layout->type->data->constructors.items[tag].fields.len;
}

Referent *referent_field(Referents *all, Referent *whole, uint32_t tag, uint32_t field) {
    if (!whole) return nullptr;
    if (whole->built_tag != UNKNOWN_TAG)
        return tag == whole->built_tag ? whole->built_fields[field] : nullptr;
    Referent **fields = map_get(&all->fields, map_key_pair(whole->id, tag));
    if (fields) return fields[field];
    fields = ARENA_ARRAY(all->arena, Referent *, referent_field_count(whole, tag));
    map_put(all->arena, &all->fields, map_key_pair(whole->id, tag), fields);
    for (uint32_t i = 0; i < referent_field_count(whole, tag); i++) {
        const Layout *layout =
            layout_of(all->layouts, type_field(all->program->types, whole->layout->type, tag, i));
        if (!layout->counted) continue;
        fields[i] = add_referent(all, layout, whole->var, whole->root);
        fields[i]->whole = whole;
        fields[i]->whole_tag = tag;
    }
    return fields[field];
}

uint32_t referent_tag(const Referents *all, const Referent *referent, BlockId block) {
    if (referent->built_tag != UNKNOWN_TAG) return referent->built_tag;
    if (type_builtin(referent->layout->type) != BUILTIN_NONE) return UNKNOWN_TAG;
    if (referent->layout->constructors == 1) return 0;
    VEC_EACH (known, referent->tags)
        if (cfg_dominates(all->cfg, known->block, block)) return known->tag;
    return UNKNOWN_TAG;
}

uint32_t arm_tag(const Terminator *end, const Arm *arm, const Referent *subject) {
    if (arm->keys.len > 0) return arm->keys.len == 1 ? (uint32_t)arm->keys.items[0] : UNKNOWN_TAG;
    uint64_t left = subject->layout->constructors, sum = left * (left - 1) / 2;
    VEC_EACH (other, end->arms)
        VEC_EACH (key, other->keys) {
            left--;
            sum -= *key;
        }
    return left == 1 ? (uint32_t)sum : UNKNOWN_TAG;
}

// Slots

static Referent *settled(Referent *referent) {
    while (referent && referent->same_as)
        referent = referent->same_as;
    return referent;
}

Referent *referent_of(const Referents *all, const Operand *operand) {
    if (!core_var(all->function, operand->var)->is_slot) return all->of_var[operand->var];
    const SlotChange *use = map_get(&all->changes, map_key(operand));
    return use ? use->before : nullptr;
}

const SlotChange *referent_change(const Referents *all, const Operand *operand) {
    const SlotChange *use = map_get(&all->changes, map_key(operand));
    return use && use->after ? use : nullptr;
}

static void add_slot(Referents *all, VarId var) {
    if (!layout_of_var(all, var)->counted) return;
    VEC_PUSH(all->arena, &all->slots, var);
    all->slot_index[var] = all->slots.len;
    all->of_var[var] = add_root(all, var);
}

static bool changes_allocations(const Referents *all, const Instr *instr, uint32_t index) {
    if (instr->op == OP_WRITE) return layout_of_var(all, instr->args.items[1].var)->counted;
    if (instr->op == OP_PRIMITIVE) return primitive_info(instr->primitive)->params[index] == 'i';
    return instr->op == OP_UNSHARE || instr->op == OP_CALL;
}

// A later edge may bring anything, so a loop's header starts with a referent of its own for each slot.
static Referent **enter_slots(Referents *all, BlockId id) {
    Referent **now = ARENA_ARRAY(all->arena, Referent *, all->slots.len);
    all->joined[id] = ARENA_ARRAY(all->arena, Referent *, all->slots.len);
    BlockList before = all->cfg->predecessors[id];
    for (uint32_t slot = 0; slot < all->slots.len; slot++) {
        VarId var = all->slots.items[slot];
        if (id == 0) {
            now[slot] = core_var(all->function, var)->mode == MODE_INOUT ? all->of_var[var] : nullptr;
            continue;
        }
        Referent *first = all->at_end[before.items[0]][slot];
        bool exists = true, differs = false;
        VEC_EACH (from, before) {
            exists &= !all->at_end[*from] || all->at_end[*from][slot];
            differs |= !all->at_end[*from] || all->at_end[*from][slot] != first;
        }
        if (exists) now[slot] = differs ? (all->joined[id][slot] = add_root(all, var)) : first;
    }
    return now;
}

static void follow_slots(Referents *all, BlockId id) {
    Referent **now = enter_slots(all, id);
    VEC_EACH (instr, core_block(all->function, id)->instrs) {
        for (uint32_t i = 0; i < instr->args.len; i++) {
            const Operand *operand = &instr->args.items[i];
            uint32_t slot = all->slot_index[operand->var];
            if (!slot--) continue;
            SlotChange *use = ARENA_NEW(all->arena, SlotChange, now[slot]);
            if (instr->op == OP_WRITE && operand->steps.len == 0) use->before = nullptr;
            if (changes_allocations(all, instr, i)) now[slot] = use->after = add_root(all, operand->var);
            map_put(all->arena, &all->changes, map_key(operand), use);
        }
        if (all->slot_index[instr->result])
            now[all->slot_index[instr->result] - 1] = all->of_var[instr->result];
    }
    all->at_end[id] = now;
}

static bool settle_join(Referents *all, BlockId id, uint32_t slot) {
    Referent *join = all->joined[id][slot], *only = nullptr;
    if (!join) return false;
    VEC_EACH (from, all->cfg->predecessors[id]) {
        Referent *brought = settled(all->at_end[*from][slot]);
        if (brought == join || brought == only) continue;
        if (only) return false;
        only = brought;
    }
    join->same_as = only;
    all->joined[id][slot] = nullptr;
    return true;
}

static void find_slots(Referents *all) {
    const Function *function = all->function;
    VEC_EACH (param, function->params)
        if (core_var(function, *param)->is_slot) add_slot(all, *param);
    VEC_EACH (id, all->cfg->order)
        VEC_EACH (instr, core_block(function, *id)->instrs)
            if (instr->op == OP_SLOT) add_slot(all, instr->result);
    VEC_EACH (id, all->cfg->order)
        follow_slots(all, *id);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (id, all->cfg->order)
            for (uint32_t slot = 0; slot < all->slots.len; slot++)
                changed |= settle_join(all, *id, slot);
    }
    VEC_EACH (id, all->cfg->order) {
        for (uint32_t slot = 0; slot < all->slots.len; slot++)
            all->at_end[*id][slot] = settled(all->at_end[*id][slot]);
        VEC_EACH (instr, core_block(function, *id)->instrs)
            VEC_EACH (operand, instr->args) {
                SlotChange *use = map_get(&all->changes, map_key(operand));
                if (use) use->before = settled(use->before);
            }
    }
}

// Values

static bool only_retypes(const Instr *instr) {
    return instr->op == OP_PRIMITIVE
           && (instr->primitive == PRIM_ARRAY_FREEZE || instr->primitive == PRIM_STRING_BYTES
               || instr->primitive == PRIM_BYTES_STRING);
}

bool instr_gives_count(const Instr *instr) {
    return instr->op == OP_CALL || instr->op == OP_ELEMENTS || instr->op == OP_SLOT || instr->op == OP_TOKEN
           || instr->op == OP_CONSTRUCT || instr->op == OP_REUSE
           || (instr->op == OP_PRIMITIVE && !only_retypes(instr));
}

static Referent *add_view(Referents *all, VarId var, Referent *holder) {
    Referent *view = add_root(all, var);
    view->is_borrowed = !holder;
    if (holder) VEC_PUSH(all->arena, &view->holders, holder);
    return view;
}

static void note_holder(Referents *all, Referent *held, Referent *node) {
    if (!held) return;
    VEC_PUSH(all->arena, &held->holders, node);
    for (uint32_t i = 0; held->built_fields && !referent_is_allocation(held)
                         && i < referent_field_count(held, held->built_tag);
         i++)
        note_holder(all, held->built_fields[i], node);
}

static Referent *add_built(Referents *all, const Instr *instr) {
    uint32_t first = instr->op == OP_REUSE, count = instr->args.len - first;
    if (count == 0) return nullptr;
    Referent *built = add_root(all, instr->result);
    built->built_tag = instr->tag;
    built->built_fields = ARENA_ARRAY(all->arena, Referent *, count);
    for (uint32_t i = 0; i < count; i++) {
        VarId field = instr->args.items[first + i].var;
        built->built_fields[i] = layout_of_var(all, field)->counted ? all->of_var[field] : nullptr;
        if (referent_is_allocation(built)) note_holder(all, built->built_fields[i], built);
    }
    return built;
}

static Referent *find_result(Referents *all, const Instr *instr) {
    if (instr->op == OP_TOKEN) return add_root(all, instr->result);
    if (instr->op == OP_COPY) return referent_of(all, instr->args.items);
    if (!layout_of_var(all, instr->result)->counted || instr->op == OP_CONSTANT || instr->op == OP_STATIC)
        return nullptr;
    if (instr->op == OP_CONSTRUCT || instr->op == OP_REUSE) return add_built(all, instr);
    if (instr_gives_count(instr)) return add_root(all, instr->result);
    if (instr->op == OP_GLOBAL) return add_view(all, instr->result, nullptr);

    const Operand *operand = instr->args.items;
    Referent *source = referent_of(all, operand);
    if (instr->op == OP_FIELD) return referent_field(all, source, instr->tag, instr->field);
    if (instr->op == OP_CUT
        && type_builtin(core_operand_type(all->program, all->function, operand)) == BUILTIN_FIXED)
        return nullptr;
    bool is_static = !source && core_var(all->function, operand->var)->is_slot;
    bool is_whole = instr->op != OP_INDEX && operand->steps.len == 0 && !is_static;
    return is_whole ? source : add_view(all, instr->result, source);
}

static void note_tag(Referents *all, Referent *referent, BlockId block, uint32_t tag) {
    if (referent && tag != UNKNOWN_TAG && referent_tag(all, referent, block) == UNKNOWN_TAG)
        VEC_PUSH(all->arena, &referent->tags, (KnownTag){block, tag});
}

static Referent *find_parameter(Referents *all, BlockId id, uint32_t index) {
    BlockList before = all->cfg->predecessors[id];
    if (before.len == 1)
        return referent_of(all, &core_block(all->function, before.items[0])->end.args.items[index]);
    VarId param = core_block(all->function, id)->params.items[index];
    // A raw pointer may be a token, which is spent as a count is.
    bool is_followed =
        layout_of_var(all, param)->counted || layout_of_var(all, param)->kind == LAYOUT_POINTER;
    return is_followed ? add_root(all, param) : nullptr;
}

static void find_values(Referents *all, BlockId id) {
    const Block *block = core_block(all->function, id);
    for (uint32_t i = 0; i < block->params.len; i++)
        all->of_var[block->params.items[i]] = find_parameter(all, id, i);
    VEC_EACH (instr, block->instrs) {
        if (instr->op == OP_FIELD) note_tag(all, referent_of(all, instr->args.items), id, instr->tag);
        if (instr->op != OP_SLOT) all->of_var[instr->result] = find_result(all, instr);
    }
    Referent *subject = block->end.kind == END_SWITCH ? referent_of(all, block->end.args.items) : nullptr;
    VEC_EACH (arm, block->end.arms)
        if (subject && all->cfg->predecessors[arm->target].len == 1)
            note_tag(all, subject, arm->target, arm_tag(&block->end, arm, subject));
}

Referents referents_find(Arena *arena, const CoreProgram *program, Layouts *layouts, const Function *function,
                         const Cfg *cfg) {
    Referents all = {arena,
                     program,
                     layouts,
                     function,
                     cfg,
                     .of_var = ARENA_ARRAY(arena, Referent *, function->vars.len),
                     .slot_index = ARENA_ARRAY(arena, uint32_t, function->vars.len),
                     .joined = ARENA_ARRAY(arena, Referent **, function->blocks.len),
                     .at_end = ARENA_ARRAY(arena, Referent **, function->blocks.len)};
    find_slots(&all);
    VEC_EACH (id, function->params) {
        const Var *param = core_var(function, *id);
        if (param->is_slot || !layout_of_var(&all, *id)->counted) continue;
        all.of_var[*id] = add_root(&all, *id);
        all.of_var[*id]->is_borrowed = !param->owned;
    }
    VEC_EACH (id, cfg->order)
        find_values(&all, *id);
    return all;
}
