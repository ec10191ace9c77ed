// Conditions, blocks, regions, and the expressions that leave them.
#include "core/lower/body.h"
#include "core/lower/weights.h"
#include "core/weight.h"

void lower_trap_unless(Body *body, VarId condition, const char *cause, Span span) {
    Builder *builder = builder_at(body, span);
    BlockId holds = build_block(builder), fails = build_block(builder);
    build_branch(builder, condition, holds, fails);
    builder->block = fails;
    VarId message = lower_literal(body, builtins(body)->string, (Literal){.text = text_of(cause)}, span);
    build_primitive(builder, PRIM_PANIC, nullptr, builtins(body)->unit, CORE_VARS(message));
    builder->block = holds;
}

Outcome outcome_new(Body *body, Weight weight) {
    return (Outcome){.block = build_block(&body->builder), .weight = weight};
}

void outcome_resume(Body *body, const Outcome *outcome) {
    body_resume(body, outcome->block, !outcome->is_reached);
}

static void add_outcome(Body *body, uint64_t key, Outcome *outcome) {
    build_arm(&body->builder, key, outcome->block)->weight = outcome->weight;
    outcome->is_reached |= !body->reach.is_dead;
}

void lower_branch(Body *body, Operand condition, Outcome *yes, Outcome *no) {
    build_switch(builder_at(body, condition.span), condition.var);
    add_outcome(body, TAG_TRUE, yes);
    add_outcome(body, TAG_FALSE, no);
}

void lower_condition(Body *body, const Expr *condition, Outcome *yes, Outcome *no) {
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR) {
        uint32_t depth = body->cleanups.len;
        Operand value = lower_value(body, condition);
        body_end_scopes(body, depth, NO_VAR);
        lower_branch(body, value, yes, no);
        return;
    }
    // Either outcome can still follow the second test, so the way to it weighs as much as both.
    Outcome undecided = outcome_new(body, weight_sum(yes->weight, no->weight));
    if (condition->kind == EXPR_AND)
        lower_condition(body, condition->as.logic.left, &undecided, no);
    else
        lower_condition(body, condition->as.logic.left, yes, &undecided);
    outcome_resume(body, &undecided);
    lower_condition(body, condition->as.logic.right, yes, no);
}

static void lower_if(Body *body, const Expr *expr, Destination *destination) {
    WeightPair weights = weigh_if(body->unit->warnings, expr);
    Outcome yes = outcome_new(body, weights.yes), no = outcome_new(body, weights.no);
    lower_condition(body, expr->as.branch.condition, &yes, &no);
    outcome_resume(body, &yes);
    lower_to(body, expr->as.branch.then, destination);
    outcome_resume(body, &no);
    lower_to(body, expr->as.branch.otherwise, destination);
}

// The right operand is in tail position.
static void lower_logic(Body *body, const Expr *expr, Destination *destination) {
    bool is_or = expr->kind == EXPR_OR;
    Outcome decided = outcome_new(body, (Weight){}), undecided = outcome_new(body, (Weight){});
    lower_condition(body, expr->as.logic.left, is_or ? &decided : &undecided, is_or ? &undecided : &decided);
    outcome_resume(body, &decided);
    body_finish(body, destination, core_operand(build_bool(&body->builder, is_or), expr->span));
    outcome_resume(body, &undecided);
    lower_to(body, expr->as.logic.right, destination);
}

static void warn_if_unreachable(Body *body, Span span) {
    if (!body->reach.cause.source) return;
    Diag *diag = diag_warning(body->unit->warnings, "unreachable-code", span, "this code can never run");
    diag_label(diag, body->reach.cause, "control does not come back from here");
    diag_help(diag, "remove it, or move it before that");
    body->reach.cause = (Span){};
}

static void lower_storage(Body *body, VarId var, const AstStorage *storage) {
    body_var(body, var)->is_unique |= storage->unique.present;
    if (storage->pin == AST_PIN_NONE) return;
    OperandList args = core_operands(body->unit->program, CORE_VARS(var), storage->pin_span);
    build_instr(builder_at(body, storage->pin_span), builtins(body)->unit,
                (Instr){.op = OP_PIN, .tag = storage->pin, .args = args});
}

// A name gets a variable of its own, which owns its value. Other patterns name the parts of theirs.
static void lower_let(Body *body, const Stmt *statement) {
    uint32_t depth = body->cleanups.len;
    VarId first_new = body->builder.function->vars.len;
    Operand value = lower_value(body, statement->value);
    Var var = *body_var(body, value.var);
    bool is_named = statement->pattern->kind == PATTERN_BIND || statement->storage.unique.present;
    bool is_own = value.var >= first_new && !var.name && (var.is_lent || !is_projection(body, value.var));
    builder_at(body, statement->span);
    if (is_named && !is_own) value.var = lower_op(body, OP_COPY, var.type, value);
    lower_storage(body, value.var, &statement->storage);
    bool is_kept = value.var >= first_new && statement->pattern->kind != PATTERN_WILDCARD;
    if (is_named || !is_kept) body_end_scopes(body, depth, is_kept ? value.var : NO_VAR);
    lower_binding(body, statement->pattern, value);
}

static void report_idle_else(Body *body, const Stmt *statement) {
    Diag *diag = diag_error(body->unit->errors, "let-else", statement->pattern->span,
                            "this pattern always matches, so its `else` would never run");
    diag_help(diag, "remove the `else`");
}

static void report_staying_else(Body *body, const Stmt *statement) {
    Diag *diag = diag_error(body->unit->errors, "let-else", statement->otherwise->span,
                            "the `else` of a `let` must leave, because the pattern's names have no values");
    diag_help(diag, "end it with `return`, `break`, `continue` or `panic`; for a default value, use `case`");
}

static void lower_let_else(Body *body, const Stmt *statement) {
    Destination failure = destination_new(body, DESTINATION_DISCARD), stays = failure;
    if (!lower_test(body, statement->pattern, lower_value(body, statement->value), &failure, (WeightPair){}))
        report_idle_else(body, statement);
    BlockId matched = body->builder.block;
    Reach reach = body->reach;
    typeof(body->cleanups) scopes = body->cleanups;
    body->cleanups.len = failure.depth;
    VEC_UNSHARE(body->unit->scratch, &body->cleanups);
    body_join(body, &failure, nullptr, statement->span);
    lower_to(body, statement->otherwise, &stays);
    if (stays.arrivals.len > 0) report_staying_else(body, statement);
    body->cleanups = scopes;
    body->builder.block = matched;
    body->reach = reach;
}

static void lower_var_statement(Body *body, const Stmt *statement) {
    uint32_t depth = body->cleanups.len;
    Operand value = lower_value(body, statement->value);
    builder_at(body, statement->span);
    VarId slot = lower_op(body, OP_SLOT, body_var(body, value.var)->type, value);
    body_bind(body, statement->pattern->local, core_operand(slot, statement->span));
    lower_storage(body, slot, &statement->storage);
    body_end_scopes(body, depth, slot);
}

static void lower_statement(Body *body, const Stmt *statement) {
    switch (statement->kind) {
    case STMT_EXPR: {
        Destination discard = destination_new(body, DESTINATION_DISCARD);
        lower_to(body, statement->value, &discard);
        body_join(body, &discard, nullptr, statement->span);
        break;
    }
    case STMT_LET:
        (statement->otherwise ? lower_let_else : lower_let)(body, statement);
        break;
    case STMT_VAR:
        lower_var_statement(body, statement);
        break;
    case STMT_FUNCTIONS:
        lift_functions(body, statement);
        break;
    }
}

void lower_statements(Body *body, StmtList statements) {
    VEC_EACH (statement, statements) {
        warn_if_unreachable(body, statement->span);
        lower_statement(body, statement);
    }
}

static void report_return_from_arm(Body *body, const Expr *expr) {
    Diag *diag = diag_error(body->unit->errors, "misplaced-jump", expr->as.block.statements.items[0].span,
                            "`return` or `try` leaves this alternative, so its `case` must end the function");
    diag_note(diag, "the alternative that has the capability is compiled as a function of its own");
    diag_help(diag, "move the `case` into a function, or let it give a value and decide on that");
}

static void lower_block(Body *body, const Expr *expr, Destination *destination) {
    if (expr->as.block.must_be_last && destination->kind != DESTINATION_RETURN) {
        report_return_from_arm(body, expr);
        body_finish(body, destination,
                    core_operand(lower_undefined(body, erased(body, expr->type), expr->span), expr->span));
        return;
    }
    const Expr *result = expr->as.block.result;
    Span outer = body->scope;
    VEC_EACH (statement, expr->as.block.statements) {
        Span span = statement->span;
        body->scope = expr->span;
        if (span.source == expr->span.source && span.end > expr->span.start && span.end <= expr->span.end)
            body->scope.start = span.end;
        lower_statements(body, (StmtList){statement, 1});
    }
    body->scope = outer;
    bool is_unit = result->kind == EXPR_CONSTRUCT && result->type == builtins(body)->unit;
    if (!is_unit) warn_if_unreachable(body, result->span);
    lower_to(body, result, destination);
}

static void lower_region(Body *body, const Expr *expr, Destination *destination) {
    Unit *unit = body->unit;
    Instr enter = {.op = OP_ENTER,
                   .region = ARENA_NEW(unit->arena, Region, expr->as.region.name, expr->as.region.budget)};
    VarId mark = build_instr(builder_at(body, expr->span), builtins(body)->usize, enter);
    VEC_PUSH(unit->scratch, &body->cleanups, (Cleanup){OP_LEAVE, mark});
    lower_to(body, expr->as.region.body, destination);
}

static void lower_critical(Body *body, const Expr *expr, Destination *destination) {
    VarId state =
        build_primitive(builder_at(body, expr->span), PRIM_MASK, nullptr, builtins(body)->usize, (VarList){});
    VEC_PUSH(body->unit->scratch, &body->cleanups, (Cleanup){OP_PRIMITIVE, state});
    // The scopes within it must end before interrupts come back, which a return would leave until later.
    Destination inner = destination_new(body, destination->kind == DESTINATION_DISCARD ? DESTINATION_DISCARD
                                                                                       : DESTINATION_VALUE);
    lower_to(body, expr->as.operand, &inner);
    body_finish(body, destination, body_join(body, &inner, expr->type, expr->span));
}

static void lower_exit(Body *body, const Expr *expr) {
    if (expr->kind == EXPR_RETURN) {
        Destination exit = destination_new(body, DESTINATION_RETURN);
        lower_to(body, expr->as.operand, &exit);
    } else {
        Destination *target = expr->kind == EXPR_BREAK ? &body->loop->exit : &body->loop->next;
        body_finish(body, target, core_operand(NO_VAR, expr->span));
    }
    body_diverge(body, expr->span);
}

void lower_to(Body *body, const Expr *expr, Destination *destination) {
    uint32_t depth = body->cleanups.len;
    switch (expr->kind) {
    case EXPR_MATCH:
        lower_match(body, expr, destination);
        break;
    case EXPR_IF:
        lower_if(body, expr, destination);
        break;
    case EXPR_AND:
    case EXPR_OR:
        lower_logic(body, expr, destination);
        break;
    case EXPR_BLOCK:
        lower_block(body, expr, destination);
        break;
    case EXPR_REGION:
        lower_region(body, expr, destination);
        break;
    case EXPR_THREADS:
        lower_threads(body, expr, destination);
        break;
    case EXPR_CRITICAL:
        lower_critical(body, expr, destination);
        break;
    case EXPR_BREAK:
    case EXPR_CONTINUE:
    case EXPR_RETURN:
        lower_exit(body, expr);
        break;
    default:
        body_finish(body, destination, lower_value(body, expr));
    }
    body->cleanups.len = depth;
}
