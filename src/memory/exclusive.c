#include "memory/exclusive.h"

#include "memory/paths.h"

#include <string.h>

// Past this many, the oldest is forgotten, which keeps the analysis linear.
enum { MAX_FACTS = 24 };

// The exclusive paths. In a function's summary, a root is RESULT_ROOT or FIRST_PARAM_ROOT plus a position.
typedef Vec(Path) Facts;
enum { RESULT_ROOT = 1, FIRST_PARAM_ROOT };

typedef struct {
    Arena *arena;
    Facts *summaries; // By Function.id.
    const Function *function;
    Aliases aliases;
    Cfg cfg;
    Facts *entries; // By BlockId.
    bool *reached;
    Facts facts, gained; // At the point in hand, and what its instruction adds.
    // A value stands for the slot that it was read from only until the epoch ends, with a write or a block.
    uint32_t epoch, *read_in;
} Flow;

static bool knows(const Facts *facts, Path path) {
    VEC_EACH (fact, *facts) {
        if (path_equal(*fact, path)) return true;
    }
    return false;
}

static void learn(Arena *arena, Facts *facts, Path path) {
    if (!path.root || knows(facts, path)) return;
    if (facts->len == MAX_FACTS) memmove(facts->items, facts->items + 1, --facts->len * sizeof(Path));
    VEC_PUSH(arena, facts, path);
}

static void forget(Facts *facts, Path prefix) {
    uint32_t kept = 0;
    VEC_EACH (fact, *facts) {
        if (!path_starts_with(*fact, prefix)) facts->items[kept++] = *fact;
    }
    facts->len = kept;
}

// Whether `facts` lost any.
static bool intersect(Facts *facts, const Facts *other) {
    uint32_t before = facts->len;
    facts->len = 0;
    for (uint32_t i = 0; i < before; i++)
        if (knows(other, facts->items[i])) facts->items[facts->len++] = facts->items[i];
    return facts->len < before;
}

static void gain_from(Flow *flow, const Facts *facts, Path from, Path to) {
    VEC_EACH (fact, *facts) {
        if (path_starts_with(*fact, from)) learn(flow->arena, &flow->gained, path_move(*fact, from, to));
    }
}

static void gain_by_move(Flow *flow, VarId value, Path to) {
    Path source = flow->aliases.sources[value];
    if (!core_var(flow->function, source.root)->is_slot || flow->read_in[value] == flow->epoch)
        gain_from(flow, &flow->facts, source, to);
}

static Path place_of(const Flow *flow, const Instr *instr, uint32_t index) {
    return path_of_operand(&flow->aliases, &instr->args.items[index]);
}

static void gain_by_call(Flow *flow, const Instr *call) {
    const Facts *summary = &flow->summaries[call->callee->id];
    gain_from(flow, summary, (Path){.root = RESULT_ROOT}, (Path){.root = call->result});
    for (uint32_t i = 0; i < call->args.len; i++)
        if (use_of(call, i) == USE_MUTATE)
            gain_from(flow, summary, (Path){.root = FIRST_PARAM_ROOT + i}, place_of(flow, call, i));
}

static bool makes_exclusive(const Function *function, const Instr *instr) {
    return builds_node(function, instr) || instr->op == OP_REUSE || is_primitive(instr, PRIM_ARRAY_EMPTY)
           || is_primitive(instr, PRIM_ARRAY_FILLED)
           || (instr->op == OP_ELEMENTS && type_has_buffer(core_var_type(function, instr->result)));
}

static void find_gains(Flow *flow, const Instr *instr) {
    Path result = {.root = instr->result};
    if (makes_exclusive(flow->function, instr)) {
        learn(flow->arena, &flow->gained, result);
    } else if (instr->op == OP_UNSHARE) {
        learn(flow->arena, &flow->gained, place_of(flow, instr, 0));
    } else if (instr->op == OP_SLOT) {
        gain_by_move(flow, first_operand(instr), result);
    } else if (instr->op == OP_WRITE) {
        gain_by_move(flow, instr->args.items[1].var, place_of(flow, instr, 0));
    } else if (instr->op == OP_CALL) {
        gain_by_call(flow, instr);
    } else if (instr->op == OP_CONSTRUCT) {
        const Type *type = core_var_type(flow->function, instr->result);
        for (uint32_t i = 0; i < instr->args.len; i++)
            gain_by_move(flow, instr->args.items[i].var, path_field(result, type, i));
    }
}

static void step(Flow *flow, const Instr *instr) {
    flow->gained.len = 0;
    find_gains(flow, instr);
    for (uint32_t i = 0; i < instr->args.len; i++) {
        forget(&flow->facts, path_disturbed(&flow->aliases, instr, i));
        if (use_of(instr, i) == USE_MUTATE) flow->epoch++;
    }
    forget(&flow->facts, (Path){.root = instr->result});
    VEC_EACH (fact, flow->gained)
        learn(flow->arena, &flow->facts, *fact);
    if (instr->op == OP_STATIC || flow->aliases.sources[instr->result].root == instr->result) return;
    bool reads_slot = core_var(flow->function, first_operand(instr))->is_slot;
    flow->read_in[instr->result] = reads_slot ? flow->epoch : flow->read_in[first_operand(instr)];
}

static void enter(Flow *flow, BlockId block) {
    flow->epoch++;
    flow->facts.len = 0;
    VEC_EACH (fact, flow->entries[block])
        VEC_PUSH(flow->arena, &flow->facts, *fact);
}

// Whether the block's entry changed.
static bool flow_into(Flow *flow, BlockId block) {
    if (flow->reached[block]) return intersect(&flow->entries[block], &flow->facts);
    flow->entries[block] = flow->facts;
    VEC_UNSHARE(flow->arena, &flow->entries[block]);
    return flow->reached[block] = true;
}

static void pass_arguments(Flow *flow, const Terminator *jump) {
    VarList params = core_block(flow->function, jump->target)->params;
    // An argument that is not the last use of its value leaves two names for one count.
    VEC_EACH (argument, jump->args)
        forget(&flow->facts, flow->aliases.sources[argument->var]);
    VEC_EACH (param, params)
        forget(&flow->facts, (Path){.root = *param});
}

// Whether a block that has been passed must be visited again.
static bool visit_block(Flow *flow, BlockId id) {
    const Block *block = core_block(flow->function, id);
    enter(flow, id);
    VEC_EACH (instr, block->instrs)
        step(flow, instr);
    if (block->end.kind == END_JUMP) pass_arguments(flow, &block->end);
    bool again = false;
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        BlockId next = successor_at(&block->end, i);
        again |= flow_into(flow, next) && flow->cfg.position[next] <= flow->cfg.position[id];
    }
    return again;
}

static bool is_inout_array(const Function *function, uint32_t position) {
    const Var *param = core_var(function, function->params.items[position]);
    return param->is_slot && type_builtin(param->type) == BUILTIN_ARRAY;
}

static Flow solve(Arena *arena, Aliases aliases, Facts *summaries) {
    const Function *function = aliases.function;
    Flow flow = {
        .arena = arena,
        .summaries = summaries,
        .function = function,
        .aliases = aliases,
        .cfg = cfg_build(arena, function),
        .entries = ARENA_ARRAY(arena, Facts, function->blocks.len),
        .reached = ARENA_ARRAY(arena, bool, function->blocks.len),
        .read_in = ARENA_ARRAY(arena, uint32_t, function->vars.len),
    };
    for (uint32_t i = 0; i < function->params.len; i++)
        if (is_inout_array(function, i))
            learn(arena, &flow.entries[0], (Path){.root = function->params.items[i]});
    for (bool again = true; again;) {
        again = false;
        VEC_EACH (id, flow.cfg.order)
            again |= visit_block(&flow, *id);
    }
    return flow;
}

// What holds at every return.
static Facts summarise(Flow *flow, Arena *lasting) {
    const Function *function = flow->function;
    Facts summary = {};
    bool first = true;
    VEC_EACH (id, flow->cfg.order) {
        const Terminator *end = &core_block(function, *id)->end;
        if (end->kind != END_RETURN) continue;
        visit_block(flow, *id);
        flow->gained.len = 0;
        gain_by_move(flow, end->args.items[0].var, (Path){.root = RESULT_ROOT});
        for (uint32_t i = 0; i < function->params.len; i++)
            gain_from(flow, &flow->facts, (Path){.root = function->params.items[i]},
                      (Path){.root = FIRST_PARAM_ROOT + i});
        if (first)
            VEC_EACH (fact, flow->gained)
                VEC_PUSH(lasting, &summary, *fact);
        intersect(&summary, &flow->gained);
        first = false;
    }
    return summary;
}

static void remove_known(Flow *flow) {
    VEC_EACH (id, flow->cfg.order) {
        InstrList *instrs = &core_block(flow->function, *id)->instrs;
        uint32_t kept = 0;
        enter(flow, *id);
        VEC_EACH (instr, *instrs) {
            bool idle = instr->op == OP_UNSHARE && knows(&flow->facts, place_of(flow, instr, 0));
            step(flow, instr);
            if (!idle) instrs->items[kept++] = *instr;
        }
        instrs->len = kept;
    }
}

typedef struct {
    Arena *arena;
    CoreProgram *program;
    const Borrows *borrows;
    Facts *summaries;
} Exclusivity;

// The summary of the function, given those of its callees.
static Facts analyse(const Exclusivity *all, const Function *function, bool remove) {
    if (function->blocks.len == 0) return (Facts){};
    Arena *arena = arena_create();
    Flow flow = solve(arena, aliases_build(arena, all->program, all->borrows, function), all->summaries);
    Facts summary = summarise(&flow, all->arena);
    if (remove) remove_known(&flow);
    arena_destroy(arena);
    return summary;
}

// Supposes that each inout array comes back exclusive, and gives that up where it is not borne out.
static void settle_recursion(const Exclusivity *all, FunctionList members) {
    VEC_EACH (member, members) {
        for (uint32_t i = 0; i < (*member)->params.len; i++)
            if (is_inout_array(*member, i))
                learn(all->arena, &all->summaries[(*member)->id], (Path){.root = FIRST_PARAM_ROOT + i});
    }
    for (bool again = true; again;) {
        again = false;
        VEC_EACH (member, members) {
            Facts *supposed = &all->summaries[(*member)->id];
            if (supposed->len == 0) continue;
            Facts found = analyse(all, *member, false);
            again |= intersect(supposed, &found);
        }
    }
}

void remove_idle_unshares(CoreProgram *program, const Borrows *borrows, const CallGraph *graph) {
    Arena *arena = arena_create();
    Exclusivity all = {arena, program, borrows, ARENA_ARRAY(arena, Facts, program->functions.len)};
    VEC_EACH (group, graph->groups) {
        if (group->recursive) settle_recursion(&all, group->members);
        VEC_EACH (member, group->members)
            all.summaries[(*member)->id] = analyse(&all, *member, true);
    }
    arena_destroy(arena);
}
