// A union's fields are views of its bytes: reading one reinterprets them, and writing one replaces them all.
#include "core/lower/body.h"

static uint32_t bytes_field(const Type *type) {
    return written_field_count(type->data->constructors.items);
}

static VarId reinterpret(Builder *builder, const Type *type, uint32_t field, VarId bytes) {
    const Type *result = type_field(builder->program->types, type, 0, field);
    return build_primitive(builder, PRIM_REINTERPRET, result, result, CORE_VARS(bytes));
}

static VarId overlay(Body *body, VarId bytes, VarId value) {
    return build_primitive(&body->builder, PRIM_OVERLAY, body_var(body, value)->type,
                           body_var(body, bytes)->type, CORE_VARS(bytes, value));
}

VarId lower_union_field(Body *body, const Expr *expr) {
    const Type *type = expr->as.part.base->type;
    VarId whole = lower_value(body, expr->as.part.base).var;
    Builder *builder = builder_at(body, expr->span);
    return reinterpret(builder, type, expr->as.part.field, build_field(builder, whole, 0, bytes_field(type)));
}

// The written fields are given values only because a record must have them. Nothing reads those.
VarId lower_union(Body *body, const Expr *expr) {
    const Type *type = expr->type, *all = type_field(body->unit->program->types, type, 0, bytes_field(type));
    VarId base = expr->kind == EXPR_UPDATE ? lower_value(body, expr->as.construct.base).var : NO_VAR;
    Builder *builder = builder_at(body, expr->span);
    Instr fill = {.op = OP_PRIMITIVE, .primitive = PRIM_FIXED_FILLED};
    fill.args =
        core_operands(builder->program, CORE_VARS(build_bits(builder, builtins(body)->u8, 0)), expr->span);
    fill.type_args = type_list_copy(body->unit->arena, TYPE_LIST(builtins(body)->u8, all->args.items[0]));
    VarId zeros = build_instr(builder, all, fill);
    VarId bytes = base ? build_field(builder, base, 0, bytes_field(type)) : zeros;
    VEC_EACH (field, expr->as.construct.fields)
        bytes = overlay(body, bytes, lower_value(body, field->value).var);
    VarList fields = {};
    for (uint32_t i = 0; i < bytes_field(type); i++)
        VEC_PUSH(body->unit->scratch, &fields, reinterpret(builder_at(body, expr->span), type, i, zeros));
    VEC_PUSH(body->unit->scratch, &fields, bytes);
    return build_construct(builder, type, 0, fields);
}

bool lies_in_union(const Expr *place) {
    for (; place->kind == EXPR_FIELD || place->kind == EXPR_INDEX || place->kind == EXPR_CUT;
         place = place->as.part.base)
        if (type_is_union(place->as.part.base->type)) return true;
    return false;
}

static Operand own_copy(Body *body, Operand place) {
    VEC_UNSHARE(body->unit->arena, &place.steps);
    return place;
}

// Where the place passes through a union: gives that union's bytes, and moves `place` to a copy of the field.
static bool open_union(Body *body, Operand *place, Operand *bytes) {
    const Type *type = body_var(body, place->var)->type;
    uint32_t depth = 0;
    for (; depth < place->steps.len && !type_is_union(type); depth++)
        type = core_step_type(body->unit->program, type, &place->steps.items[depth]);
    if (depth == place->steps.len) return false;
    *bytes = own_copy(body, *place);
    bytes->steps.len = depth + 1;
    VEC_LAST(bytes->steps).field = bytes_field(type);
    Builder *builder = &body->builder;
    VarId field = reinterpret(builder, type, place->steps.items[depth].field,
                              build_read(builder, own_copy(body, *bytes)));
    Operand inner = core_operand(build_slot(builder, field), place->span);
    for (depth++; depth < place->steps.len; depth++)
        VEC_PUSH(body->unit->arena, &inner.steps, place->steps.items[depth]);
    *place = inner;
    return true;
}

VarId lower_read_place(Body *body, Operand place) {
    Operand bytes;
    while (open_union(body, &place, &bytes)) {
    }
    return build_read(&body->builder, own_copy(body, place));
}

VarId lower_write_place(Body *body, Operand place, Operand value) {
    Operand bytes;
    if (open_union(body, &place, &bytes)) {
        lower_write_place(body, place, value);
        VarId field = build_read(&body->builder, core_operand(place.var, place.span));
        value.var = overlay(body, build_read(&body->builder, own_copy(body, bytes)), field);
        place = bytes;
    }
    Instr write = {.op = OP_WRITE};
    VEC_PUSH(body->unit->arena, &write.args, place);
    VEC_PUSH(body->unit->arena, &write.args, value);
    return build_instr(&body->builder, builtins(body)->unit, write);
}
