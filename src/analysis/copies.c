#include "analysis/copies.h"

#include "analysis/escape.h"
#include "analysis/place.h"
#include "core/build.h"
#include "core/cfg.h"

// Whether a slot's outermost storage may have another owner. Where paths meet, the greater holds.
typedef enum {
    EXCLUSIVE,
    AS_LENT, // It is an `inout Slice` parameter, which is as exclusive as its caller had it.
    SHARED,
} Sharing;

typedef struct {
    bool *copies;     // By the result of each instruction.
    Sharing *leaves;  // By parameter: how an inout one is when the function returns.
    bool *overwrites; // By parameter: the function writes to the elements of a slice that is still as lent.
    bool returns_new; // Its result has no other owner.
} Sharings;

struct Copies {
    Arena *arena;
    const CoreProgram *program;
    bool **doomed;
    Escapes *escapes;
    Sharings *summaries; // By function.
};

typedef struct {
    const Instr *instr; // Null for a parameter.
    BlockId block;
    uint32_t uses;
} Definer;

// The study of one function.
typedef struct {
    const Copies *copies;
    const Function *function;
    Sharings *summary;
    Arena *arena;
    Cfg cfg;
    Definer *vars;
    bool *is_kept;      // By the result of a read: it gains an owner for good.
    bool *is_exclusive; // Likewise: the slot was exclusive then.
    bool overwrites;    // Of the slot in hand, as in Sharings.
    bool changed;
} Study;

static bool changes_slot(const Study *study, const Instr *instr, VarId slot) {
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (instr->args.items[i].var == slot && changes_place(study->function, instr, i)) return true;
    return false;
}

// A callee's write to a slice that is still as it was lent counts at the call.
static bool needs_exclusive(const Study *study, const Instr *instr, uint32_t index, uint32_t steps,
                            const Type *type) {
    const Operand *place = &instr->args.items[index];
    const bool *overwrites =
        instr->op == OP_CALL ? study->copies->summaries[instr->callee->id].overwrites : nullptr;
    return write_needs_exclusive(instr, place, steps, type)
           || (steps == place->steps.len && !operand_cut(place) && overwrites && overwrites[index]);
}

static bool reaches_inner_storage(const Study *study, const Instr *instr, uint32_t index) {
    const Operand *place = &instr->args.items[index];
    const Type *type = core_var_type(study->function, place->var);
    for (uint32_t i = 0; i < place->steps.len; i++) {
        type = core_step_type(study->copies->program, type, &place->steps.items[i]);
        if (needs_exclusive(study, instr, index, i + 1, type)) return true;
    }
    return false;
}

// Whoever applies a closure does not know what it asks of a slice, and may lend a shared one.
static bool hides_overwrite(const Study *study, const Instr *instr) {
    const bool *overwrites =
        instr->op == OP_CLOSURE ? study->copies->summaries[instr->callee->id].overwrites : nullptr;
    for (uint32_t i = 0; overwrites && i < instr->callee->params.len; i++)
        if (overwrites[i]) return true;
    return false;
}

static bool is_new(const Study *study, VarId var) {
    const Instr *instr = study->vars[var].instr;
    if (!instr || study->vars[var].uses > 1) return false;
    switch (instr->op) {
    case OP_ELEMENTS:
    case OP_CONSTRUCT:
        return true;
    case OP_COPY:
        return is_new(study, instr->args.items[0].var)
               && study->vars[instr->args.items[0].var].block == study->vars[var].block;
    case OP_CALL:
        return study->copies->summaries[instr->callee->id].returns_new;
    case OP_PRIMITIVE:
        return instr->primitive == PRIM_ARRAY_EMPTY || instr->primitive == PRIM_ARRAY_FILLED
               || instr->primitive == PRIM_SLICE_THAW;
    default:
        return false;
    }
}

// One use in a loop is many, so the value must be made where it is used.
static bool is_new_in(const Study *study, VarId var, BlockId block) {
    return study->vars[var].block == block && is_new(study, var);
}

// Marks each change of the slot between `read` and instruction `index` of a block, walking back.
static void mark_changes_since(Study *study, const Instr *read, BlockId id, uint32_t index, Map *seen) {
    const Block *block = core_block(study->function, id);
    for (uint32_t i = index; i-- > 0;) {
        const Instr *instr = &block->instrs.items[i];
        if (instr == read || map_get(seen, instr->result)) return;
        map_put(study->arena, seen, instr->result, instr);
        if (changes_slot(study, instr, read->args.items[0].var)
            && (instr->op != OP_WRITE || instr->args.items[0].steps.len > 0))
            study->summary->copies[instr->result] = true;
    }
    if (map_get(seen, map_key_pair(1, id))) return;
    map_put(study->arena, seen, map_key_pair(1, id), block);
    VEC_EACH (before, study->cfg.predecessors[id])
        mark_changes_since(study, read, *before, core_block(study->function, *before)->instrs.len, seen);
}

typedef Vec(const Instr *) UserList;

static void study_read(Study *study, const Instr *read, const UserList *users) {
    Escape escape = escape_of(study->copies->escapes, study->function, read->result);
    study->is_kept[read->result] = escape.ways;
    Map seen = {};
    VEC_EACH (holder, escape.holders)
        VEC_EACH (user, users[*holder]) {
            BlockId block = study->vars[(*user)->result].block;
            uint32_t index = (uint32_t)(*user - core_block(study->function, block)->instrs.items);
            mark_changes_since(study, read, block, index + 1, &seen);
        }
}

static Sharing after_loan(const Study *study, const Instr *instr, uint32_t index, Sharing before) {
    if (instr->op == OP_APPLY || (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_EXCHANGE))
        return SHARED;
    if (instr->op == OP_PRIMITIVE) return instr->primitive == PRIM_RAW_ADDRESS ? before : EXCLUSIVE;
    const Sharing *leaves = study->copies->summaries[instr->callee->id].leaves;
    if (leaves) return leaves[index] == AS_LENT ? before : leaves[index];
    // The callee has no body, or is in this recursion and is yet to be studied.
    const Type *type = core_var_type(study->function, instr->args.items[index].var);
    if (type_builtin(type) != BUILTIN_SLICE || core_overwrites_slice(instr)) return EXCLUSIVE;
    return instr->callee->blocks.len ? before : SHARED;
}

// How the slot is after the instruction.
static Sharing step(Study *study, VarId slot, BlockId block, const Instr *instr, Sharing sharing) {
    if (instr->result == slot)
        return instr->op != OP_STATIC && is_new_in(study, instr->args.items[0].var, block) ? EXCLUSIVE
                                                                                           : SHARED;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *place = &instr->args.items[i];
        if (place->var != slot) continue;
        if (instr->op == OP_READ) study->is_exclusive[instr->result] = sharing == EXCLUSIVE;
        if (!changes_place(study->function, instr, i))
            return instr->op == OP_CLOSURE || study->is_kept[instr->result] ? SHARED : sharing;
        if (needs_exclusive(study, instr, i, 0, core_var_type(study->function, slot))) {
            study->summary->copies[instr->result] |= sharing == SHARED;
            study->overwrites |= sharing == AS_LENT && !study->copies->doomed[study->function->id][block];
        }
        if (place->steps.len > 0) return EXCLUSIVE;
        if (instr->op != OP_WRITE) return after_loan(study, instr, i, sharing);
        return is_new_in(study, instr->args.items[1].var, block) ? EXCLUSIVE : SHARED;
    }
    return sharing;
}

// A caller unshares an array before it lends it.
static Sharing at_entry(const Function *function, VarId slot) {
    Builtin builtin = type_builtin(core_var_type(function, slot));
    return builtin == BUILTIN_ARRAY ? EXCLUSIVE : builtin == BUILTIN_SLICE ? AS_LENT : SHARED;
}

// Returns how the slot is when the function returns.
static Sharing study_slot(Study *study, VarId slot) {
    const Function *function = study->function;
    Sharing *entries = ARENA_ARRAY(study->arena, Sharing, function->blocks.len), left = EXCLUSIVE;
    entries[0] = at_entry(function, slot);
    study->overwrites = false;
    for (bool grew = true; grew;) {
        grew = false;
        VEC_EACH (id, study->cfg.order) {
            const Block *block = core_block(function, *id);
            Sharing sharing = entries[*id];
            VEC_EACH (instr, block->instrs)
                sharing = step(study, slot, *id, instr, sharing);
            if (block->end.kind == END_RETURN && sharing > left) left = sharing;
            for (uint32_t i = 0; i < successor_count(&block->end); i++) {
                BlockId next = successor_at(&block->end, i);
                if (sharing <= entries[next]) continue;
                grew |= study->cfg.position[next] <= study->cfg.position[*id];
                entries[next] = sharing;
            }
        }
    }
    return left;
}

static bool returns_new(const Study *study, BlockId id) {
    const Block *block = core_block(study->function, id);
    VarId result = block->end.args.items[0].var;
    const Instr *read = study->vars[result].instr;
    if (!read || read->op != OP_READ) return is_new_in(study, result, id);
    const Instr *slot = study->vars[read->args.items[0].var].instr;
    return read == &VEC_LAST(block->instrs) && slot && slot->op == OP_SLOT
           && read->args.items[0].steps.len == 0 && study->is_exclusive[result];
}

// Fills in the definitions and the users of the variables, and marks the writes to inner storage.
static void survey(Study *study, UserList *users, bool *is_changed) {
    VEC_EACH (id, study->cfg.order) {
        const Block *block = core_block(study->function, *id);
        VEC_EACH (instr, block->instrs) {
            study->vars[instr->result] = (Definer){instr, *id};
            study->summary->copies[instr->result] |= hides_overwrite(study, instr);
            for (uint32_t i = 0; i < instr->args.len; i++) {
                const Operand *arg = &instr->args.items[i];
                study->vars[arg->var].uses++;
                VEC_PUSH(study->arena, &users[arg->var], instr);
                if (!changes_place(study->function, instr, i)) continue;
                is_changed[arg->var] = true;
                study->summary->copies[instr->result] |= reaches_inner_storage(study, instr, i);
            }
        }
        VEC_EACH (arg, block->end.args)
            study->vars[arg->var].uses++;
    }
}

static void summarise_param(Study *study, uint32_t index, Sharing left) {
    Sharings *summary = study->summary;
    study->changed |= left > summary->leaves[index] || study->overwrites > summary->overwrites[index];
    if (left > summary->leaves[index]) summary->leaves[index] = left;
    summary->overwrites[index] |= study->overwrites;
}

static void study_slots(Study *study) {
    const Function *function = study->function;
    UserList *users = ARENA_ARRAY(study->arena, UserList, function->vars.len);
    bool *is_changed = ARENA_ARRAY(study->arena, bool, function->vars.len);
    survey(study, users, is_changed);
    for (VarId slot = 1; slot < function->vars.len; slot++) {
        const Var *var = core_var(function, slot);
        if (!var->is_slot || !type_is_storage(var->type) || (!is_changed[slot] && var->mode != MODE_INOUT))
            continue;
        VEC_EACH (user, users[slot])
            if ((*user)->op == OP_READ && (*user)->args.items[0].steps.len == 0)
                study_read(study, *user, users);
        Sharing left = study_slot(study, slot);
        for (uint32_t i = 0; i < function->params.len; i++)
            if (function->params.items[i] == slot) summarise_param(study, i, left);
    }
}

// Returns whether it has found something new of a parameter.
static bool study_function(const Copies *copies, const Function *function, bool is_recursive) {
    Sharings *summary = &copies->summaries[function->id];
    if (function->blocks.len == 0) return false;
    if (!summary->copies)
        *summary = (Sharings){ARENA_ARRAY(copies->arena, bool, function->vars.len),
                              ARENA_ARRAY(copies->arena, Sharing, function->params.len),
                              ARENA_ARRAY(copies->arena, bool, function->params.len)};
    Arena *arena = arena_create();
    uint32_t count = function->vars.len;
    Study study = {copies,
                   function,
                   summary,
                   arena,
                   cfg_build(arena, function),
                   ARENA_ARRAY(arena, Definer, count),
                   ARENA_ARRAY(arena, bool, count),
                   ARENA_ARRAY(arena, bool, count)};
    study_slots(&study);
    bool all_new = !is_recursive && function->kind == FUNCTION_BODY;
    VEC_EACH (id, study.cfg.order)
        if (core_block(function, *id)->end.kind == END_RETURN) all_new &= returns_new(&study, *id);
    summary->returns_new = all_new;
    arena_destroy(arena);
    return study.changed;
}

Copies *copies_find(Arena *arena, CoreProgram *program, const CallGraph *graph, bool **doomed) {
    Copies *copies = ARENA_NEW(arena, Copies, arena, program, doomed,
                               escapes_create(arena, program, traits_create(arena, program->source),
                                              call_sites_create(arena, program)),
                               ARENA_ARRAY(arena, Sharings, program->functions.len));
    VEC_EACH (group, graph->groups)
        for (bool changed = true; changed;) {
            changed = false;
            VEC_EACH (function, group->members)
                changed |= study_function(copies, *function, group->recursive) && group->recursive;
        }
    return copies;
}

bool may_copy(const Copies *copies, const Function *function, const Instr *instr) {
    return copies->summaries[function->id].copies[instr->result];
}
