#include "memory/stand_in.h"

#include "memory/uses.h"

// How many values may make up one.
enum { STAND_IN_LIMIT = 32 };

static uint32_t empty_constructor(const Type *type) {
    for (uint32_t tag = 0; tag < type->data->constructors.len; tag++)
        if (type_field_count(type, tag) == 0) return tag;
    return NO_TAG;
}

static bool is_small(const CoreProgram *program, Layouts *layouts, const Type *type, uint32_t *size) {
    if (++*size > STAND_IN_LIMIT) return false;
    if (type_has_buffer(type) || !layout_of(layouts, type)->counted) return true;
    if (type_builtin(type) != BUILTIN_NONE) return false;
    if (empty_constructor(type) != NO_TAG) return true;
    if (type_is_boxed(type) || type->data->constructors.len == 0) return false;
    for (uint32_t i = 0; i < type_field_count(type, 0); i++)
        if (!is_small(program, layouts, type_field(program->types, type, 0, i), size)) return false;
    return true;
}

bool has_stand_in(const CoreProgram *program, Layouts *layouts, const Type *type) {
    return is_small(program, layouts, type, &(uint32_t){0});
}

VarId build_stand_in(Builder *builder, Layouts *layouts, const Type *type) {
    CoreProgram *program = builder->program;
    if (!layout_of(layouts, type)->counted) return build_constant(builder, constant_undefined(program, type));
    if (type_builtin(type) == BUILTIN_ARRAY)
        return build_primitive(builder, PRIM_ARRAY_EMPTY, type_element(type), type, (VarList){});
    if (type_has_buffer(type)) {
        ConstantKind kind = type_element(type) ? CONSTANT_ELEMENTS : CONSTANT_TEXT;
        return build_constant(builder, ARENA_NEW(program->context->arena, Constant, .kind = kind,
                                                 .type = type, .value.text = text_of("")));
    }
    if (empty_constructor(type) != NO_TAG)
        return build_constant(builder, constant_tag(program, type, empty_constructor(type)));
    VarList fields = {};
    for (uint32_t i = 0; i < type_field_count(type, 0); i++)
        VEC_PUSH(program->context->arena, &fields,
                 build_stand_in(builder, layouts, type_field(program->types, type, 0, i)));
    return build_construct(builder, type, 0, fields);
}
