#include "memory/views.h"

// Deeper views are roots, which keeps every walk up the forest short.
enum { MAX_DEPTH = 12 };

typedef struct {
    Arena *arena;
    const Lives *lives;
    Views views;
    bool *rooted;          // Once a variable is found to be a root it stays one, so the iteration ends.
    bool borrows_elements; // It cuts a Fixed of counted values. Such a slice does not keep them alive.
    bool changed;
} Forest;

static uint32_t depth_of(const Forest *forest, VarId var) {
    uint32_t depth = 0;
    while (depth <= MAX_DEPTH && (var = forest->views.parent[var]))
        depth++;
    return depth;
}

static void set_parent(Forest *forest, VarId var, VarId parent) {
    if (!parent || depth_of(forest, parent) >= MAX_DEPTH) forest->rooted[var] = true;
    if (forest->rooted[var]) parent = NO_VAR;
    forest->changed |= forest->views.lent[var] || forest->views.parent[var] != parent;
    forest->views.lent[var] = false;
    forest->views.parent[var] = parent;
}

static VarId common_ancestor(const Forest *forest, VarId left, VarId right) {
    for (; left; left = forest->views.parent[left])
        for (VarId other = right; other; other = forest->views.parent[other])
            if (left == other) return left;
    return NO_VAR;
}

static void place_param(Forest *forest, BlockId block, uint32_t index) {
    const Lives *lives = forest->lives;
    VarId param = core_block(lives->function, block)->params.items[index];
    VarId ancestor = NO_VAR;
    bool held = false;
    VEC_EACH (before, lives->cfg.predecessors[block]) {
        VarId argument = core_block(lives->function, *before)->end.args.items[index].var;
        if (forest->views.lent[argument]) continue;
        ancestor = held ? common_ancestor(forest, ancestor, argument) : argument;
        held = true;
    }
    if (!held) return;
    BlockId home = lives->definitions.block[ancestor];
    set_parent(forest, param, home != block && cfg_dominates(&lives->cfg, home, block) ? ancestor : NO_VAR);
}

static void place_result(Forest *forest, const Instr *instr) {
    const Lives *lives = forest->lives;
    if (gives_unowned(lives->program, lives->function, instr)) return;
    Part part = part_of(lives->program, lives->function, instr);
    if (part == PART_NONE || !lives->counted[first_operand(instr)]
        || (part == PART_ELEMENT && forest->borrows_elements))
        set_parent(forest, instr->result, NO_VAR);
    else if (!forest->views.lent[first_operand(instr)])
        set_parent(forest, instr->result, first_operand(instr));
}

// Every variable starts as lent, and the passes go on until none is found to be anything else.
static void grow(Forest *forest) {
    const Lives *lives = forest->lives;
    const Function *function = lives->function;
    for (VarId var = 1; var < function->vars.len; var++) {
        forest->views.lent[var] = true;
        forest->views.parent[var] = NO_VAR;
    }
    VEC_EACH (id, function->params) {
        const Var *param = core_var(function, *id);
        if (lives->counted[*id] && (param->owned || param->is_slot)) set_parent(forest, *id, NO_VAR);
    }
    do {
        forest->changed = false;
        VEC_EACH (id, lives->cfg.order) {
            const Block *block = core_block(function, *id);
            for (uint32_t i = 0; i < block->params.len; i++)
                if (lives->counted[block->params.items[i]]) place_param(forest, *id, i);
            VEC_EACH (instr, block->instrs) {
                if (lives->counted[instr->result]) place_result(forest, instr);
            }
        }
    } while (forest->changed);
}

// A forward walk that cuts views off from the slots that change under them.
typedef struct {
    Forest *forest;
    LiveSet live;
    VarList *views; // By slot: those of its views that may be live.
    bool cut;
} Cutting;

static void note_view(Cutting *cutting, VarId var) {
    const Forest *forest = cutting->forest;
    VarId root = var;
    while (forest->views.parent[root])
        root = forest->views.parent[root];
    if (root != var && core_var(forest->lives->function, root)->is_slot)
        VEC_PUSH(forest->arena, &cutting->views[root], var);
}

// Storing a number in a flat field frees nothing and moves nothing.
static bool disturbs_views(const Lives *lives, const Instr *instr) {
    if (instr->op != OP_WRITE || lives->counted[instr->args.items[1].var]) return true;
    const Type *type = core_var_type(lives->function, first_operand(instr));
    VEC_EACH (step, instr->args.items[0].steps) {
        if (type_has_buffer(type) || type_is_boxed(type)) return true;
        type = core_step_type(lives->program, type, step);
    }
    return false;
}

static void cut_at(Cutting *cutting, const Instr *instr) {
    for (uint32_t i = 0; i < instr->args.len; i++) {
        if (use_of(instr, i) != USE_MUTATE || !disturbs_views(cutting->forest->lives, instr)) continue;
        VarList *views = &cutting->views[instr->args.items[i].var];
        VEC_EACH (view, *views) {
            if (live_set_has(&cutting->live, *view)) cutting->cut = cutting->forest->rooted[*view] = true;
        }
        views->len = 0;
    }
}

static bool cut_from_slots(Forest *forest) {
    const Lives *lives = forest->lives;
    Cutting cutting = {
        .forest = forest,
        .live = live_set_create(forest->arena, lives->function),
        .views = ARENA_ARRAY(forest->arena, VarList, lives->function->vars.len),
    };
    VEC_EACH (id, lives->cfg.order) {
        const Block *block = core_block(lives->function, *id);
        live_set_enter(&cutting.live, &lives->blocks[*id]);
        VEC_EACH (var, lives->blocks[*id].entry)
            note_view(&cutting, *var);
        for (uint32_t i = 0; i < block->instrs.len; i++) {
            cut_at(&cutting, &block->instrs.items[i]);
            live_set_step(&cutting.live, &lives->blocks[*id], &block->instrs.items[i], i);
            note_view(&cutting, block->instrs.items[i].result);
        }
    }
    return cutting.cut;
}

static bool borrows_elements(const Lives *lives) {
    VEC_EACH (block, lives->function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (cuts_fixed(lives->program, lives->function, instr)
                && layout_of(lives->layouts, type_element(core_var_type(lives->function, instr->result)))
                       ->counted)
                return true;
    return false;
}

Views views_build(Arena *arena, const Lives *lives) {
    uint32_t count = lives->function->vars.len;
    Forest forest = {
        .arena = arena,
        .lives = lives,
        .views = {ARENA_ARRAY(arena, VarId, count), ARENA_ARRAY(arena, bool, count)},
        .rooted = ARENA_ARRAY(arena, bool, count),
        .borrows_elements = borrows_elements(lives),
    };
    do
        grow(&forest);
    while (cut_from_slots(&forest));
    return forest.views;
}
