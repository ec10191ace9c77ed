// `recursion`, which speaks of a definition's own functions, and `stack`, which speaks of all that it calls.
#include "core/build.h"
#include "core/lower.h"
#include "safety/depth.h"
#include "types/contract.h"

#include <inttypes.h>

// A function of the definition, with the chain of mentions that leads to it from the asserted one.
typedef struct Own {
    const Function *function;
    const struct Own *caller;
    const Instr *call;
} Own;

typedef Vec(const Own *) OwnList;

// A lambda may be reached only through a clone of the function that it is passed to.
static bool may_lead_to_own(const Judge *judge, const Function *function) {
    return function->definition == judge->fact.definition
           || graph_same_group(&judge->calls->graph, function, judge->function)
           || (function->definition && function->takes_closure);
}

static OwnList reachable_own(const Judge *judge) {
    OwnList found = {};
    Map seen = {};
    VEC_PUSH(judge->arena, &found, ARENA_NEW(judge->arena, Own, judge->function));
    map_put(judge->arena, &seen, judge->function->id, judge);
    for (uint32_t next = 0; next < found.len; next++)
        VEC_EACH (block, found.items[next]->function->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                const Function *target = instr_target(judge->calls, instr);
                if (!target || map_get(&seen, target->id) || !may_lead_to_own(judge, target)) continue;
                map_put(judge->arena, &seen, target->id, judge);
                VEC_PUSH(judge->arena, &found,
                         ARENA_NEW(judge->arena, Own, target, found.items[next], instr));
            }
    return found;
}

static bool is_own(const Judge *judge, const Function *function) {
    if (!judge->fact.local) return function->definition == judge->fact.definition;
    Span span = judge->function->span;
    return function->is_lifted && function->span.source == span.source && function->span.start == span.start;
}

static const Violation *with_chain(const Judge *judge, const Own *own, const Violation *violation) {
    for (; own->caller; own = own->caller)
        violation = ARENA_NEW(judge->arena, Violation, own->caller->function, own->call, nullptr, violation);
    return violation;
}

static const Violation *recursive_mention(const Judge *judge, const Function *function,
                                          const Function *member) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            const Function *target = instr_target(judge->calls, instr);
            if (!target || !graph_same_group(&judge->calls->graph, target, function)
                || (member && target != member))
                continue;
            const char *what = target == function
                                   ? "is a recursive call"
                                   : arena_format(judge->arena, "leads back to it, through `%s`",
                                                  function_name(judge->arena, target));
            return ARENA_NEW(judge->arena, Violation, function, instr, what);
        }
    return nullptr;
}

// The way from `function` to a call within its group that keeps a frame.
static const Violation *non_tail_call(const Judge *judge, const Function *function, Map *seen) {
    Calls *calls = judge->calls;
    const Violation *own = growing_recursion(calls, function);
    if (own && !own->next) return own;
    map_put(judge->arena, seen, function->id, function);
    VEC_EACH (callee, calls->graph.callees[function->id]) {
        if (!graph_same_group(&calls->graph, function, *callee) || map_get(seen, (*callee)->id)) continue;
        const Violation *further = non_tail_call(judge, *callee, seen);
        if (further)
            return ARENA_NEW(judge->arena, Violation, function,
                             recursive_mention(judge, function, *callee)->instr, nullptr, further);
    }
    return nullptr;
}

static const char *param_name(const Judge *judge, const Function *function, uint32_t index) {
    Symbol name = core_var(function, function->params.items[index])->name;
    return name ? arena_format(judge->arena, "`%s`", name->text)
                : arena_format(judge->arena, "parameter %u", index + 1);
}

static void note_falling(Judge *judge, const Function *function, uint32_t index) {
    judge->fact.basis = BASIS_STRUCTURAL;
    judge->fact.detail = arena_format(judge->arena, "%s falls", param_name(judge, function, index));
}

static void note_frames(Judge *judge, Basis basis, uint64_t frames) {
    judge->fact.basis = basis;
    judge->fact.detail = arena_format(judge->arena, "%" PRIu64 " frame%s", frames, frames == 1 ? "" : "s");
}

static const Violation *infer_bound(Judge *judge, const Function *function, Map *followed) {
    for (uint32_t i = function->params.len; i-- > 0;) {
        if (find_rise(judge->calls, function, (Measure){i}, SCOPE_RECURSION, followed)) continue;
        if (judge->fact.basis == BASIS_CALL_GRAPH) note_falling(judge, function, i);
        return nullptr;
    }
    Depth depth = ladder_depth(judge->calls, function, SCOPE_RECURSION);
    if (!depth.is_bounded) return depth.deepest;
    note_frames(judge, BASIS_LADDER, depth.frames);
    return nullptr;
}

static void report_too_deep(const Judge *judge, Depth depth, const Violation *chain) {
    if (!depth.is_bounded) {
        Diag *diag = judge_fail_by(judge, chain);
        diag_note(diag,
                  "a number is proved by following the calls with the ranges of their arguments, for at most "
                  "%d frames",
                  LADDER_MAX_FRAMES);
        diag_help(
            diag,
            "`assert` a range for the argument, or name the parameter that falls, as in \"bounded(n)\"");
        return;
    }
    Diag *diag = judge_fail(judge, chain ? chain->instr->span : judge->fact.definition->span,
                            "it may take %" PRIu64 " frames", depth.frames);
    if (chain) note_chain(judge, diag, chain);
    diag_help(diag, "raise the bound, or shorten the chain");
}

static bool judge_frames(Judge *judge, const Own *own, Scope scope) {
    Depth depth = ladder_depth(judge->calls, own->function, scope);
    if (!depth.is_bounded || depth.frames > judge->fact.assertion.number) {
        report_too_deep(judge, depth, depth.deepest ? with_chain(judge, own, depth.deepest) : nullptr);
        return false;
    }
    if (scope == SCOPE_RECURSION && own->function == judge->function) judge->fact.measured = depth.frames;
    bool recurses = scope == SCOPE_RECURSION || growing_recursion(judge->calls, own->function);
    note_frames(judge, recurses ? BASIS_LADDER : BASIS_CALL_GRAPH, depth.frames);
    return true;
}

static bool gives_length(const Judge *judge, const Definition *index) {
    const Function *function = lower_declare(judge->generic->program, index);
    const Block *entry = core_block(function, 0);
    if (entry->end.kind != END_RETURN || entry->instrs.len == 0) return false;
    const Instr *last = &VEC_LAST(entry->instrs);
    return last->result == entry->end.args.items[0].var && last->op == OP_PRIMITIVE
           && last->primitive == PRIM_SLICE_LENGTH && last->args.items[0].var == function->params.items[0];
}

// The `n` of a parameter of type `Vec n a`.
static bool find_size_index(const Judge *judge, Measure *measure) {
    const Contract *contract =
        judge->fact.local ? nullptr : contract_of(judge->source, judge->fact.definition);
    if (!contract) return false;
    VEC_EACH (condition, contract->conditions) {
        if (!condition->is_index || !symbol_is(condition->name, judge->fact.assertion.name)) continue;
        *measure = (Measure){condition->position, .is_length = true};
        return measure->param < judge->function->params.len
               && gives_length(judge, condition->function.definition);
    }
    return false;
}

// Only a pattern that names the whole parameter gives its variable a name, so later equations may name it
// too.
static bool find_measure(const Judge *judge, Measure *measure) {
    const Function *function = judge->function;
    const char *name = judge->fact.assertion.name;
    uint32_t *index = &measure->param;
    for (*index = 0; *index < function->params.len; ++*index) {
        Symbol own = core_var(function, function->params.items[*index])->name;
        if (own && symbol_is(own, name)) return true;
        VEC_EACH (clause, judge->body->clauses) {
            const Local *local = judge->fact.local || *index >= clause->patterns.len
                                     ? nullptr
                                     : clause->patterns.items[*index]->local;
            if (local && local->name && symbol_is(local->name, name)) return true;
        }
    }
    if (find_size_index(judge, measure)) return true;
    Diag *diag = judge_fail(judge, judge->fact.assertion.span,
                            "`%s` is neither a parameter nor the length of one", name);
    diag_help(diag, "name the whole parameter in one of the equations, if need be as `%s@pattern`", name);
    return false;
}

static bool judge_measure(Judge *judge, Scope scope, Map *followed) {
    Measure measure = {};
    if (!find_measure(judge, &measure)) return false;
    const Violation *violation = find_rise(judge->calls, judge->function, measure, scope, followed);
    if (violation)
        diag_help(judge_fail_by(judge, violation),
                  "recurse on a part of `%s`, or on a smaller number after a test such as `%s <= 0`",
                  judge->fact.assertion.name, judge->fact.assertion.name);
    judge->fact.basis = BASIS_STRUCTURAL;
    judge->fact.detail = arena_format(judge->arena, "`%s` falls", judge->fact.assertion.name);
    return !violation;
}

static bool judge_group(Judge *judge, const Own *own, Map *followed) {
    const Violation *violation = nullptr;
    const char *help = "use a loop instead";
    switch (judge->fact.assertion.claim) {
    case ASKS_NONE:
        violation = recursive_mention(judge, own->function, nullptr);
        break;
    case ASKS_TAIL:
        violation = non_tail_call(judge, own->function, &(Map){});
        judge->fact.detail = "by tail calls";
        help = "carry the result so far in a parameter, so that nothing is left to do after the call";
        break;
    case ASKS_BOUNDED_BY_NUMBER:
        return judge_frames(judge, own, SCOPE_RECURSION);
    default:
        violation = infer_bound(judge, own->function, followed);
        help = "recurse on a part of a parameter, or on a smaller number after a test such as `n <= 0`; or "
               "use a loop";
    }
    if (violation) diag_help(judge_fail_by(judge, with_chain(judge, own, violation)), "%s", help);
    return !violation;
}

// Without mutable state, a function can only come back to itself unnamed by being given itself.
static const char *unseen_recursion(Calls *calls, const Function *function, const Instr *instr) {
    for (uint32_t i = 1; instr->op == OP_APPLY && i < instr->args.len; i++)
        if (type_holds_function(calls->traits,
                                core_operand_type(calls->program, function, &instr->args.items[i])))
            return "gives a function to an unknown function, which could so call itself";
    return unknown_function(calls, function, instr);
}

bool judge_recursion(Judge *judge) {
    static const Rule UNSEEN = {unseen_recursion};
    const Violation *unseen = trace(judge->calls, &UNSEEN, judge->function);
    if (unseen) {
        diag_help(judge_fail_by(judge, unseen), "choose the function with a `case`, and call it by its name");
        return false;
    }
    const CallGraph *graph = &judge->calls->graph;
    judge->fact.basis = BASIS_CALL_GRAPH;
    judge->fact.detail = "not recursive";
    Map followed = {}; // By group.
    if (judge->fact.assertion.claim == ASKS_BOUNDED_BY_NAME
        && !judge_measure(judge, SCOPE_RECURSION, &followed))
        return false;
    OwnList reached = reachable_own(judge);
    VEC_EACH (own, reached) {
        const Function *function = (*own)->function;
        if (!is_own(judge, function) || !graph_is_recursive(graph, function)
            || map_get(&followed, graph->group[function->id]))
            continue;
        if (!judge_group(judge, *own, &followed)) return false;
        map_put(judge->arena, &followed, graph->group[function->id], function);
    }
    return true;
}

static const char *application(Calls *, const Function *, const Instr *instr) {
    return instr->op == OP_APPLY ? "applies a function" : nullptr;
}

// What may recurse out of the call graph's sight.
static const char *unseen_depth(Calls *calls, const Function *function, const Instr *instr) {
    static const Rule APPLIES = {application};
    const Function *callee = instr->callee;
    if (instr->op == OP_CLOSURE && trace(calls, &APPLIES, callee))
        return "makes a function value that applies another, which could be itself";
    const AstAssertion *assumed =
        callee ? assertion_find(callee->attributes.assertions, ASSERT_STACK) : nullptr;
    if (callee && callee->kind == FUNCTION_FOREIGN && !core_is_address(callee)
        && (!assumed || assumed->claim == ASKS_BOUNDED_BY_NAME))
        return arena_format(calls->arena,
                            "calls the C function `%s`, whose import does not assert a constant `stack`",
                            callee->definition->symbol->text);
    return unknown_function(calls, function, instr);
}

bool judge_stack(Judge *judge) {
    static const Rule UNSEEN = {unseen_depth};
    AssertionForm claim = judge->fact.assertion.claim;
    judge->fact.basis = BASIS_CALL_GRAPH;
    const Violation *violation = trace(judge->calls, &UNSEEN, judge->function);
    if (!violation && claim == ASKS_BOUNDED_BY_NAME) return judge_measure(judge, SCOPE_STACK, &(Map){});
    if (!violation && claim == ASKS_BOUNDED_BY_NUMBER)
        return judge_frames(judge, &(Own){judge->function}, SCOPE_STACK);
    if (violation) {
        judge_fail_by(judge, violation);
        return false;
    }
    violation = growing_recursion(judge->calls, judge->function);
    if (violation)
        diag_help(judge_fail_by(judge, violation),
                  "use a loop or tail calls, or assert `stack(\"bounded(b)\")`");
    return !violation;
}
