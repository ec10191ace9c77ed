// Calls that parse, but not as their writer meant. Only their types show it, so this looks at a body that
// has failed, and gives better help to the error on the same line.
#include "types/infer/infer.h"

static bool is_operator_call(const Expr *call) {
    const Expr *callee = call->as.call.callee;
    return callee->kind == EXPR_GLOBAL && call->as.call.args.len == 2
           && symbol_is_operator(callee->as.global.definition->name);
}

static const char *operator_advice(Infer *infer, const Expr *call) {
    Symbol op = call->as.call.callee->as.global.definition->name;
    const Expr *left = call->as.call.args.items[0];
    if (symbol_is(op, "-") && left->type->kind == TYPE_FUNCTION)
        return "this `-` subtracts; a negative argument needs parentheses, as in `f (-1)`";
    if (left->type != infer->builtin->unit) return nullptr;
    if (symbol_is(op, ">>"))
        return "`>>` shifts bits; actions follow each other as the lines of a `do` block";
    if (left->kind != EXPR_CALL) return nullptr;
    return arena_format(infer->arena, "a call binds tighter than any operator: write `f (a %s b)`", op->text);
}

static const char *call_advice(const Expr *call) {
    const Type *type = call->as.call.callee->type;
    const Expr *first = call->as.call.args.items[0];
    if (type->kind != TYPE_FUNCTION || first->kind != EXPR_CONSTRUCT || !first->type->data) return nullptr;
    uint32_t count = first->as.construct.fields.len;
    if (!first->type->data->is_tuple || count < 2 || call->as.call.args.len > 1 || type_arrows(type) < count)
        return nullptr;
    return "arguments are separated by spaces, without commas or parentheses: `f a b`";
}

static uint32_t line_of(const Infer *infer, Span span) {
    return source_position(infer->checker->program->context->sources, span.source, span.start).line;
}

static Diag *error_beside(const Infer *infer, Span span) {
    const Diags *diags = infer->checker->diags;
    for (uint32_t i = diags->items.len; i > infer->first_diag; i--) {
        Diag *diag = diags->items.items[i - 1];
        if (diag->severity == SEVERITY_ERROR && diag->primary.span.source == span.source
            && line_of(infer, diag->primary.span) == line_of(infer, span))
            return diag;
    }
    return nullptr;
}

void advise_on_misreadings(Infer *infer) {
    VEC_EACH (it, infer->exprs) {
        const Expr *call = *it;
        if (call->kind != EXPR_CALL || call->as.call.args.len == 0 || !call->span.source) continue;
        const char *advice = is_operator_call(call) ? operator_advice(infer, call) : call_advice(call);
        Diag *diag = advice ? error_beside(infer, call->span) : nullptr;
        if (!diag || diag->fixes.len > 0) continue;
        diag->helps.len = 0;
        diag_help(diag, "%s", advice);
    }
}
