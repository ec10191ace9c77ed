#include "types/layout.h"

#include "base/map.h"

#include <stdlib.h>
#include <sys/param.h>

enum { LENGTH_SIZE = 8, CHAR_LIMIT = 0x110000 };

struct Layouts {
    Arena *arena;
    Types *types;
    uint32_t pointer_size, lowest_address;
    Map by_type;
    Map nodes[2]; // Without and with a count; by type and tag.
};

Layouts *layouts_create(Arena *arena, Types *types, const Target *target) {
    return ARENA_NEW(arena, Layouts, .arena = arena, .types = types, .pointer_size = target->pointer_size,
                     .lowest_address = target->is_bare ? LOWEST_BARE_ADDRESS : LOWEST_ADDRESS);
}

static Layout scalar(LayoutKind kind, uint64_t size) {
    return (Layout){.kind = kind, .size = size, .align = size};
}

static Layout without_size(LayoutKind kind) {
    return (Layout){.kind = kind, .align = 1};
}

// A value that starts with a pointer to an allocation.
static Layout owner(const Layouts *layouts, LayoutKind kind, uint64_t size, uint64_t align) {
    return (Layout){.kind = kind,
                    .size = size,
                    .align = align,
                    .counted = true,
                    .niche = {.size = layouts->pointer_size, .count = layouts->lowest_address}};
}

static uint32_t tag_size_for(uint32_t constructors) {
    if (constructors <= 1 << 8) return 1;
    return constructors <= 1 << 16 ? 2 : 4;
}

static Variant unplaced_variant(Layouts *layouts, const Type *type, uint32_t tag) {
    Variant variant = {.align = 1};
    bool is_cell = type_builtin(type) == BUILTIN_CELL;
    uint32_t count = is_cell ? 1 : type->data->constructors.items[tag].fields.len;
    for (uint32_t i = 0; i < count; i++) {
        const Layout *layout =
            layout_of(layouts, is_cell ? type->args.items[0] : type_field(layouts->types, type, tag, i));
        VEC_PUSH(layouts->arena, &variant.fields, (FieldLayout){.layout = layout, .align = layout->align});
    }
    return variant;
}

static int by_falling_alignment(const void *left, const void *right) {
    const FieldLayout *a = *(const FieldLayout *const *)left, *b = *(const FieldLayout *const *)right;
    if (a->align != b->align) return a->align > b->align ? -1 : 1;
    return (a > b) - (a < b);
}

static FieldLayout **placement_order(Arena *arena, const Variant *variant, bool sorted) {
    FieldLayout **order = ARENA_ARRAY(arena, FieldLayout *, variant->fields.len);
    for (uint32_t i = 0; i < variant->fields.len; i++)
        order[i] = &variant->fields.items[i];
    if (sorted) qsort((void *)order, variant->fields.len, sizeof *order, by_falling_alignment);
    return order;
}

static void append_field(Variant *variant, FieldLayout *field) {
    field->offset = align_up(variant->size, field->align);
    variant->size = field->offset + field->layout->size;
    variant->align = MAX(variant->align, field->align);
}

static void place_fields(Arena *arena, Variant *variant, uint64_t start, bool reorder) {
    FieldLayout **order = placement_order(arena, variant, reorder);
    variant->size = start;
    for (uint32_t i = 0; i < variant->fields.len; i++)
        append_field(variant, order[i]);
}

static Niche largest_niche(const Variant *variant) {
    Niche best = {};
    VEC_EACH (field, variant->fields) {
        if (field->layout->niche.count <= best.count) continue;
        best = field->layout->niche;
        best.offset += field->offset;
    }
    return best;
}

static void tag_by_niche(Layout *layout, uint32_t untagged, Niche niche) {
    uint32_t others = layout->constructors - 1;
    layout->tagging = others ? TAG_NICHE : TAG_NONE;
    layout->untagged = untagged;
    layout->tag_offset = niche.offset;
    layout->tag_size = niche.size;
    layout->niche_start = niche.start;
    layout->niche = niche;
    layout->niche.start += others;
    layout->niche.count -= others;
}

// The variants have been placed as if there were no tag.
static bool try_niche(Layout *layout) {
    uint32_t with_data = 0, untagged = 0;
    for (uint32_t tag = 0; tag < layout->constructors; tag++) {
        if (layout->variants[tag].size == 0) continue;
        with_data++;
        untagged = tag;
    }
    Niche niche = largest_niche(&layout->variants[untagged]);
    if (with_data > 1 || niche.count < layout->constructors - 1) return false;
    tag_by_niche(layout, untagged, niche);
    return true;
}

static void tag_directly(Arena *arena, Layout *layout, const DataDecl *data, AstRepr repr) {
    uint32_t size = repr.tag_bits ? repr.tag_bits / 8 : tag_size_for(layout->constructors);
    uint64_t values = 1ULL << (8 * MIN(size, 4));
    layout->tagging = TAG_DIRECT;
    layout->tag_size = size;
    layout->align = size;
    layout->has_values = data->constructors.items[0].value.present;
    uint64_t used = layout->constructors;
    VEC_EACH (constructor, data->constructors)
        used = MAX(used, constructor->value.value + 1);
    layout->niche = (Niche){.size = size, .start = used, .count = values - MIN(values, used)};
    for (uint32_t tag = 0; tag < layout->constructors; tag++)
        place_fields(arena, &layout->variants[tag], size, repr.reorder);
}

// Each field is said to lie at the start of the word. Its declaration tells in which bits.
static Layout bit_fields(Layouts *layouts, const Type *type, uint32_t bits) {
    Layout layout = scalar(LAYOUT_FLAT, bits / 8);
    layout.constructors = 1;
    layout.variants = ARENA_ARRAY(layouts->arena, Variant, 1);
    *layout.variants = (Variant){unplaced_variant(layouts, type, 0).fields, layout.size, layout.align};
    return layout;
}

static Layout overlaid(Layouts *layouts, const Type *type, AstRepr repr) {
    Layout layout = {.kind = LAYOUT_FLAT, .align = 1, .constructors = 1};
    Variant *variant = layout.variants = ARENA_ARRAY(layouts->arena, Variant, 1);
    *variant = unplaced_variant(layouts, type, 0);
    for (uint32_t i = 0; i + 1 < variant->fields.len; i++) {
        FieldLayout *field = &variant->fields.items[i];
        if (!layout_is_sized(field->layout)) return without_size(field->layout->kind);
        field->align =
            MAX(field->align, type->data->constructors.items[0].fields.items[i].attributes.repr.align);
        if (repr.packed) field->align = MIN(field->align, repr.packed);
        layout.size = MAX(layout.size, field->layout->size);
        layout.align = MAX(layout.align, field->align);
    }
    layout.natural_align = variant->align = layout.align;
    layout.align = MAX(layout.align, repr.align);
    layout.size = variant->size = align_up(layout.size, layout.align);
    const BuiltinTypes *builtin = types_builtin(layouts->types);
    const Type *bytes = type_data(layouts->types, builtin->fixed,
                                  TYPE_LIST(type_number(layouts->types, layout.size), builtin->u8));
    VEC_LAST(variant->fields) = (FieldLayout){layout_of(layouts, bytes), 0, 1};
    return layout;
}

static Layout flat(Layouts *layouts, const Type *type, AstRepr repr) {
    if (type_is_bits(type)) return bit_fields(layouts, type, type->data->attributes.repr.word_bits);
    if (type_is_union(type)) return overlaid(layouts, type, repr);
    Layout layout = {.kind = LAYOUT_FLAT, .align = 1, .constructors = type->data->constructors.len};
    layout.variants = ARENA_ARRAY(layouts->arena, Variant, layout.constructors);
    for (uint32_t tag = 0; tag < layout.constructors; tag++) {
        Variant *variant = &layout.variants[tag];
        *variant = unplaced_variant(layouts, type, tag);
        const Field *declared = type->data->constructors.items[tag].fields.items;
        VEC_EACH (field, variant->fields) {
            if (!layout_is_sized(field->layout)) return without_size(field->layout->kind);
            field->align = MAX(field->align, declared->attributes.repr.align);
            if (repr.packed) field->align = MIN(field->align, repr.packed);
            layout.counted |= field->layout->counted;
            declared++;
        }
        place_fields(layouts->arena, variant, 0, repr.reorder);
    }
    if (layout.constructors && (repr.tag_bits || !try_niche(&layout)))
        tag_directly(layouts->arena, &layout, type->data, repr);
    for (uint32_t tag = 0; tag < layout.constructors; tag++) {
        layout.size = MAX(layout.size, layout.variants[tag].size);
        layout.align = MAX(layout.align, layout.variants[tag].align);
    }
    layout.natural_align = layout.align;
    layout.align = MAX(layout.align, repr.align);
    layout.size = align_up(layout.size, layout.align);
    return layout;
}

// Never looks at the types of the fields, which lead back to this one.
static Layout boxed(const Layouts *layouts, const DataDecl *data) {
    Layout layout = owner(layouts, LAYOUT_BOXED, layouts->pointer_size, layouts->pointer_size);
    layout.constructors = data->builtin == BUILTIN_CELL ? 1 : data->constructors.len;
    uint32_t with_fields = 0, untagged = 0;
    VEC_EACH (constructor, data->constructors) {
        if (constructor->fields.len == 0) continue;
        with_fields++;
        untagged = constructor->tag;
    }
    if (with_fields <= 1 && layout.constructors <= layouts->lowest_address) {
        tag_by_niche(&layout, untagged, layout.niche);
        return layout;
    }
    layout.tagging = TAG_IN_NODE;
    layout.tag_offset = NODE_COUNT_SIZE;
    layout.tag_size = tag_size_for(layout.constructors);
    return layout;
}

static Layout fixed(Layouts *layouts, const Type *type) {
    const Layout *element = layout_of(layouts, type_element(type));
    uint64_t length = type->args.items[0]->index;
    if (type->args.items[0]->kind != TYPE_NUMBER) return without_size(LAYOUT_UNSIZED);
    if (!layout_is_sized(element)) return without_size(element->kind);
    if (length > LAYOUT_MAX_SIZE) return without_size(LAYOUT_TOO_LARGE);
    return (Layout){.kind = LAYOUT_FIXED,
                    .size = length * element->size,
                    .align = element->align,
                    .counted = element->counted && length > 0,
                    .element = element,
                    .length = length};
}

static Layout vector(Layouts *layouts, const Type *type) {
    LayoutKind lane = layout_of(layouts, type_lane(type))->kind;
    if (type->has_param || (lane != LAYOUT_INTEGER && lane != LAYOUT_FLOAT))
        return without_size(LAYOUT_UNSIZED);
    VectorShape shape = type_vector_shape(type);
    return (Layout){.kind = LAYOUT_VECTOR,
                    .size = shape.is_scalable ? LARGEST_VECTOR : shape.bytes,
                    .align = LENGTH_SIZE};
}

static Layout compute(Layouts *layouts, const Type *type) {
    uint32_t pointer = layouts->pointer_size;
    uint64_t array_size = align_up(pointer, LENGTH_SIZE) + LENGTH_SIZE;
    if (type->kind == TYPE_FUNCTION) return owner(layouts, LAYOUT_CLOSURE, pointer, pointer);
    if (type->kind != TYPE_DATA || type->args.len < type->data->params.len)
        return without_size(LAYOUT_UNSIZED);
    const DataDecl *data = type->data;
    switch (data->builtin) {
    case BUILTIN_NONE:
        return data->boxed ? boxed(layouts, data) : flat(layouts, type, data->attributes.repr);
    case BUILTIN_INTEGER:
        return scalar(LAYOUT_INTEGER, data->bits / 8);
    case BUILTIN_FLOAT:
        return scalar(LAYOUT_FLOAT, data->bits / 8);
    case BUILTIN_CHAR: {
        Layout layout = scalar(LAYOUT_INTEGER, 4);
        layout.niche = (Niche){.size = 4, .start = CHAR_LIMIT, .count = (1ULL << 32) - CHAR_LIMIT};
        return layout;
    }
    case BUILTIN_ARRAY:
        return owner(layouts, LAYOUT_ARRAY, array_size, LENGTH_SIZE);
    case BUILTIN_STRING:
    case BUILTIN_SLICE:
        return owner(layouts, LAYOUT_SLICE, align_up(array_size + pointer, LENGTH_SIZE), LENGTH_SIZE);
    case BUILTIN_FIXED:
        return fixed(layouts, type);
    case BUILTIN_CELL:
        return boxed(layouts, data);
    case BUILTIN_RAW_PTR:
    case BUILTIN_FUN_PTR:
        return scalar(LAYOUT_POINTER, pointer);
    case BUILTIN_CAPABILITY:
        return without_size(LAYOUT_FLAT);
    case BUILTIN_LANES:
    case BUILTIN_MASK:
        return vector(layouts, type);
    case BUILTIN_OPAQUE:
        return without_size(LAYOUT_UNSIZED);
    }
    internal_error("corrupt built-in type %d", (int)data->builtin);
}

static const Layout *finish(const Layouts *layouts, const Type *type, Layout layout) {
    if (layout.size > LAYOUT_MAX_SIZE) layout = without_size(LAYOUT_TOO_LARGE);
    if (!layout.natural_align) layout.natural_align = layout.align;
    layout.type = type;
    return arena_copy(layouts->arena, &layout, sizeof layout);
}

const Layout *layout_of(Layouts *layouts, const Type *type) {
    const Layout *layout = map_get(&layouts->by_type, type->id);
    if (layout) return layout;
    layout = finish(layouts, type, compute(layouts, type));
    map_put(layouts->arena, &layouts->by_type, type->id, layout);
    return layout;
}

const Layout *layout_with_repr(Layouts *layouts, const Type *type, AstRepr repr) {
    return finish(layouts, type, flat(layouts, type, repr));
}

// Small fields fill the gap after the header from its end downward, so that each is aligned.
static void place_node(Arena *arena, Variant *node, uint64_t header) {
    FieldLayout **order = placement_order(arena, node, true);
    if (node->fields.len) node->align = MAX(node->align, order[0]->align);
    uint64_t gap_end = align_up(header, node->align);
    node->size = gap_end;
    for (uint32_t i = 0; i < node->fields.len; i++) {
        if (header + order[i]->layout->size <= gap_end)
            order[i]->offset = gap_end -= order[i]->layout->size;
        else
            append_field(node, order[i]);
    }
    node->size = align_up(MAX(node->size, 1), node->align);
}

const Variant *layout_node(Layouts *layouts, const Type *type, uint32_t tag, bool has_count) {
    Map *known = &layouts->nodes[has_count];
    Variant *node = map_get(known, map_key_pair(type->id, tag));
    if (node) return node;
    const Layout *layout = layout_of(layouts, type);
    uint64_t header = has_count ? NODE_COUNT_SIZE : 0;
    if (layout->tagging == TAG_IN_NODE) header = layout->tag_offset + layout->tag_size;
    node = ARENA_ARRAY(layouts->arena, Variant, 1);
    *node = unplaced_variant(layouts, type, tag);
    node->align = layouts->pointer_size;
    place_node(layouts->arena, node, header);
    map_put(layouts->arena, known, map_key_pair(type->id, tag), node);
    return node;
}

bool layout_check(Layouts *layouts, Diags *diags, const Type *type, Span span) {
    if (layout_of(layouts, type)->kind != LAYOUT_TOO_LARGE) return true;
    Diag *diag = diag_error(diags, "type-too-large", span, "the type `%s` is too large",
                            type_show(layouts->arena, type, (NameList){}));
    diag_primary(diag, "one value would take more than 1 GiB");
    diag_help(diag, "keep the elements in an `Array`, which lives on the heap");
    return false;
}

bool layout_check_value(Layouts *layouts, Diags *diags, const Type *type, Span span) {
    if (layout_of(layouts, type)->kind != LAYOUT_UNSIZED) return layout_check(layouts, diags, type, span);
    Diag *diag = diag_error(diags, "opaque-value", span, "a value of the type `%s` has no known size",
                            type_show(layouts->arena, type, (NameList){}));
    diag_help(diag, "an opaque type can only stand behind a `RawPtr`");
    return false;
}
