// Calls: of definitions, primitives, local functions and function values, with any number of arguments.
#include "core/lower.h"
#include "core/lower/body.h"

// What a callee turns out to be: a primitive, a function with some arguments, or else a value.
typedef struct {
    const Definition *primitive;
    Function *function;
    TypeList type_args;
    OperandList args;
    VarId value;
    Span span;
    bool is_pure_instance;
    const ExprList *witnesses;
} Callee;

TypeList lower_type_args(const Body *body, TypeList type_args) {
    TypeList lowered = type_list_copy(body->unit->arena, type_args);
    VEC_EACH (type, lowered)
        *type = erased(body, *type);
    return lowered;
}

static Primitive primitive_of(const Definition *definition) {
    Primitive primitive;
    if (!primitive_find(definition->symbol, &primitive))
        internal_error("there is no primitive `%s`", definition->symbol->text);
    return primitive;
}

static Callee lifted_callee(Body *body, const Lifted *lifted, TypeList own_args, Span span) {
    Unit *unit = body->unit;
    Callee callee = {.function = lifted->function, .span = span};
    callee.type_args =
        type_list_copy(unit->arena, type_params(unit->program->types, lifted->inherited_params));
    VEC_EACH (type, own_args)
        VEC_PUSH(unit->arena, &callee.type_args, erased(body, *type));
    VEC_EACH (local, lifted->captures)
        VEC_PUSH(unit->arena, &callee.args, body_lookup(body, *local, span));
    return callee;
}

static bool is_variable(const Definition *definition) {
    return definition->kind == DEFINITION_STATIC || definition->kind == DEFINITION_REGISTER;
}

static Callee find_callee(Body *body, const Expr *expr) {
    if (expr->kind == EXPR_GLOBAL && !is_variable(expr->as.global.definition)) {
        const Definition *definition = expr->as.global.definition;
        const Type *declared = definition->scheme.type;
        // The prover finds a primitive's refinements at the call of its wrapper.
        bool is_direct = definition->kind == DEFINITION_PRIMITIVE
                         && (!definition->is_refined || definition == body->unit->definition);
        return (Callee){.primitive = is_direct ? definition : nullptr,
                        .function = lower_declare(body->unit->program, definition),
                        .type_args = lower_type_args(body, expr->as.global.type_args),
                        .span = expr->span,
                        .witnesses = expr->witnesses,
                        .is_pure_instance =
                            declared->has_open_effect && !type_chosen_effect(declared, expr->type)->has_io};
    }
    if (expr->kind == EXPR_LOCAL && expr->as.local.local->kind == LOCAL_FUNCTION) {
        const Lifted *lifted = map_get(&body->unit->lifted, map_key(expr->as.local.local));
        if (!lifted) internal_error("`%s` is used before it is lifted", expr->as.local.local->name->text);
        Callee callee = lifted_callee(body, lifted, expr->as.local.type_args, expr->span);
        callee.witnesses = expr->witnesses;
        return callee;
    }
    if (expr->kind == EXPR_LAMBDA) {
        Lifted lifted = lift_lambda(body, expr->as.lambda);
        return lifted_callee(body, &lifted, (TypeList){}, expr->span);
    }
    return (Callee){.value = lower_value(body, expr).var, .span = expr->span};
}

// Only within one module can a call come back to its caller, and so need to be a tail call.
static bool may_be_endless_loop(const Body *body, const Function *callee) {
    const Module *module = body->unit->definition->module;
    return callee->kind == FUNCTION_BODY && callee->definition->module == module && !module->standard
           && callee->result == body->builder.function->result;
}

static void end_if_no_return(Body *body, const Callee *callee, VarId result, Span span) {
    bool never_returns = callee->function->attributes.no_return.present;
    if (callee->primitive)
        never_returns = primitive_info(primitive_of(callee->primitive))->flags & PRIM_NO_RETURN;
    if (!never_returns) return;
    if (!callee->primitive && may_be_endless_loop(body, callee->function))
        build_return(&body->builder, result);
    body_diverge(body, span);
}

static void announce_witnesses(Body *body, const Callee *callee, Span site) {
    for (uint32_t i = 0; callee->witnesses && !callee->primitive && i < callee->witnesses->len; i++) {
        VarId witness = body_lookup(body, callee->witnesses->items[i]->as.local.local, site).var;
        build_primitive(builder_at(body, site), PRIM_WITNESS, nullptr, builtins(body)->unit,
                        CORE_VARS(witness));
    }
}

// Runs a function that has all of its arguments.
static VarId run(Body *body, const Callee *callee, OperandList args, Span site) {
    Function *function = callee->function;
    Instr instr = {.op = function->kind == FUNCTION_CONSTANT ? OP_GLOBAL : OP_CALL,
                   .callee = function,
                   .args = args,
                   .type_args = callee->type_args,
                   .is_pure_instance = callee->is_pure_instance};
    if (callee->primitive) {
        instr.op = OP_PRIMITIVE;
        instr.callee = nullptr;
        instr.primitive = primitive_of(callee->primitive);
        if (callee->primitive->scheme.has_using)
            instr.args = (OperandList){args.items + 1, args.len - 1, args.len - 1};
    }
    const Type *type = type_substitute(body->unit->program->types, function->result, callee->type_args);
    announce_witnesses(body, callee, site);
    VarId result = build_instr(builder_at(body, site), type, instr);
    end_if_no_return(body, callee, result, site);
    return result;
}

// A callee that waits for nothing runs before its arguments are evaluated.
static Callee evaluate_callee(Body *body, const Expr *expr) {
    Callee callee = find_callee(body, expr);
    if (!callee.function || callee.args.len < callee.function->params.len) return callee;
    return (Callee){.value = run(body, &callee, callee.args, expr->span), .span = expr->span};
}

static VarId apply(Body *body, Callee callee, OperandList args, const Type *result, Span site) {
    Arena *arena = body->unit->arena;
    uint32_t taken = 0;
    if (callee.function) {
        while (taken < args.len && callee.args.len < callee.function->params.len)
            VEC_PUSH(arena, &callee.args, args.items[taken++]);
        if (callee.args.len < callee.function->params.len) {
            Instr closure = {.op = OP_CLOSURE,
                             .callee = callee.function,
                             .args = callee.args,
                             .type_args = callee.type_args,
                             .is_pure_instance = callee.is_pure_instance};
            announce_witnesses(body, &callee, site);
            return build_instr(builder_at(body, site), result, closure);
        }
        callee.value = run(body, &callee, callee.args, site);
    }
    if (taken == args.len) return callee.value;

    Instr application = {.op = OP_APPLY};
    VEC_PUSH(arena, &application.args, core_operand(callee.value, callee.span));
    while (taken < args.len)
        VEC_PUSH(arena, &application.args, args.items[taken++]);
    return build_instr(builder_at(body, site), result, application);
}

VarId lower_application(Body *body, const Expr *callee, OperandList args, const Type *result, Span site) {
    return apply(body, evaluate_callee(body, callee), args, erased(body, result), site);
}

static void lower_arguments(Body *body, const Expr *call, OperandList *args) {
    VEC_EACH (arg, call->as.call.args) {
        Operand operand =
            (*arg)->kind == EXPR_INOUT ? lower_lent_place(body, (*arg)->as.operand) : lower_value(body, *arg);
        operand.span = (*arg)->span;
        VEC_PUSH(body->unit->scratch, args, operand);
    }
}

// How many more arguments a named function takes before it runs; 0 where that is not known.
static uint32_t awaited(const Body *body, const Expr *expr) {
    if (expr->kind == EXPR_CALL) {
        uint32_t count = awaited(body, expr->as.call.callee);
        return count > expr->as.call.args.len ? count - expr->as.call.args.len : 0;
    }
    if (expr->kind == EXPR_GLOBAL)
        return lower_declare(body->unit->program, expr->as.global.definition)->params.len;
    const Lifted *lifted =
        expr->kind == EXPR_LOCAL ? map_get(&body->unit->lifted, map_key(expr->as.local.local)) : nullptr;
    return lifted ? lifted->function->params.len - lifted->captures.len : 0;
}

// `(f a) b`, which `f a $ b` becomes, is one call if `f a` would only make a closure.
static Callee gather(Body *body, const Expr *call, OperandList *args) {
    const Expr *inner = call->as.call.callee;
    bool is_partial = inner->kind == EXPR_CALL && awaited(body, inner) > 0;
    Callee callee = is_partial ? gather(body, inner, args) : evaluate_callee(body, inner);
    lower_arguments(body, call, args);
    return callee;
}

VarId lower_call(Body *body, const Expr *expr) {
    OperandList args = {};
    Callee callee = gather(body, expr, &args);
    return apply(body, callee, args, erased(body, expr->type), expr->as.call.site);
}
