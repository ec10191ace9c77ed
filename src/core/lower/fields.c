// A field that every constructor has may lie at another position in each, so using it takes a switch.
#include "core/lower/body.h"

static uint32_t position_in(const Constructor *constructor, uint32_t in_first) {
    uint32_t position;
    constructor_find_field(constructor, constructor->data->constructors.items[0].fields.items[in_first].name,
                           &position);
    return position;
}

// Gives the block of the first constructor. Those of the others follow it.
static BlockId switch_on_constructor(Builder *builder, VarId value, const DataDecl *data) {
    BlockId first = builder->function->blocks.len;
    build_switch(builder, value);
    VEC_EACH (constructor, data->constructors)
        build_arm(builder, constructor->tag, build_block(builder));
    return first;
}

VarId lower_common_field(Body *body, const Expr *expr) {
    const DataDecl *data = expr->as.part.base->type->data;
    VarId whole = lower_value(body, expr->as.part.base).var;
    Builder *builder = builder_at(body, expr->span);
    BlockId first = switch_on_constructor(builder, whole, data), join = build_block(builder);
    VEC_EACH (constructor, data->constructors) {
        builder->block = first + constructor->tag;
        VarId field =
            build_field(builder, whole, constructor->tag, position_in(constructor, expr->as.part.field));
        build_jump(builder, join, CORE_VARS(field));
    }
    builder->block = join;
    body->common_field = build_block_param(builder, join, erased(body, expr->type));
    body_var(body, body->common_field)->is_view = true;
    return body->common_field;
}

VarId lower_common_update(Body *body, const Expr *expr) {
    Arena *scratch = body->unit->scratch;
    const Type *type = erased(body, expr->type);
    VarId old = lower_value(body, expr->as.construct.base).var;
    VarList values = {};
    VEC_EACH (field, expr->as.construct.fields)
        VEC_PUSH(scratch, &values, lower_value(body, field->value).var);
    Builder *builder = builder_at(body, expr->span);
    BlockId first = switch_on_constructor(builder, old, type->data), join = build_block(builder);
    VEC_EACH (constructor, type->data->constructors) {
        builder->block = first + constructor->tag;
        VarList fields = {ARENA_ARRAY(scratch, VarId, constructor->fields.len), constructor->fields.len};
        for (uint32_t i = 0; i < values.len; i++)
            fields.items[position_in(constructor, expr->as.construct.fields.items[i].field)] =
                values.items[i];
        for (uint32_t i = 0; i < fields.len; i++)
            if (fields.items[i] == NO_VAR) fields.items[i] = build_field(builder, old, constructor->tag, i);
        build_jump(builder, join, CORE_VARS(build_construct(builder, type, constructor->tag, fields)));
    }
    builder->block = join;
    return build_block_param(builder, join, type);
}
