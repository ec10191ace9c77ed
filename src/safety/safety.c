#include "check/check.h"
#include "core/build.h"
#include "core/lower.h"
#include "opt/closures.h"
#include "opt/constants.h"
#include "opt/rewrite.h"
#include "opt/specialise.h"
#include "safety/judge.h"

// A definition that asserts something.
typedef struct {
    const Definition *definition;
    AstAssertionList assertions;
    const Lambda *body; // Null for a foreign import.
    uint32_t root;      // Its place among the roots of the program of calls, from 1; or 0.
} Asserted;

typedef Vec(Asserted) AssertedList;

static bool needs_calls(AssertionKind kind) {
    return kind <= ASSERT_ALLOC || kind == ASSERT_NO_RAW_PTR;
}

static void add_subject(Program *source, AssertedList *subjects, const Definition *definition,
                        uint32_t *roots) {
    Arena *arena = source->context->arena;
    Asserted subject = {definition, assertions_of(arena, source, definition)};
    if (definition->kind == DEFINITION_FUNCTION) subject.body = program_body(source, definition);
    if (!subject.body && definition->kind != DEFINITION_FOREIGN) return;
    bool is_root = subject.body && has_local_assertions(subject.body);
    VEC_EACH (assertion, subject.assertions)
        is_root |= subject.body && needs_calls(assertion->kind);
    if (is_root) subject.root = ++*roots;
    if (is_root || subject.assertions.len > 0) VEC_PUSH(arena, subjects, subject);
}

static AssertedList find_subjects(Program *source) {
    AssertedList subjects = {};
    uint32_t roots = 0;
    for (uint32_t i = 0; i < source->modules.len; i++) {
        const Module *module = source->modules.items[i];
        if (module->standard ? !module->examined : module->cached) continue;
        source->reads.reader = module;
        VEC_EACH (definition, module->definitions)
            add_subject(source, &subjects, *definition, &roots);
    }
    source->reads.reader = nullptr;
    return subjects;
}

// Null if a pass has refused it. Its warnings are those of the real program again, and are dropped.
static CoreProgram *specialise_subjects(Program *source, AssertedList subjects, ProvedRuleList rules) {
    Arena *arena = source->context->arena;
    Context *context = arena_copy(arena, source->context, sizeof *context);
    context->diags = ARENA_NEW(arena, Diags, arena);
    CoreProgram *program = lower_program_within(source, context);
    check_program(program);
    prove_erase(program);
    rewrite_program(program, rules);
    program->main = nullptr;
    program->roots = (FunctionList){};
    VEC_EACH (subject, subjects)
        if (subject->root) VEC_PUSH(arena, &program->roots, lower_declare(program, subject->definition));
    if (specialise_open(program) && check_instances(program) && constants_evaluate(program)
        && specialise_closures(program))
        return program;
    VEC_EACH (diag, context->diags->items)
        if ((*diag)->severity == SEVERITY_ERROR) VEC_PUSH(arena, &source->context->diags->items, *diag);
    source->context->diags->errors += context->diags->errors;
    return nullptr;
}

static bool is_conditional(const Judge *judge) {
    const Function *function = judge->function;
    bool takes_function = judge->fact.definition->scheme.constraints.len > 0;
    VEC_EACH (param, function->params)
        takes_function |= type_holds_function(judge->calls->traits, core_var_type(function, *param));
    return takes_function;
}

// False too where it cannot be judged, for other errors.
static bool holds(Judge *judge) {
    AssertionKind kind = judge->fact.assertion.kind;
    if (!judge->body) {
        bool is_consistent = kind != ASSERT_NO_RAW_PTR || (judge->calls && judge_no_raw_ptr(judge));
        judge->fact.basis = BASIS_ASSUMED;
        return is_consistent;
    }
    if (kind == ASSERT_CHECKED_PARAMS) return judge_checked_params(judge);
    if (kind == ASSERT_NO_MACROS) return judge_no_macros(judge);
    if (kind == ASSERT_DENY_WARNINGS) return true;
    if (!needs_calls(kind)) return judge_measures(judge);
    if (!judge->function) return false;
    judge->fact.is_conditional = is_conditional(judge);
    if (kind == ASSERT_RECURSION) return judge_recursion(judge);
    bool is_true = kind == ASSERT_STACK        ? judge_stack(judge)
                   : kind == ASSERT_NO_RAW_PTR ? judge_no_raw_ptr(judge)
                                               : judge_allocation(judge);
    return is_true && judge_other_modules(judge);
}

static void judge_all(Judge judge, AstAssertionList assertions, FactList *facts) {
    VEC_EACH (assertion, assertions) {
        Judge one = judge;
        one.fact.assertion = *assertion;
        if (holds(&one)) VEC_PUSH(judge.arena, facts, one.fact);
    }
}

// A local function is judged in the first of its clones.
static Map find_locals(Arena *arena, const CoreProgram *program) {
    Map locals = {}, seen = {};
    VEC_EACH (function, program->functions) {
        Span span = (*function)->span;
        if (!(*function)->is_lifted || (*function)->attributes.assertions.len == 0
            || map_get(&seen, map_key_pair(span.source, span.start)))
            continue;
        map_put(arena, &seen, map_key_pair(span.source, span.start), *function);
        FunctionList *list = map_get(&locals, map_key((*function)->definition));
        if (!list)
            map_put(arena, &locals, map_key((*function)->definition), list = ARENA_NEW(arena, FunctionList));
        VEC_PUSH(arena, list, *function);
    }
    return locals;
}

static void judge_subject(Judge judge, const Asserted *subject, const Map *locals, FactList *facts) {
    judge.fact.definition = subject->definition;
    judge.body = subject->body;
    if (judge.calls && subject->root) judge.function = judge.calls->program->roots.items[subject->root - 1];
    judge_all(judge, subject->assertions, facts);
    const FunctionList *functions = map_get(locals, map_key(subject->definition));
    if (!functions) return;
    const Context *context = judge.source->context;
    VEC_EACH (function, *functions) {
        judge.function = *function;
        judge.fact.local = symbol_intern(context->symbols, span_text(context->sources, (*function)->span));
        judge_all(judge, (*function)->attributes.assertions, facts);
    }
}

static FactList judge_program(CoreProgram *program, ProvedRuleList rules) {
    Program *source = program->source;
    Context *context = source->context;
    FactList facts = {};
    AssertedList subjects = find_subjects(source);
    if (subjects.len == 0) return facts;

    Judge judge = {context->arena, source, context->diags};
    CoreProgram *specialised =
        context->diags->errors ? nullptr : specialise_subjects(source, subjects, rules);
    Map locals = {};
    if (specialised) {
        judge.calls = calls_create(judge.arena, specialised);
        judge.generic = calls_create(judge.arena, program);
        locals = find_locals(judge.arena, specialised);
    }
    VEC_EACH (subject, subjects)
        judge_subject(judge, subject, &locals, &facts);
    return facts;
}

FactList safety_check(CoreProgram *program) {
    return judge_program(program, (ProvedRuleList){});
}

void safety_check_rewritten(CoreProgram *program, ProvedRuleList rules) {
    Arena *arena = program->context->arena;
    ProvedRuleList fired = {}; // With claims of their own, so that no firing is counted twice.
    VEC_EACH (rule, rules)
        if (rule->claim->fired)
            VEC_PUSH(arena, &fired,
                     (ProvedRule){rule->rule, arena_copy(arena, rule->claim, sizeof *rule->claim)});
    if (fired.len == 0) return;
    Diags *diags = program->context->diags;
    uint32_t first = diags->items.len;
    judge_program(program, fired);
    for (uint32_t i = first; i < diags->items.len; i++)
        diag_note(diags->items.items[i], "it holds of the source, but not once a `rewrite` has fired");
}
