// Literals: the types that each may have, and its value at the one that it gets.
#include "types/infer/infer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { LAST_ASCII = 127 };

static void want_literal(Infer *infer, AstLiteral literal, Span span, const Type *type) {
    type = resolve(infer, type);
    if (literal.kind == AST_LITERAL_CHAR && literal.as.code_point > LAST_ASCII) {
        expect_type(infer, infer->builtin->character, type, span);
    } else if (literal.kind == AST_LITERAL_CHAR || literal.kind == AST_LITERAL_STRING) {
        want(infer, (Wanted){.kind = literal.kind == AST_LITERAL_CHAR ? WANTED_ASCII : WANTED_TEXT,
                             .span = span,
                             .subject = type});
    } else if (literal.kind == AST_LITERAL_INTEGER ? !type_is_number(type) : !type_is_float(type)) {
        const Class *class =
            literal.kind == AST_LITERAL_INTEGER ? infer->items->num : infer->items->fractional;
        Constraint constraint = {class, type_list_copy(infer->arena, TYPE_LIST(type))};
        want(infer, (Wanted){.kind = WANTED_INSTANCE,
                             .span = span,
                             .constraint = constraint,
                             .origin = ARENA_NEW(infer->arena, Origin, .constraint = constraint,
                                                 .is_literal = true)});
    }
}

Expr *check_literal(Infer *infer, AstLiteral literal, Span span, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_LITERAL, span, expected);
    want_literal(infer, literal, span, expected);
    VEC_PUSH(infer->arena, &infer->literals, (PendingLiteral){literal, expr});
    return expr;
}

Pattern *check_literal_pattern(Infer *infer, AstLiteral literal, Span span, const Type *type,
                               Clause *clause) {
    Pattern *pattern = pattern_new(infer, PATTERN_LITERAL, span, type);
    want_literal(infer, literal, span, type);
    if (literal.kind <= AST_LITERAL_FLOAT && !type_is_number(resolve(infer, type)))
        want_instance(infer, (Constraint){infer->items->equal->class, TYPE_LIST(type)}, span, nullptr);
    VEC_PUSH(infer->arena, &infer->literals, (PendingLiteral){literal, nullptr, pattern, clause});
    return pattern;
}

Pattern *check_range_pattern(Infer *infer, const AstPattern *written, const Type *type) {
    Pattern *pattern = pattern_new(infer, PATTERN_RANGE, written->span, type);
    AstLiteral first = written->as.range.first, last = written->as.range.last;
    if (first.kind == AST_LITERAL_INTEGER)
        want_instance(infer, (Constraint){infer->items->integral, TYPE_LIST(type)}, written->span, nullptr);
    else
        want_literal(infer, last, written->span, type);
    VEC_PUSH(infer->arena, &infer->literals,
             (PendingLiteral){first, .pattern = pattern, .bound = &pattern->literal});
    VEC_PUSH(infer->arena, &infer->literals,
             (PendingLiteral){last, .pattern = pattern, .bound = &pattern->last});
    return pattern;
}

// Values

static Literal integer_value(Infer *infer, AstLiteral literal, const DataDecl *data, Span span) {
    uint64_t highest = UINT64_MAX >> (64 - data->bits + data->is_signed),
             lowest = data->is_signed ? highest + 1 : 0;
    uint64_t magnitude = literal.as.magnitude;
    if (magnitude > (literal.negative ? lowest : highest)) {
        Diag *diag = INFER_ERROR(infer, "literal-range", span, "%s%" PRIu64 " does not fit in `%s`",
                                 literal.negative ? "-" : "", magnitude, data->name->text);
        diag_note(diag, "`%s` runs from %s%" PRIu64 " to %" PRIu64, data->name->text, lowest ? "-" : "",
                  lowest, highest);
        diag_help(diag, "use a wider type, or keep the low bits with `%s.wrapFrom`", data->name->text);
    }
    return (Literal){.bits = literal.negative ? -magnitude : magnitude};
}

static Literal float_value(Infer *infer, AstLiteral literal, const DataDecl *data, Span span) {
    bool is_single = data->bits == 32;
    double value;
    if (literal.kind == AST_LITERAL_INTEGER)
        value = is_single ? (double)(float)literal.as.magnitude : (double)literal.as.magnitude;
    else
        value = is_single ? (double)strtof(literal.as.digits, nullptr) : strtod(literal.as.digits, nullptr);
    if (isinf(value))
        INFER_ERROR(infer, "literal-range", span, "this number is too large for `%s`", data->name->text);
    return (Literal){.real = literal.negative ? -value : value};
}

static void report_binary(Infer *infer, Span span) {
    Diag *diag = INFER_ERROR(infer, "bad-literal", span, "in a `String`, `\\x` goes up to `\\x7F`");
    diag_help(diag,
              "a string is UTF-8: write `\\u{E9}` for a character, or make it bytes: `(\"\\x8b\" :: Bytes)`");
}

static Literal value_at(Infer *infer, AstLiteral literal, const Type *type, Span span) {
    if (literal.is_binary && type == infer->builtin->string) report_binary(infer, span);
    if (literal.kind == AST_LITERAL_STRING) return (Literal){.text = literal.as.string};
    if (literal.kind == AST_LITERAL_CHAR) return (Literal){.bits = literal.as.code_point};
    return type_is_float(type) ? float_value(infer, literal, type->data, span)
                               : integer_value(infer, literal, type->data, span);
}

// A method of a signature with one parameter, whose instance has been wanted already.
static Expr *call_method(Infer *infer, const Definition *method, const Type *type, ExprList args, Span span) {
    TypeList type_args = type_list_copy(infer->arena, TYPE_LIST(type));
    Expr *callee =
        expr_new(infer, EXPR_GLOBAL, span, type_substitute(infer->types, method->scheme.type, type_args));
    callee->as.global = (Reference){method, type_args};
    Expr *call = expr_new(infer, EXPR_CALL, span, callee->type);
    call->as.call.callee = callee;
    call->as.call.site = span;
    VEC_EACH (arg, args) {
        VEC_PUSH(infer->arena, &call->as.call.args, *arg);
        call->type = function_result(call->type);
    }
    return call;
}

static Expr *converted(Infer *infer, AstLiteral literal, const Type *type, Span span) {
    bool is_whole = literal.kind == AST_LITERAL_INTEGER;
    Expr *plain =
        expr_new(infer, EXPR_LITERAL, span, is_whole ? infer->builtin->integer : infer->builtin->f64);
    plain->as.literal = value_at(infer, literal, plain->type, span);
    return call_method(infer, is_whole ? infer->items->from_int : infer->items->from_f64, type,
                       EXPR_LIST(plain), span);
}

static Expr *conjunction(Infer *infer, Expr *left, Expr *right) {
    if (!right) return left;
    Expr *both = expr_new(infer, EXPR_AND, right->span, left->type);
    both->as.logic.left = left;
    both->as.logic.right = right;
    return both;
}

bool literal_may_be_guard(const PendingLiteral *pending) {
    const Clause *clause = pending->clause;
    return clause && (clause->where.len == 0 || !clause->bodies.items[0].condition);
}

// `f 0 = e` becomes `f x | x == fromInt 0 = e`. A `where` may run before the guards, so it moves into the
// body.
static void turn_into_guard(Infer *infer, const PendingLiteral *pending, const Type *type) {
    Pattern *pattern = pending->pattern;
    Clause *clause = pending->clause;
    if (!literal_may_be_guard(pending)) {
        Diag *diag = INFER_ERROR(infer, "type-mismatch", pattern->span,
                                 "this literal must be of a built-in number type");
        diag_help(diag, "give the function a signature with such a type, or compare with `==` in a guard");
        return;
    }
    if (clause->where.len > 0) {
        Expr **body = &clause->bodies.items[0].body;
        *body = expr_block(infer, clause->where, *body, (*body)->span);
        clause->where = (StmtList){};
    }
    clause->guards_literal = true;
    pattern->kind = PATTERN_BIND;
    pattern->local = local_new(infer, LOCAL_VALUE, nullptr, pattern->span, type);
    VEC_EACH (guarded, clause->bodies) {
        ExprList sides = EXPR_LIST(expr_local(infer, pattern->local, pattern->span),
                                   converted(infer, pending->literal, type, pattern->span));
        guarded->condition = conjunction(
            infer, call_method(infer, infer->items->equal, type, sides, pattern->span), guarded->condition);
    }
}

static void finish_bound(Infer *infer, const PendingLiteral *pending, const Type *type) {
    Span span = pending->pattern->span;
    if (type_builtin(type) == BUILTIN_INTEGER || type_builtin(type) == BUILTIN_CHAR)
        *pending->bound = value_at(infer, pending->literal, type, span);
    else if (!infer->failed)
        diag_help(INFER_ERROR(infer, "type-mismatch", span, "a range pattern needs one known integer type"),
                  "give the function a signature with such a type, or compare with `<=` in a guard");
}

void finish_literals(Infer *infer) {
    VEC_EACH (pending, infer->literals) {
        Expr *expr = pending->expr;
        Span span = expr ? expr->span : pending->pattern->span;
        const Type *type = resolve(infer, expr ? expr->type : pending->pattern->type);
        bool is_direct = pending->literal.kind > AST_LITERAL_FLOAT || type_is_float(type)
                         || (pending->literal.kind == AST_LITERAL_INTEGER && type_is_number(type));
        if (pending->bound)
            finish_bound(infer, pending, type);
        else if (is_direct)
            *(expr ? &expr->as.literal : &pending->pattern->literal) =
                value_at(infer, pending->literal, type, span);
        else if (infer->failed)
            continue;
        else if (!expr)
            turn_into_guard(infer, pending, type);
        else {
            const Expr *call = converted(infer, pending->literal, type, span);
            expr->kind = EXPR_CALL;
            expr->as.call = call->as.call;
        }
    }
}
