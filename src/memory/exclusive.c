#include "memory/exclusive.h"

#include "memory/aliases.h"
#include "memory/read_only.h"

#include <string.h>

// Past this many, the oldest is forgotten, which keeps the analysis linear.
enum { MAX_FACTS = 24 };

// The exclusive paths. In a function's summary, a root is RESULT_ROOT or FIRST_PARAM_ROOT plus a position.
typedef Vec(Path *) Facts;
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
} Solver;

static Path *root(const Solver *solver, uint32_t number) {
    return alias_root(&solver->aliases, number);
}

static bool knows(const Facts *facts, Path *path) {
    VEC_EACH (fact, *facts) {
        if (*fact == path) return true;
    }
    return false;
}

static void learn(Arena *arena, Facts *facts, Path *path) {
    if (!path || knows(facts, path)) return;
    if (facts->len == MAX_FACTS)
        memmove((void *)facts->items, (const void *)(facts->items + 1), --facts->len * sizeof(Path *));
    VEC_PUSH(arena, facts, path);
}

static void forget(Facts *facts, Path *prefix) {
    uint32_t kept = 0;
    VEC_EACH (fact, *facts) {
        if (!prefix || !path_contains(prefix, *fact)) facts->items[kept++] = *fact;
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

static void gain_from(Solver *solver, const Facts *facts, Path *from, Path *to) {
    VEC_EACH (fact, *facts) {
        if (from && to && path_contains(from, *fact))
            learn(solver->arena, &solver->gained, path_move(solver->aliases.paths, *fact, from, to));
    }
}

static void gain_by_move(Solver *solver, VarId value, Path *to) {
    Path *source = solver->aliases.sources[value];
    if (source
        && (!core_var(solver->function, source->var)->is_slot || solver->read_in[value] == solver->epoch))
        gain_from(solver, &solver->facts, source, to);
}

static Path *place_of(const Solver *solver, const Instr *instr, uint32_t index) {
    return alias_of_operand(&solver->aliases, &instr->args.items[index]);
}

static void gain_by_call(Solver *solver, const Instr *call) {
    const Facts *summary = &solver->summaries[call->callee->id];
    gain_from(solver, summary, root(solver, RESULT_ROOT), root(solver, call->result));
    for (uint32_t i = 0; i < call->args.len; i++) {
        if (use_of(call, i) != USE_MUTATE) continue;
        Path *place = place_of(solver, call, i);
        // The summary supposes that the array came in exclusive. One that is only read need not have.
        if (!lends_for_reading(call, i) || knows(&solver->facts, place))
            gain_from(solver, summary, root(solver, FIRST_PARAM_ROOT + i), place);
    }
}

static bool makes_exclusive(const Function *function, const Instr *instr) {
    return builds_node(function, instr) || instr->op == OP_REUSE || is_primitive(instr, PRIM_ARRAY_EMPTY)
           || is_primitive(instr, PRIM_ARRAY_FILLED) || is_primitive(instr, PRIM_SLICE_ADOPT)
           || (instr->op == OP_ELEMENTS && type_has_buffer(core_var_type(function, instr->result)));
}

static void find_gains(Solver *solver, const Instr *instr) {
    Path *result = root(solver, instr->result);
    if (makes_exclusive(solver->function, instr)) {
        learn(solver->arena, &solver->gained, result);
    } else if (instr->op == OP_UNSHARE) {
        learn(solver->arena, &solver->gained, place_of(solver, instr, 0));
    } else if (instr->op == OP_SLOT) {
        gain_by_move(solver, first_operand(instr), result);
    } else if (instr->op == OP_WRITE) {
        gain_by_move(solver, instr->args.items[1].var, place_of(solver, instr, 0));
    } else if (instr->op == OP_CALL) {
        gain_by_call(solver, instr);
    } else if (instr->op == OP_CONSTRUCT) {
        const Type *type = core_var_type(solver->function, instr->result);
        for (uint32_t i = 0; i < instr->args.len; i++)
            gain_by_move(solver, instr->args.items[i].var, alias_field(&solver->aliases, result, type, i));
    }
}

static void step(Solver *solver, const Instr *instr) {
    solver->gained.len = 0;
    find_gains(solver, instr);
    for (uint32_t i = 0; i < instr->args.len; i++) {
        forget(&solver->facts, alias_disturbed(&solver->aliases, instr, i));
        if (use_of(instr, i) == USE_MUTATE) solver->epoch++;
    }
    forget(&solver->facts, root(solver, instr->result));
    VEC_EACH (fact, solver->gained)
        learn(solver->arena, &solver->facts, *fact);
    if (instr->op == OP_STATIC || solver->aliases.sources[instr->result]->var == instr->result) return;
    bool reads_slot = core_var(solver->function, first_operand(instr))->is_slot;
    solver->read_in[instr->result] = reads_slot ? solver->epoch : solver->read_in[first_operand(instr)];
}

static void enter(Solver *solver, BlockId block) {
    solver->epoch++;
    solver->facts.len = 0;
    VEC_EACH (fact, solver->entries[block])
        VEC_PUSH(solver->arena, &solver->facts, *fact);
}

// Whether the block's entry changed.
static bool carry_into(Solver *solver, BlockId block) {
    if (solver->reached[block]) return intersect(&solver->entries[block], &solver->facts);
    solver->entries[block] = solver->facts;
    VEC_UNSHARE(solver->arena, &solver->entries[block]);
    return solver->reached[block] = true;
}

static void pass_arguments(Solver *solver, const Terminator *jump) {
    VarList params = core_block(solver->function, jump->target)->params;
    // An argument that is not the last use of its value leaves two names for one count.
    VEC_EACH (argument, jump->args)
        forget(&solver->facts, solver->aliases.sources[argument->var]);
    VEC_EACH (param, params)
        forget(&solver->facts, root(solver, *param));
}

// Whether a block that has been passed must be visited again.
static bool visit_block(Solver *solver, BlockId id) {
    const Block *block = core_block(solver->function, id);
    enter(solver, id);
    VEC_EACH (instr, block->instrs)
        step(solver, instr);
    if (block->end.kind == END_JUMP) pass_arguments(solver, &block->end);
    bool again = false;
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        BlockId next = successor_at(&block->end, i);
        again |= carry_into(solver, next) && solver->cfg.position[next] <= solver->cfg.position[id];
    }
    return again;
}

static bool is_inout_array(const Function *function, uint32_t position) {
    const Var *param = core_var(function, function->params.items[position]);
    return param->is_slot && type_builtin(param->type) == BUILTIN_ARRAY;
}

static Solver solve(Arena *arena, Aliases aliases, Facts *summaries) {
    const Function *function = aliases.function;
    Solver solver = {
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
            learn(arena, &solver.entries[0], root(&solver, function->params.items[i]));
    for (bool again = true; again;) {
        again = false;
        VEC_EACH (id, solver.cfg.order)
            again |= visit_block(&solver, *id);
    }
    return solver;
}

// What holds at every return.
static Facts summarise(Solver *solver, Arena *lasting) {
    const Function *function = solver->function;
    Facts summary = {};
    bool first = true;
    VEC_EACH (id, solver->cfg.order) {
        const Terminator *end = &core_block(function, *id)->end;
        if (end->kind != END_RETURN) continue;
        visit_block(solver, *id);
        solver->gained.len = 0;
        gain_by_move(solver, end->args.items[0].var, root(solver, RESULT_ROOT));
        for (uint32_t i = 0; i < function->params.len; i++)
            gain_from(solver, &solver->facts, root(solver, function->params.items[i]),
                      root(solver, FIRST_PARAM_ROOT + i));
        if (first)
            VEC_EACH (fact, solver->gained)
                VEC_PUSH(lasting, &summary, *fact);
        intersect(&summary, &solver->gained);
        first = false;
    }
    return summary;
}

static void remove_known(Solver *solver) {
    VEC_EACH (id, solver->cfg.order) {
        InstrList *instrs = &core_block(solver->function, *id)->instrs;
        uint32_t kept = 0;
        enter(solver, *id);
        VEC_EACH (instr, *instrs) {
            bool idle = instr->op == OP_UNSHARE && knows(&solver->facts, place_of(solver, instr, 0));
            step(solver, instr);
            if (!idle) instrs->items[kept++] = *instr;
        }
        instrs->len = kept;
    }
}

typedef struct {
    Arena *arena;
    Paths *paths;
    const Borrows *borrows;
    Facts *summaries;
} Exclusivity;

// The summary of the function, given those of its callees.
static Facts analyse(const Exclusivity *all, const Function *function, bool remove) {
    if (function->blocks.len == 0) return (Facts){};
    Arena *arena = arena_create();
    Solver solver = solve(arena, aliases_build(arena, all->paths, all->borrows, function), all->summaries);
    Facts summary = summarise(&solver, all->arena);
    if (remove) remove_known(&solver);
    arena_destroy(arena);
    return summary;
}

// Supposes that each inout array comes back exclusive, and gives that up where it is not borne out.
static void settle_recursion(const Exclusivity *all, FunctionList members) {
    VEC_EACH (member, members) {
        for (uint32_t i = 0; i < (*member)->params.len; i++)
            if (is_inout_array(*member, i))
                learn(all->arena, &all->summaries[(*member)->id],
                      path_root(all->paths, FIRST_PARAM_ROOT + i, nullptr));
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
    Exclusivity all = {arena, &(Paths){arena, program}, borrows,
                       ARENA_ARRAY(arena, Facts, program->functions.len)};
    VEC_EACH (group, graph->groups) {
        if (group->recursive) settle_recursion(&all, group->members);
        VEC_EACH (member, group->members)
            all.summaries[(*member)->id] = analyse(&all, *member, true);
    }
    arena_destroy(arena);
}
