// Names in expressions: finding what each means, and giving it fresh types.
#include "types/editor/probing.h"
#include "types/hidden.h"
#include "types/infer/infer.h"
#include "types/instance.h"

// A search for a suggestion reads this many of the innermost locals.
enum { MAX_LOCALS_OFFERED = 500 };

static bool is_hidden(const Binding *binding) {
    return binding->hidden_from_itself && binding->group->current == binding->node;
}

// Hygiene: a macro's names and its user's never see each other's locals.
static bool is_of_other_author(const Infer *infer, const Binding *binding, const AstName *name) {
    const Sources *sources = infer->checker->program->context->sources;
    return binding->local && binding->local->span.source != name->span.source
           && span_expansion(sources, binding->local->span) != span_expansion(sources, name->span);
}

Binding *find_local(const Infer *infer, const AstName *name) {
    Binding *binding = name->qualifier ? nullptr : map_get(&infer->bindings, name->symbol->id);
    while (binding && (is_hidden(binding) || is_of_other_author(infer, binding, name)))
        binding = binding->shadowed;
    return binding;
}

const Entity *find_global(Infer *infer, const AstName *name) {
    return find_local(infer, name) ? nullptr : names_find(infer->checker, infer->module, SPACE_VALUES, name);
}

static void report_unknown(Infer *infer, const AstName *name) {
    Suggestion nearest = {.wanted = name->symbol->text};
    uint32_t count = name->qualifier ? 0 : infer->in_scope.len;
    for (uint32_t i = 0; i < count && i < MAX_LOCALS_OFFERED; i++) {
        const Binding *binding = infer->in_scope.items[count - 1 - i];
        if (!is_hidden(binding)) suggestion_offer(&nearest, binding->name->text);
    }
    probe_see_scope(infer, name->span);
    errors_at(infer, name->span);
    Diag *diag = names_report(infer->checker, infer->module, SPACE_VALUES, name, nearest);
    if (diag && !name->qualifier && map_get(&infer->bindings, name->symbol->id))
        diag_note(
            diag,
            "a value is computed before it is named, so it cannot refer to itself; only a function can");
}

const Constructor *find_constructor(Infer *infer, const AstName *name) {
    const Entity *entity = find_global(infer, name);
    if (entity && entity->kind == ENTITY_CONSTRUCTOR) return entity->as.constructor;
    if (entity)
        INFER_ERROR(infer, "unknown-name", name->span, "`%s` is not a constructor", name->symbol->text);
    else
        report_unknown(infer, name);
    return nullptr;
}

// `args` with fresh types for the parameters that it lacks.
static TypeList with_fresh(Infer *infer, TypeList args, ArityList arities) {
    while (args.len < arities.len)
        VEC_PUSH(infer->arena, &args, fresh_of_arity(infer, arities.items[args.len]));
    return args;
}

const Type *fresh_data(Infer *infer, const DataDecl *data) {
    infer->failed |= data->broken;
    return type_data(infer->types, data, with_fresh(infer, (TypeList){}, data->arities));
}

const Type *constructor_field(Infer *infer, const Constructor *constructor, const Type *type,
                              uint32_t field) {
    return type_substitute(infer->types, constructor->fields.items[field].type, type->args);
}

const Type *constructor_field_at(Infer *infer, const Constructor *constructor, const Type *type,
                                 uint32_t field, TypeList hidden) {
    for (uint32_t i = 0; i < hidden.len; i++)
        if (constructor->fields.items[field].type->data == constructor->hidden.items[i])
            return hidden.items[i];
    return constructor_field(infer, constructor, type, field);
}

TypeList fresh_packed(Infer *infer, const Constructor *constructor, const Type *type, Span span) {
    TypeList packed = {};
    VEC_EACH (hidden, constructor->hidden) {
        VEC_PUSH(infer->arena, &packed, fresh_type(infer));
        ConstraintList needed =
            hidden_constraints(infer->types, type_data(infer->types, *hidden, type->args), VEC_LAST(packed));
        for (uint32_t i = 0; i < (*hidden)->constraints.len; i++)
            want_instance(infer, needed.items[i], span, constructor->name);
    }
    return packed;
}

static const Type *instantiate(Infer *infer, const Scheme *scheme, TypeList args, Span span, Symbol name,
                               bool chooses_effect) {
    VEC_EACH (constraint, scheme->constraints)
        want_instance(infer, constraint_substitute(infer->types, *constraint, args), span, name);
    perform(infer, scheme->effect, span, name);
    infer->failed |= scheme->type->has_error;
    const Type *type = scheme->type;
    if (chooses_effect && type->has_open_effect)
        type = type_with_effect(infer->types, type, fresh_effect(infer));
    return type_substitute(infer->types, type, args);
}

Expr *infer_definition(Infer *infer, const Definition *definition, Span span) {
    const DefinitionState *state = definition->state;
    if (!state->has_scheme) definition_check(infer->checker, (Definition *)definition);
    if (definition->purpose == PURPOSE_PREDICATE)
        note_ghost_name(infer,
                        definition->form == FORM_FORALL || definition->form == FORM_EXISTS ? nullptr
                                                                                           : definition->name,
                        span);
    const Definition *implemented = infer->definition ? infer->definition->implements.definition : nullptr;
    if (implemented && implemented->default_method == infer->definition
        && implemented->class == definition->class)
        VEC_PUSH(infer->checker->arena, &infer->definition->state->methods_named, definition->method_index);
    Expr *expr = expr_new(infer, EXPR_GLOBAL, span, nullptr);
    expr->as.global.definition = definition;
    if (state->has_scheme) {
        expr->as.global.type_args = with_fresh(infer, (TypeList){}, definition->scheme.arities);
        expr->type =
            instantiate(infer, &definition->scheme, expr->as.global.type_args, span, definition->name, true);
        return expr;
    }
    // It is still being inferred, so the two are inferred together, at one type.
    const Infer *other = state->infer;
    if (other->reaches < infer->reaches) infer->reaches = other->reaches;
    VEC_PUSH(infer->arena, &infer->group_references, expr);
    perform(infer, other->effect, span, definition->name);
    expr->type = other->type;
    return expr;
}

static Expr *infer_local(Infer *infer, Binding *binding, Span span) {
    probe_see_local(infer, span, binding->local);
    BindingGroup *group = binding->group;
    if (group && group->uses) VEC_PUSH(infer->arena, &group->uses[group->current], binding->node);
    Expr *expr = expr_local(infer, binding->local, span);
    if (binding->effect) perform(infer, binding->effect, span, binding->name);
    Local *local = binding->local;
    bool is_own = group && group->uses && group->current == binding->node;
    local->is_named |= !is_own;
    if (local->is_ghost) note_ghost_name(infer, local->name, span);
    if (local->kind != LOCAL_VALUE && local->kind != LOCAL_FUNCTION && local->id < infer->oldest_var)
        infer->oldest_var = local->id;
    if (!binding->scheme) {
        infer->may_need_generalising |= local->kind == LOCAL_FUNCTION && !is_own && ++binding->uses > 1;
        for (uint32_t i = 0; i < local->type_params.len; i++)
            VEC_PUSH(infer->arena, &expr->as.local.type_args,
                     type_param(infer->types, local->first_type_param + i));
        return expr;
    }
    uint32_t outer = binding->local->first_type_param;
    TypeList args = with_fresh(infer, type_params(infer->types, outer), binding->scheme->arities);
    expr->type = instantiate(infer, binding->scheme, args, span, binding->name, !binding->inherits_effect);
    if (args.len > outer) expr->as.local.type_args = (TypeList){args.items + outer, args.len - outer, 0};
    return expr;
}

Expr *infer_variable(Infer *infer, const AstName *name) {
    Binding *binding = find_local(infer, name);
    if (binding) {
        Expr *local = infer_local(infer, binding, name->span);
        // Ghost code speaks of the pure instance of an `IO?` parameter.
        if (infer->ghost_depth > 0 && resolve(infer, local->type)->has_open_effect)
            local->type = type_with_effect(infer->types, resolve(infer, local->type), infer->builtin->pure);
        return local;
    }
    const Entity *entity = find_global(infer, name);
    if (entity && entity->kind == ENTITY_DEFINITION)
        return infer_definition(infer, entity->as.definition, name->span);
    if (entity)
        INFER_ERROR(infer, "type-mismatch", name->span, "`%s` cannot be used here: it is no function",
                    name->symbol->text);
    else
        report_unknown(infer, name);
    return expr_failed(infer, name->span);
}
