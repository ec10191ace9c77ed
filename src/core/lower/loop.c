// Loops. Arrays, slices and lists are walked directly, which borrows each element and checks no bound.
#include "core/lower/body.h"

// A loop's header, whose parameter, if it has one, is a count or the rest of a list.
typedef struct {
    BlockId block;
    VarId state;
    Loop loop;
    Span span;
} Header;

static Header begin_loop(Body *body, const Expr *expr, VarId first) {
    Builder *builder = builder_at(body, expr->span);
    Header header = {.block = build_block(builder), .span = expr->span};
    header.loop.exit = header.loop.next = destination_new(body, DESTINATION_DISCARD);
    if (first) header.state = build_block_param(builder, header.block, body_var(body, first)->type);
    build_jump(builder, header.block, first ? CORE_VARS(first) : (VarList){});
    builder->block = header.block;
    return header;
}

static void exit_from(Body *body, Header *header, const Outcome *done, const Outcome *more) {
    outcome_resume(body, done);
    body_finish(body, &header->loop.exit, core_operand(NO_VAR, header->span));
    outcome_resume(body, more);
}

// Leaves the loop unless `value` is of constructor 1: a True, a Just or a Cons.
static void exit_unless(Body *body, Header *header, VarId value, Span span) {
    Outcome more = outcome_new(body, (Weight){}), done = outcome_new(body, (Weight){});
    lower_branch(body, core_operand(value, span), &more, &done);
    exit_from(body, header, &done, &more);
}

// Lowers the body, and goes on where the next round is prepared. `owner` holds the element for this round
// alone.
static void lower_round(Body *body, Header *header, const Expr *expr, VarId element, VarId owner) {
    Loop *outer = body->loop;
    uint32_t depth = body->cleanups.len;
    body->loop = &header->loop;
    if (owner) body_declare(body, owner);
    Span scope = body->scope;
    body->scope = expr->as.loop.body->span;
    if (element)
        lower_binding(body, expr->as.loop.pattern, core_operand(element, expr->as.loop.pattern->span));
    body->scope = scope;
    lower_to(body, expr->as.loop.body, &header->loop.next);
    body->cleanups.len = depth;
    body->loop = outer;
    body_join(body, &header->loop.next, nullptr, header->span);
}

static void end_loop(Body *body, Header *header, VarId next) {
    build_jump(builder_at(body, header->span), header->block, next ? CORE_VARS(next) : (VarList){});
    body->reach = (Reach){};
    body_join(body, &header->loop.exit, nullptr, header->span);
}

static VarId is_less(Body *body, VarId left, VarId right) {
    return build_primitive(&body->builder, PRIM_LESS, body_var(body, left)->type, builtins(body)->boolean,
                           CORE_VARS(left, right));
}

static void mark_unchecked(const Body *body) {
    VEC_LAST(core_block(body->builder.function, body->builder.block)->instrs).unchecked = true;
}

// The count was less than its limit, so it cannot overflow.
static VarId next_count(Body *body, const Header *header) {
    const Type *type = body_var(body, header->state)->type;
    Builder *builder = builder_at(body, header->span);
    VarId next = build_primitive(builder, PRIM_ADD, type, type,
                                 CORE_VARS(header->state, build_bits(builder, type, 1)));
    mark_unchecked(body);
    return next;
}

static void check_bound(Body *body, const Header *header, AstAmount bound) {
    Builder *builder = builder_at(body, bound.span);
    core_block(builder->function, header->block)->rounds = bound;
    VarId is_within = is_less(body, header->state, build_bits(builder, builtins(body)->natural, bound.value));
    lower_trap_unless(body, is_within, "a loop passed its bound", bound.span);
}

static void lower_while(Body *body, const Expr *expr) {
    const Expr *condition = expr->as.loop.subject;
    AstAmount bound = expr->as.loop.bound;
    VarId zero = bound.present ? build_bits(&body->builder, builtins(body)->natural, 0) : NO_VAR;
    Header header = begin_loop(body, expr, zero);
    if (!bound.present && !expr->as.loop.forever.present)
        core_block(body->builder.function, header.block)->loop = expr->span;
    if (condition->kind != EXPR_CONSTRUCT || condition->as.construct.tag != TAG_TRUE) {
        Outcome more = outcome_new(body, (Weight){}), done = outcome_new(body, (Weight){});
        lower_condition(body, condition, &more, &done);
        exit_from(body, &header, &done, &more);
    }
    if (bound.present) check_bound(body, &header, bound);
    lower_round(body, &header, expr, NO_VAR, NO_VAR);
    end_loop(body, &header, bound.present ? next_count(body, &header) : NO_VAR);
}

static AstAmount rounds_of_range(const Expr *expr) {
    const Expr *start = expr->as.loop.subject, *end = expr->as.loop.end;
    if (start->kind != EXPR_LITERAL || end->kind != EXPR_LITERAL) return (AstAmount){};
    uint64_t first = start->as.literal.bits, limit = end->as.literal.bits;
    bool is_empty = start->type->data->is_signed ? (int64_t)limit < (int64_t)first : limit < first;
    uint64_t rounds = is_empty ? 0 : limit - first + expr->as.loop.includes_end;
    return (AstAmount){is_empty || rounds >= limit - first, rounds, expr->span};
}

static void lower_range(Body *body, const Expr *expr) {
    VarId start = lower_value(body, expr->as.loop.subject).var;
    VarId end = lower_value(body, expr->as.loop.end).var;
    Header header = begin_loop(body, expr, start);
    core_block(body->builder.function, header.block)->rounds = rounds_of_range(expr);
    bool includes_end = expr->as.loop.includes_end;
    VarId is_within =
        build_primitive(&body->builder, includes_end ? PRIM_LESS_EQUAL : PRIM_LESS,
                        body_var(body, start)->type, builtins(body)->boolean, CORE_VARS(header.state, end));
    exit_unless(body, &header, is_within, expr->as.loop.subject->span);
    lower_round(body, &header, expr, header.state, NO_VAR);
    // The end may be the type's largest value, which has no next.
    if (includes_end) exit_unless(body, &header, is_less(body, header.state, end), expr->as.loop.end->span);
    end_loop(body, &header, next_count(body, &header));
}

static void lower_indexed(Body *body, const Expr *expr, Operand collection) {
    const Type *type = body_var(body, collection.var)->type;
    Builder *builder = builder_at(body, collection.span);
    VarId length = build_length(builder, collection.var);
    Header header = begin_loop(body, expr, build_bits(builder, builtins(body)->integer, 0));
    if (type_builtin(type) == BUILTIN_FIXED && type->args.items[0]->kind == TYPE_NUMBER)
        core_block(builder->function, header.block)->rounds =
            (AstAmount){true, type->args.items[0]->index, expr->span};
    exit_unless(body, &header, is_less(body, header.state, length), collection.span);
    VarId element = build_op(builder_at(body, collection.span), OP_INDEX, type_element(type),
                             CORE_VARS(collection.var, header.state));
    mark_unchecked(body);
    lower_round(body, &header, expr, element, NO_VAR);
    end_loop(body, &header, next_count(body, &header));
}

static void lower_linked(Body *body, const Expr *expr, Operand list) {
    Header header = begin_loop(body, expr, list.var);
    body_var(body, header.state)->is_view = true;
    exit_unless(body, &header, header.state, list.span);
    Builder *builder = builder_at(body, list.span);
    VarId element = build_field(builder, header.state, TAG_CONS, 0);
    VarId rest = build_field(builder, header.state, TAG_CONS, 1);
    lower_round(body, &header, expr, element, NO_VAR);
    end_loop(body, &header, rest);
}

static VarId call_for_loop(Body *body, const Expr *method, OperandList args, const Type *result, Span span) {
    VarId value = lower_application(body, method, args, result, span);
    VEC_LAST(core_block(body->builder.function, body->builder.block)->instrs).tag = CALL_OF_FOR;
    return value;
}

static void lower_iterable(Body *body, const Expr *expr, Operand collection) {
    const Expr *start = expr->as.loop.start, *next = expr->as.loop.next;
    Span span = collection.span;
    VarId first =
        call_for_loop(body, start, (OperandList){&collection, 1}, function_result(start->type), span);
    Operand args[] = {collection, core_operand(build_slot(&body->builder, first), span)};
    body_declare(body, args[1].var);
    Header header = begin_loop(body, expr, NO_VAR);
    const Type *maybe = function_result(function_result(next->type));
    VarId found = call_for_loop(body, next, (OperandList){args, 2}, maybe, span);
    exit_unless(body, &header, found, span);
    lower_round(body, &header, expr, build_field(builder_at(body, span), found, TAG_SUCCESS, 0), found);
    end_loop(body, &header, NO_VAR);
}

static void lower_for(Body *body, const Expr *expr) {
    Operand collection = lower_value(body, expr->as.loop.subject);
    const Type *type = body_var(body, collection.var)->type;
    if (type_element(type))
        lower_indexed(body, expr, collection);
    else if (type->kind == TYPE_DATA && type->data == body->unit->program->source->items.list)
        lower_linked(body, expr, collection);
    else
        lower_iterable(body, expr, collection);
}

void lower_loop(Body *body, const Expr *expr) {
    if (expr->kind == EXPR_WHILE)
        lower_while(body, expr);
    else if (expr->kind == EXPR_FOR_RANGE)
        lower_range(body, expr);
    else
        lower_for(body, expr);
}
