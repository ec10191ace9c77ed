#include "memory/owners.h"

#include "memory/dismantle.h"
#include "memory/silent_copies.h"

// Those of a variable's descendants that have been live in the block `block`, plus one.
typedef struct {
    BlockId block;
    VarList vars;
} Descendants;

typedef struct {
    Arena *arena;
    Counting *counting;
    Lives lives;
    Views views;
    Shapes *shapes;
    Builder builder;
    Dismantler dismantler;
    BlockId block;    // As it was numbered before any was split.
    InstrList instrs; // What it held then.
    bool ends_at_once;
    LiveSet live;
    Descendants *descendants; // By VarId.
    VarList dying;            // The owners that die at the point in hand.
    LiveSet movable;          // Those of them whose counts can go to a consumer, and have not yet.
    LiveSet moved;
} Walk;

static bool has_ancestor_in(const Walk *walk, const LiveSet *set, VarId var) {
    while ((var = walk->views.parent[var]))
        if (live_set_has(set, var)) return true;
    return false;
}

static bool owns(const Walk *walk, VarId var) {
    return !walk->views.lent[var] && !has_ancestor_in(walk, &walk->live, var);
}

static void bring_to_life(Walk *walk, VarId var) {
    live_set_add(&walk->live, var);
    for (VarId above = walk->views.parent[var]; above; above = walk->views.parent[above]) {
        Descendants *below = &walk->descendants[above];
        if (below->block != walk->block + 1) below->vars.len = 0;
        below->block = walk->block + 1;
        VEC_PUSH(walk->arena, &below->vars, var);
    }
}

static bool lies_within(const Walk *walk, VarId var, VarId whole) {
    while (var && var != whole)
        var = walk->views.parent[var];
    return var;
}

// The variables that become owners, now that `var` is dead. The list is good until another comes to life.
static VarList take_heirs(Walk *walk, VarId var) {
    Descendants *below = &walk->descendants[var];
    if (below->block != walk->block + 1) return (VarList){};
    VarList heirs = below->vars;
    heirs.len = 0;
    VEC_EACH (heir, below->vars) {
        // A root that inherited its count is still listed under the slot that it came from, which may live
        // again.
        if (!lies_within(walk, *heir, var)) continue;
        if (live_set_has(&walk->live, *heir) && owns(walk, *heir)) heirs.items[heirs.len++] = *heir;
    }
    below->vars.len = 0;
    return heirs;
}

// Takes the live ones among `deaths` out of the live set, and notes which of them were owners.
static void begin_deaths(Walk *walk, VarList deaths) {
    walk->dying.len = 0;
    walk->movable.stamp++;
    walk->moved.stamp++;
    VEC_EACH (var, deaths) {
        if (!live_set_has(&walk->live, *var) || !owns(walk, *var)) continue;
        VEC_PUSH(walk->arena, &walk->dying, *var);
        live_set_add(&walk->movable, *var);
    }
    VEC_EACH (var, deaths)
        live_set_remove(&walk->live, *var);
}

static void finish_deaths(Walk *walk) {
    VEC_EACH (var, walk->dying) {
        if (live_set_has(&walk->moved, *var)) continue;
        VarList heirs = take_heirs(walk, *var);
        if (heirs.len || !walk->ends_at_once) dismantle(&walk->dismantler, *var, heirs);
    }
}

// What is borrowed must last through the instruction, and so must whatever it lies within.
static void hold_still(Walk *walk, VarId var) {
    for (; var; var = walk->views.parent[var])
        live_set_remove(&walk->movable, var);
}

static bool is_immortal(const Walk *walk, VarId var) {
    const Instr *origin = walk->lives.definitions.instr[var];
    return origin && (origin->op == OP_CONSTANT || (origin->op == OP_CONSTRUCT && origin->args.len == 0));
}

// Finds a count for a consumer of `var`: its own, on its last use, or else a new one.
static void give(Walk *walk, VarId var) {
    if (!walk->lives.counted[var] || is_immortal(walk, var)) return;
    if (!live_set_has(&walk->movable, var)) {
        build_retain(&walk->builder, var);
        return;
    }
    live_set_remove(&walk->movable, var);
    live_set_add(&walk->moved, var);
    VarList heirs = take_heirs(walk, var);
    VEC_EACH (heir, heirs)
        build_retain(&walk->builder, *heir);
}

static void give_operands(Walk *walk, const Instr *instr) {
    for (uint32_t i = 0; i < instr->args.len; i++) {
        VarId var = instr->args.items[i].var;
        hold_still(walk, walk->lives.base[var]);
        if (use_of(instr, i) != USE_CONSUME) hold_still(walk, var);
    }
    for (uint32_t i = 0; i < instr->args.len; i++) {
        VarId var = instr->args.items[i].var;
        if (use_of(instr, i) != USE_CONSUME) continue;
        if (!is_immortal(walk, var) && !live_set_has(&walk->movable, var))
            note_shared_operand(walk->counting, walk->lives.function, walk->instrs, instr, i);
        give(walk, var);
    }
}

// A slot that is written whole has died already, unless it is a static's.
static void emit_write(Walk *walk, Instr write) {
    Builder *builder = &walk->builder;
    Operand *place = &write.args.items[0];
    if (!walk->lives.counted[write.args.items[1].var]
        || (writes_whole(&write) && walk->lives.counted[place->var])) {
        build_append(builder, write);
        return;
    }
    Arena *arena = builder->program->context->arena;
    VarId old = build_read(builder, operands_copy(arena, write.args).items[0]);
    VEC_EACH (step, place->steps)
        step->unchecked = true;
    build_append(builder, write);
    build_release(builder, old);
}

static void emit_node(Walk *walk, const Instr *construct) {
    Counting *counting = walk->counting;
    Arena *arena = counting->program->context->arena;
    const Function *function = walk->lives.function;
    const Type *type = core_var_type(function, construct->result);
    Token token = reuse_build(walk->dismantler.reuse, *construct);
    if (!token.memory) {
        if (shapes_took_apart(walk->shapes, type))
            note_copy(counting, (SilentCopy){COPY_REBUILD, construct->span, type, true});
    } else if (token.type != type
               || layout_node(counting->layouts, type, token.tag, false)->size
                      != layout_node(counting->layouts, type, construct->tag, false)->size) {
        VEC_PUSH(arena, &counting->interchanged, type);
        VEC_PUSH(arena, &counting->interchanged, token.type);
    }
}

static void emit(Walk *walk, const Instr *instr) {
    CoreProgram *program = walk->builder.program;
    if (instr->op == OP_DROP || instr->op == OP_FORGET || instr->op == OP_PIN) {
        const Constant *unit = constant_tag(program, types_builtin(program->types)->unit, 0);
        build_append(
            &walk->builder,
            (Instr){.op = OP_CONSTANT, .result = instr->result, .span = instr->span, .constant = unit});
    } else if (instr->op == OP_WRITE) {
        emit_write(walk, *instr);
    } else if (builds_heap_node(walk->lives.function, instr)) {
        emit_node(walk, instr);
    } else {
        build_append(&walk->builder, *instr);
    }
}

static bool contains(VarList vars, VarId wanted) {
    VEC_EACH (var, vars) {
        if (*var == wanted) return true;
    }
    return false;
}

// A part that is no view needs a count of its own. If what it is read from ends here, it inherits one.
static void finish_with_root(Walk *walk, VarId root, VarId source) {
    VarId owner = source;
    while (owner && !contains(walk->dying, owner))
        owner = walk->views.parent[owner];
    bool inherits =
        owner && !has_ancestor_in(walk, &walk->live, source) && !live_set_has(&walk->live, source);
    if (inherits)
        walk->views.parent[root] = source;
    else
        build_retain(&walk->builder, root);
    bring_to_life(walk, root);
    finish_deaths(walk);
    walk->views.parent[root] = NO_VAR;
}

static void count_instr(Walk *walk, const Instr *instr, VarList deaths) {
    const Lives *lives = &walk->lives;
    walk->builder.span = instr->span;
    begin_deaths(walk, deaths);
    give_operands(walk, instr);
    emit(walk, instr);
    shapes_step(walk->shapes, instr);

    VarId defined = writes_whole(instr) ? first_operand(instr) : instr->result;
    bool is_root = lives->counted[defined] && !walk->views.lent[defined] && !walk->views.parent[defined];
    bool is_part = is_root && part_of(lives->program, lives->function, instr) != PART_NONE;
    bool is_used = lives->counted[defined] && !contains(deaths, defined);
    if (is_used && is_part) {
        finish_with_root(walk, defined, first_operand(instr));
        return;
    }
    if (is_used) bring_to_life(walk, defined);
    finish_deaths(walk);
    if (is_root && !is_part && !is_used) build_release(&walk->builder, defined);
}

static void count_jump(Walk *walk, const Terminator *jump, LiveSet *at_target) {
    VarList params = core_block(walk->lives.function, jump->target)->params;
    if (params.len) live_set_enter(at_target, &walk->lives.blocks[jump->target]);
    for (uint32_t i = 0; i < params.len; i++)
        if (live_set_has(at_target, params.items[i]) && owns(walk, params.items[i]))
            give(walk, jump->args.items[i].var);
    finish_deaths(walk);
}

static void count_return(Walk *walk, const Terminator *end) {
    const Function *function = walk->lives.function;
    give(walk, end->args.items[0].var);
    VEC_EACH (param, function->params) {
        if (core_var(function, *param)->is_slot) live_set_add(&walk->moved, *param);
    }
    finish_deaths(walk);
}

// It only traps or exits, so there is no point in freeing anything first.
static bool ends_at_once(InstrList instrs, const Terminator *end) {
    VEC_EACH (instr, instrs) {
        if (instr->op == OP_CALL || instr->op == OP_LEAVE) return false;
    }
    return end->kind == END_UNREACHABLE;
}

static void enter_block(Walk *walk, BlockId id) {
    const BlockLives *lives = &walk->lives.blocks[id];
    walk->block = walk->builder.block = id;
    walk->live.stamp++;
    VEC_EACH (var, lives->entry)
        bring_to_life(walk, *var);
    VEC_EACH (var, lives->lost)
        live_set_add(&walk->live, *var);
    shapes_enter(walk->shapes, id);
    reuse_enter(walk->dismantler.reuse, id);
    begin_deaths(walk, lives->lost);
    finish_deaths(walk);
}

static void count_block(Walk *walk, BlockId id, LiveSet *spare) {
    Function *function = walk->lives.function;
    const VarList *deaths = walk->lives.blocks[id].deaths;
    Terminator end = core_block(function, id)->end;
    walk->builder.block = id;
    InstrList instrs = builder_take_instrs(&walk->builder);
    walk->builder.span = instrs.len ? instrs.items[0].span : end.span;
    walk->instrs = instrs;
    walk->ends_at_once = ends_at_once(instrs, &end);
    enter_block(walk, id);
    for (uint32_t i = 0; i < instrs.len; i++)
        count_instr(walk, &instrs.items[i], deaths[i]);
    walk->builder.span = end.span;
    begin_deaths(walk, deaths[instrs.len]);
    if (end.kind == END_JUMP) count_jump(walk, &end, spare);
    if (end.kind == END_RETURN) count_return(walk, &end);
    core_block(function, walk->builder.block)->end = end;
    reuse_leave(walk->dismantler.reuse, id);
}

void insert_counts(Counting *counting, Function *function) {
    Arena *arena = arena_create();
    Walk walk = {
        .arena = arena,
        .counting = counting,
        .lives = lives_build(arena, counting->program, counting->layouts, function),
        .builder = {.program = counting->program, .function = function},
        .live = live_set_create(arena, function),
        .descendants = ARENA_ARRAY(arena, Descendants, function->vars.len),
        .movable = live_set_create(arena, function),
        .moved = live_set_create(arena, function),
    };
    walk.views = views_build(arena, &walk.lives);
    walk.shapes = shapes_create(arena, &walk.lives);
    walk.dismantler = (Dismantler){
        .arena = arena,
        .builder = &walk.builder,
        .layouts = counting->layouts,
        .lives = &walk.lives,
        .parent = walk.views.parent,
        .shapes = walk.shapes,
        .reuse = reuse_create(arena, &walk.lives, counting->layouts, &walk.builder),
        .off_heap = &counting->off_heap,
    };
    LiveSet spare = live_set_create(arena, function);
    BlockList order = dominator_order(arena, &walk.lives.cfg);
    VEC_EACH (id, order)
        count_block(&walk, *id, &spare);
    arena_destroy(arena);
}
