#include "types/visit.h"

static void visit(Visitor visitor, const Expr *expr) {
    if (expr) visitor.visit(visitor.user, expr);
}

static void visit_statements(Visitor visitor, StmtList statements) {
    VEC_EACH (statement, statements) {
        visit(visitor, statement->value);
        visit(visitor, statement->otherwise);
        VEC_EACH (function, statement->functions)
            clauses_visit(function->lambda->clauses, visitor);
    }
}

void clauses_visit(ClauseList clauses, Visitor visitor) {
    VEC_EACH (clause, clauses) {
        visit_statements(visitor, clause->where);
        VEC_EACH (guarded, clause->bodies) {
            visit(visitor, guarded->condition);
            visit(visitor, guarded->body);
        }
    }
}

static void visit_all(Visitor visitor, ExprList exprs) {
    VEC_EACH (expr, exprs)
        visit(visitor, *expr);
}

static void visit_witnesses(Visitor visitor, const Expr *expr) {
    if (expr && expr->witnesses) visit_all(visitor, *expr->witnesses);
}

static void visit_three(Visitor visitor, const Expr *first, const Expr *second, const Expr *third) {
    visit(visitor, first);
    visit(visitor, second);
    visit(visitor, third);
}

void expr_visit_children(const Expr *expr, Visitor visitor) {
    visit_witnesses(visitor, expr);
    switch (expr->kind) {
    case EXPR_LITERAL:
    case EXPR_GLOBAL:
    case EXPR_BREAK:
    case EXPR_CONTINUE:
    case EXPR_FUN_PTR:
    case EXPR_LOCAL:
        break;
    case EXPR_ASM:
        visit_all(visitor, expr->as.assembly.operands);
        break;
    case EXPR_CONSTRUCT:
    case EXPR_UPDATE:
        visit(visitor, expr->as.construct.base);
        VEC_EACH (field, expr->as.construct.fields)
            visit(visitor, field->value);
        break;
    case EXPR_CALL:
        visit(visitor, expr->as.call.callee);
        visit_all(visitor, expr->as.call.args);
        break;
    case EXPR_LAMBDA:
        clauses_visit(expr->as.lambda->clauses, visitor);
        break;
    case EXPR_MATCH:
        visit(visitor, expr->as.match.scrutinee);
        clauses_visit(expr->as.match.clauses, visitor);
        break;
    case EXPR_IF:
        visit_three(visitor, expr->as.branch.condition, expr->as.branch.then, expr->as.branch.otherwise);
        break;
    case EXPR_AND:
    case EXPR_OR:
        visit(visitor, expr->as.logic.left);
        visit(visitor, expr->as.logic.right);
        break;
    case EXPR_BLOCK:
        visit_statements(visitor, expr->as.block.statements);
        visit(visitor, expr->as.block.result);
        break;
    case EXPR_FIELD:
    case EXPR_INDEX:
    case EXPR_CUT:
        visit_three(visitor, expr->as.part.base, expr->as.part.index, expr->as.part.end);
        break;
    case EXPR_ELEMENTS:
        visit_all(visitor, expr->as.elements);
        break;
    case EXPR_INOUT:
    case EXPR_BORROW:
    case EXPR_SHARE:
    case EXPR_DROP:
    case EXPR_FORGET:
    case EXPR_RETURN:
    case EXPR_TRY:
    case EXPR_CRITICAL:
    case EXPR_SPAWN:
    case EXPR_NEVER:
        visit(visitor, expr->as.operand);
        break;
    case EXPR_ASSIGN:
        visit(visitor, expr->as.assign.place);
        visit(visitor, expr->as.assign.value);
        visit_witnesses(visitor, expr->as.assign.combine);
        break;
    case EXPR_WHILE:
    case EXPR_FOR_RANGE:
    case EXPR_FOR:
        visit_three(visitor, expr->as.loop.subject, expr->as.loop.end, expr->as.loop.body);
        visit_witnesses(visitor, expr->as.loop.start);
        visit_witnesses(visitor, expr->as.loop.next);
        break;
    case EXPR_THREADS:
        visit(visitor, expr->as.threads.body);
        break;
    case EXPR_REGION:
        visit(visitor, expr->as.region.body);
        break;
    }
}
