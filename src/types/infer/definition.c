// Top-level definitions.
//
// One without a signature is inferred when it is first named. Those that turn out to name each other form a
// group, found as in Tarjan's algorithm, which is generalised as a whole.
#include "syntax/skim.h"
#include "types/infer/infer.h"
#include "types/instance.h"

// Type parameters for each local function that is generalised. Few need more, and each costs time.
enum { FEWEST_RESERVED = 8 };

static bool is_main(const Infer *infer) {
    return infer->module == infer->checker->program->root && symbol_is(infer->definition->name, "main");
}

// A constant is computed once, so it has one type, unless nothing at all is asked of it.
static bool may_generalise(const Infer *infer) {
    if (is_main(infer)) return false;
    if (infer->definition->arity > 0
        || infer->body->clauses.items[0].bodies.items[0].body->kind == EXPR_LAMBDA)
        return true;
    VEC_EACH (wanted, infer->wanted)
        if (!(*wanted)->settled && (*wanted)->kind == WANTED_INSTANCE) return false;
    return true;
}

static void give_scheme(Infer *infer, Scheme shared) {
    Definition *definition = infer->definition;
    Scheme scheme = shared;
    scheme.type = finish_type(infer, infer->type, shared.params.len, definition->span);
    scheme.effect = finish_type(infer, infer->effect, shared.params.len, definition->span);
    if (infer->failed) scheme = (Scheme){.type = infer->builtin->error, .effect = infer->builtin->pure};
    definition_set_scheme(definition, scheme);
    VEC_EACH (reference, infer->group_references)
        for (uint32_t i = 0; i < shared.params.len; i++)
            VEC_PUSH(infer->arena, &(*reference)->as.global.type_args,
                     type_param(infer->types, FIRST_GENERALISED + i));
}

static void conclude(Infer **group, uint32_t count) {
    Infer *first = group[0];
    bool is_inferred = !first->definition->state->has_scheme, generalise = is_inferred, failed = false;
    for (uint32_t i = 0; i < count; i++)
        generalise = generalise && may_generalise(group[i]);
    Scheme shared = solver_conclude(group, count, generalise);
    VEC_EACH (constraint, shared.constraints)
        VEC_EACH (arg, constraint->args)
            *arg = finish_type(first, *arg, shared.params.len, first->definition->span);
    for (uint32_t i = 0; i < count; i++)
        failed |= group[i]->failed;
    for (uint32_t i = 0; i < count && is_inferred; i++) {
        group[i]->failed = failed;
        give_scheme(group[i], shared);
    }
    for (uint32_t i = 0; i < count; i++) {
        Infer *infer = group[i];
        DefinitionState *state = infer->definition->state;
        if (state->has_open_result)
            infer->definition->scheme.type = finish_type(infer, infer->type, 0, infer->definition->span);
        infer_finish(infer, shared.params.len);
        state->progress = BODY_CHECKED;
        state->body = infer->failed ? nullptr : infer->body;
        state->local_count = infer->locals.len;
        state->infer = nullptr;
        definition_widen(infer->checker, infer->definition, 0);
    }
}

static const Type *with_open_result(Infer *infer, const Type *type, uint32_t params) {
    if (params == 0) return fresh_type(infer);
    return type_function(infer->types, type->mode, function_param(type),
                         with_open_result(infer, function_result(type), params - 1), function_effect(type));
}

static void check_body(Infer *infer) {
    Definition *definition = infer->definition;
    const DefinitionState *state = definition->state;
    const AstBinding *binding = state->binding;
    AstClauseList clauses =
        binding ? binding->clauses : clause_of(infer, (AstPatternList){}, state->global->value);
    if (state->has_scheme) {
        infer->generics = generics_extend(infer->checker, infer->generics, &definition->scheme);
        infer->type = definition->scheme.type;
        if (state->has_open_result) infer->type = with_open_result(infer, infer->type, definition->arity);
        infer->effect = binding ? definition->scheme.effect : infer->builtin->pure;
    } else {
        infer->type = function_outline(infer, clauses.items[0].patterns);
        infer->effect = definition->arity == 0 ? fresh_effect(infer) : infer->builtin->pure;
    }
    if (infer->effect->has_io && clauses.items[0].patterns.len > 0 && infer->type->kind == TYPE_FUNCTION)
        INFER_ERROR(infer, "type-mismatch", definition->span, "`%s` is an action, so it has no parameters",
                    definition->name->text);
    infer->body =
        check_function(infer, clauses, infer->type, infer->effect, definition->name, definition->span);
    if (binding) infer->body->span = binding->span;
}

// Returns whether it has been concluded, in a group of its own.
static bool attempt(Infer *infer) {
    Solver *solver = infer->checker->solver;
    infer->definition->state->infer = infer;
    infer->definition->state->progress = BODY_CHECKING;
    infer->depth = infer->reaches = solver->open.len;
    VEC_PUSH(infer->arena, &solver->open, infer);
    check_body(infer);
    if (infer->reaches < infer->depth) return false;
    uint32_t count = solver->open.len - infer->depth;
    conclude(solver->open.items + infer->depth, count);
    solver->open.len = infer->depth;
    return count == 1;
}

// Gives the last attempt if that has failed, and may be made again.
static const Infer *attempt_generalised(Infer *first, bool had_scheme, uint32_t first_diag,
                                        bool defaults_shapes) {
    Definition *definition = first->definition;
    for (uint32_t reserved = FEWEST_RESERVED;; reserved *= 4) {
        diags_retract(first->checker->diags, first_diag, first->body->span);
        VEC_EACH (span, first->template_errors)
            diags_retract(first->checker->diags, first_diag, *span);
        definition->state->has_scheme = had_scheme;
        Infer *again = infer_create(first->checker, definition->module, definition);
        again->orders = first->orders;
        again->reserved_params = reserved;
        again->defaults_shapes = defaults_shapes;
        if (!attempt(again) || !again->failed) return nullptr;
        first->template_errors = again->template_errors;
        if (!again->lacks_params) return again;
    }
}

void definition_check(Checker *checker, Definition *definition) {
    DefinitionState *state = definition->state;
    bool has_body = state->binding || definition->kind == DEFINITION_STATIC;
    if (!has_body || state->progress != BODY_UNCHECKED) return;
    if (state->binding && state->binding->is_skimmed)
        skim_complete(checker->program->context, definition->module->scope->ast);
    bool had_scheme = state->has_scheme;
    uint32_t first_diag = checker->diags->items.len;
    Infer *first = infer_create(checker, definition->module, definition);
    if (!attempt(first) || !first->failed || !first->may_need_generalising) return;
    const Infer *second = attempt_generalised(first, had_scheme, first_diag, false);
    if (!second || !second->could_default) return;
    // If defaults do not help either, the errors are those of the program as its uses would have it.
    if (attempt_generalised(first, had_scheme, first_diag, true))
        attempt_generalised(first, had_scheme, first_diag, false);
}

void main_check_failure(Checker *checker, const Definition *main) {
    Infer *infer = infer_create(checker, main->module, nullptr);
    const Class *show = infer->items->exit_on_failure->scheme.constraints.items[0].class;
    want_instance(infer, (Constraint){show, TYPE_LIST(main->scheme.type->args.items[0])}, main->span,
                  main->name);
    solver_conclude(&infer, 1, false);
}

void instance_check_supers(Checker *checker, const Instance *instance) {
    Infer *infer = infer_create(checker, instance->module, nullptr);
    infer->generics = generics_extend(checker, infer->generics,
                                      &(Scheme){instance->params, instance->arities, instance->context});
    const Class *class = instance->head.class;
    VEC_EACH (super, class->supers)
        want_instance(infer, constraint_substitute(checker->types, *super, instance->head.args),
                      instance->span, class->name);
    solver_conclude(&infer, 1, false);
}
