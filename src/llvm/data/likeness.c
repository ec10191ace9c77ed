#include "llvm/data/likeness.h"

#include "llvm/census.h"
#include "llvm/data/buffer.h"
#include "llvm/data/cycles.h"
#include "llvm/data/node.h"

#include <string.h>

// All that the helpers of a type depend on.
typedef Vec(uint64_t) Words;

typedef struct {
    const Layout *layout;
    Words words;
} Likeness;

bool needs_counting(Generator *gen, const Layout *layout) {
    return layout->counted && (layout->kind != LAYOUT_BOXED || census_builds(gen, layout));
}

#define SAY(gen, words, ...) say(gen, words, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static void say(const Generator *gen, Words *words, const uint64_t *more, size_t size) {
    for (size_t i = 0; i < size / sizeof *more; i++)
        VEC_PUSH(gen->arena, words, more[i]);
}

static void describe_child(Generator *gen, Words *words, const Layout *parent, const Layout *child) {
    bool is_counted = needs_counting(gen, child);
    SAY(gen, words, child->size, child->align, is_counted,
        is_counted && child != parent ? map_key(likeness_of(gen, child)) : 0);
}

static void describe_variant(Generator *gen, Words *words, const Layout *layout, const Variant *variant) {
    SAY(gen, words, variant->size, variant->align, variant->fields.len);
    VEC_EACH (field, variant->fields) {
        SAY(gen, words, field->offset, field->align);
        describe_child(gen, words, layout, field->layout);
    }
}

static Words describe(Generator *gen, const Layout *layout) {
    Words words = {};
    const Shape *shape = shape_of(gen, layout);
    SAY(gen, &words, layout->kind, layout->size, layout->align, layout->length, layout->constructors,
        layout->tagging, layout->tag_offset, layout->tag_size, layout->untagged, layout->niche_start,
        shape->in_memory, shape->count);
    for (uint32_t i = 0; i < shape->count; i++)
        SAY(gen, &words, shape->parts[i].offset, map_key(shape->parts[i].type));
    if (layout->kind == LAYOUT_ARRAY || layout->kind == LAYOUT_SLICE) {
        describe_child(gen, &words, layout, element_layout(gen, layout));
        SAY(gen, &words, census_atomic_buffers(gen, element_layout(gen, layout)));
    }
    if (layout->kind == LAYOUT_FIXED) describe_child(gen, &words, layout, layout->element);
    for (uint32_t tag = 0; layout->kind == LAYOUT_FLAT && tag < layout->constructors; tag++)
        describe_variant(gen, &words, layout, &layout->variants[tag]);
    if (layout->kind != LAYOUT_BOXED) return words;
    SAY(gen, &words, node_has_count(gen, layout), census_off_heap(gen, layout), cycles_watch(gen, layout),
        census_atomic_nodes(gen, layout));
    for (uint32_t tag = 0; tag < layout->constructors; tag++) {
        bool is_built = census_builds_constructor(gen, layout, tag);
        SAY(gen, &words, is_built);
        if (is_built) describe_variant(gen, &words, layout, node_variant(gen, layout, tag));
    }
    return words;
}

const Layout *likeness_of(Generator *gen, const Layout *layout) {
    const Layout *known = map_get(&gen->likenesses, layout->type->id);
    if (known) return known;
    // A type that is met again within itself stands for itself there.
    map_put(gen->arena, &gen->likenesses, layout->type->id, layout);
    Words words = describe(gen, layout);
    size_t size = words.len * sizeof *words.items;
    uint64_t key = hash_bytes(words.items, size);
    const Likeness *other;
    while ((other = map_get(&gen->descriptions, key))
           && (other->words.len != words.len || memcmp(other->words.items, words.items, size) != 0))
        key++;
    if (!other) {
        other = ARENA_NEW(gen->arena, Likeness, layout, words);
        map_put(gen->arena, &gen->descriptions, key, other);
    }
    map_put(gen->arena, &gen->likenesses, layout->type->id, other->layout);
    return other->layout;
}
