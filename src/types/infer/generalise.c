// Generalising a local function that has no signature.
//
// Its parameters are numbered before those of the functions within it, so they are reserved before its body
// is checked. An unknown whose `limit` still covers them is known to nothing outside the function.
#include "types/infer/infer.h"
#include "types/instance.h"

const Generics *generics_reserve(Infer *infer) {
    Scheme scheme = {infer->generics->names, infer->generics->arities};
    VEC_UNSHARE(infer->arena, &scheme.params);
    VEC_UNSHARE(infer->arena, &scheme.arities);
    for (uint32_t i = 0; i < infer->reserved_params; i++) {
        // No name in a source file is spelt like this.
        const char *name = arena_format(infer->arena, "'t%u", scheme.params.len);
        VEC_PUSH(infer->arena, &scheme.params, checker_symbol(infer->checker, name));
        VEC_PUSH(infer->arena, &scheme.arities, 0);
    }
    return generics_extend(infer->checker, infer->generics, &scheme);
}

typedef struct {
    Infer *infer;
    Scheme scheme;
    uint32_t first, next; // Of the reserved parameters.
} Generaliser;

typedef void UnknownVisitor(Generaliser *pass, Unknown *unknown);

static void each_unknown(Generaliser *pass, const Type *type, UnknownVisitor *visit) {
    if (!type || !type->has_unknown) return;
    if (type->kind == TYPE_UNKNOWN) visit(pass, unknown_of(pass->infer, type));
    VEC_EACH (arg, type->args)
        each_unknown(pass, *arg, visit);
}

static void visit_resolved(Generaliser *pass, const Type *type, Span span, UnknownVisitor *visit) {
    if (type) each_unknown(pass, resolve_deep(pass->infer, type, span), visit);
}

static void leave_to_uses(Generaliser *pass, Unknown *unknown) {
    if (unknown->limit > pass->first) unknown->limit = pass->first;
}

static void bind_to_param(Generaliser *pass, Unknown *unknown) {
    if (unknown->bound || unknown->arity == ARITY_EFFECT || unknown->limit < pass->scheme.params.len) return;
    if (pass->next == pass->scheme.params.len) {
        pass->infer->lacks_params = true;
        return;
    }
    pass->scheme.arities.items[pass->next] = unknown->arity;
    unknown->bound = type_param(pass->infer->types, pass->next++);
}

static bool mentions_reserved(const Generaliser *pass, const Type *type) {
    if (type->kind == TYPE_PARAM) return type->index >= pass->first && type->index < pass->next;
    VEC_EACH (arg, type->args)
        if ((*arg)->has_param && mentions_reserved(pass, *arg)) return true;
    return false;
}

// A constraint on a parameter becomes the caller's to meet.
static void quantify(Generaliser *pass, Wanted *wanted) {
    bool is_generic = false;
    VEC_EACH (arg, wanted->constraint.args)
        is_generic |= mentions_reserved(pass, resolve_deep(pass->infer, *arg, wanted->span));
    if (!is_generic) return;
    wanted->settled = true;
    VEC_EACH (arg, wanted->constraint.args) {
        visit_resolved(pass, *arg, wanted->span, bind_to_param);
        *arg = resolve_deep(pass->infer, *arg, wanted->span);
    }
    VEC_PUSH(pass->infer->arena, &pass->scheme.constraints, wanted->constraint);
}

// Until it is known which collection is made or indexed, or what is tried, its contents cannot be
// generalised.
static void default_own_shapes(Infer *infer, WantedKind kind, uint32_t first_wanted, uint32_t limit) {
    const Generics *outer = infer->generics;
    for (uint32_t i = first_wanted; i < infer->wanted.len; i++) {
        Wanted *wanted = infer->wanted.items[i];
        if (wanted->settled || wanted->kind != kind) continue;
        const Type *subject = resolve(infer, wanted->subject);
        if (subject->kind != TYPE_UNKNOWN || unknown_of(infer, subject)->limit < limit) continue;
        infer->could_default = true;
        infer->generics = wanted->generics;
        if (infer->defaults_shapes) shape_default(wanted);
    }
    infer->generics = outer;
}

Scheme generalise_local(Infer *infer, const Generics *inner, TypeList types, uint32_t first_wanted,
                        bool has_one_type) {
    uint32_t first = inner->names.len - infer->reserved_params;
    Generaliser pass = {infer, {inner->names, inner->arities, .effect = infer->builtin->pure}, first, first};
    VEC_UNSHARE(infer->arena, &pass.scheme.arities);
    const WantedKind shapes[] = {WANTED_ELEMENTS, WANTED_INDEX, WANTED_TRY};
    for (size_t i = 0; !has_one_type && i < sizeof shapes / sizeof *shapes; i++)
        default_own_shapes(infer, shapes[i], first_wanted, inner->names.len);
    // No constraint can say that a type has a field, or is indexed. Nor can a guard stand for every literal.
    for (uint32_t i = first_wanted; i < infer->wanted.len; i++) {
        const Wanted *wanted = infer->wanted.items[i];
        const Type *parts[] = {wanted->subject, wanted->other, wanted->result};
        for (size_t part = 0; !wanted->settled && part < sizeof parts / sizeof *parts; part++)
            visit_resolved(&pass, parts[part], wanted->span, leave_to_uses);
    }
    VEC_EACH (pending, infer->literals)
        if (pending->pattern && !literal_may_be_guard(pending))
            visit_resolved(&pass, pending->pattern->type, pending->pattern->span, leave_to_uses);

    VEC_EACH (type, types)
        visit_resolved(&pass, *type, infer->definition->span, has_one_type ? leave_to_uses : bind_to_param);
    for (uint32_t before = first; before < pass.next;) {
        before = pass.next;
        for (uint32_t i = first_wanted; i < infer->wanted.len; i++)
            if (!infer->wanted.items[i]->settled && infer->wanted.items[i]->kind == WANTED_INSTANCE)
                quantify(&pass, infer->wanted.items[i]);
    }
    // What stays unknown is shared by every use, so it may mention no parameter.
    VEC_EACH (type, types)
        visit_resolved(&pass, *type, infer->definition->span, leave_to_uses);
    return pass.scheme;
}
