// Gives an operator chain its structure, by the shunting-yard method.
#include "syntax/parse.h"

enum { NEGATION_PRECEDENCE = 6 };

// An operator whose right operand is still being read.
typedef struct {
    const AstLink *link;
    AstExpr *left; // Null for a negation.
    AstFixity fixity;
} Pending;

typedef Vec(Pending) PendingStack;

static bool is_positive_number(const AstExpr *expr) {
    if (expr->kind != AST_EXPR_LITERAL || expr->as.literal.negative) return false;
    return expr->as.literal.kind == AST_LITERAL_INTEGER || expr->as.literal.kind == AST_LITERAL_FLOAT;
}

static AstExpr *complete(Arena *arena, Pending pending, AstExpr *right) {
    if (pending.left)
        return ARENA_NEW(arena, AstExpr, AST_EXPR_BINARY, span_join(pending.left->span, right->span),
                         .as.binary = {pending.link->op, pending.left, right});
    Span span = span_join(pending.link->minus.span, right->span);
    if (!is_positive_number(right))
        return ARENA_NEW(arena, AstExpr, AST_EXPR_NEGATE, span, .as.operand = right);
    // The sign joins the literal, or the least number of each type could not be written.
    AstExpr *literal = ARENA_NEW(arena, AstExpr, AST_EXPR_LITERAL, span, .as.literal = right->as.literal);
    literal->as.literal.negative = true;
    return literal;
}

static bool binds_first(Pending earlier, AstFixity later) {
    if (earlier.fixity.precedence != later.precedence) return earlier.fixity.precedence > later.precedence;
    if (!earlier.left)
        return later.associativity != AST_INFIX_RIGHT || later.precedence == NEGATION_PRECEDENCE;
    return earlier.fixity.associativity == AST_INFIX_LEFT && later.associativity == AST_INFIX_LEFT;
}

static bool conflicts(Pending earlier, AstFixity later) {
    if (!earlier.left || earlier.fixity.precedence != later.precedence) return false;
    return earlier.fixity.associativity != AST_INFIX_RIGHT || later.associativity != AST_INFIX_RIGHT;
}

static void report_conflict(Context *context, Pending earlier, const AstOperator *op, AstFixity fixity) {
    static const char *const KEYWORDS[] = {
        [AST_INFIX_LEFT] = "infixl", [AST_INFIX_RIGHT] = "infixr", [AST_INFIX_NONE] = "infix"};
    const AstName *first = &earlier.link->op.name;
    Diag *diag =
        diag_error(context->diags, "fixity-conflict", op->name.span,
                   "`%s` cannot follow `%s` without parentheses", op->name.symbol->text, first->symbol->text);
    diag_primary(diag, "this is `%s %d`", KEYWORDS[fixity.associativity], fixity.precedence);
    diag_label(diag, first->span, "this is `%s %d`", KEYWORDS[earlier.fixity.associativity],
               fixity.precedence);
    bool compares = fixity.associativity == AST_INFIX_NONE && earlier.fixity.associativity == AST_INFIX_NONE;
    diag_help(diag, compares ? "join two comparisons with `&&`, or add parentheses"
                             : "add parentheses to say which comes first");
}

// Negation is as loose as subtraction, except that after a tighter operator it is as tight as that.
static Pending negation(const AstLink *link, PendingStack stack) {
    uint8_t before = stack.len ? VEC_LAST(stack).fixity.precedence : 0;
    return (Pending){link, .fixity.precedence = before > NEGATION_PRECEDENCE ? before : NEGATION_PRECEDENCE};
}

AstExpr *ast_resolve_chain(Context *context, const AstExpr *chain, AstFixityLookup *lookup, void *state) {
    Arena *arena = context->arena;
    PendingStack stack = {};
    AstExpr *operand = nullptr;
    VEC_EACH (link, chain->as.chain) {
        if (operand) {
            AstFixity fixity = lookup(state, &link->op);
            while (stack.len && binds_first(VEC_LAST(stack), fixity))
                operand = complete(arena, VEC_POP(&stack), operand);
            if (stack.len && conflicts(VEC_LAST(stack), fixity)) {
                report_conflict(context, VEC_LAST(stack), &link->op, fixity);
                return ARENA_NEW(arena, AstExpr, AST_EXPR_ERROR, chain->span);
            }
            VEC_PUSH(arena, &stack, (Pending){link, operand, fixity});
        }
        if (link->minus.present) VEC_PUSH(arena, &stack, negation(link, stack));
        operand = link->operand;
    }
    while (stack.len)
        operand = complete(arena, VEC_POP(&stack), operand);
    return operand;
}
