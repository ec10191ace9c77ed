// Ghost code: what a body says only to the prover.
//
// Each piece becomes a lambda that is given to one of the prover's forms, which erasure removes with all that
// depends on its result. So ghost code can only read the variables around it.
#include "types/infer/infer.h"
#include "types/visit.h"

#include <ctype.h>
#include <string.h>

bool is_ghost_context(const Infer *infer) {
    return infer->ghost_depth > 0 || (infer->definition && infer->definition->purpose != PURPOSE_CODE);
}

static Diag *report_ghost(Infer *infer, Span span, const char *what) {
    return INFER_ERROR(infer, "ghost-in-code", span,
                       "%s is for specifications alone, and does not exist when the program runs", what);
}

void note_ghost_name(Infer *infer, Symbol name, Span span) {
    if (is_ghost_context(infer)) return;
    diag_help(
        report_ghost(infer, span, name ? arena_format(infer->arena, "`%s`", name->text) : "a quantifier"),
        "use it in a refinement, an `invariant`, a `prove`, a `ghost let` or a `#[ghost]` function%s",
        name ? "" : "; code has `Iter.all` and `Iter.any`");
}

static Frame *enter_ghost(Infer *infer, Span span) {
    Frame *outer = infer->frame;
    infer->frame = ARENA_NEW(infer->arena, Frame, fresh_type(infer), infer->builtin->pure, .span = span);
    infer->ghost_depth++;
    return outer;
}

static Expr *leave_ghost(Infer *infer, Frame *outer, const Definition *form, Expr *body, Span span) {
    if (infer->frame->is_left)
        diag_help(
            INFER_ERROR(infer, "misplaced-jump", body->span, "ghost code cannot leave by `return` or `try`"),
            "use `if` or `case`");
    const Type *unit = infer->builtin->unit, *pure = infer->builtin->pure;
    PatternList patterns = {};
    VEC_PUSH(infer->arena, &patterns, pattern_new(infer, PATTERN_WILDCARD, body->span, unit));
    Expr *thunk = expr_new(infer, EXPR_LAMBDA, body->span,
                           type_function(infer->types, MODE_BORROW, unit, body->type, pure));
    thunk->as.lambda = lambda_of(infer, patterns, body, pure);
    thunk->as.lambda->is_ghost = true;
    VEC_PUSH(infer->arena, &thunk->as.lambda->params, (Parameter){MODE_BORROW, unit, body->span});
    Expr *call = call_checked(infer, form, EXPR_LIST(thunk), span);
    infer->ghost_depth--;
    infer->frame = outer;
    return call;
}

static const Definition *form_named(Infer *infer, const char *name) {
    return names_required(infer->checker, SPACE_VALUES, name)->as.definition;
}

static Expr *check_form(Infer *infer, const char *form, const AstExpr *written, const Type *type, Span span) {
    Frame *outer = enter_ghost(infer, written->span);
    return leave_ghost(infer, outer, form_named(infer, form), check_expr(infer, written, type), span);
}

// The prover checks the bodies of functions and of proofs. Of any other expression it only takes the value.
static Expr *check_assertion(Infer *infer, const char *form, const AstExpr *condition, Span span) {
    const Definition *definition = infer->definition;
    bool is_statement = definition->purpose == PURPOSE_PREDICATE || definition->purpose == PURPOSE_CLAIM;
    if (infer->ghost_depth > 0 || (is_statement && !definition->attributes.ghost.present))
        diag_help(
            INFER_ERROR(infer, "ghost-in-code", span, "nothing would check this within a specification"),
            "state it in the body of a function or of a proof, or move this code to a `#[ghost]` function");
    return check_form(infer, form, condition, infer->builtin->boolean, span);
}

Expr *check_invariant(Infer *infer, const AstExpr *written, const Type *expected) {
    return fit(infer, check_assertion(infer, "loopInvariant", written->as.operand, written->span), expected);
}

typedef struct {
    uint32_t first_local;
    bool is_found, has_lambda, names_callback;
} GhostSearch;

static void find_ghost_name(void *user, const Expr *expr) {
    GhostSearch *search = user;
    const Local *local = expr->kind == EXPR_LOCAL ? expr->as.local.local : nullptr;
    search->is_found |=
        local ? local->is_ghost && local->id < search->first_local
              : expr->kind == EXPR_GLOBAL && expr->as.global.definition->purpose == PURPOSE_PREDICATE;
    search->has_lambda |= expr->kind == EXPR_LAMBDA;
    search->names_callback |= local && local->type->has_open_effect;
    expr_visit_children(expr, (Visitor){find_ghost_name, search});
}

// A citation is erased, but an ordinary argument is still computed, and may trap. It is checked again if the
// first check took for ghost what is not, or the reverse.
Expr *check_cited_argument(Infer *infer, const AstExpr *written, const Type *expected) {
    GhostSearch search = {infer->locals.len};
    uint32_t first_expr = infer->exprs.len;
    infer->ghost_depth++;
    Expr *trial = check_expr(infer, written, expected);
    infer->ghost_depth--;
    if (infer->failed) return trial;
    find_ghost_name(&search, trial);
    bool binds = search.has_lambda || infer->locals.len > search.first_local;
    // Only ghost code may take an `IO?` parameter as pure within a lambda.
    if (search.is_found || (binds && search.names_callback))
        return check_form(infer, "ghostValue", written, expected, written->span);
    for (uint32_t i = first_expr; i < infer->exprs.len; i++)
        infer->exprs.items[i]->is_ghost = false;
    return binds ? check_expr(infer, written, expected) : trial;
}

// Statements

// The word that an expression starts with, if nothing in scope has that name and something follows it.
static const AstName *leading_word(Infer *infer, const AstExpr *written) {
    if (written->kind == AST_EXPR_CHAIN && !written->as.chain.items[0].minus.present)
        written = written->as.chain.items[0].operand;
    if (written->kind != AST_EXPR_APPLY || written->as.apply.function->kind != AST_EXPR_VARIABLE)
        return nullptr;
    const AstName *name = &written->as.apply.function->as.name;
    bool is_word = symbol_is(name->symbol, "prove") || symbol_is(name->symbol, "decreasing")
                   || symbol_is(name->symbol, "invariant");
    return is_word && !name->qualifier && !find_local(infer, name) && !find_global(infer, name) ? name
                                                                                                : nullptr;
}

static AstExpr *without_word(Infer *infer, const AstExpr *written) {
    AstExpr *rest = arena_copy(infer->arena, written, sizeof *written);
    if (rest->kind == AST_EXPR_CHAIN) {
        VEC_UNSHARE(infer->arena, &rest->as.chain);
        AstLink *first = rest->as.chain.items;
        first->operand = without_word(infer, first->operand);
        rest->span.start = first->operand->span.start;
        return rest;
    }
    rest->as.apply.function = *rest->as.apply.arguments.items++;
    rest->span.start = rest->as.apply.function->span.start;
    return --rest->as.apply.arguments.len > 0 ? rest : rest->as.apply.function;
}

static const Binding *ghost_root(Infer *infer, const AstExpr *place) {
    while (place->kind == AST_EXPR_FIELD || place->kind == AST_EXPR_INDEX || place->kind == AST_EXPR_SLICE)
        place = place->kind == AST_EXPR_FIELD   ? place->as.field.record
                : place->kind == AST_EXPR_INDEX ? place->as.index.collection
                                                : place->as.slice.collection;
    const Binding *binding = place->kind == AST_EXPR_VARIABLE ? find_local(infer, &place->as.name) : nullptr;
    return binding && binding->local->is_ghost && binding->local->kind == LOCAL_VAR ? binding : nullptr;
}

static const Binding *changed_ghost(Infer *infer, const AstExpr *written) {
    if (written->kind == AST_EXPR_ASSIGN) return ghost_root(infer, written->as.assign.place);
    for (uint32_t i = 0; written->kind == AST_EXPR_APPLY && i < written->as.apply.arguments.len; i++) {
        const AstExpr *arg = written->as.apply.arguments.items[i];
        if (arg->kind == AST_EXPR_INOUT && ghost_root(infer, arg->as.operand))
            return ghost_root(infer, arg->as.operand);
    }
    return nullptr;
}

// `g := ghostValue (\_ -> do { var g = g; STATEMENT; g })`
static Expr *check_ghost_change(Infer *infer, const AstExpr *written, Local *variable) {
    Span span = written->span;
    uint32_t scope = infer->in_scope.len;
    Frame *outer = enter_ghost(infer, span);
    Local *copy = local_new(infer, LOCAL_VAR, variable->name, variable->span, variable->type);
    scope_add(infer, copy->name, copy);
    StmtList statements = {};
    VEC_PUSH(infer->arena, &statements,
             (Stmt){STMT_VAR, span, pattern_bind(infer, copy), expr_local(infer, variable, span)});
    VEC_PUSH(infer->arena, &statements, (Stmt){STMT_EXPR, span, .value = infer_discarded(infer, written)});
    Expr *changed = expr_block(infer, statements, expr_local(infer, copy, span), span);
    Expr *assignment = expr_new(infer, EXPR_ASSIGN, span, infer->builtin->unit);
    assignment->as.assign.place = expr_local(infer, variable, span);
    assignment->as.assign.value = leave_ghost(infer, outer, form_named(infer, "ghostValue"), changed, span);
    scope_leave(infer, scope);
    return assignment;
}

static Expr *check_old(Infer *infer, const AstExpr *written) {
    const AstExpr *arg = written->as.apply.arguments.items[0];
    AstName name = arg->kind == AST_EXPR_VARIABLE ? arg->as.name : (AstName){};
    if (name.symbol) name.symbol = old_name(infer->checker, name.symbol);
    if (name.symbol && written->as.apply.arguments.len == 1 && find_local(infer, &name)) {
        name.span = written->span;
        return infer_variable(infer, &name);
    }
    Diag *diag =
        INFER_ERROR(infer, "unknown-name", written->span, "`old` takes the name of an `inout` parameter");
    diag_note(diag, "it stands in the refinement of a result, in an `invariant` or in a `prove`");
    diag_help(diag, "a part of that value is written `(old xs)[i]`; keep any other value with `ghost let`");
    return expr_failed(infer, written->span);
}

static bool is_old(Infer *infer, const AstExpr *written) {
    const AstExpr *head = written->kind == AST_EXPR_APPLY ? written->as.apply.function : nullptr;
    return head && head->kind == AST_EXPR_VARIABLE && !head->as.name.qualifier
           && symbol_is(head->as.name.symbol, "old") && !find_local(infer, &head->as.name)
           && !find_global(infer, &head->as.name);
}

Expr *check_ghost_expr(Infer *infer, const AstExpr *written, const Type *expected) {
    const AstName *word = leading_word(infer, written);
    const Binding *changed = is_ghost_context(infer) ? nullptr : changed_ghost(infer, written);
    Expr *expr = nullptr;
    if (changed) {
        expr = check_ghost_change(infer, written, changed->local);
    } else if (is_old(infer, written)) {
        expr = check_old(infer, written);
    } else if (word && symbol_is(word->symbol, "prove")) {
        expr = check_assertion(infer, "proveHere", without_word(infer, written), written->span);
    } else if (word && symbol_is(word->symbol, "invariant")) {
        diag_help(
            INFER_ERROR(infer, "invariant", word->span, "an `invariant` must come first in a loop's body"),
            "it holds between rounds, so move it up; to state what holds here, write `prove`");
        return expr_failed(infer, written->span);
    } else if (word) {
        if (!infer->frame->loop)
            diag_help(INFER_ERROR(infer, "misplaced-jump", word->span, "`decreasing` is not within a loop"),
                      "for a recursion, write it on the line after the function's type");
        else if (infer->frame->loop->has_measure)
            diag_help(INFER_ERROR(infer, "misplaced-jump", word->span, "this loop has a measure already"),
                      "give one tuple, which is compared from its first part on");
        else
            infer->frame->loop->has_measure = true;
        expr =
            check_form(infer, "loopMeasure", without_word(infer, written), fresh_type(infer), written->span);
    }
    return expr ? fit(infer, expr, expected) : nullptr;
}

static Stmt declare_ghost(Infer *infer, StmtKind kind, Symbol name, Span span, Expr *value) {
    infer->ghost_depth++;
    Local *local = local_new(infer, kind == STMT_VAR ? LOCAL_VAR : LOCAL_VALUE, name, span, value->type);
    infer->ghost_depth--;
    scope_add(infer, name, local);
    return (Stmt){kind, value->span, pattern_bind(infer, local), value};
}

static Stmt check_ghost_let(Infer *infer, const AstStatement *written) {
    const Type *type = fresh_type(infer);
    Binder binder = {LOCAL_VALUE};
    infer->ghost_depth++;
    Pattern *pattern = check_pattern(infer, &binder, written->as.bind.pattern, type);
    infer->ghost_depth--;
    Expr *value = check_form(infer, "ghostValue", written->as.bind.value, type, written->span);
    binder_enter_scope(infer, &binder);
    return (Stmt){STMT_LET, written->span, pattern, value};
}

Stmt check_ghost_binding(Infer *infer, const AstStatement *written) {
    if (written->kind == AST_STATEMENT_GHOST_LET) return check_ghost_let(infer, written);
    const Type *type = written->as.var.type ? infer_written(infer, written->as.var.type) : fresh_type(infer);
    Expr *value = check_form(infer, "ghostValue", written->as.var.value, type, written->span);
    return declare_ghost(infer, STMT_VAR, written->as.var.name.symbol, written->as.var.name.span, value);
}

// Entry values

Symbol old_name(Checker *checker, Symbol name) {
    return checker_symbol(checker, arena_format(checker->arena, "old %s", name->text));
}

bool mentions_old(const Checker *checker, Span span, Symbol name) {
    Text text = span_text(checker->program->context->sources, span);
    const char *end = text.bytes + text.len;
    for (const char *at = text.bytes; (at = memmem(at, (size_t)(end - at), "old", 3)); at += 3) {
        const char *after = at + 3 + strspn(at + 3, " \t\r\n(");
        bool is_word = at == text.bytes || !isalnum((unsigned char)at[-1]);
        bool has_name = has_prefix(after, name->text) && !isalnum((unsigned char)after[name->len]);
        // The name may follow a comment.
        if (is_word && after > at + 3 && (has_name || has_prefix(after, "--") || has_prefix(after, "{-")))
            return true;
    }
    return false;
}

void keep_entry_values(Infer *infer, const Binder *binder, Clause *clause) {
    VEC_EACH (it, binder->locals) {
        Local *param = *it;
        if (param->kind != LOCAL_INOUT || !mentions_old(infer->checker, clause->span, param->name)) continue;
        Frame *outer = enter_ghost(infer, param->span);
        Expr *value = leave_ghost(infer, outer, form_named(infer, "entryValue"),
                                  expr_local(infer, param, param->span), param->span);
        VEC_PUSH(infer->arena, &clause->where,
                 declare_ghost(infer, STMT_LET, old_name(infer->checker, param->name), param->span, value));
        VEC_LAST(clause->where).pattern->local->is_named = true;
    }
}

// Once the types are known

static bool has_ghost_type(const Type *type) {
    VEC_EACH (arg, type->args)
        if (has_ghost_type(*arg)) return true;
    return type_is_unbounded(type);
}

static const Expr *root_of(const Expr *place) {
    while (place->kind == EXPR_FIELD || place->kind == EXPR_INDEX || place->kind == EXPR_CUT)
        place = place->as.part.base;
    return place;
}

// What a literal is converted by is made only once its type is known, and so is not marked.
static bool lies_in_ghost_code(const Infer *infer, Span span) {
    VEC_EACH (it, infer->exprs)
        if ((*it)->is_ghost && (*it)->span.start <= span.start && span.end <= (*it)->span.end) return true;
    return false;
}

typedef struct {
    Infer *infer;
    Span span;
    Map own; // The variables that the lambda declares. One that it copies has the span of the original.
} WriteSearch;

static void find_outer_write(void *user, const Expr *expr) {
    WriteSearch *search = user;
    Infer *infer = search->infer;
    for (uint32_t i = 0; expr->kind == EXPR_BLOCK && i < expr->as.block.statements.len; i++) {
        const Stmt *statement = &expr->as.block.statements.items[i];
        if (statement->kind == STMT_VAR)
            map_put(infer->arena, &search->own, map_key(statement->pattern->local), statement);
    }
    const Expr *place = expr->kind == EXPR_ASSIGN  ? expr->as.assign.place
                        : expr->kind == EXPR_INOUT ? expr->as.operand
                                                   : nullptr;
    const Local *local =
        place && root_of(place)->kind == EXPR_LOCAL ? root_of(place)->as.local.local : nullptr;
    if (local && !local->is_ghost && !infer->definition->purpose)
        diag_help(
            INFER_ERROR(infer, "ghost-in-code", place->span, "ghost code cannot change an ordinary variable"),
            "change a copy of it, made with `ghost var`");
    else if (local && !map_get(&search->own, map_key(local)) && local->kind != LOCAL_ALIAS
             && (local->span.start < search->span.start || local->span.start >= search->span.end))
        diag_help(INFER_ERROR(infer, "ghost-in-code", place->span, "`%s` cannot be changed from here",
                              local->name->text),
                  "a specification only reads, and a ghost statement changes one variable; give this "
                  "change a statement of its own");
    expr_visit_children(expr, (Visitor){find_outer_write, search});
}

// A form never runs its lambda, so a write to what that captures would be lost.
static void refuse_outer_writes(Infer *infer, const Expr *call) {
    const Expr *callee = call->as.call.callee, *last = VEC_LAST(call->as.call.args);
    if (callee->kind == EXPR_GLOBAL && callee->as.global.definition->form && last->kind == EXPR_LAMBDA)
        find_outer_write(&(WriteSearch){infer, last->span}, last);
}

// Generic code can make an `Integer` from no more than a function that takes one, or a type argument.
static bool leads_to_ghost_type(const Expr *expr) {
    if (expr->kind != EXPR_GLOBAL) return has_ghost_type(expr->type);
    const Reference *global = &expr->as.global;
    if (global->definition->purpose || global->definition->form) return false;
    VEC_EACH (arg, global->type_args)
        if (has_ghost_type(*arg)) return true;
    return has_ghost_type(expr->type);
}

// Values are looked at first, since they make the plainer message.
static void refuse_ghost_types(Infer *infer) {
    for (int pass = 0; pass < 2 && !infer->failed; pass++)
        VEC_EACH (it, infer->exprs) {
            const Expr *expr = *it;
            bool is_found = pass == 0 ? expr->type->kind != TYPE_FUNCTION && has_ghost_type(expr->type)
                                      : !infer->failed && leads_to_ghost_type(expr);
            if (is_found && !expr->is_ghost && !lies_in_ghost_code(infer, expr->span))
                diag_help(report_ghost(infer, expr->span, "`Integer`"), "code counts with `Int`");
        }
}

void finish_ghost_code(Infer *infer) {
    if (infer->failed) return;
    VEC_EACH (it, infer->exprs) {
        const Expr *expr = *it;
        if (expr->kind == EXPR_CALL && expr->as.call.args.len > 0) refuse_outer_writes(infer, expr);
    }
    if (!infer->definition->purpose && infer->checker->has_ghost_types) refuse_ghost_types(infer);
}
