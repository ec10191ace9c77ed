#include "memory/lift.h"

#include "analysis/effects.h"
#include "analysis/place.h"
#include "analysis/statics.h"
#include "memory/stand_in.h"
#include "memory/uses.h"

// How many instructions are searched for the write.
enum { SEARCH_LIMIT = 400 };

// What callees may do, worked out when it is first needed.
typedef struct {
    Arena *arena;
    CoreProgram *program;
    CallSites *sites;
    Statics *statics;
    const EffectSet *effects;
    EffectSet lets_c_look; // C that has been given a function may call it as the program exits.
} Callees;

typedef struct {
    Arena *arena;
    Builder builder;
    Layouts *layouts;
    Callees *callees;
    Paths paths;
    Definitions definitions;
    bool has_loans; // Some instruction `lends_storage`. Only then is there a `cfg`.
    Cfg cfg;
    uint32_t *uses;        // By VarId, not counting a drop.
    bool *is_passed_on;    // By VarId: it, or a part of it, goes to something that could use its count.
    uint32_t *seen, stamp; // By BlockId.
} Lifting;

typedef enum { PLACE_UNTOUCHED, PLACE_SEEN, PLACE_REPLACED } Touch;

static EffectSet effects_of(const Lifting *lifting, const Instr *instr) {
    Callees *callees = lifting->callees;
    if (!callees->effects) {
        callees->effects = effects_summarise(callees->arena, callees->program, callees->sites);
        callees->statics = statics_find(callees->arena, callees->program, callees->sites);
        callees->lets_c_look = call_entries(callees->sites, true).len ? EFFECT_EXITS : 0;
    }
    uint32_t node = call_target(callees->sites, lifting->builder.function, instr);
    return instr_own_effects(lifting->builder.function, instr)
           | (node == NO_NODE ? 0 : callees->effects[node]);
}

static Path *path_of(Lifting *lifting, const Operand *place) {
    const Instr *root = lifting->definitions.instr[place->var];
    Path *path = root && root->op == OP_STATIC ? path_static(&lifting->paths, root->callee, place->var)
                                               : path_root(&lifting->paths, place->var, nullptr);
    VEC_EACH (step, place->steps)
        path = path_step(&lifting->paths, path, step, nullptr);
    return path;
}

static bool callee_sees_static(const Lifting *lifting, const Instr *instr, const Path *path) {
    const Callees *callees = lifting->callees;
    EffectSet effects = effects_of(lifting, instr);
    uint32_t node = call_target(callees->sites, lifting->builder.function, instr);
    return effects & callees->lets_c_look || statics_access(callees->statics, node, path, ACCESS_ANY);
}

// Lifting unshares what the place lies in, which is free only as far as the write would do that too.
static bool is_flat_after(const Lifting *lifting, const Operand *place, uint32_t steps) {
    const Type *type = core_var_type(lifting->builder.function, place->var);
    for (uint32_t i = 0; i < place->steps.len; i++) {
        if (i >= steps && type_is_storage(type)) return false;
        type = core_step_type(lifting->builder.program, type, &place->steps.items[i]);
    }
    return true;
}

static Touch touches_place(Lifting *lifting, const Instr *instr, const Operand *place) {
    const Path *path = path_of(lifting, place);
    if (instr->op == OP_WRITE && place_holds(&lifting->definitions, &instr->args.items[0], place)
        && is_flat_after(lifting, place, instr->args.items[0].steps.len))
        return PLACE_REPLACED;
    VEC_EACH (operand, instr->args)
        if (slots_agree(&lifting->definitions, operand->var, place->var)
            && paths_overlap(path_of(lifting, operand), path))
            return PLACE_SEEN;
    if (!path->variable) return PLACE_UNTOUCHED;
    // Threads may be reading it until they are joined.
    bool joins = is_primitive(instr, PRIM_THREADS_END);
    return joins || callee_sees_static(lifting, instr, path) ? PLACE_SEEN : PLACE_UNTOUCHED;
}

// Whatever acts may reach the cell by another name.
static Touch touches_cell(const Lifting *lifting, const Instr *instr, VarId cell) {
    if (is_primitive(instr, PRIM_CELL_EXCHANGE) && lifting->uses[instr->result] == 0
        && definitions_agree(&lifting->definitions, first_operand(instr), cell))
        return PLACE_REPLACED;
    return effects_of(lifting, instr) & (EFFECT_ACTS | EFFECT_RUNS_C) ? PLACE_SEEN : PLACE_UNTOUCHED;
}

static Touch touches(Lifting *lifting, const Instr *instr, const Instr *read) {
    return read->op == OP_READ ? touches_place(lifting, instr, &read->args.items[0])
                               : touches_cell(lifting, instr, first_operand(read));
}

// Whether every path from the read that goes on at all writes its place before it does anything else with it.
static bool is_replaced(Lifting *lifting, BlockId start, uint32_t index) {
    const Function *function = lifting->builder.function;
    const Instr *read = &core_block(function, start)->instrs.items[index];
    BlockList pending = {};
    uint32_t steps = 0, writes = 0;
    lifting->stamp++;
    VEC_PUSH(lifting->arena, &pending, start);
    for (uint32_t next = index + 1; pending.len; next = 0) {
        const Block *block = core_block(function, VEC_POP(&pending));
        Touch touch = PLACE_UNTOUCHED;
        for (; next < block->instrs.len && touch == PLACE_UNTOUCHED && steps < SEARCH_LIMIT; next++, steps++)
            touch = touches(lifting, &block->instrs.items[next], read);
        writes += touch == PLACE_REPLACED;
        if (touch == PLACE_REPLACED) continue;
        if (touch == PLACE_SEEN || ++steps >= SEARCH_LIMIT || block->end.kind == END_RETURN) return false;
        for (uint32_t i = 0; i < successor_count(&block->end); i++) {
            BlockId successor = successor_at(&block->end, i);
            // Going round a loop that holds the read could give an index another value.
            if (successor <= start) return false;
            if (lifting->seen[successor] != lifting->stamp) VEC_PUSH(lifting->arena, &pending, successor);
            lifting->seen[successor] = lifting->stamp;
        }
    }
    return writes > 0;
}

static bool lends_storage(const Lifting *lifting, const Instr *instr) {
    return cuts_fixed(lifting->builder.program, lifting->builder.function, instr)
           && !is_flat_after(lifting, &instr->args.items[0], 0);
}

// Whether a cut may point into a buffer or a node of the slot, which lifting would move if it is shared. A
// loan that is open here is so on every path that leads here, so one is enough to walk.
static bool is_lent_from_storage(const Lifting *lifting, BlockId id, uint32_t index, VarId slot) {
    const Function *function = lifting->builder.function;
    VarList ended = {};
    for (;;) {
        while (index-- > 0) {
            const Instr *instr = &core_block(function, id)->instrs.items[index];
            if (instr->op == OP_END_LOAN) VEC_PUSH(lifting->arena, &ended, first_operand(instr));
            if (!lends_storage(lifting, instr)
                || !slots_agree(&lifting->definitions, first_operand(instr), slot))
                continue;
            bool has_ended = false;
            VEC_EACH (cut, ended)
                has_ended |= *cut == instr->result;
            if (!has_ended) return true;
        }
        if (id == 0) return false;
        const BlockId *before = lifting->cfg.predecessors[id].items;
        while (lifting->cfg.position[*before] >= lifting->cfg.position[id])
            before++;
        id = *before;
        index = core_block(function, id)->instrs.len;
    }
}

static bool would_move_loan(const Lifting *lifting, BlockId block, uint32_t index) {
    const Instr *read = &core_block(lifting->builder.function, block)->instrs.items[index];
    return lifting->has_loans && read->op == OP_READ && !is_flat_after(lifting, &read->args.items[0], 0)
           && is_lent_from_storage(lifting, block, index, first_operand(read));
}

// A whole local needs no lifting: it is dead from its last read to the write.
static bool reads_lasting_place(const Lifting *lifting, const Instr *instr) {
    if (instr->op != OP_READ) return is_primitive(instr, PRIM_CELL_GET);
    const Instr *slot = lifting->definitions.instr[first_operand(instr)];
    return core_var(lifting->builder.function, first_operand(instr))->aliasing == ALIASING_NONE
           && (instr->args.items[0].steps.len > 0 || (slot && slot->op == OP_STATIC));
}

static bool is_liftable(Lifting *lifting, BlockId block, uint32_t index) {
    const Function *function = lifting->builder.function;
    const Instr *read = &core_block(function, block)->instrs.items[index];
    if (!reads_lasting_place(lifting, read) || !lifting->is_passed_on[read->result]) return false;
    const Type *type = core_var_type(function, read->result);
    return layout_of(lifting->layouts, type)->counted
           && has_stand_in(lifting->builder.program, lifting->layouts, type)
           && is_replaced(lifting, block, index) && !would_move_loan(lifting, block, index);
}

static void build_lift(Lifting *lifting, Instr read) {
    Arena *arena = lifting->builder.program->context->arena;
    const Type *type = core_var_type(lifting->builder.function, read.result);
    lifting->builder.span = read.span;
    VEC_UNSHARE(arena, &read.args);
    VEC_PUSH(arena, &read.args,
             core_operand(build_stand_in(&lifting->builder, lifting->layouts, type), read.span));
    read.primitive = read.op == OP_READ ? PRIM_EXCHANGE : PRIM_CELL_EXCHANGE;
    read.op = OP_PRIMITIVE;
    read.type_args = type_list_copy(arena, TYPE_LIST(type));
    build_append(&lifting->builder, read);
}

static void lift_in_block(Lifting *lifting, BlockId id) {
    InstrList instrs = core_block(lifting->builder.function, id)->instrs;
    Vec(uint32_t) lifted = {};
    for (uint32_t i = 0; i < instrs.len; i++)
        if (is_liftable(lifting, id, i)) VEC_PUSH(lifting->arena, &lifted, i);
    if (lifted.len == 0) return;
    lifting->builder.block = id;
    builder_take_instrs(&lifting->builder);
    for (uint32_t i = 0, next = 0; i < instrs.len; i++) {
        if (next < lifted.len && lifted.items[next] == i) {
            build_lift(lifting, instrs.items[i]);
            next++;
        } else {
            build_append(&lifting->builder, instrs.items[i]);
        }
    }
}

static void find_passed_on(const Lifting *lifting, const Block *block) {
    const Function *function = lifting->builder.function;
    VEC_EACH (operand, block->end.args)
        lifting->is_passed_on[operand->var] = true;
    for (uint32_t i = block->instrs.len; i-- > 0;) {
        const Instr *instr = &block->instrs.items[i];
        if (instr->op == OP_DROP) lifting->uses[first_operand(instr)]--;
        bool passes_on = part_of(lifting->builder.program, function, instr) == PART_NONE
                             ? instr->op == OP_CALL
                             : lifting->is_passed_on[instr->result];
        for (uint32_t j = 0; j < instr->args.len; j++)
            lifting->is_passed_on[instr->args.items[j].var] |= passes_on || use_of(instr, j) == USE_CONSUME;
    }
}

static void lift_in_function(Callees *callees, Layouts *layouts, Function *function) {
    Arena *arena = arena_create();
    Lifting lifting = {
        .arena = arena,
        .builder = {.program = callees->program, .function = function},
        .layouts = layouts,
        .callees = callees,
        .paths = {arena, callees->program},
        .definitions = definitions_locate(arena, function),
        .uses = function_count_uses(arena, function),
        .is_passed_on = ARENA_ARRAY(arena, bool, function->vars.len),
        .seen = ARENA_ARRAY(arena, uint32_t, function->blocks.len),
    };
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            lifting.has_loans |= lends_storage(&lifting, instr);
    if (lifting.has_loans) lifting.cfg = cfg_build(arena, function);
    for (BlockId id = function->blocks.len; id-- > 0;)
        find_passed_on(&lifting, core_block(function, id));
    for (BlockId id = 0; id < function->blocks.len; id++)
        lift_in_block(&lifting, id);
    arena_destroy(arena);
}

void lift_replaced_values(CoreProgram *program, Layouts *layouts) {
    Arena *arena = arena_create();
    Callees callees = {arena, program, call_sites_create(arena, program)};
    VEC_EACH (function, program->functions)
        if ((*function)->blocks.len) lift_in_function(&callees, layouts, *function);
    arena_destroy(arena);
}
