#include "types/assertion.h"

#include <inttypes.h>

static const struct {
    const char *name;
    uint32_t rule;
    uint64_t jpl_limit;
} KINDS[] = {
    [ASSERT_RECURSION] = {"recursion", 1},
    [ASSERT_STACK] = {"stack", 1},
    [ASSERT_NO_ALLOC] = {"no-alloc", 3},
    [ASSERT_ALLOC] = {"alloc", 3},
    [ASSERT_MAX_COMPLEXITY] = {"max-complexity", 1, 10},
    [ASSERT_MAX_LINES] = {"max-lines", 4, 60},
    [ASSERT_ASSERT_MIN] = {"assert-min", 5, 2},
    [ASSERT_CHECKED_PARAMS] = {"checked-params", 7},
    [ASSERT_NO_MACROS] = {"no-macros", 8},
    [ASSERT_NO_RAW_PTR] = {"no-raw-ptr", 9},
    [ASSERT_DENY_WARNINGS] = {"deny-warnings", 10},
    [ASSERT_PROFILE] = {"profile"},
    [ASSERT_LOOP_BOUNDS] = {"bound", 2},
};

const char *assertion_name(AssertionKind kind) {
    return KINDS[kind].name;
}

uint32_t assertion_rule(AssertionKind kind) {
    return KINDS[kind].rule;
}

uint64_t jpl_limit(AssertionKind kind) {
    return KINDS[kind].jpl_limit;
}

const char *rule_summary(uint32_t rule) {
    static const char *const SUMMARIES[] = {
        [1] = "simple control flow",
        [2] = "every loop has a bound",
        [3] = "no allocation after initialisation",
        [4] = "short functions",
        [5] = "two assertions to a function",
        [6] = "data in the smallest scope",
        [7] = "parameters and results are checked",
        [8] = "no hidden code",
        [9] = "restricted pointers",
        [10] = "no warnings",
    };
    return SUMMARIES[rule];
}

const char *assertion_text(Arena *arena, const AstAssertion *assertion) {
    static const char *const WORDS[] = {[ASKS_NONE] = "none",         [ASKS_TAIL] = "tail",
                                        [ASKS_CONSTANT] = "constant", [ASKS_ONCE] = "once",
                                        [ASKS_JPL] = "jpl",           [ASKS_BOUNDED] = "bounded"};
    const char *name = assertion_name(assertion->kind);
    switch (assertion->claim) {
    case ASKS_PLAIN:
        return name;
    case ASKS_NUMBER:
        return arena_format(arena, "%s(%" PRIu64 ")", name, assertion->number);
    case ASKS_BOUNDED_BY_NUMBER:
        return arena_format(arena, "%s(\"bounded(%" PRIu64 ")\")", name, assertion->number);
    case ASKS_BOUNDED_BY_NAME:
        return arena_format(arena, "%s(\"bounded(%s)\")", name, assertion->name);
    default:
        return arena_format(arena, "%s(\"%s\")", name, WORDS[assertion->claim]);
    }
}

const AstAssertion *assertion_find(AstAssertionList assertions, AssertionKind kind) {
    VEC_EACH (assertion, assertions)
        if (assertion->kind == kind) return assertion;
    return nullptr;
}

bool module_is_jpl(const Program *program, const Module *module) {
    return !module->standard
           && (program->target->is_jpl || assertion_find(module->attributes.assertions, ASSERT_PROFILE));
}

bool definition_is_exported(const Program *program, const Definition *definition) {
    if (definition->attributes.interrupt.present || definition->attributes.on_trap.present) return false;
    if (definition == program->main || definition->symbol) return true;
    return definition->is_public && (definition->arity > 0 || definition->scheme.effect->has_io);
}

// Whether the JPL rules ask it of the definition, and none of its own attributes says as much.
static bool is_implied(const Program *program, const Definition *definition, AssertionKind kind) {
    AstAssertionList written = definition->attributes.assertions;
    const AstAssertion *own = assertion_find(written, kind);

    switch (kind) {
    case ASSERT_RECURSION:
        return !own || own->claim == ASKS_TAIL;
    case ASSERT_NO_ALLOC:
        return !own && !assertion_find(written, ASSERT_ALLOC);
    case ASSERT_ASSERT_MIN:
    case ASSERT_CHECKED_PARAMS:
        return !own && definition_is_exported(program, definition);
    case ASSERT_STACK:
    case ASSERT_ALLOC:
    case ASSERT_PROFILE:
    case ASSERT_DENY_WARNINGS:
        return false;
    default:
        return !own;
    }
}

AstAssertionList assertions_of(Arena *arena, const Program *program, const Definition *definition) {
    AstAssertionList assertions = definition->attributes.assertions;
    if (definition->kind != DEFINITION_FUNCTION || definition->is_generated || !definition->scheme.effect
        || definition->purpose)
        return assertions;
    VEC_UNSHARE(arena, &assertions);
    const AstAssertion *shared = assertion_find(definition->module->attributes.assertions, ASSERT_NO_RAW_PTR);
    bool is_jpl = module_is_jpl(program, definition->module);
    if (shared && !is_jpl && !assertion_find(assertions, ASSERT_NO_RAW_PTR))
        VEC_PUSH(arena, &assertions, *shared);
    if (!is_jpl) return assertions;
    const AstAssertion *profile = assertion_find(definition->module->attributes.assertions, ASSERT_PROFILE);
    for (AssertionKind kind = 0; kind <= ASSERT_LOOP_BOUNDS; kind++) {
        if (!is_implied(program, definition, kind)) continue;
        AssertionForm claim = kind == ASSERT_RECURSION ? ASKS_BOUNDED
                              : jpl_limit(kind)        ? ASKS_NUMBER
                                                       : ASKS_PLAIN;
        VEC_PUSH(arena, &assertions,
                 (AstAssertion){kind, claim, jpl_limit(kind), .span = profile ? profile->span : (Span){},
                                .is_implied = true});
    }
    return assertions;
}
