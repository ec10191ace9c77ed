// Functions and their clauses.
#include "types/infer/infer.h"

static Mode written_mode(const AstPattern *pattern) {
    if (pattern->kind != AST_PATTERN_MODE) return MODE_BORROW;
    return pattern->as.mode.mode == AST_MODE_INOUT  ? MODE_INOUT
           : pattern->as.mode.mode == AST_MODE_SINK ? MODE_SINK
                                                    : MODE_BORROW;
}

const Type *function_outline(Infer *infer, AstPatternList patterns) {
    const Type *type = fresh_type(infer);
    for (uint32_t i = patterns.len; i > 0; i--) {
        const Type *effect = i == patterns.len ? fresh_effect(infer) : infer->builtin->pure;
        type =
            type_function(infer->types, written_mode(patterns.items[i - 1]), fresh_type(infer), type, effect);
    }
    return type;
}

AstClauseList clause_of(Infer *infer, AstPatternList patterns, const AstExpr *body) {
    AstClause clause = {.patterns = patterns,
                        .span = patterns.len ? span_join(patterns.items[0]->span, body->span) : body->span};
    VEC_PUSH(infer->arena, &clause.guards, (AstGuard){.body = (AstExpr *)body, .span = body->span});
    return (AstClauseList){arena_copy(infer->arena, &clause, sizeof clause), 1, 1};
}

static const AstPattern *without_mode(Infer *infer, const AstPattern *written, Mode mode) {
    if (written->kind != AST_PATTERN_MODE) return written;
    if (written_mode(written) == MODE_BORROW) {
        Diag *diag = INFER_ERROR(infer, "misplaced-mode", written->span,
                                 "`unique` marks a parameter of a top-level function");
        diag_help(diag, "here, bind the value with `let unique`");
    } else if (written_mode(written) != mode) {
        Diag *diag = INFER_ERROR(infer, "type-mismatch", written->span,
                                 "the function expected here takes this argument in another way");
        diag_help(diag, "without the word, the parameter takes it as its caller passes it");
    }
    return written->as.mode.pattern;
}

static Pattern *check_column(Infer *infer, Binder *binder, const AstPattern *written, Parameter column,
                             LocalKind inout_kind) {
    written = without_mode(infer, written, column.mode);
    binder->kind = column.mode == MODE_INOUT ? inout_kind : LOCAL_VALUE;
    Pattern *pattern = check_pattern(infer, binder, written, column.type);
    bool is_whole =
        pattern->kind == PATTERN_WILDCARD || (pattern->kind == PATTERN_BIND && pattern->children.len == 0);
    if (binder->kind == LOCAL_INOUT && !is_whole) {
        Diag *diag = INFER_ERROR(infer, "misplaced-mode", written->span,
                                 "an `inout` parameter is bound by a name, not by a pattern");
        diag_help(diag,
                  "name it, and look inside with `case x of`, or with `case &x of` to change its parts");
    }
    return pattern;
}

static bool is_true(const Expr *condition) {
    return condition->kind == EXPR_CONSTRUCT && condition->as.construct.tag == TAG_TRUE;
}

static Clause clause_giving(Infer *infer, Pattern *pattern, uint32_t tag) {
    Expr *answer = expr_new(infer, EXPR_CONSTRUCT, pattern->span, infer->builtin->boolean);
    answer->as.construct.tag = tag;
    Clause clause = {.span = pattern->span};
    VEC_PUSH(infer->arena, &clause.patterns, pattern);
    VEC_PUSH(infer->arena, &clause.bodies, (Guarded){.body = answer});
    return clause;
}

Expr *check_pattern_guard(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_MATCH, written->span, infer->builtin->boolean);
    expr->as.match.is_guard = true;
    const Type *type = (expr->as.match.scrutinee = infer_expr(infer, written->as.matches.value))->type;
    Binder binder = {LOCAL_VALUE};
    Pattern *pattern = check_pattern(infer, &binder, written->as.matches.pattern, type);
    binder_enter_scope(infer, &binder);
    VEC_PUSH(infer->arena, &expr->as.match.clauses, clause_giving(infer, pattern, TAG_TRUE));
    VEC_PUSH(infer->arena, &expr->as.match.clauses,
             clause_giving(infer, pattern_new(infer, PATTERN_WILDCARD, pattern->span, type), TAG_FALSE));
    return fit(infer, expr, expected);
}

ClauseList check_clauses(Infer *infer, AstClauseList written, const Parameter *columns, LocalKind inout_kind,
                         const Type *result) {
    ClauseList clauses = {ARENA_ARRAY(infer->arena, Clause, written.len), 0, written.len};
    VEC_EACH (source, written) {
        Clause *clause = &clauses.items[clauses.len++];
        *clause = (Clause){.span = source->span, .weight = source->weight};
        uint32_t scope = infer->in_scope.len;
        Binder binder = {.clause = clause};
        for (uint32_t i = 0; i < source->patterns.len; i++)
            VEC_PUSH(infer->arena, &clause->patterns,
                     check_column(infer, &binder, source->patterns.items[i], columns[i], inout_kind));
        binder_enter_scope(infer, &binder);
        keep_entry_values(infer, &binder, clause);
        check_bindings(infer, source->where, true, &clause->where);
        uint32_t shared = infer->in_scope.len;
        VEC_EACH (guard, source->guards) {
            Expr *condition =
                guard->condition ? check_expr(infer, guard->condition, infer->builtin->boolean) : nullptr;
            VEC_PUSH(infer->arena, &clause->bodies,
                     (Guarded){condition && !is_true(condition) ? condition : nullptr, guard->weight,
                               check_expr(infer, guard->body, result)});
            scope_leave(infer, shared);
        }
        scope_leave(infer, scope);
    }
    return clauses;
}

static void report_surplus(Infer *infer, AstPatternList patterns, uint32_t takes, const Type *type,
                           Symbol name) {
    const char *shown = show_type(infer, infer->generics, type);
    Span span = patterns.items[takes]->span;
    if (!name && takes == 0) {
        Diag *diag = INFER_ERROR(infer, "type-mismatch", span, "expected `%s`, found a function", shown);
        diag_help(diag, "an argument may be missing");
        return;
    }
    INFER_ERROR(infer, "type-mismatch", span, "%s has %u parameter%s, but its type `%s` has room for %u",
                name ? arena_format(infer->arena, "`%s`", name->text) : "this lambda", patterns.len,
                plural(patterns.len), shown, takes);
}

// Fills in the parameters, the result and the effect.
static void read_type(Infer *infer, Lambda *lambda, AstPatternList patterns, const Type *whole, Symbol name) {
    const Type *rest = whole;
    for (uint32_t i = 0; i < patterns.len; i++) {
        rest = resolve(infer, rest);
        if (rest->kind == TYPE_UNKNOWN) {
            const Type *outline =
                function_outline(infer, (AstPatternList){patterns.items + i, patterns.len - i, 0});
            unify(infer, rest, outline);
            rest = outline;
        }
        if (rest->kind != TYPE_FUNCTION) {
            if (rest->kind != TYPE_ERROR) report_surplus(infer, patterns, i, whole, name);
            infer->failed = true;
            const Type *error = infer->builtin->error;
            rest = type_function(infer->types, written_mode(patterns.items[i]), error, error,
                                 infer->builtin->io);
        }
        VEC_PUSH(infer->arena, &lambda->params,
                 (Parameter){rest->mode, function_param(rest), patterns.items[i]->span});
        lambda->effect = function_effect(rest);
        rest = function_result(rest);
    }
    lambda->result = rest;
}

Lambda *check_function(Infer *infer, AstClauseList clauses, const Type *type, const Type *effect, Symbol name,
                       Span span) {
    Lambda *lambda =
        ARENA_NEW(infer->arena, Lambda, .span = span, .effect = effect, .is_ghost = infer->ghost_depth > 0);
    VEC_PUSH(infer->arena, &infer->lambdas, lambda);
    read_type(infer, lambda, clauses.items[0].patterns, type, name);
    // A faulty signature may have been meant to say `IO`.
    if (lambda->result->kind == TYPE_ERROR) lambda->effect = infer->builtin->io;
    Frame *outer = infer->frame;
    infer->frame = ARENA_NEW(infer->arena, Frame, lambda->result, lambda->effect, name, span);
    lambda->clauses = check_clauses(infer, clauses, lambda->params.items, LOCAL_INOUT, lambda->result);
    infer->frame = outer;
    return lambda;
}
