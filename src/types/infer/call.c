// Applications, in all their spellings, and the names that look like functions but are forms of the language.
#include "types/advice/habits.h"
#include "types/infer/infer.h"

typedef Vec(const AstExpr *) Arguments;

typedef struct {
    const AstExpr *head;
    Arguments args;
    Span span;
    Span site;
} Call;

static Expr *check_applied(Infer *infer, Call call, const Type *expected);

// Made-up syntax

static AstExpr *syntax(Infer *infer, AstExpr node) {
    return arena_copy(infer->arena, &node, sizeof node);
}

static AstExpr *syntax_name(Infer *infer, AstName name) {
    return syntax(infer, (AstExpr){AST_EXPR_VARIABLE, name.span, .as.name = name});
}

static AstExpr *syntax_apply(Infer *infer, const AstExpr *function, const AstExpr *argument, Span span) {
    AstExpr *apply = syntax(infer, (AstExpr){AST_EXPR_APPLY, span, .as.apply.function = (AstExpr *)function});
    VEC_PUSH(infer->arena, &apply->as.apply.arguments, (AstExpr *)argument);
    return apply;
}

// No name in a source file is spelt like this.
static AstName made_up_name(Infer *infer, Span span) {
    const char *text = arena_format(infer->arena, "%u", infer->made_up_names++);
    return (AstName){.symbol = checker_symbol(infer->checker, text), .span = span, .generated = true};
}

// Adds a parameter to a lambda, and gives its use.
static AstExpr *add_parameter(Infer *infer, AstExpr *lambda) {
    AstName name = made_up_name(infer, lambda->span);
    VEC_PUSH(infer->arena, &lambda->as.lambda.parameters,
             ARENA_NEW(infer->arena, AstPattern, AST_PATTERN_VARIABLE, lambda->span, .as.variable = name));
    return syntax_name(infer, name);
}

// `\a b -> function a b`
static AstExpr *syntax_saturated(Infer *infer, const AstExpr *function, uint32_t count, Span span) {
    AstExpr *lambda = syntax(infer, (AstExpr){AST_EXPR_LAMBDA, span});
    AstExpr *body = syntax(infer, (AstExpr){AST_EXPR_APPLY, span, .as.apply.function = (AstExpr *)function});
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(infer->arena, &body->as.apply.arguments, add_parameter(infer, lambda));
    lambda->as.lambda.body = body;
    return lambda;
}

// Taking a call apart

static bool is_name(const AstExpr *written) {
    return written->kind == AST_EXPR_VARIABLE || written->kind == AST_EXPR_CONSTRUCTOR;
}

// Adds `written`'s own arguments, last first, and gives its head.
static const AstExpr *unwind(Infer *infer, const AstExpr *written, Call *call) {
    for (written = group_operators(infer, written); written->kind == AST_EXPR_APPLY;
         written = group_operators(infer, written->as.apply.function))
        for (uint32_t i = written->as.apply.arguments.len; i > 0; i--)
            VEC_PUSH(infer->arena, &call->args, written->as.apply.arguments.items[i - 1]);
    if (written->kind == AST_EXPR_LEFT_SECTION) {
        VEC_PUSH(infer->arena, &call->args, written->as.section.operand);
        return syntax_name(infer, written->as.section.op.name);
    }
    if (written->kind != AST_EXPR_BINARY) return written;
    if (call->args.len == 0) call->site = written->as.binary.op.name.span;
    VEC_PUSH(infer->arena, &call->args, written->as.binary.right);
    VEC_PUSH(infer->arena, &call->args, written->as.binary.left);
    return syntax_name(infer, written->as.binary.op.name);
}

// `function`, applied to the arguments of `outer` from `first` on.
static Call call_of(Infer *infer, const AstExpr *function, Call outer, uint32_t first) {
    Call call = {.span = outer.span, .site = outer.span};
    for (uint32_t i = outer.args.len; i > first; i--)
        VEC_PUSH(infer->arena, &call.args, outer.args.items[i - 1]);
    call.head = unwind(infer, function, &call);
    for (uint32_t i = 0; i < call.args.len / 2; i++) {
        const AstExpr **mirror = &call.args.items[call.args.len - 1 - i], *kept = *mirror;
        *mirror = call.args.items[i];
        call.args.items[i] = kept;
    }
    return call;
}

// Ordinary calls

static const char *describe_head(Infer *infer, const AstExpr *head) {
    return is_name(head) ? arena_format(infer->arena, "`%s`", name_show(infer->arena, &head->as.name))
                         : "this";
}

static Expr *report_surplus(Infer *infer, Call call, uint32_t takes, const Type *type) {
    const char *head = describe_head(infer, call.head);
    Span span = takes == 0 ? call.head->span : call.args.items[takes]->span;
    Diag *diag = takes == 0
                     ? INFER_ERROR(infer, "type-mismatch", span,
                                   "%s is not a function, but is given an argument", head)
                     : INFER_ERROR(infer, "type-mismatch", span, "%s takes %u argument%s, but is given %u",
                                   head, takes, plural(takes), call.args.len);
    if (type) diag_note(diag, "its type is `%s`", show_type(infer, infer->generics, type));
    const AstExpr *surplus = call.args.items[takes];
    if (surplus->kind == AST_EXPR_TUPLE && surplus->as.items.len == 0)
        diag_help(diag, "remove the `()`: what takes no arguments runs where it is named");
    else if (takes == 0 && surplus->kind == AST_EXPR_LIST && surplus->as.items.len == 1)
        diag_help(diag, "an index follows without a space: `xs[i]`");
    else if (takes > 0)
        diag_help(diag, "an argument of several words needs parentheses");
    return expr_failed(infer, call.span);
}

// The arguments of a call that has failed may hold mistakes of their own.
static Expr *check_regardless(Infer *infer, Call call, Expr *failure, const Type *expected) {
    VEC_EACH (arg, call.args) {
        if ((*arg)->kind == AST_EXPR_INOUT)
            infer_inout(infer, *arg);
        else
            check_expr(infer, *arg, infer->builtin->error);
    }
    return fit(infer, failure, expected);
}

static Expr *check_argument(Infer *infer, const AstExpr *written, const Type *arrow, const Expr *callee) {
    const Type *param = function_param(arrow);
    bool is_lent = written->kind == AST_EXPR_INOUT;
    bool is_cited = callee->kind == EXPR_GLOBAL && callee->as.global.definition->purpose >= PURPOSE_PROOF
                    && !is_ghost_context(infer);
    if (!is_lent && arrow->mode != MODE_INOUT)
        return (is_cited ? check_cited_argument : check_expr)(infer, written, param);
    if (is_lent && arrow->mode == MODE_INOUT) {
        Expr *lent = infer_inout(infer, written);
        // The callee writes it as well as reading it.
        if (expect_type(infer, lent->type, param, lent->span))
            expect_type(infer, param, lent->type, lent->span);
        return lent;
    }
    Diag *diag = INFER_ERROR(infer, "type-mismatch", written->span, "this parameter is %s`inout`",
                             is_lent ? "not " : "");
    diag_help(diag, is_lent ? "remove the `&`, or declare the parameter as `inout` in a signature"
                            : "the function changes its argument, so pass a place: `&x`");
    if (is_lent)
        infer_inout(infer, written);
    else
        check_expr(infer, written, param);
    return expr_failed(infer, written->span);
}

static bool takes_borrow(const Type *arrow) {
    return arrow->mode == MODE_INOUT || arrow->mode == MODE_REF;
}

// The closure would hold the borrow, or take it later from a caller that knows nothing of it.
static void refuse_partial_borrow(Infer *infer, Call call, TypeList arrows) {
    const Type *last = VEC_LAST(arrows), *rest = resolve(infer, function_result(last));
    if (rest->kind != TYPE_FUNCTION || resolve(infer, function_effect(last))->has_io) return;
    bool borrows = false;
    VEC_EACH (arrow, arrows)
        borrows |= takes_borrow(*arrow);
    for (; rest->kind == TYPE_FUNCTION; rest = resolve(infer, function_result(rest)))
        borrows |= rest->mode == MODE_INOUT;
    if (!borrows) return;
    Diag *diag =
        INFER_ERROR(infer, "escaping-borrow", call.span,
                    "%s borrows an argument, so it needs them all at once", describe_head(infer, call.head));
    diag_help(diag, "add the missing arguments, or write a lambda that takes them");
}

static bool never_returns(Infer *infer, const Expr *callee, Call call) {
    if (!is_name(call.head)) return false;
    const Binding *binding = find_local(infer, &call.head->as.name);
    bool marked =
        binding ? binding->no_return
                : callee->kind == EXPR_GLOBAL && callee->as.global.definition->attributes.no_return.present;
    return marked && call.args.len == type_arrows(resolve_deep(infer, callee->type, call.span));
}

static Expr *never(Infer *infer, Expr *call, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_NEVER, call->span, expected);
    expr->as.operand = call;
    return expr;
}

// The arrow that each argument goes to. It stops short where the callee takes no more.
static TypeList arrows_for(Infer *infer, Call call, const Type *type) {
    TypeList arrows = {};
    VEC_EACH (arg, call.args) {
        type = resolve(infer, type);
        if (type->kind == TYPE_UNKNOWN) {
            Mode mode = (*arg)->kind == AST_EXPR_INOUT ? MODE_INOUT : MODE_BORROW;
            const Type *param = fresh_type(infer), *result = fresh_type(infer);
            const Type *arrow = type_function(infer->types, mode, param, result, fresh_effect(infer));
            unify(infer, type, arrow);
            type = arrow;
        }
        if (type->kind != TYPE_FUNCTION) break;
        VEC_PUSH(infer->arena, &arrows, type);
        type = function_result(type);
    }
    return arrows;
}

// Adds the `using` argument where the call leaves it out. False if there is none to add.
static bool supply_capability(Infer *infer, Call *call, const Expr *callee) {
    const Binding *binding = is_name(call->head) ? find_local(infer, &call->head->as.name) : nullptr;
    const Scheme *scheme = binding ? binding->scheme
                           : is_name(call->head) && callee->kind == EXPR_GLOBAL
                               ? &callee->as.global.definition->scheme
                               : nullptr;
    if (!scheme || !scheme->has_using
        || passes_capability(infer, call->args.len ? call->args.items[0] : nullptr, call->args.len,
                             scheme->type))
        return true;
    Local *capability = capability_in_scope(infer, call->head->as.name.symbol, call->head->span);
    if (!capability) return false;
    AstName name = made_up_name(infer, call->head->span);
    scope_add(infer, name.symbol, capability);
    Arguments args = {};
    VEC_PUSH(infer->arena, &args, syntax_name(infer, name));
    VEC_EACH (arg, call->args)
        VEC_PUSH(infer->arena, &args, *arg);
    call->args = args;
    return true;
}

static Expr *check_arguments(Infer *infer, Call call, Expr *callee, const Type *expected) {
    if (!supply_capability(infer, &call, callee))
        return check_regardless(infer, call, expr_failed(infer, call.span), expected);
    bool ends = never_returns(infer, callee, call);
    if (call.args.len == 0) return ends ? never(infer, callee, expected) : fit(infer, callee, expected);
    TypeList arrows = arrows_for(infer, call, callee->type);
    if (arrows.len < call.args.len) {
        bool explained = resolve_deep(infer, callee->type, call.span)->has_error;
        Expr *failure =
            explained ? expr_failed(infer, call.span) : report_surplus(infer, call, arrows.len, callee->type);
        return check_regardless(infer, call, failure, expected);
    }
    refuse_partial_borrow(infer, call, arrows);

    Expr *expr = expr_new(infer, EXPR_CALL, call.span, function_result(VEC_LAST(arrows)));
    expr->as.call.callee = callee;
    expr->as.call.site = call.site;
    Expr **args = ARENA_ARRAY(infer->arena, Expr *, arrows.len);
    expr->as.call.args = (ExprList){args, arrows.len, arrows.len};
    // The result and the plain arguments go first, so that a lambda knows the types of its parameters.
    if (!ends) fit(infer, expr, expected);
    for (int lambdas = 0; lambdas <= 1; lambdas++)
        for (uint32_t i = 0; i < arrows.len; i++)
            if ((call.args.items[i]->kind == AST_EXPR_LAMBDA) == lambdas)
                args[i] = check_argument(infer, call.args.items[i], arrows.items[i], callee);
    VEC_EACH (arrow, arrows)
        perform(infer, function_effect(*arrow), call.span,
                is_name(call.head) ? call.head->as.name.symbol : nullptr);
    return ends ? never(infer, expr, expected) : expr;
}

static Expr *check_ordinary(Infer *infer, Call call, const Type *expected) {
    Expr *callee =
        is_name(call.head) ? infer_variable(infer, &call.head->as.name) : infer_expr(infer, call.head);
    return check_arguments(infer, call, callee, expected);
}

Expr *call_checked(Infer *infer, const Definition *callee, ExprList args, Span span) {
    Expr *function = infer_definition(infer, callee, span);
    Expr *expr = expr_new(infer, EXPR_CALL, span, function->type);
    expr->as.call.callee = function;
    expr->as.call.site = span;
    VEC_EACH (arg, args) {
        VEC_PUSH(infer->arena, &expr->as.call.args, fit(infer, *arg, function_param(expr->type)));
        expr->type = function_result(expr->type);
    }
    return expr;
}

// Constructors and intrinsics

static Expr *check_construct(Infer *infer, Call call, const Constructor *constructor, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_CONSTRUCT, call.span, fresh_data(infer, constructor->data));
    expr->as.construct.tag = constructor->tag;
    if (type_is_union(expr->type))
        diag_help(
            INFER_ERROR(infer, "union", call.span, "a union is made from exactly one field, by its name"),
            "write `%s { %s = ... }`", constructor->name->text, constructor->fields.items[0].name->text);
    fit(infer, expr, expected);
    TypeList packed = fresh_packed(infer, constructor, expr->type, call.span);
    for (uint32_t i = 0; i < call.args.len; i++) {
        Expr *value = check_expr(infer, call.args.items[i],
                                 constructor_field_at(infer, constructor, expr->type, i, packed));
        VEC_PUSH(infer->arena, &expr->as.construct.fields, (FieldValue){i, value});
    }
    return expr;
}

static Expr *check_logic(Infer *infer, Call call, ExprKind kind, const Type *expected) {
    Expr *expr = fit(infer, expr_new(infer, kind, call.span, infer->builtin->boolean), expected);
    expr->as.logic.left = check_expr(infer, call.args.items[0], expr->type);
    expr->as.logic.right = check_expr(infer, call.args.items[1], expr->type);
    return expr;
}

static Expr *check_implication(Infer *infer, Call call, const Type *expected) {
    Expr *expr = fit(infer, expr_new(infer, EXPR_IF, call.span, infer->builtin->boolean), expected);
    expr->as.branch.condition = check_expr(infer, call.args.items[0], expr->type);
    expr->as.branch.then = check_expr(infer, call.args.items[1], expr->type);
    expr->as.branch.otherwise = expr_new(infer, EXPR_CONSTRUCT, call.span, expr->type);
    expr->as.branch.otherwise->as.construct.tag = TAG_TRUE;
    return expr;
}

static Expr *check_ownership(Infer *infer, Call call, ExprKind kind, const Type *expected) {
    const AstExpr *written = call.args.items[0];
    Expr *operand = kind == EXPR_SHARE ? check_expr(infer, written, expected) : infer_expr(infer, written);
    Expr *expr = expr_new(infer, kind, call.span, kind == EXPR_SHARE ? operand->type : infer->builtin->unit);
    expr->as.operand = operand;
    return kind == EXPR_SHARE ? expr : fit(infer, expr, expected);
}

static Expr *check_fun_ptr(Infer *infer, Call call, const Type *expected) {
    const Type *pointer = fresh_data(infer, infer->builtin->fun_ptr);
    expect_type(infer, pointer, expected, call.span);
    Expr *expr = check_expr(infer, call.args.items[0], pointer->args.items[0]);
    DefinitionKind kind = expr->kind == EXPR_GLOBAL ? expr->as.global.definition->kind : DEFINITION_METHOD;
    if (kind == DEFINITION_FUNCTION || kind == DEFINITION_FOREIGN) {
        expr->kind = EXPR_FUN_PTR;
        expr->type = pointer;
    } else if (!expr->type->has_error) {
        Diag *diag =
            INFER_ERROR(infer, "ffi-type", expr->span, "`FunPtr.of` takes the name of a top-level function");
        diag_help(diag,
                  "a C function pointer has no room for captured values: pass those through a `RawPtr`");
    }
    return expr;
}

// Whether it makes no difference when, or how often, an expression is evaluated.
// A deep one is taken not to be, so that a long chain is not searched again at each link.
static bool is_inert(Infer *infer, const AstExpr *written, uint32_t depth) {
    enum { MAX_DEPTH = 16 };
    if (depth > MAX_DEPTH) return false;
    if (written->kind == AST_EXPR_LITERAL || written->kind == AST_EXPR_LAMBDA) return true;
    if (written->kind == AST_EXPR_RIGHT_SECTION)
        return is_inert(infer, written->as.section.operand, depth + 1);
    Call call = call_of(infer, written, (Call){}, 0);
    if (!is_name(call.head)) return false;
    const Binding *local = find_local(infer, &call.head->as.name);
    const Entity *entity = find_global(infer, &call.head->as.name);
    uint32_t takes = 0;
    if (local) return call.args.len == 0 && local->local->kind == LOCAL_VALUE && !local->effect;
    if (entity && entity->kind == ENTITY_DEFINITION) takes = entity->as.definition->arity;
    if (entity && entity->kind == ENTITY_CONSTRUCTOR) takes = written_field_count(entity->as.constructor);
    if (entity && entity->kind == ENTITY_INTRINSIC) takes = entity->as.intrinsic == INTRINSIC_COMPOSE ? 3 : 1;
    VEC_EACH (arg, call.args)
        if (call.args.len >= takes || !is_inert(infer, *arg, depth + 1)) return false;
    return takes > 0;
}

// What a lambda of the language's making should say for an operand, so that it is computed once and
// beforehand.
static const AstExpr *computed_before(Infer *infer, const AstExpr *operand, StmtList *before) {
    if (is_inert(infer, operand, 0)) return operand;
    Expr *value = infer_expr(infer, operand);
    AstName name = made_up_name(infer, operand->span);
    Local *local = local_new(infer, LOCAL_VALUE, nullptr, operand->span, value->type);
    scope_add(infer, name.symbol, local);
    VEC_PUSH(infer->arena, before, (Stmt){STMT_LET, operand->span, pattern_bind(infer, local), value});
    return syntax_name(infer, name);
}

// `(f . g) x` is `f (g x)`, and `f . g` alone is a lambda that makes that call.
static Expr *check_composition(Infer *infer, Call call, const Type *expected) {
    const AstExpr *outer = call.args.items[0], *inner = call.args.items[1];
    if (call.args.len > 2) {
        call.args.items[2] = syntax_apply(infer, inner, call.args.items[2], inner->span);
        return check_applied(infer, call_of(infer, outer, call, 2), expected);
    }
    uint32_t scope = infer->in_scope.len;
    StmtList before = {};
    outer = computed_before(infer, outer, &before);
    inner = computed_before(infer, inner, &before);
    AstExpr *lambda = syntax(infer, (AstExpr){AST_EXPR_LAMBDA, call.span});
    const AstExpr *argument = syntax_apply(infer, inner, add_parameter(infer, lambda), inner->span);
    lambda->as.lambda.body = syntax_apply(infer, outer, argument, outer->span);
    Expr *function = check_expr(infer, lambda, expected);
    scope_leave(infer, scope);
    return expr_block(infer, before, function, call.span);
}

// The import that calls a pointer to a function with these arrows. It is generic in each of their types, and
// is an import like any other, so every analysis knows that it may do whatever C does.
static const Definition *indirect_import(Infer *infer, TypeList arrows, Span span) {
    Checker *checker = infer->checker;
    Types *types = infer->types;
    Definition *import =
        ARENA_NEW(checker->arena, Definition, DEFINITION_FOREIGN, checker_symbol(checker, "FunPtr.call"),
                  span, infer->definition->module, checker->definition_count++, .arity = arrows.len + 1,
                  .state = ARENA_NEW(checker->arena, DefinitionState, .has_scheme = true));
    import->symbol = import->name;
    import->foreign.is_indirect = true;
    const Type *type = type_param(types, arrows.len);
    for (uint32_t i = arrows.len; i-- > 0;)
        type = type_function(types, arrows.items[i]->mode, type_param(types, i), type,
                             i + 1 == arrows.len ? infer->builtin->io : infer->builtin->pure);
    for (uint32_t i = 0; i <= arrows.len; i++) {
        VEC_PUSH(checker->arena, &import->scheme.params,
                 checker_symbol(checker, arena_format(infer->arena, "a%u", i)));
        VEC_PUSH(checker->arena, &import->scheme.arities, 0);
        VEC_PUSH(checker->arena, &import->foreign.params, FOREIGN_BORROW);
    }
    import->scheme.effect = infer->builtin->pure;
    import->scheme.type = type_function(
        types, MODE_BORROW, type_data_of(types, infer->builtin->fun_ptr, type), type, infer->builtin->pure);
    return import;
}

// The pointer's type says how many arguments it takes; where that is not known yet, the call does.
static Expr *check_pointer_call(Infer *infer, Call call, const Type *expected) {
    Expr *pointer = infer_expr(infer, call.args.items[0]);
    const Type *wanted = fresh_data(infer, infer->builtin->fun_ptr);
    bool is_pointer = expect_type(infer, pointer->type, wanted, pointer->span);
    call.args = (Arguments){call.args.items + 1, call.args.len - 1, 0};
    const Type *type = resolve(infer, wanted->args.items[0]);
    TypeList arrows = type->kind == TYPE_UNKNOWN ? arrows_for(infer, call, type) : (TypeList){};
    for (; type->kind == TYPE_FUNCTION; type = resolve(infer, function_result(type)))
        VEC_PUSH(infer->arena, &arrows, type);
    if (!arrows.len) {
        if (is_pointer && !resolve_deep(infer, pointer->type, call.span)->has_error)
            diag_help(INFER_ERROR(infer, "ffi-type", pointer->span,
                                  "`FunPtr.call` needs the type of this function"),
                      "give the arguments too: a function of none takes `()`");
        return check_regardless(infer, call, expr_failed(infer, call.span), expected);
    }
    Expr *import = expr_new(infer, EXPR_GLOBAL, call.head->span, nullptr);
    import->as.global.definition = indirect_import(infer, arrows, call.head->span);
    TypeList *type_args = &import->as.global.type_args;
    VEC_EACH (arrow, arrows)
        VEC_PUSH(infer->checker->arena, type_args, function_param(*arrow));
    VEC_PUSH(infer->checker->arena, type_args, function_result(VEC_LAST(arrows)));
    import->type = type_substitute(infer->types, import->as.global.definition->scheme.type, *type_args);
    // Whatever effect the pointer's type has, the call does IO.
    Expr *function = expr_new(infer, EXPR_CALL, call.span, function_result(import->type));
    function->as.call.callee = import;
    function->as.call.site = call.site;
    VEC_PUSH(infer->checker->arena, &function->as.call.args, pointer);
    if (!call.args.len) refuse_partial_borrow(infer, call, TYPE_LIST(import->type));
    return check_arguments(infer, call, function, expected);
}

static Expr *check_intrinsic(Infer *infer, Call call, Intrinsic intrinsic, const Type *expected) {
    switch (intrinsic) {
    case INTRINSIC_AND:
        return check_logic(infer, call, EXPR_AND, expected);
    case INTRINSIC_OR:
        return check_logic(infer, call, EXPR_OR, expected);
    case INTRINSIC_IMPLIES:
        return check_implication(infer, call, expected);
    case INTRINSIC_APPLY:
        return check_applied(infer, call_of(infer, call.args.items[0], call, 1), expected);
    case INTRINSIC_COMPOSE:
        return check_composition(infer, call, expected);
    case INTRINSIC_CLOSED_RANGE:
        return check_construct(infer, call, infer->items->closed_range->constructors.items, expected);
    case INTRINSIC_RANGE:
        return check_construct(infer, call, infer->items->range->constructors.items, expected);
    case INTRINSIC_SHARE:
        return check_ownership(infer, call, EXPR_SHARE, expected);
    case INTRINSIC_DROP:
        return check_ownership(infer, call, EXPR_DROP, expected);
    case INTRINSIC_FORGET:
        return check_ownership(infer, call, EXPR_FORGET, expected);
    case INTRINSIC_FUN_PTR:
        return check_fun_ptr(infer, call, expected);
    case INTRINSIC_FUN_PTR_CALL:
        return check_pointer_call(infer, call, expected);
    }
    internal_error("corrupt intrinsic %d", (int)intrinsic);
}

// What is for the prover

// `Prelude.name (\_ -> a) (\_ -> b)`
static Expr *check_delayed(Infer *infer, const Definition *callee, Call call, const Type *expected) {
    AstName name = {checker_symbol(infer->checker, "Prelude"), callee->name, call.site, true};
    call.head = syntax_name(infer, name);
    VEC_EACH (arg, call.args) {
        AstExpr *lambda =
            syntax(infer, (AstExpr){AST_EXPR_LAMBDA, (*arg)->span, .as.lambda.body = (AstExpr *)*arg});
        add_parameter(infer, lambda);
        *arg = lambda;
    }
    return check_ordinary(infer, call, expected);
}

static Expr *check_named(Infer *infer, Call call, const Definition *callee, const Type *expected) {
    if (callee->is_detection) return report_misplaced_detection(infer, call.span);
    bool omits_capability = callee->scheme.has_using
                            && !passes_capability(infer, call.args.len ? call.args.items[0] : nullptr,
                                                  call.args.len, callee->scheme.type);
    if (callee->purpose >= PURPOSE_PROOF && call.args.len + omits_capability < callee->state->written_params)
        INFER_ERROR(infer, "bad-proof", call.span, "`%s` is cited with all of its %u argument%s",
                    callee->name->text, callee->state->written_params, plural(callee->state->written_params));
    bool compares = infer->definition->purpose == PURPOSE_CLAIM
                    && infer->frame->name == infer->definition->name
                    && callee->class == infer->items->equal->class && call.args.len == 2;
    if (!compares) return check_ordinary(infer, call, expected);
    Expr *same = check_delayed(infer, infer->items->same_outcome, call, expected);
    if (callee == infer->items->equal) return same;
    return call_checked(infer, names_required(infer->checker, SPACE_VALUES, "not")->as.definition,
                        EXPR_LIST(same), call.span);
}

// The `as` of `n as F64`, which is then the one mistake to report. May be null.
static const AstName *foreign_infix(Infer *infer, Call call) {
    for (uint32_t i = 0; i + 1 < call.args.len; i++) {
        if (call.args.items[i]->kind != AST_EXPR_VARIABLE) continue;
        const AstName *name = &call.args.items[i]->as.name;
        if (habits_is_infix(name->symbol) && !find_local(infer, name) && !find_global(infer, name))
            return name;
    }
    return nullptr;
}

static Expr *check_applied(Infer *infer, Call call, const Type *expected) {
    const AstName *infix = foreign_infix(infer, call);
    if (infix) return fit(infer, infer_variable(infer, infix), expected);
    const Entity *entity = is_name(call.head) ? find_global(infer, &call.head->as.name) : nullptr;
    if (!entity) return check_ordinary(infer, call, expected);
    if (entity->kind == ENTITY_DEFINITION) return check_named(infer, call, entity->as.definition, expected);
    bool constructs = entity->kind == ENTITY_CONSTRUCTOR;
    if (constructs && entity->as.constructor->data->broken)
        return check_regardless(infer, call, expr_failed(infer, call.span), expected);

    uint32_t takes = constructs                                ? written_field_count(entity->as.constructor)
                     : entity->as.intrinsic <= INTRINSIC_RANGE ? 2
                                                               : 1;
    bool takes_more = !constructs
                      && (entity->as.intrinsic == INTRINSIC_APPLY || entity->as.intrinsic == INTRINSIC_COMPOSE
                          || entity->as.intrinsic == INTRINSIC_FUN_PTR_CALL);
    if (call.args.len > 1 && !constructs && entity->as.intrinsic == INTRINSIC_SHARE) {
        call.head = syntax_apply(infer, call.head, call.args.items[0], call.head->span);
        call.args = (Arguments){call.args.items + 1, call.args.len - 1, 0};
        return check_ordinary(infer, call, expected);
    }
    if (call.args.len > takes && !takes_more)
        return check_regardless(infer, call, report_surplus(infer, call, takes, nullptr), expected);
    if (call.args.len < takes) {
        call.head = syntax_saturated(infer, call.head, takes, call.head->span);
        return check_ordinary(infer, call, expected);
    }
    return constructs ? check_construct(infer, call, entity->as.constructor, expected)
                      : check_intrinsic(infer, call, entity->as.intrinsic, expected);
}

// `(+ e)` computes `e` once, and is then `\x -> x + e`.
static Expr *check_right_section(Infer *infer, const AstExpr *written, const Type *expected) {
    uint32_t scope = infer->in_scope.len;
    StmtList before = {};
    const AstExpr *operand = computed_before(infer, written->as.section.operand, &before);
    AstExpr *lambda = syntax(infer, (AstExpr){AST_EXPR_LAMBDA, written->span});
    AstExpr *left = add_parameter(infer, lambda);
    lambda->as.lambda.body =
        syntax(infer, (AstExpr){AST_EXPR_BINARY, written->span,
                                .as.binary = {written->as.section.op, left, (AstExpr *)operand}});
    Expr *function = check_expr(infer, lambda, expected);
    scope_leave(infer, scope);
    return expr_block(infer, before, function, written->span);
}

Expr *check_call(Infer *infer, const AstExpr *written, const Type *expected) {
    if (written->kind == AST_EXPR_RIGHT_SECTION) return check_right_section(infer, written, expected);
    return check_applied(infer, call_of(infer, written, (Call){.span = written->span}, 0), expected);
}
