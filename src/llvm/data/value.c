#include "llvm/data/value.h"

#include "object.h"
#include "llvm/primitives/bits.h"
#include "llvm/primitives/vector.h"

#include <sys/param.h>

typedef Vec(Part) PartList;

LLVMTypeRef scalar_type(const Generator *gen, const Layout *layout) {
    if (layout->kind == LAYOUT_INTEGER) return ir_int_type(gen, layout->size);
    if (layout->kind != LAYOUT_FLOAT) return gen->pointer;
    return layout->size == 4 ? LLVMFloatTypeInContext(gen->context) : LLVMDoubleTypeInContext(gen->context);
}

static Shape memory_shape(const Generator *gen) {
    return (Shape){.in_memory = true, .count = 1, .parts = {{.size = GRANULE, .type = gen->pointer}}};
}

static int by_offset(const void *left, const void *right) {
    const Part *a = left, *b = right;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->size < b->size) - (a->size > b->size);
}

// Widens `part` to cover the overlapping `other`. A pointer stays one, so that LLVM can follow it.
static void cover(const Generator *gen, Part *part, Part other) {
    uint32_t size = MAX(part->size, other.offset + other.size - part->offset);
    bool same = part->offset == other.offset && part->type == other.type;
    bool pointer = part->type == gen->pointer || other.type == gen->pointer;
    if (!same)
        part->type =
            pointer && size == gen->program->target->pointer_size ? gen->pointer : ir_int_type(gen, size);
    part->size = size;
}

static Shape merge_parts(const Generator *gen, PartList parts) {
    Shape shape = {};
    VEC_SORT(parts, by_offset);
    VEC_EACH (part, parts) {
        Part *last = shape.count ? &shape.parts[shape.count - 1] : nullptr;
        if (last && part->offset < last->offset + last->size)
            cover(gen, last, *part);
        else if (shape.count < MAX_PARTS)
            shape.parts[shape.count++] = *part;
        else
            return memory_shape(gen);
    }
    for (uint32_t i = 0; i < shape.count; i++)
        if (shape.parts[i].size > GRANULE || !powerof2(shape.parts[i].size)) return memory_shape(gen);
    return shape;
}

static Shape flat_shape(Generator *gen, const Layout *layout) {
    if (type_is_bits(layout->type))
        return (Shape){.count = 1,
                       .parts = {{.size = (uint32_t)layout->size, .type = ir_int_type(gen, layout->size)}}};
    PartList parts = {};
    if (layout->tagging == TAG_DIRECT) {
        Part tag = {.size = layout->tag_size, .type = ir_int_type(gen, layout->tag_size)};
        if (layout->niche.count) tag.limit = layout->niche.start;
        VEC_PUSH(gen->arena, &parts, tag);
    }
    for (uint32_t tag = 0; tag < layout->constructors; tag++)
        VEC_EACH (field, layout->variants[tag].fields) {
            const Shape *inner = shape_of(gen, field->layout);
            if (inner->in_memory) return memory_shape(gen);
            for (uint32_t i = 0; i < inner->count; i++) {
                Part part = inner->parts[i];
                if (layout->constructors > 1) part = (Part){part.offset, part.size, part.type};
                part.offset += (uint32_t)field->offset;
                VEC_PUSH(gen->arena, &parts, part);
            }
        }
    return merge_parts(gen, parts);
}

static Shape compute_shape(Generator *gen, const Layout *layout) {
    Part only = {.size = (uint32_t)layout->size};
    uint32_t pointer = gen->program->target->pointer_size;
    switch (layout->kind) {
    case LAYOUT_INTEGER:
    case LAYOUT_FLOAT:
    case LAYOUT_POINTER:
        only.type = scalar_type(gen, layout);
        only.limit = layout->niche.start;
        return (Shape){.count = 1, .parts = {only}};
    case LAYOUT_BOXED:
        only.type = gen->pointer;
        only.never_null = layout->tagging != TAG_NICHE;
        return (Shape){.count = 1, .parts = {only}};
    case LAYOUT_ARRAY:
    case LAYOUT_SLICE:
        return (Shape){.count = layout->kind == LAYOUT_ARRAY ? 2 : 3,
                       .parts = {[PART_DATA] = {0, pointer, gen->pointer, .never_null = true},
                                 [PART_LENGTH] = {GRANULE, GRANULE, gen->i64, .limit = MAX_LENGTH},
                                 [PART_BUFFER] = {2 * GRANULE, pointer, gen->pointer, .never_null = true}}};
    case LAYOUT_VECTOR:
        only.type = vector_type(gen, layout);
        return (Shape){.count = 1, .parts = {only}};
    case LAYOUT_FIXED:
        return memory_shape(gen);
    case LAYOUT_FLAT:
        return flat_shape(gen, layout);
    case LAYOUT_UNSIZED:
    case LAYOUT_TOO_LARGE:
    case LAYOUT_CLOSURE:
        break;
    }
    internal_error("no value has the type %s", type_show(gen->arena, layout->type, (NameList){}));
}

const Shape *shape_of(Generator *gen, const Layout *layout) {
    const Shape *known = map_get(&gen->shapes, layout->type->id);
    if (known) return known;
    Shape shape = compute_shape(gen, layout);
    known = arena_copy(gen->arena, &shape, sizeof shape);
    map_put(gen->arena, &gen->shapes, layout->type->id, known);
    return known;
}

Value value_zero(Generator *gen, const Layout *layout) {
    const Shape *shape = shape_of(gen, layout);
    Value value = {layout};
    for (uint32_t i = 0; i < shape->count; i++)
        value.parts[i] = LLVMConstNull(shape->parts[i].type);
    if (shape->in_memory)
        value.parts[0] =
            ir_global(gen, nullptr, LLVMConstNull(LLVMArrayType2(gen->i8, layout->size)), layout->align);
    return value;
}

Value value_of_bool(Generator *gen, LLVMValueRef condition) {
    const Layout *layout = layout_of(gen->layouts, types_builtin(gen->program->types)->boolean);
    return (Value){layout, {ir_resize(gen, condition, gen->i8, false)}};
}

void shape_push_types(Generator *gen, IrTypes *list, const Layout *layout) {
    const Shape *shape = shape_of(gen, layout);
    for (uint32_t i = 0; i < shape->count; i++)
        VEC_PUSH(gen->arena, list, shape->parts[i].type);
}

void value_push_parts(Generator *gen, IrValues *list, const Value *value) {
    for (uint32_t i = 0; i < shape_of(gen, value->layout)->count; i++)
        VEC_PUSH(gen->arena, list, value->parts[i]);
}

Value value_from_params(Generator *gen, const Layout *layout, unsigned *next) {
    Value value = {layout};
    for (uint32_t i = 0; i < shape_of(gen, layout)->count; i++)
        value.parts[i] = LLVMGetParam(gen->function, (*next)++);
    return value;
}

Place place_new(Generator *gen, const Layout *layout) {
    return (Place){layout, ir_alloca(gen, layout->size, layout->align)};
}

Place place_at(const Layout *layout, LLVMValueRef pointer) {
    return (Place){layout, {.pointer = pointer, .align = layout->align}};
}

Place place_field(Generator *gen, Address base, const FieldLayout *field) {
    return (Place){field->layout, ir_offset(gen, base, (int64_t)field->offset)};
}

static LLVMValueRef load_part(Generator *gen, Address base, Part part) {
    LLVMValueRef load = ir_load(gen, part.type, ir_offset(gen, base, part.offset));
    if (base.is_volatile || !gen->optimised) return load;
    if (part.limit) ir_metadata(gen, load, "range", IR_VALUES(ir_like(load, 0), ir_like(load, part.limit)));
    if (part.never_null) ir_metadata(gen, load, "nonnull", (IrValues){});
    return load;
}

void place_copy_elements(Generator *gen, Place to, Place from, LLVMValueRef count) {
    Repetition each = ir_repeat(gen, count);
    place_copy(gen, place_element(gen, to, each.index), place_element(gen, from, each.index));
    ir_end_repeat(gen, each);
}

// A device sees the width of each access, so its registers are copied number by number.
void place_copy(Generator *gen, Place to, Place from) {
    const Layout *layout = from.layout;
    if (!to.address.is_volatile && !from.address.is_volatile) {
        ir_copy(gen, to.address, from.address, ir_size(gen, layout->size));
    } else if (layout->kind == LAYOUT_FIXED) {
        to.layout = from.layout = layout->element;
        place_copy_elements(gen, to, from, ir_size(gen, layout->length));
    } else if (layout->kind == LAYOUT_FLAT && layout->constructors > 1) {
        Place bytes = {layout_of(gen->layouts, types_builtin(gen->program->types)->u8), from.address};
        place_copy_elements(gen, (Place){bytes.layout, to.address}, bytes, ir_size(gen, layout->size));
    } else if (layout->kind == LAYOUT_FLAT && !type_is_bits(layout->type)) {
        VEC_EACH (field, layout->variants[0].fields)
            place_copy(gen, place_field(gen, to.address, field), place_field(gen, from.address, field));
    } else {
        ir_store(gen, to.address, ir_load(gen, shape_of(gen, layout)->parts[0].type, from.address));
    }
}

Value value_load(Generator *gen, Place place) {
    const Shape *shape = shape_of(gen, place.layout);
    Value value = {place.layout};
    // A helper that copies one out of a node needs registers for it. A routine has its target already.
    if (place.layout->kind == LAYOUT_VECTOR && type_vector_shape(place.layout->type).is_scalable)
        ir_use_target(gen, gen->function, place.layout->type->target);
    if (shape->in_memory) {
        Place copy = place_new(gen, place.layout);
        place_copy(gen, copy, place);
        value.parts[0] = copy.address.pointer;
        return value;
    }
    for (uint32_t i = 0; i < shape->count; i++)
        value.parts[i] = load_part(gen, place.address, shape->parts[i]);
    return value;
}

Value value_view(Generator *gen, Place place) {
    if (!shape_of(gen, place.layout)->in_memory || place.address.align < place.layout->align
        || place.address.is_volatile)
        return value_load(gen, place);
    return (Value){place.layout, {place.address.pointer}};
}

static Address address_of(const Value *in_memory) {
    return place_at(in_memory->layout, in_memory->parts[0]).address;
}

void value_store(Generator *gen, Place place, const Value *value) {
    const Shape *shape = shape_of(gen, value->layout);
    if (shape->in_memory) {
        place_copy(gen, place, (Place){value->layout, address_of(value)});
        return;
    }
    for (uint32_t i = 0; i < shape->count; i++)
        ir_store(gen, ir_offset(gen, place.address, shape->parts[i].offset), value->parts[i]);
}

Place value_spill(Generator *gen, const Value *value) {
    if (shape_of(gen, value->layout)->in_memory) return (Place){value->layout, address_of(value)};
    Place place = place_new(gen, value->layout);
    value_store(gen, place, value);
    return place;
}

static uint32_t part_holding(const Shape *shape, uint64_t offset) {
    uint32_t index = 0;
    while (offset >= shape->parts[index].offset + shape->parts[index].size)
        index++;
    return index;
}

// The scalar at an offset within the value.
static LLVMValueRef value_bits(Generator *gen, const Value *value, uint64_t offset, LLVMTypeRef type) {
    const Shape *shape = shape_of(gen, value->layout);
    if (shape->in_memory) return ir_load(gen, type, ir_offset(gen, address_of(value), (int64_t)offset));
    uint32_t index = part_holding(shape, offset);
    Part part = shape->parts[index];
    LLVMValueRef bits = value->parts[index];
    if (offset > part.offset) {
        bits = ir_reinterpret(gen, bits, ir_int_type(gen, part.size));
        bits = ir_binary(gen, LLVMLShr, bits, ir_like(bits, 8 * (offset - part.offset)));
    }
    return ir_reinterpret(gen, bits, type);
}

void value_set_bits(Generator *gen, Value *value, uint64_t offset, LLVMValueRef scalar) {
    const Shape *shape = shape_of(gen, value->layout);
    uint32_t index = part_holding(shape, offset);
    Part part = shape->parts[index];
    if (offset > part.offset || !LLVMIsNull(value->parts[index])) {
        LLVMTypeRef integer = ir_int_type(gen, part.size);
        scalar = ir_reinterpret(gen, scalar, integer);
        scalar = ir_binary(gen, LLVMMul, scalar, ir_like(scalar, 1ULL << 8 * (offset - part.offset)));
        scalar = ir_binary(gen, LLVMOr, scalar, ir_reinterpret(gen, value->parts[index], integer));
    }
    value->parts[index] = ir_reinterpret(gen, scalar, part.type);
}

LLVMValueRef tag_bits(const Generator *gen, const Layout *layout, uint32_t tag) {
    if (layout->tagging == TAG_NONE || (layout->tagging == TAG_NICHE && tag == layout->untagged))
        return nullptr;
    return LLVMConstInt(ir_int_type(gen, layout->tag_size), layout->niche_start + layout_key(layout, tag),
                        false);
}

static Value construct_in_memory(Generator *gen, const Layout *layout, uint32_t tag, const Value *fields) {
    Address address = place_new(gen, layout).address;
    LLVMValueRef bits = tag_bits(gen, layout, tag);
    if (bits) ir_store(gen, ir_offset(gen, address, (int64_t)layout->tag_offset), bits);
    const Variant *variant = &layout->variants[tag];
    for (uint32_t i = type_is_union(layout->type) ? variant->fields.len - 1 : 0; i < variant->fields.len; i++)
        value_store(gen, place_field(gen, address, &variant->fields.items[i]), &fields[i]);
    return (Value){layout, {address.pointer}};
}

Value value_construct(Generator *gen, const Layout *layout, uint32_t tag, const Value *fields) {
    if (shape_of(gen, layout)->in_memory) return construct_in_memory(gen, layout, tag, fields);
    Value value = value_zero(gen, layout);
    if (type_is_bits(layout->type)) {
        for (uint32_t i = 0; i < layout->variants[0].fields.len; i++)
            value = bits_with(gen, &value, i, &fields[i]);
        return value;
    }
    LLVMValueRef bits = tag_bits(gen, layout, tag);
    if (bits) value_set_bits(gen, &value, layout->tag_offset, bits);
    VEC_EACH (field, layout->variants[tag].fields) {
        const Shape *inner = shape_of(gen, field->layout);
        for (uint32_t i = 0; i < inner->count; i++)
            value_set_bits(gen, &value, field->offset + inner->parts[i].offset, fields->parts[i]);
        fields++;
    }
    return value;
}

Value value_field(Generator *gen, const Value *value, uint32_t tag, uint32_t field) {
    if (type_is_bits(value->layout->type)) return bits_field(gen, value, field);
    const FieldLayout *wanted = &value->layout->variants[tag].fields.items[field];
    if (shape_of(gen, value->layout)->in_memory)
        return value_view(gen, place_field(gen, address_of(value), wanted));
    const Shape *inner = shape_of(gen, wanted->layout);
    Value result = {wanted->layout};
    for (uint32_t i = 0; i < inner->count; i++)
        result.parts[i] =
            value_bits(gen, value, wanted->offset + inner->parts[i].offset, inner->parts[i].type);
    return result;
}

LLVMValueRef value_key(Generator *gen, const Value *value) {
    const Layout *layout = value->layout;
    if (layout->tagging == TAG_NONE) return LLVMConstNull(gen->i8);
    LLVMTypeRef type = ir_int_type(gen, layout->tag_size);
    if (layout->tagging == TAG_DIRECT) return value_bits(gen, value, layout->tag_offset, type);
    if (layout->constructors == 2) {
        // Comparing a pointer as one lets LLVM learn from `nonnull`.
        LLVMValueRef bits = value_bits(gen, value, layout->tag_offset,
                                       layout->counted && type == gen->usize ? gen->pointer : type);
        return ir_resize(gen, ir_compare_to(gen, LLVMIntNE, bits, layout->niche_start), gen->i8, false);
    }
    LLVMValueRef bits = value_bits(gen, value, layout->tag_offset, type);
    LLVMValueRef key = ir_binary(gen, LLVMSub, bits, ir_like(bits, layout->niche_start));
    return ir_intrinsic(gen, "llvm.umin", IR_TYPES(type),
                        IR_VALUES(key, ir_like(key, layout->constructors - 1)));
}

// A `switch` is quick to run, and comparisons are quick to compile.
Choice choice_begin(Generator *gen, LLVMValueRef key) {
    Choice choice = {.key = key, .after = ir_block(gen)};
    if (gen->optimised)
        choice.dispatch = LLVMBuildSwitch(gen->builder, key, choice.after, 0);
    else
        choice.untested = ir_here(gen);
    return choice;
}

void choice_case(Generator *gen, Choice *choice, uint32_t key) {
    if (ir_here(gen) != choice->untested) ir_jump(gen, choice->after);
    if (choice->dispatch) {
        LLVMBasicBlockRef block = ir_block(gen);
        LLVMAddCase(choice->dispatch, ir_like(choice->key, key), block);
        ir_move_to(gen, block);
        return;
    }
    ir_move_to(gen, choice->untested);
    choice->untested = ir_block(gen);
    ir_guard(gen, ir_is(gen, choice->key, key), ODDS_UNKNOWN, choice->untested);
}

void choice_end(Generator *gen, Choice choice) {
    ir_jump(gen, choice.after);
    if (choice.untested) {
        ir_move_to(gen, choice.untested);
        ir_jump(gen, choice.after);
    }
    ir_move_to(gen, choice.after);
}

Place place_element(Generator *gen, Place first, LLVMValueRef index) {
    return (Place){first.layout, ir_element(gen, first.address, first.layout->size, index)};
}

void place_visit_elements(Generator *gen, Place first, LLVMValueRef count, ChildVisitor visitor) {
    if (!visitor.wanted(gen, first.layout)) return;
    Repetition each = ir_repeat(gen, count);
    Value element = value_view(gen, place_element(gen, first, each.index));
    visitor.visit(gen, &element, visitor.extra);
    ir_end_repeat(gen, each);
}

static bool has_wanted_field(Generator *gen, const Variant *variant, ChildVisitor visitor) {
    VEC_EACH (field, variant->fields)
        if (visitor.wanted(gen, field->layout)) return true;
    return false;
}

static void visit_fields(Generator *gen, const Value *value, uint32_t tag, ChildVisitor visitor) {
    const Variant *variant = &value->layout->variants[tag];
    for (uint32_t i = 0; i < variant->fields.len; i++) {
        if (!visitor.wanted(gen, variant->fields.items[i].layout)) continue;
        Value field = value_field(gen, value, tag, i);
        visitor.visit(gen, &field, visitor.extra);
    }
}

void value_visit_children(Generator *gen, const Value *value, ChildVisitor visitor) {
    const Layout *layout = value->layout;
    if (layout->kind == LAYOUT_FIXED) {
        place_visit_elements(gen, place_at(layout->element, value->parts[0]), ir_size(gen, layout->length),
                             visitor);
    } else if (layout->constructors == 1) {
        visit_fields(gen, value, 0, visitor);
    } else {
        Choice choice = choice_begin(gen, value_key(gen, value));
        for (uint32_t tag = 0; tag < layout->constructors; tag++) {
            if (!has_wanted_field(gen, &layout->variants[tag], visitor)) continue;
            choice_case(gen, &choice, layout_key(layout, tag));
            visit_fields(gen, value, tag, visitor);
        }
        choice_end(gen, choice);
    }
}

const char *layout_name(Generator *gen, const char *prefix, const Layout *layout) {
    return arena_format(gen->arena, "%s.%s", prefix, type_show(gen->arena, layout->type, (NameList){}));
}
