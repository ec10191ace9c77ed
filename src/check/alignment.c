// A borrow is an address, and promises that it is aligned. A field of a packed type may not be, and a
// bit-field has none.
#include "check/ownership.h"
#include "core/build.h"

static const Layout *sized_layout(const Ownership *ownership, const Type *type) {
    const Layout *layout = layout_of(ownership->checks->layouts, type);
    return layout_is_sized(layout) ? layout : nullptr;
}

static bool is_inline(const Path *path) {
    const Type *whole = path->parent ? path->parent->type : nullptr;
    if (!whole || whole->kind != TYPE_DATA) return false;
    return path->kind != PATH_FIELD ? type_builtin(whole) == BUILTIN_FIXED : !whole->data->boxed;
}

// The packed type around the path that lowers its alignment most, or null.
static const Type *tightest_packing(const Path *path) {
    const Type *tightest = nullptr;
    for (; is_inline(path); path = path->parent) {
        const Type *whole = path->parent->type;
        uint32_t packed = whole->data->attributes.repr.packed;
        if (packed && (!tightest || packed < tightest->data->attributes.repr.packed)) tightest = whole;
    }
    return tightest;
}

// The largest power of two that the path's address is sure to be a multiple of; 0 if that is not known yet.
static uint64_t known_alignment(const Ownership *ownership, const Path *path) {
    const Layout *own = path->type ? sized_layout(ownership, path->type) : nullptr;
    if (!own || !is_inline(path)) return own ? own->align : 0;
    uint64_t outer = known_alignment(ownership, path->parent);
    if (outer == 0) return 0;
    const Layout *whole = sized_layout(ownership, path->parent->type);
    uint64_t both =
        outer
        | (path->kind != PATH_FIELD ? own->size
                                    : whole->variants[path->tag].fields.items[path->index].offset);
    return both & -both;
}

static void check_path(const Ownership *ownership, const Path *path, Span span) {
    const Type *packed = tightest_packing(path);
    uint64_t known = packed ? known_alignment(ownership, path) : 0;
    if (known == 0 || known >= sized_layout(ownership, path->type)->align) return;
    Diag *diag = diag_error(ownership->diags, "unaligned-borrow", span,
                            "%s cannot be borrowed, since it may be misaligned", quote(ownership, span));
    diag_primary(diag, "it needs an alignment of %u, and is sure of only %u",
                 (unsigned)sized_layout(ownership, path->type)->align, (unsigned)known);
    diag_label(diag, packed->data->attributes.repr.span, "`%s` is packed", packed->data->name->text);
    diag_help(diag, "copy the field to a `var`, lend that, and assign it back");
}

// Lowering has refused `&place`. What is left is a name from a pattern, which a function or a thread
// captures.
static void check_addressable(const Ownership *ownership, const Path *path, Span span) {
    if (!path->parent || !path->parent->type || !type_is_bits(path->parent->type)) return;
    Diag *diag = diag_error(ownership->diags, "bit-field", span,
                            "a bit-field has no address, so a function or a thread cannot capture it");
    diag_help(diag, "name the whole record there, and take the field from that");
}

void check_alignment(Ownership *ownership, const Instr *instr) {
    if (core_var(ownership->function, instr->result)->is_lent)
        check_path(ownership, ownership->origins[instr->result].path, instr->span);
    if (instr->op != OP_CALL && instr->op != OP_CLOSURE && instr->op != OP_APPLY && instr->op != OP_PRIMITIVE)
        return;
    VEC_EACH (arg, instr->args) {
        if (arg->steps.len == 0) continue;
        check_path(ownership, operand_path(ownership, arg), arg->span);
        check_addressable(ownership, operand_path(ownership, arg), arg->span);
    }
}
