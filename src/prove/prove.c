// Finding what there is to prove, and the order in which to prove it.
#include "core/build.h"
#include "core/lower.h"
#include "prove/bounds.h"
#include "prove/machine.h"

typedef Vec(const Definition *) DefinitionList;

static bool is_judged(const Prover *prover, const Definition *definition) {
    if (!definition->module->standard) return true;
    return prover->oracle.options.focus.len ? map_get(&prover->focus, map_key(definition)) != nullptr
                                            : definition->module->examined;
}

// What has something to prove

static void note_refined(void *found, const Type *, uint32_t) {
    *(bool *)found = true;
}

// What the library promises is no reason to start the solver, unless it asks for something too.
static bool is_worth_an_audit(const CoreProgram *program, const Definition *callee) {
    return callee->is_refined
           && (!callee->module->standard || contract_has_precondition(contract_of(program->source, callee)));
}

static bool states_facts(const CoreProgram *program, const Function *function) {
    const AstAttributes *attributes = &function->definition->attributes;
    bool found = function->definition->is_refined || attributes->total.present || attributes->ghost.present;
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs) {
            const Definition *callee =
                instr->callee && !instr->callee->is_lifted ? instr->callee->definition : nullptr;
            found |= callee && (is_worth_an_audit(program, callee) || callee->form);
            instr_visit_refined(program, function, instr, note_refined, &found);
        }
    }
    return found;
}

static bool needs_audit(const CoreProgram *program, const Function *function) {
    return (!function->definition->purpose || function->definition->attributes.ghost.present)
           && (states_facts(program, function) || bounds_are_wanted(program, function));
}

static void focus_on(Prover *prover, const Definition *definition) {
    Callables *all = &prover->callables;
    CallableList reached = callable_closure(all, callable_generic(all, definition), true);
    VEC_EACH (callable, reached) {
        const Definition *needed = (*callable)->function->definition;
        map_put(prover->arena, &prover->focus, map_key(needed), needed);
    }
}

// A trigger may bring in any lemma of the user's.
static void find_focus(Prover *prover) {
    ProvedRuleList rules = prover->oracle.options.focus;
    VEC_EACH (it, rules) {
        focus_on(prover, it->rule.proof);
        focus_on(prover, it->rule.pattern);
        focus_on(prover, it->rule.replacement);
    }
    VEC_EACH (module, prover->program->source->modules)
        for (uint32_t i = 0; rules.len && !(*module)->standard && i < (*module)->proofs.len; i++)
            focus_on(prover, (*module)->proofs.items[i]);
}

// Also notes them in `pending`.
static DefinitionList definitions_to_audit(Prover *prover, Map *pending) {
    const CoreProgram *program = prover->program;
    DefinitionList all = {};
    VEC_EACH (module, program->source->modules)
        VEC_EACH (proof, (*module)->proofs)
            if (is_judged(prover, *proof)) VEC_PUSH(prover->arena, &all, *proof);
    VEC_EACH (function, program->functions) {
        const Definition *definition = (*function)->definition;
        if (is_judged(prover, definition) && needs_audit(program, *function))
            VEC_PUSH(prover->arena, &all, definition);
    }
    VEC_EACH (definition, all)
        map_put(prover->arena, pending, map_key(*definition), *definition);
    return all;
}

static bool has_function_instances(const Program *source) {
    VEC_EACH (module, source->modules)
        VEC_EACH (definition, (*module)->definitions)
            for (uint32_t i = 0; (*definition)->instance && i < (*definition)->instance->head.args.len; i++)
                if ((*definition)->instance->head.args.items[i]->kind == TYPE_FUNCTION) return true;
    return false;
}

// Judging

// C is trusted to meet the refined parameters of an export.
static void assume_callers(Prover *prover, const Definition *definition) {
    if (!definition->symbol || !contract_has_precondition(contract_of(prover->program->source, definition)))
        return;
    Arena *arena = prover->program->context->arena;
    VEC_PUSH(arena, &prover->proofs.claims,
             ARENA_NEW(arena, Claim, CLAIM_FOREIGN, claim_of(prover, definition)->name, definition,
                       definition->span, VERDICT_ASSUMED));
}

static void judge(Prover *prover, const Definition *definition) {
    Claim *claim = definition->kind == DEFINITION_METHOD ? nullptr : claim_of(prover, definition);
    if (claim && claim->verdict != VERDICT_ASSUMED) {
        audit(prover, definition, nullptr);
        assume_callers(prover, definition);
    }
    map_put(prover->arena, &prover->finished, map_key(definition), definition);
    Callable *callable = callable_generic(&prover->callables, definition);
    bool holds = claim && claim->verdict <= VERDICT_ASSUMED && !callable->is_broken;
    if (holds && callable->contract && callable->contract->trigger.function.definition)
        trigger_add(prover, claim, callable);
    triggers_release(prover);
}

// What a lemma names is judged before it, so that the triggers among those can serve.
static void judge_all(Prover *prover, DefinitionList all, Map *pending) {
    VEC_EACH (it, all) {
        if (!map_get(pending, map_key(*it)) || (*it)->is_justification) continue;
        Callable *root = callable_generic(&prover->callables, *it);
        CallableList order = (*it)->purpose >= PURPOSE_PROOF
                                 ? callable_closure(&prover->callables, root, true)
                                 : (CallableList){&root, 1};
        VEC_EACH (callable, order) {
            const Definition *definition = (*callable)->function->definition;
            if (!map_get(pending, map_key(definition))) continue;
            map_put(prover->arena, pending, map_key(definition), nullptr);
            judge(prover, definition);
        }
    }
}

static void refuse_circles(Prover *prover) {
    DescentList circles = descents_unfounded(prover, prover->citations);
    VEC_EACH (descent, circles) {
        claim_of(prover, descent->from)->verdict = VERDICT_UNKNOWN;
        Diag *diag = diag_error(prover->diags, "proof-failed", descent->span,
                                "this argues in a circle: nothing is shown to get smaller");
        diag_help(diag, "cite it at a part of the data, or at a number nearer to its base case; or state the "
                        "measure with `decreasing`");
    }
}

static bool rests_on_assumption(const Claim *claim) {
    VEC_EACH (other, claim->rests_on)
        if ((*other)->kind == CLAIM_ASSUMPTION) return true;
    return false;
}

// The logic does not tell a trap from a run without end, and a rule must not exchange them.
static void require_termination(Prover *prover, const Rewrite *rule, Claim *claim) {
    const Definition *sides[] = {rule->pattern, rule->replacement};
    for (int i = 0; i < 2 && claim->verdict == VERDICT_PROVED && !rests_on_assumption(claim); i++) {
        if (group_terminates(
                prover, callable_group(&prover->callables, callable_generic(&prover->callables, sides[i]))))
            continue;
        claim->verdict = VERDICT_UNKNOWN;
        Diag *diag =
            diag_error(prover->diags, "proof-failed", sides[i]->span, "this is not shown to terminate");
        diag_help(
            diag,
            "each recursion that it reaches must lower an argument, and each `while` needs `#[bound(n)]`");
    }
    claim_take_foundations(prover, claim);
}

static void judge_rewrites(Prover *prover) {
    Program *source = prover->program->source;

    for (uint32_t m = 0; m < source->modules.len; m++) {
        const Module *module = source->modules.items[m];
        RewriteList rules = module_rewrites(source, module);
        VEC_EACH (rule, rules) {
            if (!rewrite_is_sound_pattern(prover, rule)) continue;
            if (is_judged(prover, rule->proof)) {
                audit(prover, rule->proof, rule);
                require_termination(prover, rule, claim_of(prover, rule->proof));
            }
            VEC_PUSH(source->context->arena, &prover->proofs.rules,
                     (ProvedRule){*rule, claim_of(prover, rule->proof)});
        }
    }
}

static void spread_doubt(Proofs *proofs) {
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (claim, proofs->claims)
            VEC_EACH (other, (*claim)->rests_on)
                if ((*claim)->verdict == VERDICT_PROVED && (*other)->verdict > VERDICT_ASSUMED) {
                    (*claim)->verdict = VERDICT_UNKNOWN;
                    changed = true;
                }
    }
}

// A definition is audited whole, with its lambdas. No rule fires in the library, so that is left out.
static void mark_audited(CoreProgram *program) {
    Arena *scratch = arena_create();
    Map audited = {};
    VEC_EACH (function, program->functions)
        if (!(*function)->definition->module->standard && needs_audit(program, *function))
            map_put(scratch, &audited, map_key((*function)->definition), *function);
    VEC_EACH (function, program->functions)
        (*function)->is_audited = map_get(&audited, map_key((*function)->definition)) != nullptr;
    arena_destroy(scratch);
}

void prove_erase(CoreProgram *program) {
    mark_audited(program);
    program->is_erased = true;
    VEC_EACH (function, program->functions)
        lower_erase_proofs(program, *function);
}

Proofs prove_program(CoreProgram *program, ProveOptions options) {
    Arena *arena = arena_create();
    Terms *terms = terms_create(arena, program->types);
    Prover prover = {program,
                     arena,
                     program->context->diags,
                     terms,
                     {program, arena},
                     {terms, program->context->arena, options},
                     .has_function_instances = has_function_instances(program->source)};
    find_focus(&prover);
    Map pending = {};
    judge_all(&prover, definitions_to_audit(&prover, &pending), &pending);
    judge_rewrites(&prover);
    refuse_circles(&prover);
    spread_doubt(&prover.proofs);
    prover.proofs.queries = prover.oracle.queries;

    VEC_EACH (unchecked, prover.idle_checks)
        **unchecked = true;
    program->trusts_totals = options.removes_checks;
    prove_erase(program);

    arena_destroy(arena);
    return prover.proofs;
}
