#include "llvm/function/scopes.h"

// An outer scope comes before those within it.
static int by_start(const void *first, const void *second) {
    Span left = ((const Scope *)first)->span, right = ((const Scope *)second)->span;
    return left.start != right.start ? compare_numbers(left.start, right.start)
                                     : compare_numbers(right.end, left.end);
}

ScopeList scopes_find(Arena *arena, const Function *function) {
    ScopeList all = {}, scopes = {};
    VEC_EACH (var, function->vars)
        for (const VarName *name = var->names; name; name = name->next)
            if (name->scope.source == function->span.source) VEC_PUSH(arena, &all, (Scope){name->scope});
    VEC_SORT(all, by_start);
    VEC_EACH (scope, all)
        if (!scopes.len || by_start(&VEC_LAST(scopes), scope) != 0) VEC_PUSH(arena, &scopes, *scope);
    for (uint32_t i = 1; i < scopes.len; i++) {
        Scope *outer = &scopes.items[i - 1];
        while (outer && outer->span.end < scopes.items[i].span.end)
            outer = outer->outer;
        scopes.items[i].outer = outer;
    }
    return scopes;
}

static Scope *last_to_start_by(ScopeList scopes, Span span) {
    uint32_t low = 0, high = scopes.len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (scopes.items[middle].span.start <= span.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &scopes.items[low - 1] : nullptr;
}

Scope *scope_around(ScopeList scopes, Span span) {
    Scope *scope =
        scopes.len && scopes.items[0].span.source == span.source ? last_to_start_by(scopes, span) : nullptr;
    while (scope && scope->span.end < span.end)
        scope = scope->outer;
    return scope;
}
