// Tracing: finds, for every function at once, a chain of calls to an instruction that breaks a rule.
//
// A function that is made into a closure counts as called by the function that makes it. So whoever applies a
// function that it was given need not know which that is.
#include "analysis/doomed.h"
#include "analysis/effects.h"
#include "core/build.h"
#include "core/lower.h"
#include "safety/judge.h"
#include "types/instance.h"

Calls *calls_create(Arena *arena, CoreProgram *program) {
    CallGraph graph = graph_build(arena, program);
    return ARENA_NEW(arena, Calls, arena, program, graph, traits_create(arena, program->source),
                     doomed_blocks(arena, program, &graph));
}

const Function *instr_target(const Calls *calls, const Instr *instr) {
    Function *callee = instr->callee;
    if (!callee || callee->value || instr->op == OP_STATIC || core_is_address(callee)) return nullptr;
    if (callee->kind != FUNCTION_METHOD || calls->program->stage != STAGE_GENERIC) return callee;
    const Definition *found =
        instance_resolve(calls->program->types, (Reference){callee->definition, instr->type_args}).definition;
    return found && !found->module->standard ? lower_declare(calls->program, found) : callee;
}

const char *unknown_function(Calls *calls, const Function *function, const Instr *instr) {
    bool reads_cell = instr->op == OP_PRIMITIVE
                      && (instr->primitive == PRIM_CELL_GET || instr->primitive == PRIM_CELL_EXCHANGE);
    if (!reads_cell && instr->op != OP_STATIC) return nullptr;
    if (!type_holds_function(calls->traits, core_var_type(function, instr->result))) return nullptr;
    return "takes a function from mutable state, where any could have been put";
}

typedef struct {
    const Function *function;
    const Instr *instr;
} Mention;

typedef Vec(Mention) MentionList;

typedef struct {
    Calls *calls;
    const Rule *rule;
    const Violation **violations;
    MentionList *mentions; // Of each function.
    Vec(const Violation *) queue;
} Tracing;

static void add_violation(Tracing *tracing, Violation violation) {
    const Violation **known = &tracing->violations[violation.function->id];
    if (*known) return;
    *known = arena_copy(tracing->calls->arena, &violation, sizeof violation);
    VEC_PUSH(tracing->calls->arena, &tracing->queue, *known);
}

static void examine(Tracing *tracing, const Function *function) {
    Calls *calls = tracing->calls;
    for (BlockId id = 0; id < function->blocks.len; id++) {
        if (tracing->rule->spares_traps && calls->doomed[function->id][id]) continue;
        VEC_EACH (instr, core_block(function, id)->instrs) {
            const char *fault = tracing->rule->fault(calls, function, instr);
            if (fault) add_violation(tracing, (Violation){function, instr, fault});
            const Function *target = instr_target(calls, instr);
            if (target
                && (!tracing->rule->stays_in_module
                    || target->definition->module == function->definition->module))
                VEC_PUSH(calls->arena, &tracing->mentions[target->id], (Mention){function, instr});
        }
    }
}

// The search spreads outward from the faults, so each chain is a shortest one.
const Violation *trace(Calls *calls, const Rule *rule, const Function *function) {
    const Violation **violations = map_get(&calls->traces, map_key(rule));
    if (violations) return violations[function->id];
    FunctionList functions = calls->program->functions;
    Tracing tracing = {calls, rule, ARENA_ARRAY(calls->arena, const Violation *, functions.len),
                       ARENA_ARRAY(calls->arena, MentionList, functions.len)};
    VEC_EACH (each, functions)
        examine(&tracing, *each);
    for (uint32_t next = 0; next < tracing.queue.len; next++)
        VEC_EACH (mention, tracing.mentions[tracing.queue.items[next]->function->id])
            add_violation(&tracing,
                          (Violation){mention->function, mention->instr, .next = tracing.queue.items[next]});
    map_put(calls->arena, &calls->traces, map_key(rule), tracing.violations);
    return tracing.violations[function->id];
}
