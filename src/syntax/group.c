// Joins the signatures and equations of a scope into one binding for each name.
#include "base/map.h"
#include "base/suggest.h"
#include "syntax/grammar.h"

#include <string.h>

typedef struct {
    AstBinding *binding;
    const BindingPart *signature, *export; // May be null.
    Vec(const BindingPart *) equations;
    WrittenAttributes attributes; // Those that concern the whole function.
} Group;

typedef Vec(Group *) GroupList;

static Diag *report_duplicate(Parser *p, const char *problem, AstName name, AstName first) {
    Diag *diag =
        diag_error(p->context->diags, "duplicate-name", name.span, "`%s` %s", name.symbol->text, problem);
    diag_label(diag, first.span, "the first is here");
    return diag;
}

static void report_arity(Parser *p, const BindingPart *part, const BindingPart *first) {
    uint32_t count = part->clause.patterns.len;
    Diag *diag = diag_error(p->context->diags, "equation-arity", part->name.span,
                            "this equation of `%s` has %u parameter%s, but the first has %u",
                            part->name.symbol->text, count, plural(count), first->clause.patterns.len);
    diag_label(diag, first->name.span, "the first is here");
    diag_help(diag,
              "give each the same number; a constructor and its fields go in parentheses, as in `(Just x)`");
}

static void add_equation(Parser *p, Group *group, const BindingPart *part) {
    if (group->equations.len && !group->binding->broken) {
        const BindingPart *first = group->equations.items[0];
        if (!part->clause.patterns.len && !first->clause.patterns.len) {
            diag_help(report_duplicate(p, "is defined twice", part->name, first->name),
                      "rename or remove one of them");
            return;
        }
        if (VEC_LAST(group->equations) != part - 1) {
            diag_help(report_duplicate(p, "is defined twice", part->name, first->name),
                      "keep a function's equations together, or rename one");
            group->binding->broken = true;
        } else if (part->clause.patterns.len != first->clause.patterns.len) {
            report_arity(p, part, first);
            group->binding->broken = true;
        }
    }
    VEC_PUSH(p->scratch, &group->equations, part);
}

static void add_part(Parser *p, Group *group, const BindingPart *part) {
    AstBinding *binding = group->binding;
    binding->is_public |= part->is_public;
    binding->is_upgrade |= part->is_upgrade;
    if (part->proof && (!binding->proof || part->kind == PART_SIGNATURE)) binding->proof = part->proof;
    if (part->storage.unique.present || part->storage.pin) binding->storage = part->storage;
    switch (part->kind) {
    case PART_SIGNATURE:
        if (group->signature)
            diag_help(report_duplicate(p, "has two signatures", part->name, group->signature->name),
                      "rename or remove one of them");
        else
            group->signature = part;
        break;
    case PART_EXPORT:
        if (!group->export) group->export = part;
        break;
    case PART_EQUATION:
    case PART_PATTERN:
        add_equation(p, group, part);
        return;
    case PART_BROKEN:
        binding->broken = true;
        return;
    }
    VEC_EACH (attribute, part->attributes)
        VEC_PUSH(p->scratch, &group->attributes, *attribute);
}

// Attributes

static bool is_cold(const WrittenAttribute *attribute) {
    return strcmp(attribute->name, "cold") == 0;
}

static bool has_weight(WrittenAttributes attributes) {
    VEC_EACH (attribute, attributes)
        if (attribute_is_weight(attribute)) return true;
    return false;
}

static bool later_equation_has_weight(const Group *group) {
    for (uint32_t i = 1; i < group->equations.len; i++) {
        const BindingPart *equation = group->equations.items[i];
        if (has_weight(equation->attributes) || has_weight(equation->clause_attributes)) return true;
    }
    return false;
}

// A weight before an equation is the equation's, and anything else is the function's. `cold` could be
// either: before the first equation it is the function's, unless the equation needs it as its weight.
static AstClause weigh_equation(Parser *p, Group *group, const BindingPart *equation) {
    bool is_first = equation == group->equations.items[0];
    bool cold_weighs =
        !is_first || (later_equation_has_weight(group) && !has_weight(equation->clause_attributes));
    WrittenAttributes own = {};
    VEC_EACH (attribute, equation->attributes) {
        bool weighs = equation->clause.patterns.len && attribute_is_weight(attribute)
                      && (cold_weighs || !is_cold(attribute));
        VEC_PUSH(p->scratch, weighs ? &own : &group->attributes, *attribute);
    }
    VEC_EACH (attribute, equation->clause_attributes)
        VEC_PUSH(p->scratch, equation->clause.patterns.len ? &own : &group->attributes, *attribute);
    AstClause clause = equation->clause;
    clause.weight = decode_attributes(p, own, PLACE_ALTERNATIVE).weight;
    return clause;
}

static AttributePlace place_of(const AstBinding *binding, BindingScope scope) {
    if (binding->pattern || binding->proof) return PLACE_OTHER;
    if (scope == SCOPE_MODULE) return PLACE_FUNCTION;
    return scope == SCOPE_SIGNATURE || scope == SCOPE_INSTANCE ? PLACE_METHOD : PLACE_LOCAL;
}

// Bindings

// A signature without equations, followed by equations without a signature, is usually one misspelt name.
static void report_missing_equations(Parser *p, const Group *group, const Group *next) {
    const AstName *name = &group->binding->name;
    Diag *diag =
        diag_error(p->context->diags, "missing-definition", name->span, "`%s` is %s but never defined",
                   name->symbol->text, group->signature ? "declared" : "exported");
    Suggestion suggestion = {.wanted = name->symbol->text};
    if (next && !next->signature && next->binding->name.symbol)
        suggestion_offer(&suggestion, next->binding->name.symbol->text);
    if (suggestion.best)
        diag_label(diag, next->binding->name.span, "this defines `%s`; is one of them misspelt?",
                   suggestion.best);
    else
        diag_help(diag, "add an equation: `%s ... = ...`", name->symbol->text);
}

static void check_storage(Parser *p, AstBinding *binding) {
    AstStorage storage = binding->storage;
    if (!(storage.unique.present || storage.pin) || !binding->clauses.len
        || !binding->clauses.items[0].patterns.len)
        return;
    Diag *diag = diag_error(p->context->diags, "syntax", storage.pin ? storage.pin_span : storage.unique.span,
                            "`%s` is for a value, but `%s` has parameters", storage.pin ? "pin" : "unique",
                            binding->name.symbol->text);
    diag_help(diag, "to apply it to a closure, write `%s = \\x -> ...`", binding->name.symbol->text);
    binding->storage = (AstStorage){};
}

// Makes the binding's only clause one that ignores `arity` arguments and gives an error or `()`.
static void set_body(Parser *p, AstBinding *binding, uint32_t arity, AstExprKind kind) {
    AstClause clause = {.span = binding->span};
    while (clause.patterns.len < arity)
        VEC_PUSH(p->arena, &clause.patterns,
                 ARENA_NEW(p->arena, AstPattern, AST_PATTERN_WILDCARD, binding->span));
    AstExpr *body = ARENA_NEW(p->arena, AstExpr, kind, binding->span);
    VEC_PUSH(p->arena, &clause.guards, (AstGuard){.body = body, .span = binding->span});
    binding->clauses = (AstClauseList){};
    VEC_PUSH(p->arena, &binding->clauses, clause);
}

static uint32_t count_parameters(const AstType *type) {
    uint32_t count = 0;
    for (; type->kind == AST_TYPE_FUNCTION; type = type->as.function.result)
        count++;
    return count;
}

// Why the lines of a proof do not belong together, or null.
static const char *proof_fault(const Group *group, BindingScope scope) {
    const AstProof *proof = group->binding->proof;
    if (proof->assumed && group->equations.len) return "is assumed, so it takes no equations";
    if (group->export) return "is a proof, so it cannot be exported";
    VEC_EACH (equation, group->equations)
        if (!(*equation)->proof) return "is a proof, so each of its equations starts with `proof`";
    if (proof->claim || (scope == SCOPE_INSTANCE && !group->signature)) return nullptr;
    return "has no claim: write `proof name :: (x :: Type) -> claim` before its equations";
}

static void check_proof(Parser *p, const Group *group, BindingScope scope) {
    AstBinding *binding = group->binding;
    const char *fault = proof_fault(group, scope);
    if (!fault) return;
    diag_error(p->context->diags, "syntax", binding->span, "`%s` %s", binding->name.symbol->text, fault);
    binding->broken = true;
}

// An equation may name the `using` parameter itself.
static void bind_capability(Parser *p, AstClause *clause, const AstType *binder) {
    AstName name = binder->as.refined.name;
    const AstPattern *first = clause->patterns.len ? clause->patterns.items[0] : nullptr;
    if (first && first->kind == AST_PATTERN_VARIABLE && first->as.variable.symbol == name.symbol) return;
    AstPatternList patterns = {};
    VEC_PUSH(p->arena, &patterns,
             ARENA_NEW(p->arena, AstPattern, AST_PATTERN_VARIABLE, name.span, .as.variable = name));
    VEC_EACH (pattern, clause->patterns)
        VEC_PUSH(p->arena, &patterns, *pattern);
    clause->patterns = patterns;
}

static void finish(Parser *p, Group *group, const Group *next, BindingScope scope) {
    AstBinding *binding = group->binding;
    const BindingPart *typed = group->signature ? group->signature : group->export;
    if (typed) binding->signature = typed->signature;
    VEC_EACH (equation, group->equations)
        VEC_PUSH(p->arena, &binding->clauses, weigh_equation(p, group, *equation));
    VEC_EACH (clause, binding->clauses)
        if (binding->signature && binding->signature->capability)
            bind_capability(p, clause, binding->signature->capability);
    binding->attributes = decode_attributes(p, group->attributes, place_of(binding, scope));
    if (binding->clauses.len) {
        binding->span = span_join(binding->clauses.items[0].span, VEC_LAST(binding->clauses).span);
    } else if (typed && !binding->broken) {
        binding->span = span_join(typed->name.span, typed->signature->span);
        if (binding->proof) {
            set_body(p, binding, count_parameters(binding->signature->type), AST_EXPR_TUPLE);
        } else if (scope != SCOPE_SIGNATURE) {
            if (!p->lost_definitions) report_missing_equations(p, group, next);
            binding->broken = true;
        }
    }
    if (binding->proof && !binding->broken) check_proof(p, group, scope);
    if (binding->broken) set_body(p, binding, 0, AST_EXPR_ERROR);
    check_storage(p, binding);
}

static GroupList gather(Parser *p, BindingParts parts) {
    GroupList groups = {};
    Map by_name = {};
    VEC_EACH (part, parts) {
        Symbol name = part->name.symbol;
        if (part->kind == PART_BROKEN && (!name || symbol_is(name, "_"))) continue;
        Group *group = name ? map_get(&by_name, name->id) : nullptr;
        if (!group) {
            AstBinding *binding =
                ARENA_NEW(p->arena, AstBinding, part->name, part->pattern, .span = part->name.span);
            group = ARENA_NEW(p->scratch, Group, binding);
            VEC_PUSH(p->scratch, &groups, group);
            if (name && parts.len > 1) map_put(p->scratch, &by_name, name->id, group);
        } else {
            VEC_PUSH(p->arena, &group->binding->repeats, part->name.span);
        }
        add_part(p, group, part);
    }
    return groups;
}

static void report_undeclared_method(Parser *p, const AstBinding *method) {
    const char *name = method->name.symbol->text;
    Diag *diag = diag_error(p->context->diags, "missing-definition", method->name.span,
                            "the method `%s` has a default but no type", name);
    diag_help(diag, "add `%s :: ...` before it", name);
}

AstBindingList group_bindings(Parser *p, BindingParts parts, BindingScope scope) {
    GroupList groups = gather(p, parts);
    AstBindingList bindings = {};
    for (uint32_t i = 0; i < groups.len; i++) {
        AstBinding *binding = groups.items[i]->binding;
        finish(p, groups.items[i], i + 1 < groups.len ? groups.items[i + 1] : nullptr, scope);
        if (scope != SCOPE_SIGNATURE || binding->signature) {
            VEC_PUSH(p->arena, &bindings, binding);
            continue;
        }
        if (!binding->broken) report_undeclared_method(p, binding);
        p->module->incomplete = true;
    }
    return bindings;
}
