#include "memory/borrow.h"

#include "analysis/escape.h"
#include "analysis/threads.h"
#include "memory/uses.h"

enum { FAMILY_BITS = 64 };

// What a variable's uses ask of it, in rising order.
typedef enum : uint8_t {
    DEMAND_NONE,
    DEMAND_PART,    // A part that lies directly in it is kept.
    DEMAND_KEPT,    // It is stored or returned.
    DEMAND_REBUILT, // It, or a node under it, can be changed in place if it has one owner.
} Demand;

// The variable `from` supplies the one that has this edge, as the part `part` of itself.
typedef struct {
    uint32_t from;
    Part part;
} Supply;

typedef Vec(uint32_t) Vertices;

typedef struct {
    Demand demand;
    bool is_environment, is_only_borrowed;
    bool held; // It may hold something that this call must release, or that may change under it.
    Vec(Supply) sources;
    Vertices heirs; // What is held if this is.
} Vertex;

struct Borrows {
    Arena *arena;
    CoreProgram *program;
    const CallGraph *graph;
    uint32_t *first; // By Function.id: the vertex of its variable 0.
    Vertex *vertices;
    Vertices demanded, held; // Those whose neighbours have yet to hear of it.
};

// The nodes that are built on the heap in or after a block.
typedef struct {
    uint64_t families;
    NodeSizes converted; // Of those that `is_conversion` holds of.
} Built;

typedef struct {
    Borrows *borrows;
    const Function *function;
    const bool *counted;
    Layouts *layouts;
    Built *built_ahead; // By BlockId.
} Body;

static uint32_t vertex_of(const Borrows *borrows, const Function *function, VarId var) {
    return borrows->first[function->id] + var;
}

static void raise_demand(Borrows *borrows, uint32_t vertex, Demand demand) {
    if (demand == DEMAND_KEPT && borrows->vertices[vertex].is_environment) demand = DEMAND_PART;
    if (demand > DEMAND_PART && borrows->vertices[vertex].is_only_borrowed) demand = DEMAND_PART;
    if (borrows->vertices[vertex].demand >= demand) return;
    borrows->vertices[vertex].demand = demand;
    VEC_PUSH(borrows->arena, &borrows->demanded, vertex);
}

static void hold(Borrows *borrows, uint32_t vertex) {
    if (borrows->vertices[vertex].held) return;
    borrows->vertices[vertex].held = true;
    VEC_PUSH(borrows->arena, &borrows->held, vertex);
}

static uint32_t local(const Body *body, VarId var) {
    return vertex_of(body->borrows, body->function, var);
}

static void demand(const Body *body, VarId var, Demand level) {
    if (body->counted[var]) raise_demand(body->borrows, local(body, var), level);
}

static void supply(const Body *body, VarId from, uint32_t to, Part part, bool inherits) {
    if (!body->counted[from]) return;
    Borrows *borrows = body->borrows;
    VEC_PUSH(borrows->arena, &borrows->vertices[to].sources, (Supply){local(body, from), part});
    if (inherits) VEC_PUSH(borrows->arena, &borrows->vertices[local(body, from)].heirs, to);
}

// Whether writing the place is cheaper when its slot's value has one owner.
static bool writes_in_place(const Body *body, const Instr *instr, const Operand *place) {
    if (instr->op != OP_WRITE) return true;
    const Type *type = core_var_type(body->function, place->var);
    VEC_EACH (step, place->steps) {
        if (type_has_buffer(type) || type_is_boxed(type)) return true;
        type = core_step_type(body->borrows->program, type, step);
    }
    return false;
}

static void visit_operand(const Body *body, const Instr *instr, uint32_t index, bool is_tail) {
    const Operand *operand = &instr->args.items[index];
    Use use = use_of(instr, index);
    if (use == USE_MUTATE) {
        if (writes_in_place(body, instr, operand)) demand(body, operand->var, DEMAND_REBUILT);
    } else if (instr->op == OP_CALL) {
        VarId param = instr->callee->params.items[index];
        supply(body, operand->var, vertex_of(body->borrows, instr->callee, param), PART_WHOLE, is_tail);
    } else if (use == USE_CONSUME) {
        demand(body, operand->var, takes_buffer(instr) ? DEMAND_REBUILT : DEMAND_KEPT);
        if (instr->op == OP_SLOT || writes_whole(instr)) {
            VarId slot = instr->op == OP_SLOT ? instr->result : first_operand(instr);
            supply(body, operand->var, local(body, slot), PART_WHOLE, false);
        }
    } else if (repeats_operand(instr)) {
        demand(body, operand->var, DEMAND_PART);
    }
}

// One for each declaration, since a `map` can build a `List b` in the nodes of a `List a`.
static uint64_t family_bit(const Type *type) {
    return (uint64_t)1 << hash_bytes(type->data->name->text, type->data->name->len) % FAMILY_BITS;
}

// Whether the function makes its result of such nodes, and so is worth giving nodes of another type to reuse.
// An evaluator is not: its tree is shared, and owning it would cost a retain and a release at every node.
static bool is_conversion(const Body *body, const Type *type, uint32_t tag) {
    const Function *function = body->function;
    const Type *last = function->params.len ? core_var_type(function, VEC_LAST(function->params)) : nullptr;
    bool has_destination = last && type_builtin(last) == BUILTIN_RAW_PTR && last->args.items[0] == type;
    if (function->result != type && !has_destination) return false;
    for (uint32_t i = 0; i < type_field_count(type, tag); i++)
        if (type_field(body->borrows->program->types, type, tag, i) == type) return true;
    return !graph_is_recursive(body->borrows->graph, function);
}

// Blocks are in reverse postorder, so an edge to a lower number goes round a loop, which no reuse does.
static void look_ahead(const Body *body, BlockId id) {
    const Block *block = core_block(body->function, id);
    Built *built = &body->built_ahead[id];
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        BlockId next = successor_at(&block->end, i);
        if (next <= id) continue;
        built->families |= body->built_ahead[next].families;
        built->converted |= body->built_ahead[next].converted;
    }
    VEC_EACH (instr, block->instrs) {
        if (!builds_heap_node(body->function, instr)) continue;
        const Type *type = core_var_type(body->function, instr->result);
        built->families |= family_bit(type);
        if (is_conversion(body, type, instr->tag))
            built->converted |= node_size_bit(body->layouts, type, instr->tag);
    }
}

static void visit_result(const Body *body, const Instr *instr, BlockId block) {
    const CoreProgram *program = body->borrows->program;
    Part part = part_of(program, body->function, instr);
    if (instr->op == OP_FIELD && part == PART_NODE) {
        const Type *type = core_var_type(body->function, first_operand(instr));
        Built built = body->built_ahead[block];
        if ((built.families & family_bit(type)) || (built.converted & node_sizes(body->layouts, type)))
            demand(body, first_operand(instr), DEMAND_REBUILT);
    }
    if (!body->counted[instr->result] || gives_unowned(program, body->function, instr)) return;
    if (part != PART_NONE) supply(body, first_operand(instr), local(body, instr->result), part, true);
    if (part == PART_NONE || !body->counted[first_operand(instr)])
        hold(body->borrows, local(body, instr->result));
}

static void visit_block(const Body *body, BlockId id) {
    const Block *block = core_block(body->function, id);
    const Instr *tail = block_tail_call(block);
    if (tail && !graph_same_group(body->borrows->graph, body->function, tail->callee)) tail = nullptr;
    VEC_EACH (instr, block->instrs) {
        for (uint32_t i = 0; i < instr->args.len; i++)
            visit_operand(body, instr, i, instr == tail);
        visit_result(body, instr, id);
    }
    const Terminator *end = &block->end;
    if (end->kind == END_RETURN) demand(body, end->args.items[0].var, DEMAND_KEPT);
    for (uint32_t i = 0; end->kind == END_JUMP && i < end->args.len; i++) {
        VarId param = core_block(body->function, end->target)->params.items[i];
        supply(body, end->args.items[i].var, local(body, param), PART_WHOLE, true);
    }
}

static void visit_function(Borrows *borrows, Layouts *layouts, const Function *function) {
    if (function->blocks.len == 0) return;
    Body body = {borrows, function, counted_variables(borrows->arena, layouts, function), layouts,
                 ARENA_ARRAY(borrows->arena, Built, function->blocks.len)};
    VEC_EACH (param, function->params) {
        Mode mode = core_var(function, *param)->mode;
        // A thread outlasts the call that starts it.
        if (mode == MODE_SINK || function->attributes.launch == LAUNCH_THREAD)
            demand(&body, *param, DEMAND_KEPT);
        if (mode == MODE_INOUT) hold(borrows, local(&body, *param));
    }
    for (BlockId id = function->blocks.len; id-- > 0;)
        look_ahead(&body, id);
    for (BlockId id = 0; id < function->blocks.len; id++)
        visit_block(&body, id);
}

// What a demand on a part asks of the whole.
static Demand demand_on_whole(Demand demand, Part part) {
    if (part == PART_WHOLE) return demand;
    if (part == PART_ELEMENT) return DEMAND_NONE;
    if (demand == DEMAND_REBUILT) return demand;
    return part == PART_INLINE ? DEMAND_PART : DEMAND_NONE;
}

static void spread_demands(Borrows *borrows) {
    while (borrows->demanded.len) {
        const Vertex *vertex = &borrows->vertices[VEC_POP(&borrows->demanded)];
        VEC_EACH (source, vertex->sources)
            raise_demand(borrows, source->from, demand_on_whole(vertex->demand, source->part));
    }
}

static void spread_holds(Borrows *borrows) {
    VEC_EACH (function, borrows->program->functions) {
        VEC_EACH (param, (*function)->params) {
            uint32_t vertex = vertex_of(borrows, *function, *param);
            if (borrows->vertices[vertex].demand >= DEMAND_KEPT) hold(borrows, vertex);
        }
    }
    while (borrows->held.len) {
        const Vertex *vertex = &borrows->vertices[VEC_POP(&borrows->held)];
        VEC_EACH (heir, vertex->heirs)
            hold(borrows, *heir);
    }
}

Borrows *infer_borrows(Arena *arena, CoreProgram *program, Layouts *layouts, const CallGraph *graph,
                       const Map *environments) {
    Borrows *borrows = ARENA_NEW(arena, Borrows, .arena = arena, .program = program, .graph = graph,
                                 .first = ARENA_ARRAY(arena, uint32_t, program->functions.len));
    uint32_t count = 0;
    VEC_EACH (function, program->functions) {
        borrows->first[(*function)->id] = count;
        count += (*function)->vars.len;
    }
    borrows->vertices = ARENA_ARRAY(arena, Vertex, count);
    VEC_EACH (function, program->functions) {
        for (uint32_t i = 0; i < (*function)->params.len; i++)
            borrows->vertices[vertex_of(borrows, *function, (*function)->params.items[i])].is_environment =
                map_get(environments, map_key_pair((*function)->id, i));
        if (!(*function)->only_borrows) continue;
        VarId decided = (*function)->params.items[(*function)->dispatches_on - 1];
        borrows->vertices[vertex_of(borrows, *function, decided)].is_only_borrowed = true;
    }
    VEC_EACH (function, program->functions)
        visit_function(borrows, layouts, *function);
    spread_demands(borrows);
    spread_holds(borrows);
    VEC_EACH (function, program->functions) {
        VEC_EACH (id, (*function)->params) {
            Var *param = core_var(*function, *id);
            // The pieces of a split all borrow from one caller.
            param->owned = !param->is_slot && !function_is_split(*function)
                           && borrows->vertices[vertex_of(borrows, *function, *id)].held;
        }
    }
    return borrows;
}

bool borrows_may_keep(const Borrows *borrows, const Function *callee, uint32_t param) {
    if (callee->kind == FUNCTION_FOREIGN) return import_may_keep(callee, param);
    return borrows->vertices[vertex_of(borrows, callee, callee->params.items[param])].demand != DEMAND_NONE;
}

bool borrows_is_rebuilt(const Borrows *borrows, const Function *function, VarId var) {
    return borrows->vertices[vertex_of(borrows, function, var)].demand == DEMAND_REBUILT;
}
