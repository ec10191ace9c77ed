// Patterns.
#include "types/editor/probing.h"
#include "types/infer/infer.h"

void binder_enter_scope(Infer *infer, const Binder *binder) {
    VEC_EACH (local, binder->locals)
        scope_add(infer, (*local)->name, *local);
}

static Pattern *check_variable(Infer *infer, Binder *binder, const AstName *name, const Type *type) {
    const Local *first = map_get(&binder->by_name, name->symbol->id);
    if (first)
        report_duplicate(errors_at(infer, name->span), "variable", name->symbol, first->span, name->span);
    Local *local = binder->shared ? map_get(binder->shared, name->symbol->id) : nullptr;
    if (local && expect_type(infer, type, local->type, name->span))
        expect_type(infer, local->type, type, name->span);
    if (!local) local = local_new(infer, binder->kind, name->symbol, name->span, type);
    probe_see_local(infer, name->span, local);
    map_put(infer->arena, &binder->by_name, name->symbol->id, local);
    VEC_PUSH(infer->arena, &binder->locals, local);
    Pattern *pattern = pattern_bind(infer, local);
    pattern->span = name->span;
    return pattern;
}

static void expect_pattern(Infer *infer, const Type *matched, const Type *type, Span span) {
    if (unify(infer, matched, type) == UNIFY_OK) return;
    Diag *diag =
        INFER_ERROR(infer, "type-mismatch", span, "this pattern matches `%s`, but the value is `%s`",
                    show_type(infer, infer->generics, matched), show_type(infer, infer->generics, type));
    if (matched->data != infer->items->list) return;
    const Type *value = resolve(infer, type);
    if (value == infer->builtin->string)
        diag_help(diag,
                  "a string is no list: test it with `String.isEmpty`, or match on `String.toList text`");
    else if (value->data == infer->builtin->array || value->data == infer->builtin->slice)
        diag_help(diag, "only a list has these patterns: use `xs[i]`, or match on `%s.toList xs`",
                  value->data->name->text);
}

// Its children are all wildcards.
static Pattern *constructor_pattern(Infer *infer, const Constructor *constructor, const Type *type,
                                    Span span) {
    const Type *known = resolve(infer, type);
    bool is_known = known->data == constructor->data;
    Pattern *pattern = pattern_new(infer, PATTERN_CONSTRUCTOR, span,
                                   is_known ? known : fresh_data(infer, constructor->data));
    pattern->tag = constructor->tag;
    if (type_is_union(pattern->type))
        diag_help(INFER_ERROR(infer, "union", span, "a pattern cannot take a union apart"),
                  "name the union, and read a field: `value.%s`", constructor->fields.items[0].name->text);
    if (!is_known) expect_pattern(infer, pattern->type, type, span);
    TypeList opened = {};
    VEC_EACH (hidden, constructor->hidden) {
        DataDecl *copy = arena_copy(infer->arena, *hidden, sizeof **hidden);
        copy->name = copy->variable;
        copy->opened = *hidden;
        copy->birth = infer->checker->solver->unknowns.len;
        VEC_PUSH(infer->arena, &opened, type_data(infer->types, copy, pattern->type->args));
    }
    for (uint32_t i = 0; i < constructor->fields.len; i++)
        VEC_PUSH(infer->arena, &pattern->children,
                 pattern_new(infer, PATTERN_WILDCARD, span,
                             constructor_field_at(infer, constructor, pattern->type, i, opened)));
    return pattern;
}

static void check_child(Infer *infer, Binder *binder, Pattern *parent, uint32_t position,
                        const AstPattern *written) {
    Pattern **child = &parent->children.items[position];
    *child = check_pattern(infer, binder, written, (*child)->type);
}

static Pattern *check_constructor(Infer *infer, Binder *binder, const Constructor *constructor,
                                  AstPatternList args, const Type *type, Span span) {
    if (constructor && written_field_count(constructor) == args.len) {
        Pattern *pattern = constructor_pattern(infer, constructor, type, span);
        for (uint32_t i = 0; i < args.len; i++)
            check_child(infer, binder, pattern, i, args.items[i]);
        return pattern;
    }
    if (constructor && !constructor->data->broken) {
        Diag *diag = INFER_ERROR(infer, "type-mismatch", span, "`%s` has %u field%s, but the pattern has %u",
                                 constructor->name->text, written_field_count(constructor),
                                 plural(written_field_count(constructor)), args.len);
        diag_help(diag, "write `_` for a field that is not needed, and put a nested pattern in parentheses");
    }
    infer->failed = true;
    VEC_EACH (arg, args)
        check_pattern(infer, binder, *arg, infer->builtin->error);
    return pattern_new(infer, PATTERN_WILDCARD, span, type);
}

static Pattern *check_record(Infer *infer, Binder *binder, const AstPattern *written, const Type *type) {
    const Constructor *constructor = find_constructor(infer, &written->as.record.name);
    Pattern *pattern = constructor ? constructor_pattern(infer, constructor, type, written->span)
                                   : pattern_new(infer, PATTERN_WILDCARD, written->span, type);
    Map seen = {};
    VEC_EACH (field, written->as.record.fields) {
        const AstName *name = &field->name, *first = map_get(&seen, name->symbol->id);
        if (first)
            report_duplicate(errors_at(infer, name->span), "field", name->symbol, first->span, name->span);
        map_put(infer->arena, &seen, name->symbol->id, name);
        uint32_t position;
        if (constructor && record_find_field(infer, constructor, name, &position))
            check_child(infer, binder, pattern, position, field->pattern);
        else
            check_pattern(infer, binder, field->pattern, infer->builtin->error);
    }
    return pattern;
}

static Pattern *check_tuple(Infer *infer, Binder *binder, const AstPattern *written, const Type *type) {
    const DataDecl *tuple = type_tuple(infer->types, type_params(infer->types, written->as.items.len))->data;
    return check_constructor(infer, binder, tuple->constructors.items, written->as.items, type,
                             written->span);
}

static Pattern *check_list(Infer *infer, Binder *binder, const AstPattern *written, const Type *type) {
    const Constructor *nil = &infer->items->list->constructors.items[0], *cons = nil + 1;
    Pattern *whole, **rest = &whole;
    VEC_EACH (item, written->as.items) {
        Pattern *link = *rest = constructor_pattern(infer, cons, type, written->span);
        check_child(infer, binder, link, 0, *item);
        rest = &link->children.items[1];
        type = link->type;
    }
    *rest = constructor_pattern(infer, nil, type, written->span);
    return whole;
}

static void report_unshared(Infer *infer, const Binder *has, const Binder *lacks, Span span) {
    VEC_EACH (local, has->locals)
        if (!map_get(&lacks->by_name, (*local)->name->id))
            INFER_ERROR(infer, "unknown-name", span, "`%s` is not bound by every alternative of this pattern",
                        (*local)->name->text);
}

static Pattern *check_or(Infer *infer, Binder *binder, const AstPattern *written, const Type *type) {
    Pattern *pattern = pattern_new(infer, PATTERN_OR, written->span, type);
    Binder first = {.kind = binder->kind, .shared = binder->shared};
    VEC_PUSH(infer->arena, &pattern->children,
             check_pattern(infer, &first, written->as.items.items[0], type));
    for (uint32_t i = 1; i < written->as.items.len; i++) {
        Binder other = {.kind = binder->kind, .shared = &first.by_name};
        VEC_PUSH(infer->arena, &pattern->children,
                 check_pattern(infer, &other, written->as.items.items[i], type));
        report_unshared(infer, &first, &other, written->span);
        report_unshared(infer, &other, &first, written->span);
    }
    VEC_EACH (it, first.locals) {
        const Local *earlier = map_get(&binder->by_name, (*it)->name->id);
        if (earlier)
            report_duplicate(errors_at(infer, (*it)->span), "variable", (*it)->name, earlier->span,
                             (*it)->span);
        map_put(infer->arena, &binder->by_name, (*it)->name->id, *it);
        VEC_PUSH(infer->arena, &binder->locals, *it);
    }
    return pattern;
}

Pattern *check_pattern(Infer *infer, Binder *binder, const AstPattern *written, const Type *type) {
    switch (written->kind) {
    case AST_PATTERN_ERROR:
        infer->failed = true;
        [[fallthrough]];
    case AST_PATTERN_WILDCARD:
        return pattern_new(infer, PATTERN_WILDCARD, written->span, type);
    case AST_PATTERN_VARIABLE:
        return check_variable(infer, binder, &written->as.variable, type);
    case AST_PATTERN_LITERAL:
        return check_literal_pattern(infer, written->as.literal, written->span, type, binder->clause);
    case AST_PATTERN_RANGE:
        return check_range_pattern(infer, written, type);
    case AST_PATTERN_CONSTRUCTOR:
        return check_constructor(infer, binder, find_constructor(infer, &written->as.constructor.name),
                                 written->as.constructor.arguments, type, written->span);
    case AST_PATTERN_RECORD:
        return check_record(infer, binder, written, type);
    case AST_PATTERN_TUPLE:
        return check_tuple(infer, binder, written, type);
    case AST_PATTERN_LIST:
        return check_list(infer, binder, written, type);
    case AST_PATTERN_AS: {
        Pattern *pattern = check_variable(infer, binder, &written->as.named.name, type);
        VEC_PUSH(infer->arena, &pattern->children,
                 check_pattern(infer, binder, written->as.named.pattern, type));
        return pattern;
    }
    case AST_PATTERN_OR:
        return check_or(infer, binder, written, type);
    case AST_PATTERN_ANNOTATED: {
        const Type *stated = infer_written(infer, written->as.annotated.type);
        expect_pattern(infer, stated, type, written->span);
        return check_pattern(infer, binder, written->as.annotated.pattern, stated);
    }
    case AST_PATTERN_MODE:
        INFER_ERROR(infer, "misplaced-mode", written->span, "this word marks a whole parameter of a lambda");
        return check_pattern(infer, binder, written->as.mode.pattern, type);
    }
    internal_error("corrupt pattern kind %d", (int)written->kind);
}
