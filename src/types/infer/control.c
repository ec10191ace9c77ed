// Control flow: branches, loops, and the ways to leave them.
#include "types/declare/constant.h"
#include "types/infer/infer.h"

Expr *infer_discarded(Infer *infer, const AstExpr *written) {
    Expr *value = infer_expr(infer, written);
    VEC_PUSH(infer->arena, &infer->discards, (Discard){value});
    return value;
}

static Expr *as_statement(Infer *infer, const AstExpr *written) {
    Expr *value = infer_discarded(infer, written);
    VEC_LAST(infer->discards).lacks_else = true;
    if (resolve(infer, value->type) == infer->builtin->unit) return value;
    StmtList statements = {};
    VEC_PUSH(infer->arena, &statements, (Stmt){STMT_EXPR, value->span, .value = value});
    return expr_block(infer, statements, expr_unit(infer, value->span), value->span);
}

static void expect_no_value(Infer *infer, Span span, const char *what, const char *help,
                            const Type *expected) {
    if (unify(infer, infer->builtin->unit, expected) == UNIFY_OK) return;
    Diag *diag = INFER_ERROR(infer, "type-mismatch", span, "expected `%s`, but %s gives no value",
                             show_type(infer, infer->generics, expected), what);
    diag_help(diag, "%s", help);
}

static Expr *check_if(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_IF, written->span, expected);
    expr->as.branch.then_weight = written->as.branch.yes_weight;
    expr->as.branch.else_weight = written->as.branch.no_weight;
    expr->as.branch.condition = check_expr(infer, written->as.branch.condition, infer->builtin->boolean);
    if (written->as.branch.no) {
        expr->as.branch.then = check_expr(infer, written->as.branch.yes, expected);
        expr->as.branch.otherwise = check_expr(infer, written->as.branch.no, expected);
        return expr;
    }
    expect_no_value(infer, written->span, "an `if` without `else`", "add an `else`", expected);
    expr->as.branch.then = as_statement(infer, written->as.branch.yes);
    expr->as.branch.otherwise = expr_unit(infer, written->span);
    return expr;
}

static Expr *check_case(Infer *infer, const AstExpr *written, const Type *expected) {
    const AstExpr *subject = written->as.match.scrutinee;
    if (is_detection(infer, subject)) return check_detection(infer, written, expected);
    bool in_place = subject->kind == AST_EXPR_INOUT;
    Expr *expr = expr_new(infer, EXPR_MATCH, written->span, expected);
    Expr *scrutinee = expr->as.match.scrutinee =
        in_place ? infer_inout(infer, subject) : infer_expr(infer, subject);
    if (in_place && scrutinee->as.operand->kind == EXPR_CUT)
        diag_help(INFER_ERROR(infer, "not-a-place", subject->span, "a cut can be lent only to a function"),
                  "match an element, as in `case &xs[i] of`, or pass the cut to an `inout Slice` parameter");
    Parameter column = {in_place ? MODE_INOUT : MODE_BORROW, scrutinee->type, scrutinee->span};
    expr->as.match.clauses =
        check_clauses(infer, written->as.match.alternatives, &column, LOCAL_ALIAS, expected);
    return expr;
}

// Loops

// Whether a `break` leaves it.
static bool check_loop_body(Infer *infer, Expr *expr, const AstExpr *body) {
    Loop loop = {}, *outer = infer->frame->loop;
    infer->frame->loop = &loop;
    expr->as.loop.body = infer_discarded(infer, body);
    infer->frame->loop = outer;
    return loop.has_break;
}

// The name is checked as any other, so that it counts as used.
static void find_bound(Infer *infer, const AstName *name, AstAmount *bound) {
    AstExpr *variable = ARENA_NEW(infer->arena, AstExpr, AST_EXPR_VARIABLE, name->span, .as.name = *name);
    const Expr *found = infer_expr(infer, variable);
    if (found->type->has_error) return;
    if (found->kind == EXPR_LOCAL) variable->kind = AST_EXPR_ERROR;
    infer->failed |=
        !constant_number(infer->checker, infer->module, variable, "a loop's bound", &bound->value);
}

static void report_ending_loop(Infer *infer, Span attribute) {
    Diag *diag =
        INFER_ERROR(infer, "misplaced-attribute", attribute, "this loop can end, so it is not `forever`");
    diag_help(diag, "`#[forever]` stands on a `while True` that has no `break`");
}

static Expr *check_while(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_WHILE, written->span, infer->builtin->unit);
    expr->as.loop.bound = written->as.while_loop.bound;
    expr->as.loop.forever = written->as.while_loop.forever;
    if (written->as.while_loop.bound_name.symbol)
        find_bound(infer, &written->as.while_loop.bound_name, &expr->as.loop.bound);
    Expr *condition = expr->as.loop.subject =
        check_expr(infer, written->as.while_loop.condition, infer->builtin->boolean);
    bool has_break = check_loop_body(infer, expr, written->as.while_loop.body);
    if (has_break || condition->kind != EXPR_CONSTRUCT || condition->as.construct.tag != TAG_TRUE) {
        if (expr->as.loop.forever.present) report_ending_loop(infer, expr->as.loop.forever.span);
        expect_no_value(infer, written->span, "a loop", "put the result after the loop", expected);
        return expr;
    }
    Expr *endless = expr_new(infer, EXPR_NEVER, written->span, expected);
    endless->as.operand = expr;
    return endless;
}

static bool is_range(Infer *infer, const AstExpr *written) {
    const Entity *op =
        written->kind == AST_EXPR_BINARY ? find_global(infer, &written->as.binary.op.name) : nullptr;
    return op && op->kind == ENTITY_INTRINSIC
           && (op->as.intrinsic == INTRINSIC_RANGE || op->as.intrinsic == INTRINSIC_CLOSED_RANGE);
}

// Both give the type of the loop's items.
static const Type *infer_range(Infer *infer, Expr *expr, const AstExpr *range) {
    const Type *counter = fresh_type(infer);
    expr->kind = EXPR_FOR_RANGE;
    expr->as.loop.includes_end =
        find_global(infer, &range->as.binary.op.name)->as.intrinsic == INTRINSIC_CLOSED_RANGE;
    expr->as.loop.subject = check_expr(infer, range->as.binary.left, counter);
    expr->as.loop.end = check_expr(infer, range->as.binary.right, counter);
    want_instance(infer, (Constraint){infer->items->integral, TYPE_LIST(counter)}, range->span,
                  range->as.binary.op.name.symbol);
    return counter;
}

static const Type *infer_iteration(Infer *infer, Expr *expr, const AstExpr *written) {
    const Type *type =
        written->kind == AST_EXPR_LIST ? fresh_data(infer, infer->builtin->slice) : fresh_type(infer);
    Span span = (expr->as.loop.subject = check_expr(infer, written, type))->span;
    Expr *start = expr->as.loop.start = infer_definition(infer, infer->items->start, span);
    Expr *next = expr->as.loop.next = infer_definition(infer, infer->items->next, span);
    TypeList args = start->as.global.type_args;
    for (uint32_t i = 0; i < args.len; i++)
        unify(infer, args.items[i], next->as.global.type_args.items[i]);
    unify(infer, function_param(start->type), type);
    return function_result(function_result(next->type))->args.items[0];
}

static Expr *check_for(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_FOR, written->span, infer->builtin->unit);
    const AstExpr *collection = group_operators(infer, written->as.for_loop.collection);
    const Type *item = is_range(infer, collection) ? infer_range(infer, expr, collection)
                                                   : infer_iteration(infer, expr, collection);
    uint32_t scope = infer->in_scope.len;
    Binder binder = {LOCAL_VALUE};
    expr->as.loop.pattern = check_pattern(infer, &binder, written->as.for_loop.pattern, item);
    binder_enter_scope(infer, &binder);
    check_loop_body(infer, expr, written->as.for_loop.body);
    scope_leave(infer, scope);
    expect_no_value(infer, written->span, "a loop", "put the result after the loop", expected);
    return expr;
}

// Leaving

static Expr *check_jump(Infer *infer, const AstExpr *written, const Type *expected) {
    bool is_break = written->kind == AST_EXPR_BREAK;
    Frame *frame = infer->frame;
    if (frame->loop) {
        frame->loop->has_break |= is_break;
        frame->is_left |= frame->loop == frame->outer_loop;
    } else {
        Diag *diag = INFER_ERROR(infer, "misplaced-jump", written->span, "`%s` is not within a loop",
                                 is_break ? "break" : "continue");
        diag_note(diag, frame->is_arm ? "it cannot leave the alternative that detects a capability"
                                      : "it cannot leave a lambda or a local function");
    }
    return expr_new(infer, is_break ? EXPR_BREAK : EXPR_CONTINUE, written->span, expected);
}

static Expr *check_return(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_RETURN, written->span, expected);
    infer->frame->is_left = true;
    expr->as.operand = check_expr(infer, written->as.operand, infer->frame->result);
    return expr;
}

static Expr *check_try(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_TRY, written->span, expected);
    infer->frame->is_left = true;
    expr->as.operand = infer_expr(infer, written->as.operand);
    want(infer, (Wanted){.kind = WANTED_TRY,
                         .span = written->span,
                         .subject = expr->as.operand->type,
                         .other = expected,
                         .result = infer->frame->result});
    return expr;
}

static Expr *check_region(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_REGION, written->span, expected);
    expr->as.region.name = written->as.region.name.symbol;
    expr->as.region.budget = written->as.region.budget;
    expr->as.region.body = check_expr(infer, written->as.region.body, expected);
    return expr;
}

static Expr *check_critical(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_CRITICAL, written->span, expected);
    perform(infer, infer->builtin->io, written->span, checker_symbol(infer->checker, "critical"));
    expr->as.operand = check_expr(infer, written->as.operand, expected);
    return expr;
}

static Expr *check_threads(Infer *infer, const AstExpr *written, const Type *expected) {
    Expr *expr = expr_new(infer, EXPR_THREADS, written->span, expected);
    perform(infer, infer->builtin->io, written->span, checker_symbol(infer->checker, "threads"));
    expr->as.threads.first_local = infer->locals.len;
    infer->frame->threads++;
    expr->as.threads.body = check_expr(infer, written->as.operand, expected);
    infer->frame->threads--;
    return expr;
}

static void report_lone_spawn(Infer *infer, Span span) {
    Diag *diag = INFER_ERROR(infer, "misplaced-spawn", span, "`spawn` is not within a `threads` block");
    diag_note(diag,
              "the block must be in the same function, and a lambda or a `spawn` is a function of its own");
    diag_help(diag, "put `threads do` around it, which waits for the thread");
}

static Expr *check_spawn(Infer *infer, const AstExpr *written, const Type *expected) {
    const BuiltinTypes *builtin = infer->builtin;
    Frame *outer = infer->frame;
    if (outer->threads == 0) report_lone_spawn(infer, written->span);
    expect_no_value(infer, written->span, "`spawn`", "leave the result in a `var`, or send it on a `Channel`",
                    expected);
    infer->frame = ARENA_NEW(infer->arena, Frame, builtin->unit, builtin->io, nullptr, written->span);
    Expr *body = as_statement(infer, written->as.operand);
    infer->frame = outer;
    Expr *expr = expr_new(infer, EXPR_SPAWN, written->span, builtin->unit);
    expr->as.operand = expr_new(infer, EXPR_LAMBDA, written->span, builtin->unit);
    expr->as.operand->as.lambda = lambda_of(infer, (PatternList){}, body, builtin->io);
    return expr;
}

Expr *check_control(Infer *infer, const AstExpr *written, const Type *expected) {
    switch (written->kind) {
    case AST_EXPR_IF:
        return check_if(infer, written, expected);
    case AST_EXPR_CASE:
        return check_case(infer, written, expected);
    case AST_EXPR_WHILE:
        return check_while(infer, written, expected);
    case AST_EXPR_FOR:
        return check_for(infer, written, expected);
    case AST_EXPR_RETURN:
        return check_return(infer, written, expected);
    case AST_EXPR_TRY:
        return check_try(infer, written, expected);
    case AST_EXPR_CRITICAL:
        return check_critical(infer, written, expected);
    case AST_EXPR_THREADS:
        return check_threads(infer, written, expected);
    case AST_EXPR_SPAWN:
        return check_spawn(infer, written, expected);
    case AST_EXPR_REGION:
        return check_region(infer, written, expected);
    default:
        return check_jump(infer, written, expected);
    }
}
