// Expressions: the choice among their kinds, and those that build or take apart data.
#include "syntax/parse.h"
#include "types/infer/infer.h"

static AstFixity fixity_of(void *infer, const AstOperator *op) {
    const Entity *entity = find_global(infer, &op->name);
    return entity ? entity->fixity : DEFAULT_FIXITY;
}

const AstExpr *group_operators(Infer *infer, const AstExpr *written) {
    while (written->kind == AST_EXPR_CHAIN)
        written = ast_resolve_chain(infer->checker->program->context, written, fixity_of, infer);
    return written;
}

static Expr *check_negation(Infer *infer, const AstExpr *written, const Type *expected) {
    const AstExpr *operand = written->as.operand;
    if (operand->kind == AST_EXPR_LITERAL && operand->as.literal.kind <= AST_LITERAL_FLOAT
        && !operand->as.literal.negative) {
        AstLiteral literal = operand->as.literal;
        literal.negative = true;
        return check_literal(infer, literal, written->span, expected);
    }
    return call_checked(infer, infer->items->negate, EXPR_LIST(check_expr(infer, operand, expected)),
                        written->span);
}

static Expr *infer_piece(Infer *infer, const AstExpr *piece) {
    bool is_text = piece->kind == AST_EXPR_LITERAL && piece->as.literal.kind == AST_LITERAL_STRING;
    return is_text ? check_expr(infer, piece, infer->builtin->string) : infer_expr(infer, piece);
}

static Expr *check_interpolation(Infer *infer, const AstExpr *written, const Type *expected) {
    Span span = written->span;
    Expr *first = infer_piece(infer, written->as.items.items[0]);
    Expr *begun = call_checked(infer, infer->items->text_begin, EXPR_LIST(first), first->span);
    Local *text = local_new(infer, LOCAL_VAR, nullptr, span, begun->type);
    StmtList statements = {};
    VEC_PUSH(infer->arena, &statements, (Stmt){STMT_VAR, span, pattern_bind(infer, text), begun});
    for (uint32_t i = 1; i < written->as.items.len; i++) {
        Expr *part = infer_piece(infer, written->as.items.items[i]);
        Expr *lent = expr_new(infer, EXPR_INOUT, span, text->type);
        lent->as.operand = expr_local(infer, text, span);
        Expr *append = call_checked(infer, infer->items->text_append, EXPR_LIST(lent, part), part->span);
        VEC_PUSH(infer->arena, &statements, (Stmt){STMT_EXPR, part->span, .value = append});
    }
    Expr *result =
        call_checked(infer, infer->items->text_end, EXPR_LIST(expr_local(infer, text, span)), span);
    return fit(infer, expr_block(infer, statements, result, span), expected);
}

static Expr *check_lambda(Infer *infer, const AstExpr *written, const Type *expected) {
    AstPatternList parameters = written->as.lambda.parameters;
    Expr *expr = expr_new(infer, EXPR_LAMBDA, written->span, expected);
    expr->as.lambda = check_function(infer, clause_of(infer, parameters, written->as.lambda.body), expected,
                                     nullptr, nullptr, written->span);
    return expr;
}

static Expr *check_let(Infer *infer, const AstExpr *written, const Type *expected) {
    uint32_t scope = infer->in_scope.len;
    StmtList statements = {};
    check_bindings(infer, written->as.let.bindings, false, &statements);
    Expr *body = check_expr(infer, written->as.let.body, expected);
    scope_leave(infer, scope);
    return expr_block(infer, statements, body, written->span);
}

// Data

static Expr *check_tuple(Infer *infer, const AstExpr *written, const Type *expected) {
    TypeList types = {};
    for (uint32_t i = 0; i < written->as.items.len; i++)
        VEC_PUSH(infer->arena, &types, fresh_type(infer));
    Expr *expr =
        fit(infer, expr_new(infer, EXPR_CONSTRUCT, written->span, type_tuple(infer->types, types)), expected);
    for (uint32_t i = 0; i < types.len; i++)
        VEC_PUSH(infer->arena, &expr->as.construct.fields,
                 (FieldValue){i, check_expr(infer, written->as.items.items[i], types.items[i])});
    return expr;
}

static Expr *check_list(Infer *infer, const AstExpr *written, const Type *expected) {
    const Type *element = fresh_type(infer);
    want(infer, (Wanted){.kind = WANTED_ELEMENTS,
                         .span = written->span,
                         .subject = expected,
                         .other = element,
                         .count = written->as.items.len});
    Expr *expr = expr_new(infer, EXPR_ELEMENTS, written->span, expected);
    VEC_EACH (item, written->as.items)
        VEC_PUSH(infer->arena, &expr->as.elements, check_expr(infer, *item, element));
    return expr;
}

// Gives the set of their names.
static Map refuse_repeated_fields(Infer *infer, AstFieldValueList fields) {
    Map seen = {};
    VEC_EACH (field, fields) {
        const AstFieldValue *first = map_get(&seen, field->name.symbol->id);
        if (first)
            report_duplicate(errors_at(infer, field->name.span), "field", field->name.symbol,
                             first->name.span, field->name.span);
        map_put(infer->arena, &seen, field->name.symbol->id, field);
    }
    return seen;
}

static void refuse_missing_fields(Infer *infer, const Constructor *constructor, const Map *given, Span span) {
    Buffer missing = {.arena = infer->arena};
    const Field *first = constructor->fields.items;
    for (const Field *field = first; field != first + written_field_count(constructor); field++)
        if (!field->name || !map_get(given, field->name->id))
            buffer_format(&missing, "%s`%s`", missing.len ? ", " : "", field->name ? field->name->text : "_");
    if (missing.len == 0 || constructor->data->broken) return;
    Diag *diag = INFER_ERROR(infer, "missing-field", span, "this `%s` has no value for %s",
                             constructor->name->text, buffer_text(&missing).bytes);
    diag_help(diag, "give every field, or start from another record: `old { field = value }`");
}

static void require_one_field(Infer *infer, const Constructor *constructor, uint32_t given, Span span) {
    if (given == 1) return;
    Diag *diag = INFER_ERROR(infer, "union", span, "a union is made from exactly one field, by its name");
    diag_help(diag, "write `%s { %s = ... }`; its other bytes are then zero", constructor->name->text,
              constructor->fields.items[0].name->text);
}

static Expr *check_record(Infer *infer, const AstExpr *written, const Type *expected) {
    const Constructor *constructor = find_constructor(infer, &written->as.record.name);
    const Type *type = constructor ? fresh_data(infer, constructor->data) : infer->builtin->error;
    Expr *expr = fit(infer, expr_new(infer, EXPR_CONSTRUCT, written->span, type), expected);
    Map given = refuse_repeated_fields(infer, written->as.record.fields);
    TypeList packed = constructor ? fresh_packed(infer, constructor, type, written->span) : (TypeList){};
    bool all_known = constructor != nullptr;
    VEC_EACH (field, written->as.record.fields) {
        uint32_t position = 0;
        bool known = constructor && record_find_field(infer, constructor, &field->name, &position);
        const Type *wanted =
            known ? constructor_field_at(infer, constructor, type, position, packed) : infer->builtin->error;
        VEC_PUSH(infer->arena, &expr->as.construct.fields,
                 (FieldValue){position, check_expr(infer, field->value, wanted)});
        all_known &= known;
    }
    if (!all_known) return expr;
    expr->as.construct.tag = constructor->tag;
    if (type_is_union(type))
        require_one_field(infer, constructor, written->as.record.fields.len, written->span);
    else
        refuse_missing_fields(infer, constructor, &given, written->as.record.name.span);
    return expr;
}

static const Type *want_field(Infer *infer, const Type *record, const AstName *name, uint32_t *position) {
    const Type *type = fresh_type(infer);
    want(infer, (Wanted){.kind = WANTED_FIELD,
                         .span = name->span,
                         .subject = record,
                         .other = type,
                         .name = name->symbol,
                         .field = position});
    return type;
}

static Expr *check_update(Infer *infer, const AstExpr *written, const Type *expected) {
    AstFieldValueList fields = written->as.update.fields;
    Expr *expr = expr_new(infer, EXPR_UPDATE, written->span, expected);
    expr->as.construct.base = check_expr(infer, written->as.update.record, expected);
    refuse_repeated_fields(infer, fields);
    FieldValue *values = expr->as.construct.fields.items = ARENA_ARRAY(infer->arena, FieldValue, fields.len);
    expr->as.construct.fields.len = expr->as.construct.fields.cap = fields.len;
    for (uint32_t i = 0; i < fields.len; i++) {
        const Type *type = want_field(infer, expected, &fields.items[i].name, &values[i].field);
        values[i].value = check_expr(infer, fields.items[i].value, type);
    }
    return expr;
}

// Parts and places

// An expression's own type, which a place needs exactly: fitting it to an unknown would open its effect.
static Expr *infer_exact(Infer *infer, const AstExpr *written);

static Expr *infer_field(Infer *infer, const AstExpr *written) {
    Expr *expr = expr_new(infer, EXPR_FIELD, written->span, nullptr);
    expr->as.part.base = infer_exact(infer, written->as.field.record);
    expr->type = want_field(infer, expr->as.part.base->type, &written->as.field.name, &expr->as.part.field);
    return expr;
}

static Expr *infer_index(Infer *infer, const AstExpr *collection, const AstExpr *index, const AstExpr *end,
                         Span span) {
    const Type *element = fresh_type(infer);
    const Type *type = end ? type_data_of(infer->types, infer->builtin->slice, element) : element;
    Expr *expr = expr_new(infer, end ? EXPR_CUT : EXPR_INDEX, span, type);
    Expr *base = expr->as.part.base = infer_exact(infer, collection);
    want(infer, (Wanted){.kind = WANTED_INDEX, .span = base->span, .subject = base->type, .other = element});
    expr->as.part.index = check_expr(infer, index, infer->builtin->integer);
    if (end) expr->as.part.end = check_expr(infer, end, infer->builtin->integer);
    return expr;
}

static Expr *infer_exact(Infer *infer, const AstExpr *written) {
    switch (written->kind) {
    case AST_EXPR_FIELD:
        return infer_field(infer, written);
    case AST_EXPR_INDEX:
        return infer_index(infer, written->as.index.collection, written->as.index.index, nullptr,
                           written->span);
    case AST_EXPR_SLICE:
        return infer_index(infer, written->as.slice.collection, written->as.slice.from, written->as.slice.to,
                           written->span);
    default:
        if (written->kind == AST_EXPR_VARIABLE && find_local(infer, &written->as.name))
            return infer_variable(infer, &written->as.name);
        return infer_expr(infer, written);
    }
}

static bool is_changeable(const Expr *root) {
    if (root->kind == EXPR_LOCAL)
        return root->as.local.local->kind != LOCAL_VALUE && root->as.local.local->kind != LOCAL_FUNCTION;
    if (root->kind != EXPR_GLOBAL) return false;
    return root->as.global.definition->kind == DEFINITION_STATIC
           || root->as.global.definition->kind == DEFINITION_REGISTER;
}

// `written` must be something that can be changed.
static Expr *infer_place(Infer *infer, const AstExpr *written, bool may_be_cut) {
    Expr *place = infer_exact(infer, written);
    const Expr *root = may_be_cut && place->kind == EXPR_CUT ? place->as.part.base : place;
    while (root->kind == EXPR_FIELD || root->kind == EXPR_INDEX)
        root = root->as.part.base;
    if (is_changeable(root) || root->type->has_error) return place;
    const Local *local = root->kind == EXPR_LOCAL ? root->as.local.local : nullptr;
    if (local && local->name) {
        Diag *diag =
            INFER_ERROR(infer, "not-a-place", place->span, "`%s` cannot be changed", local->name->text);
        diag_label(diag, local->span, "it is bound here, once and for all");
        diag_help(diag, "declare it with `var`, or make it an `inout` parameter");
    } else {
        Diag *diag = INFER_ERROR(infer, "not-a-place", place->span,
                                 "this is a value, not a place that can be changed");
        diag_note(
            diag,
            "a place is a `var`, an `inout` parameter or a `static var`, or a field or an element of one");
    }
    return place;
}

Expr *infer_inout(Infer *infer, const AstExpr *written) {
    Expr *place = infer_place(infer, written->as.operand, true);
    Expr *expr = expr_new(infer, EXPR_INOUT, written->span, place->type);
    expr->as.operand = place;
    return expr;
}

static Expr *check_borrow(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *operand = check_expr(infer, written->as.operand, expected);
    Expr *expr = expr_new(infer, EXPR_BORROW, written->span, operand->type);
    expr->as.operand = operand;
    return expr;
}

static Expr *refuse_inout(Infer *infer, const AstExpr *written, const Type *expected) {
    Diag *diag = INFER_ERROR(infer, "escaping-borrow", written->span,
                             "`&` lends a place only to an `inout` parameter or a `case`");
    diag_help(diag, "a borrow is never stored or returned: without the `&`, this is the place's value");
    return check_expr(infer, written->as.operand, expected);
}

static Expr *infer_assignment(Infer *infer, const AstExpr *written) {
    Expr *expr = expr_new(infer, EXPR_ASSIGN, written->span, infer->builtin->unit);
    Expr *place = expr->as.assign.place = infer_place(infer, written->as.assign.place, false);
    const Type *operand = place->type, *pure = infer->builtin->pure;
    const AstName *op = &written->as.assign.op;
    if (op->symbol) {
        operand = fresh_type(infer);
        const Type *rest = type_function(infer->types, MODE_BORROW, operand, place->type, pure);
        Expr *combine = expr->as.assign.combine = infer_variable(infer, op);
        fit(infer, combine, type_function(infer->types, MODE_BORROW, place->type, rest, pure));
        if (combine->kind == EXPR_LOCAL)
            INFER_ERROR(infer, "not-a-place", op->span, "a local `%s` cannot update a place: use `:=`",
                        op->symbol->text);
    }
    expr->as.assign.value = check_expr(infer, written->as.assign.value, operand);
    return expr;
}

// The body of a naked function leaves its result where the C convention says, so it has any type.
static Expr *check_asm(Infer *infer, const AstExpr *written, const Type *expected) {
    bool is_naked = infer->definition->attributes.naked.present;
    Expr *expr = expr_new(infer, EXPR_ASM, written->span, is_naked ? expected : infer->builtin->unit);
    expr->as.assembly.text = written->as.assembly.text;
    VEC_EACH (operand, written->as.assembly.operands)
        VEC_PUSH(infer->arena, &expr->as.assembly.operands,
                 ((*operand)->kind == AST_EXPR_INOUT ? infer_inout : infer_expr)(infer, *operand));
    infer->definition->has_assembly = true;
    if (!is_naked) perform(infer, infer->builtin->io, written->span, checker_symbol(infer->checker, "asm"));
    return fit(infer, expr, expected);
}

// `(readLine :: IO String)` says what an action gives.
static Expr *check_annotated(Infer *infer, const AstExpr *written, const Type *expected) {
    const AstType *annotation = written->as.annotated.type;
    if (annotation->kind == AST_TYPE_APPLY && annotation->as.apply.arguments.len == 1
        && annotation->as.apply.head->kind == AST_TYPE_NAME) {
        const Entity *head =
            names_find(infer->checker, infer->module, SPACE_TYPES, &annotation->as.apply.head->as.name);
        if (head && head->kind == ENTITY_IO) annotation = annotation->as.apply.arguments.items[0];
    }
    const Type *type = infer_written(infer, annotation);
    expect_type(infer, type, expected, written->span);
    return check_expr(infer, written->as.annotated.expr, type);
}

Expr *check_expr(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *ghost = check_ghost_expr(infer, written, expected);
    if (ghost) return ghost;
    switch (written->kind) {
    case AST_EXPR_ERROR:
        return fit(infer, expr_failed(infer, written->span), expected);
    case AST_EXPR_LITERAL:
        return check_literal(infer, written->as.literal, written->span, expected);
    case AST_EXPR_INTERPOLATION:
        return check_interpolation(infer, written, expected);
    case AST_EXPR_CHAIN:
        return check_expr(infer, group_operators(infer, written), expected);
    case AST_EXPR_VARIABLE:
    case AST_EXPR_CONSTRUCTOR:
    case AST_EXPR_APPLY:
    case AST_EXPR_BINARY:
    case AST_EXPR_LEFT_SECTION:
    case AST_EXPR_RIGHT_SECTION:
        return check_call(infer, written, expected);
    case AST_EXPR_NEGATE:
        return check_negation(infer, written, expected);
    case AST_EXPR_LAMBDA:
        return check_lambda(infer, written, expected);
    case AST_EXPR_LET:
        return check_let(infer, written, expected);
    case AST_EXPR_DO:
        return check_do(infer, written, expected);
    case AST_EXPR_TUPLE:
        return check_tuple(infer, written, expected);
    case AST_EXPR_LIST:
        return check_list(infer, written, expected);
    case AST_EXPR_RECORD:
        return check_record(infer, written, expected);
    case AST_EXPR_UPDATE:
        return check_update(infer, written, expected);
    case AST_EXPR_FIELD:
    case AST_EXPR_INDEX:
    case AST_EXPR_SLICE:
        return fit(infer, infer_exact(infer, written), expected);
    case AST_EXPR_ANNOTATED:
        return check_annotated(infer, written, expected);
    case AST_EXPR_INOUT:
        return refuse_inout(infer, written, expected);
    case AST_EXPR_BORROW:
        return check_borrow(infer, written, expected);
    case AST_EXPR_ASSIGN:
        return fit(infer, infer_assignment(infer, written), expected);
    case AST_EXPR_ASM:
        return check_asm(infer, written, expected);
    case AST_EXPR_MATCHES:
        return check_pattern_guard(infer, written, expected);
    case AST_EXPR_INVARIANT:
        return check_invariant(infer, written, expected);
    case AST_EXPR_IF:
    case AST_EXPR_CASE:
    case AST_EXPR_WHILE:
    case AST_EXPR_FOR:
    case AST_EXPR_BREAK:
    case AST_EXPR_CONTINUE:
    case AST_EXPR_RETURN:
    case AST_EXPR_TRY:
    case AST_EXPR_REGION:
    case AST_EXPR_CRITICAL:
    case AST_EXPR_THREADS:
    case AST_EXPR_SPAWN:
        return check_control(infer, written, expected);
    }
    internal_error("corrupt expression kind %d", (int)written->kind);
}

Expr *infer_expr(Infer *infer, const AstExpr *written) {
    return check_expr(infer, written, fresh_type(infer));
}
