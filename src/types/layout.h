// Layout: where the bytes of a value lie, on one target.
//
// Records, tuples and data that is not recursive are flat. Their fields follow C's algorithm in source order,
// as changed by `repr`. A flat type with several constructors starts with a tag, unless one constructor has
// all the data and a bit pattern that its fields never take (a niche) can stand for each of the others. A
// boxed type is a pointer to a node, whose fields go wherever they fit best.
//
// Requires: types without errors. One with a parameter in a field is answered with LAYOUT_UNSIZED.
// Reports:  type-too-large and opaque-value, from the two checks.
#pragma once

#include "target/target.h"
#include "types/decl.h"

enum {
    LAYOUT_MAX_SIZE = 1 << 30,
    NODE_COUNT_SIZE = 4,      // A node starts with its count; its tag, if it has one, comes next.
    LOWEST_ADDRESS = 1 << 12, // Nothing lives below it, so smaller pointers can stand for constructors.
    LOWEST_BARE_ADDRESS = 64, // A microcontroller's flash may start at 0, but with its vector table.
};

typedef struct Layouts Layouts;
typedef struct Layout Layout;

typedef enum {
    LAYOUT_UNSIZED,   // It is, or holds, an opaque type or a type parameter.
    LAYOUT_TOO_LARGE, // It passes LAYOUT_MAX_SIZE.
    LAYOUT_INTEGER,   // Char too.
    LAYOUT_FLOAT,
    LAYOUT_POINTER, // RawPtr and FunPtr.
    LAYOUT_CLOSURE, // A function, reckoned as one pointer. Closures are data by the time that code is made.
    LAYOUT_ARRAY,   // A pointer to the elements, then an Int length.
    LAYOUT_SLICE,   // The same, then a pointer to the buffer that owns them. String too.
    LAYOUT_FIXED,
    LAYOUT_VECTOR, // Lanes or a mask. A scalable one has room for the largest.
    LAYOUT_FLAT,
    LAYOUT_BOXED, // A Cell too, as a node of one field.
} LayoutKind;

// How a flat or boxed value tells its constructor.
typedef enum {
    TAG_NONE,    // It has at most one.
    TAG_DIRECT,  // The integer at `tag_offset` is the constructor's position, or its `#[value(n)]`.
    TAG_NICHE,   // That integer is `niche_start + key`, for all constructors but `untagged`.
    TAG_IN_NODE, // As TAG_DIRECT, but within the node. Constructors without fields are static nodes.
} TagKind;

// The `count` values from `start` up, which the integer at `offset` never takes.
typedef struct {
    uint64_t offset;
    uint32_t size;
    uint64_t start, count;
} Niche;

typedef struct {
    const Layout *layout;
    uint64_t offset;
    uint64_t align; // What the field is placed by, which `packed` lowers and `align` raises.
} FieldLayout;

// One constructor.
typedef struct {
    Vec(FieldLayout) fields; // In source order.
    uint64_t size, align;
} Variant;

struct Layout {
    LayoutKind kind;
    const Type *type;
    uint64_t size, align;
    uint64_t natural_align; // Before `repr(align)` on the type itself.
    bool counted;           // It holds allocations, so a copy must be retained.
    Niche niche;

    const Layout *element; // Of a Fixed.
    uint64_t length;

    uint32_t constructors;
    Variant *variants; // Of a flat type. For a boxed one, see layout_node.
    TagKind tagging;
    uint64_t tag_offset;
    uint32_t tag_size;
    uint32_t untagged;
    uint64_t niche_start;
    bool has_values; // Its constructors have `#[value(n)]`.
};

Layouts *layouts_create(Arena *arena, Types *types, const Target *target);

// Never null, and computed once for each type.
const Layout *layout_of(Layouts *layouts, const Type *type);

// What the layout of the flat `type` would be under another `repr`.
const Layout *layout_with_repr(Layouts *layouts, const Type *type, AstRepr repr);

// The node of one constructor of a boxed type. Its size is a multiple of its alignment, which is at least a
// pointer's. Without `has_count` the fields may take the place of the count.
const Variant *layout_node(Layouts *layouts, const Type *type, uint32_t tag, bool has_count);

// Reports at `span`, and is false, if the type is too large.
bool layout_check(Layouts *layouts, Diags *diags, const Type *type, Span span);

// Likewise, and also if it has no size at all.
bool layout_check_value(Layouts *layouts, Diags *diags, const Type *type, Span span);

static inline bool layout_is_sized(const Layout *layout) {
    return layout->kind != LAYOUT_UNSIZED && layout->kind != LAYOUT_TOO_LARGE;
}

// Numbers the constructors as their tags do. Under TAG_NICHE they count from 0, with the untagged one last.
static inline uint32_t layout_key(const Layout *layout, uint32_t tag) {
    if (layout->has_values) return (uint32_t)layout->type->data->constructors.items[tag].value.value;
    if (layout->tagging != TAG_NICHE || tag < layout->untagged) return tag;
    return tag == layout->untagged ? layout->constructors - 1 : tag - 1;
}

static inline uint64_t align_up(uint64_t offset, uint64_t align) {
    return (offset + align - 1) & ~(align - 1);
}
