// Two rules about what a definition reaches: other modules, and raw pointers.
#include "core/build.h"
#include "core/lower.h"
#include "safety/judge.h"

// A module's verdicts rest on the contracts of those that it imports, never on their bodies. The standard
// library is a part of the compiler, so its bodies are as fixed as any contract.
static const char *unasserted(Calls *calls, const Function *function, const Instr *instr, AssertionKind kind,
                              AssertionKind stronger) {
    const Function *target = instr_target(calls, instr);
    const Definition *callee = target ? target->definition : nullptr;
    if (!callee || target->kind != FUNCTION_BODY || callee->kind != DEFINITION_FUNCTION) return nullptr;
    if (callee->module->standard || callee->module == function->definition->module) return nullptr;
    if (callee->instance && callee->instance->derived) return nullptr;
    AstAssertionList carried = assertions_of(calls->arena, calls->program->source, callee);
    if (assertion_find(carried, kind) || assertion_find(carried, stronger)) return nullptr;
    return arena_format(calls->arena, "uses `%s`, which is in another module and does not assert `%s`",
                        function_name(calls->arena, target), assertion_name(kind));
}

static const char *without_no_alloc(Calls *calls, const Function *function, const Instr *instr) {
    return unasserted(calls, function, instr, ASSERT_NO_ALLOC, ASSERT_NO_ALLOC);
}

static const char *without_alloc(Calls *calls, const Function *function, const Instr *instr) {
    return unasserted(calls, function, instr, ASSERT_ALLOC, ASSERT_NO_ALLOC);
}

static const char *without_stack(Calls *calls, const Function *function, const Instr *instr) {
    return unasserted(calls, function, instr, ASSERT_STACK, ASSERT_STACK);
}

static const char *without_no_raw_ptr(Calls *calls, const Function *function, const Instr *instr) {
    return unasserted(calls, function, instr, ASSERT_NO_RAW_PTR, ASSERT_NO_RAW_PTR);
}

bool judge_other_modules(Judge *judge) {
    static const Rule RULES[] = {
        [ASSERT_STACK] = {without_stack, false, true},
        [ASSERT_NO_ALLOC] = {without_no_alloc, true, true},
        [ASSERT_ALLOC] = {without_alloc, true, true},
        [ASSERT_NO_RAW_PTR] = {without_no_raw_ptr, false, true},
    };
    const Fact *fact = &judge->fact;
    bool initialises = fact->assertion.kind == ASSERT_NO_ALLOC && fact->assertion.is_implied
                       && fact->definition == judge->source->main;
    const Rule *rule = &RULES[initialises ? ASSERT_ALLOC : fact->assertion.kind];
    const Violation *violation =
        trace(judge->generic, rule, lower_declare(judge->generic->program, fact->definition));
    if (violation)
        diag_help(judge_fail_by(judge, violation),
                  "add the assertion to that function, where it is checked too");
    return !violation;
}

static bool mentions_raw_pointer(Traits *traits, const Type *type) {
    for (; type->kind == TYPE_FUNCTION; type = function_result(type))
        if (mentions_raw_pointer(traits, function_param(type))) return true;
    return type_holds_raw_pointer(traits, type);
}

// The library makes pointers that it never follows, to ask a type's size.
static const char *raw_fault(Calls *calls, const Function *function, const Instr *instr) {
    if (instr->op == OP_PRIMITIVE && primitive_info(instr->primitive)->flags & PRIM_RAW)
        return "works on raw memory";
    if (instr->callee && instr->callee->kind == FUNCTION_FOREIGN
        && mentions_raw_pointer(calls->traits, core_function_type(calls->program, instr->callee, 0)))
        return "passes a raw pointer to or from C";
    bool is_users = function->definition && !function->definition->module->standard;
    if (is_users && type_holds_raw_pointer(calls->traits, core_var_type(function, instr->result)))
        return "makes a raw pointer";
    return unknown_function(calls, function, instr);
}

bool judge_no_raw_ptr(Judge *judge) {
    static const Rule RULE = {raw_fault};
    const Definition *definition = judge->fact.definition;
    judge->fact.basis = BASIS_CALL_GRAPH;
    if (mentions_raw_pointer(judge->calls->traits, definition->scheme.type)) {
        Diag *diag = judge_fail(judge, definition->span, "its type holds a `RawPtr` or an opaque type");
        diag_help(diag, "take an `inout`, a `Ref` or a `Slice` instead");
        return false;
    }
    const Violation *violation = judge->function ? trace(judge->calls, &RULE, judge->function) : nullptr;
    if (violation)
        diag_help(judge_fail_by(judge, violation),
                  "pass an `inout`, a `Ref` or a `Slice`, or use a `register`");
    return !violation;
}
