// Expressions that compute a value in a straight line, and places.
#include "core/lower.h"
#include "core/lower/body.h"

// From this length, an array of constants is copied from static data and not built element by element.
enum { LONG_LITERAL = 32 };

static VarId lower_constant(Body *body, const Constant *constant, Span span) {
    VarId var = build_constant(builder_at(body, span), constant);
    map_put(body->unit->scratch, &body->constants, var, constant);
    return var;
}

VarId lower_literal(Body *body, const Type *type, Literal literal, Span span) {
    return lower_constant(body, constant_literal(body->unit->program, type, literal), span);
}

VarId lower_undefined(Body *body, const Type *type, Span span) {
    return build_constant(builder_at(body, span),
                          constant_undefined(body->unit->program, erased(body, type)));
}

static OperandList operand_list(const Body *body, uint32_t count) {
    return (OperandList){ARENA_ARRAY(body->unit->arena, Operand, count), count, count};
}

VarId lower_op(Body *body, Op op, const Type *type, Operand operand) {
    OperandList args = operand_list(body, 1);
    args.items[0] = operand;
    return build_instr(&body->builder, type, (Instr){.op = op, .args = args});
}

// Literals of constants are static data

// Whether the operands are literals that were made just now, for this use alone.
static bool are_literals(const Body *body, OperandList operands) {
    InstrList instrs = core_block(body->builder.function, body->builder.block)->instrs;
    if (operands.len > instrs.len) return false;
    VEC_EACH (operand, operands) {
        if (!map_get(&body->constants, operand->var) || body_var(body, operand->var)->name) return false;
        if (operand->var < instrs.items[instrs.len - operands.len].result) return false;
    }
    return true;
}

static VarId fold_literals(Body *body, Constant constant, OperandList operands, Span span) {
    Arena *arena = body->unit->arena;
    VEC_EACH (operand, operands)
        VEC_PUSH(arena, &constant.items, map_get(&body->constants, operand->var));
    InstrList *instrs = &core_block(body->builder.function, body->builder.block)->instrs;
    instrs->len -= operands.len;
    while (operands.len > 0 && body->cleanups.len > 0
           && VEC_LAST(body->cleanups).var >= instrs->items[instrs->len].result)
        body->cleanups.len--;
    return lower_constant(body, arena_copy(arena, &constant, sizeof constant), span);
}

static VarId construct(Body *body, const Type *type, uint32_t tag, OperandList fields, Span span) {
    bool needs_address = type->data->is_box;
    if (!needs_address && are_literals(body, fields))
        return fold_literals(body, (Constant){CONSTANT_CONSTRUCT, type, .tag = tag}, fields, span);
    return build_instr(builder_at(body, span), type, (Instr){.op = OP_CONSTRUCT, .tag = tag, .args = fields});
}

// An update takes the other fields first, so that the old record is dead by the time new ones are computed.
static void copy_other_fields(Body *body, const Expr *update, OperandList fields) {
    Operand base = lower_value(body, update->as.construct.base);
    VEC_EACH (field, update->as.construct.fields)
        fields.items[field->field] = base;
    for (uint32_t i = 0; i < fields.len; i++)
        if (fields.items[i].var == NO_VAR)
            fields.items[i] =
                core_operand(build_field(builder_at(body, base.span), base.var, 0, i), base.span);
}

// A field that an update assigns, by the steps from its record.
typedef struct {
    Operand place, value;
} Change;

typedef Vec(Change) ChangeList;

static bool names_same_part(const Expr *left, const Expr *right) {
    if (left->kind != right->kind) return false;
    if (left->kind == EXPR_LOCAL) return left->as.local.local == right->as.local.local;
    return left->kind == EXPR_FIELD && left->as.part.field == right->as.part.field
           && names_same_part(left->as.part.base, right->as.part.base);
}

// Whether it is `a = r.a { ... }` within an update of `r`, and `r.a` could not be taken out of `r` for that.
static bool updates_own_field(const Body *body, const Expr *update, FieldValue field) {
    const Expr *inner = field.value->kind == EXPR_UPDATE ? field.value->as.construct.base : nullptr;
    if (!inner || inner->kind != EXPR_FIELD || inner->as.part.field != field.field) return false;
    const Type *type = erased(body, inner->type);
    if (!names_same_part(inner->as.part.base, update->as.construct.base) || !body->unit->traits) return false;
    return type->data->constructors.len == 1
           && (type_is_move_only(body->unit->traits, type) || type->has_param);
}

static void lower_changes(Body *body, const Expr *update, Operand record, ChangeList *changes) {
    VEC_EACH (field, update->as.construct.fields) {
        Step step = {.kind = STEP_FIELD, .field = field->field};
        Operand place = core_extend_place(body->unit->program, record, step);
        if (updates_own_field(body, update, *field)) {
            lower_changes(body, field->value, place, changes);
            continue;
        }
        Operand value = lower_value(body, field->value);
        lower_check_fit(body, update->type, field->field, value);
        VEC_PUSH(body->unit->scratch, changes, (Change){place, value});
    }
}

// The changes of one record's fields follow each other.
static void mark_unfinished(Operand *earlier, Operand *later) {
    for (uint32_t i = 0; i < earlier->steps.len && i < later->steps.len; i++) {
        earlier->steps.items[i].stays_unfinished = later->steps.items[i].was_unfinished = true;
        if (earlier->steps.items[i].field != later->steps.items[i].field) return;
    }
}

// The new record is the old one, moved and changed, so that only one of them is ever dropped.
static VarId update_in_place(Body *body, const Expr *update) {
    Operand base = lower_value(body, update->as.construct.base);
    ChangeList changes = {};
    lower_changes(body, update, core_operand(NO_VAR, update->span), &changes);
    for (uint32_t i = 1; i < changes.len; i++)
        mark_unfinished(&changes.items[i - 1].place, &changes.items[i].place);
    builder_at(body, update->span);
    const Type *type = body_var(body, base.var)->type;
    Operand record = core_operand(lower_op(body, OP_SLOT, type, base), update->span);
    VEC_EACH (change, changes) {
        change->place.var = record.var;
        build_write(builder_at(body, change->value.span), change->place, change->value.var);
    }
    Builder *builder = &body->builder;
    return build_op(builder_at(body, update->span), OP_COPY, type, CORE_VARS(build_read(builder, record)));
}

// What has come out of the same constructor is packed already.
static Operand lower_field_value(Body *body, const Type *type, uint32_t tag, FieldValue field) {
    Operand value = lower_value(body, field.value);
    lower_check_fit(body, type, field.field, value);
    const DataDecl *hidden = type->data->constructors.items[tag].fields.items[field.field].type->data;
    if (!hidden || !hidden->hider) return value;
    const Type *packed = type_field(body->unit->program->types, type, tag, field.field);
    if (packed == erased(body, field.value->type)) return value;
    value.var =
        build_primitive(builder_at(body, value.span), PRIM_PACK, nullptr, packed, CORE_VARS(value.var));
    return value;
}

static VarId lower_construct(Body *body, const Expr *expr) {
    const Type *type = erased(body, expr->type);
    if (type_is_union(type)) return lower_union(body, expr);
    if (expr->kind == EXPR_UPDATE && type->data->constructors.len > 1) return lower_common_update(body, expr);
    if (expr->kind == EXPR_UPDATE && type->data->is_unique) return update_in_place(body, expr);
    uint32_t tag = expr->as.construct.tag;
    OperandList fields = operand_list(body, type->data->constructors.items[tag].fields.len);
    if (expr->kind == EXPR_UPDATE) copy_other_fields(body, expr, fields);
    VEC_EACH (field, expr->as.construct.fields)
        fields.items[field->field] = lower_field_value(body, type, tag, *field);
    if (type_is_bits(type) && expr->kind == EXPR_CONSTRUCT)
        VEC_LAST(fields) =
            core_operand(lower_literal(body, builtins(body)->u64, (Literal){}, expr->span), expr->span);
    return construct(body, type, tag, fields, expr->span);
}

static VarId lower_list(Body *body, const Type *type, OperandList elements, Span span) {
    VarId list = construct(body, type, TAG_NIL, (OperandList){}, span);
    for (uint32_t i = elements.len; i-- > 0;) {
        OperandList fields = operand_list(body, 2);
        fields.items[0] = elements.items[i];
        fields.items[1] = core_operand(list, span);
        list = construct(body, type, TAG_CONS, fields, span);
    }
    return list;
}

static VarId lower_elements(Body *body, const Expr *expr) {
    const Type *type = erased(body, expr->type), *element = VEC_LAST(type->args);
    OperandList elements = operand_list(body, expr->as.elements.len);
    for (uint32_t i = 0; i < elements.len; i++)
        elements.items[i] = lower_value(body, expr->as.elements.items[i]);
    Builtin builtin = type_builtin(type);
    if (builtin == BUILTIN_NONE) return lower_list(body, type, elements, expr->span);

    Types *types = body->unit->program->types;
    Builder *builder = builder_at(body, expr->span);
    bool is_static = are_literals(body, elements);
    if (is_static && builtin != BUILTIN_ARRAY)
        return fold_literals(body, (Constant){CONSTANT_ELEMENTS, type}, elements, expr->span);
    if (is_static && elements.len >= LONG_LITERAL) {
        Constant table = {CONSTANT_ELEMENTS, type_data_of(types, builtins(body)->slice, element)};
        VarId slice = fold_literals(body, table, elements, expr->span);
        return build_primitive(builder, PRIM_SLICE_THAW, element, type, CORE_VARS(slice));
    }
    const Type *made = builtin == BUILTIN_SLICE ? type_data_of(types, builtins(body)->array, element) : type;
    VarId value = elements.len == 0
                      ? build_primitive(builder, PRIM_ARRAY_EMPTY, element, made, (VarList){})
                      : build_instr(builder, made, (Instr){.op = OP_ELEMENTS, .args = elements});
    return made == type ? value
                        : build_primitive(builder, PRIM_ARRAY_FREEZE, element, type, CORE_VARS(value));
}

// Places

static bool is_place(const Body *body, const Expr *expr) {
    for (; expr->kind == EXPR_FIELD || expr->kind == EXPR_INDEX; expr = expr->as.part.base)
        if (expr->as.part.base->type->data->constructors.len > 1 || type_is_union(expr->as.part.base->type))
            return false;
    if (expr->kind == EXPR_GLOBAL) {
        DefinitionKind kind = expr->as.global.definition->kind;
        return kind == DEFINITION_STATIC || kind == DEFINITION_REGISTER;
    }
    if (expr->kind != EXPR_LOCAL) return false;
    const Operand *bound = map_get(&body->bindings, map_key(expr->as.local.local));
    return bound && body_var(body, bound->var)->is_slot;
}

Operand lower_place(Body *body, const Expr *expr) {
    if (expr->kind == EXPR_LOCAL) return body_lookup(body, expr->as.local.local, expr->span);
    if (expr->kind == EXPR_GLOBAL) {
        Function *variable = lower_declare(body->unit->program, expr->as.global.definition);
        Instr instr = {.op = OP_STATIC, .callee = variable};
        return core_operand(build_instr(builder_at(body, expr->span), variable->result, instr), expr->span);
    }
    Operand place = lower_place(body, expr->as.part.base);
    Step step = {.kind = STEP_FIELD, .span = expr->span};
    if (expr->kind == EXPR_FIELD) {
        step.field = expr->as.part.field;
    } else {
        step.kind = expr->kind == EXPR_CUT ? STEP_CUT : STEP_INDEX;
        step.index = lower_value(body, expr->as.part.index).var;
        if (expr->kind == EXPR_CUT) step.end = lower_value(body, expr->as.part.end).var;
    }
    VEC_PUSH(body->unit->arena, &place.steps, step);
    place.span = expr->span;
    return place;
}

static VarId lower_read(Body *body, const Expr *expr) {
    Operand place = lower_place(body, expr);
    return build_read(builder_at(body, expr->span), place);
}

static bool lies_in_packed(const Body *body, const Operand *place) {
    bool is_packed = false;
    const Type *type = body_var(body, place->var)->type;
    VEC_EACH (step, place->steps) {
        bool is_inline = step->kind == STEP_FIELD ? !type->data->boxed : type_builtin(type) == BUILTIN_FIXED;
        is_packed = is_inline && (is_packed || type->data->attributes.repr.packed);
        type = core_step_type(body->unit->program, type, step);
    }
    return is_packed;
}

// A Fixed is cut where it lies, so one that is a mere value is given a place first. So is one that may be
// misaligned, where only a copy of its elements is wanted.
static Operand lower_fixed_base(Body *body, const Expr *base, bool is_borrowed) {
    Operand fixed = is_place(body, base) ? lower_place(body, base) : lower_value(body, base);
    Builder *builder = builder_at(body, base->span);
    if (body_var(body, fixed.var)->is_slot) {
        if (is_borrowed || !lies_in_packed(body, &fixed)) return fixed;
        fixed.var = build_read(builder, fixed);
    }
    VarId slot = build_slot(builder, fixed.var);
    body_var(body, slot)->is_view = true;
    return core_operand(slot, base->span);
}

static VarId lower_part(Body *body, const Expr *expr, bool is_borrowed) {
    if (is_place(body, expr)) return lower_read(body, expr);
    const Expr *base = expr->as.part.base;
    if (expr->kind == EXPR_FIELD) {
        if (base->type->data->constructors.len > 1) return lower_common_field(body, expr);
        if (type_is_union(base->type)) return lower_union_field(body, expr);
        VarId record = lower_value(body, base).var;
        return build_field(builder_at(body, expr->span), record, 0, expr->as.part.field);
    }
    bool is_cut = expr->kind == EXPR_CUT, needs_place = is_cut && type_builtin(base->type) == BUILTIN_FIXED;
    OperandList args = operand_list(body, is_cut ? 3 : 2);
    args.items[0] = needs_place ? lower_fixed_base(body, base, is_borrowed) : lower_value(body, base);
    args.items[1] = lower_value(body, expr->as.part.index);
    if (is_cut) args.items[2] = lower_value(body, expr->as.part.end);
    Instr instr = {.op = is_cut ? OP_CUT : OP_INDEX, .args = args};
    return build_instr(builder_at(body, expr->span), erased(body, expr->type), instr);
}

// A Fixed has no buffer that a slice could keep alive, so a cut that is not borrowed is copied into one.
static VarId lower_cut(Body *body, const Expr *expr) {
    VarId cut = lower_part(body, expr, false);
    if (type_builtin(expr->as.part.base->type) != BUILTIN_FIXED) return cut;
    const Type *slice = body_var(body, cut)->type, *element = type_element(slice);
    const Type *array = type_data_of(body->unit->program->types, builtins(body)->array, element);
    VarId copy = build_primitive(&body->builder, PRIM_SLICE_THAW, element, array, CORE_VARS(cut));
    return build_primitive(&body->builder, PRIM_ARRAY_FREEZE, element, slice, CORE_VARS(copy));
}

static VarId lower_assignment(Body *body, const Expr *expr) {
    Operand place = lower_place(body, expr->as.assign.place);
    Operand value = lower_value(body, expr->as.assign.value);
    const Expr *combine = expr->as.assign.combine;
    if (combine) {
        builder_at(body, place.span);
        Operand args[] = {core_operand(lower_read_place(body, place), place.span), value};
        value.var = lower_application(body, combine, (OperandList){args, 2}, expr->as.assign.place->type,
                                      combine->span);
    }
    lower_check_assigned(body, place, value);
    builder_at(body, expr->span);
    return lower_write_place(body, place, value);
}

// Ownership

static VarId lower_borrow(Body *body, const Expr *expr) {
    const Expr *subject = expr->as.operand;
    Operand value = subject->kind == EXPR_CUT ? core_operand(lower_part(body, subject, true), subject->span)
                                              : lower_value(body, subject);
    builder_at(body, expr->span);
    if (!is_projection(body, value.var) || body_var(body, value.var)->name)
        value.var = lower_op(body, OP_COPY, body_var(body, value.var)->type, value);
    body_var(body, value.var)->is_lent = true;
    return value.var;
}

static VarId lower_ownership(Body *body, const Expr *expr, Op op) {
    const Expr *subject = expr->as.operand;
    bool is_whole_slot =
        op != OP_SHARE && subject->kind == EXPR_LOCAL && subject->as.local.local->kind == LOCAL_VAR;
    Operand operand = is_whole_slot ? lower_place(body, subject) : lower_value(body, subject);
    builder_at(body, expr->span);
    return lower_op(body, op, erased(body, expr->type), operand);
}

static VarId lower_try(Body *body, const Expr *expr) {
    Operand subject = lower_value(body, expr->as.operand);
    Builder *builder = builder_at(body, expr->span);
    BlockId success = build_block(builder), failure = build_block(builder);
    build_switch(builder, subject.var);
    build_arm(builder, TAG_SUCCESS, success);
    build_arm(builder, TAG_FAILURE, failure);

    builder->block = failure;
    bool has_reason = body_var(body, subject.var)->type->data->constructors.items[TAG_FAILURE].fields.len > 0;
    VarList reason = has_reason ? CORE_VARS(build_field(builder, subject.var, TAG_FAILURE, 0)) : (VarList){};
    VarId result = build_construct(builder, builder->function->result, TAG_FAILURE, reason);
    Destination exit = destination_new(body, DESTINATION_RETURN);
    body_finish(body, &exit, core_operand(result, expr->span));

    builder->block = success;
    return build_field(builder, subject.var, TAG_SUCCESS, 0);
}

static VarId lower_fun_ptr(Body *body, const Expr *expr) {
    Instr instr = {.op = OP_FUN_PTR,
                   .callee = lower_declare(body->unit->program, expr->as.global.definition),
                   .type_args = lower_type_args(body, expr->as.global.type_args)};
    return build_instr(builder_at(body, expr->span), erased(body, expr->type), instr);
}

static VarId lower_name(Body *body, const Expr *expr) {
    if (expr->kind == EXPR_GLOBAL && expr->as.global.definition->foreign.is_address)
        return lower_fun_ptr(body, expr);
    if (is_place(body, expr)) return lower_read(body, expr);
    if (expr->kind == EXPR_LOCAL && expr->as.local.local->kind != LOCAL_FUNCTION)
        return body_lookup(body, expr->as.local.local, expr->span).var;
    return lower_application(body, expr, (OperandList){}, expr->type, expr->span);
}

static VarId lower_never(Body *body, const Expr *expr) {
    lower_value(body, expr->as.operand);
    body_diverge(body, expr->span);
    return lower_undefined(body, expr->type, expr->span);
}

static VarId lower_joined(Body *body, const Expr *expr) {
    Destination destination = destination_new(body, DESTINATION_VALUE);
    lower_to(body, expr, &destination);
    return body_join(body, &destination, expr->type, expr->span).var;
}

static VarId lower_var(Body *body, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_LITERAL:
        return lower_literal(body, expr->type, expr->as.literal, expr->span);
    case EXPR_LOCAL:
    case EXPR_GLOBAL:
    case EXPR_LAMBDA:
        return lower_name(body, expr);
    case EXPR_CONSTRUCT:
    case EXPR_UPDATE:
        return lower_construct(body, expr);
    case EXPR_CALL:
        return lower_call(body, expr);
    case EXPR_FIELD:
    case EXPR_INDEX:
        return lower_part(body, expr, false);
    case EXPR_CUT:
        return lower_cut(body, expr);
    case EXPR_ELEMENTS:
        return lower_elements(body, expr);
    case EXPR_INOUT:
        return lower_read(body, expr->as.operand);
    case EXPR_BORROW:
        return lower_borrow(body, expr);
    case EXPR_SHARE:
        return lower_ownership(body, expr, OP_SHARE);
    case EXPR_DROP:
        return lower_ownership(body, expr, OP_DROP);
    case EXPR_FORGET:
        return lower_ownership(body, expr, OP_FORGET);
    case EXPR_ASSIGN:
        return lower_assignment(body, expr);
    case EXPR_WHILE:
    case EXPR_FOR_RANGE:
    case EXPR_FOR:
        lower_loop(body, expr);
        return build_unit(builder_at(body, expr->span));
    case EXPR_TRY:
        return lower_try(body, expr);
    case EXPR_NEVER:
        return lower_never(body, expr);
    case EXPR_ASM:
        return lower_asm(body, expr);
    case EXPR_SPAWN:
        return lower_spawn(body, expr);
    case EXPR_FUN_PTR:
        return lower_fun_ptr(body, expr);
    case EXPR_MATCH:
    case EXPR_IF:
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_BLOCK:
    case EXPR_BREAK:
    case EXPR_CONTINUE:
    case EXPR_RETURN:
    case EXPR_REGION:
    case EXPR_CRITICAL:
    case EXPR_THREADS:
        return lower_joined(body, expr);
    }
    internal_error("corrupt expression kind %d", (int)expr->kind);
}

bool is_projection(const Body *body, VarId var) {
    InstrList instrs = core_block(body->builder.function, body->builder.block)->instrs;
    if (instrs.len == 0) return var == body->common_field;
    if (VEC_LAST(instrs).result != var) return false;
    Op op = VEC_LAST(instrs).op;
    return op == OP_FIELD || op == OP_READ || op == OP_INDEX || op == OP_CUT;
}

Operand lower_value(Body *body, const Expr *expr) {
    VarId first_new = body->builder.function->vars.len, var = lower_var(body, expr);
    if (var >= first_new && !is_projection(body, var)) body_declare(body, var);
    return core_operand(var, expr->span);
}
