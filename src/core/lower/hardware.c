// What lowering does for bit-fields and for assembly.
#include "core/lower/body.h"

#include <inttypes.h>

enum { MOST_OPERANDS = 6 };

static void report_misfit(Body *body, const Field *field, Span span) {
    uint64_t most = (UINT64_C(1) << (field->bit_count - field->type->data->is_signed)) - 1;
    Diag *diag = diag_error(body->unit->errors, "bit-field", span, "this does not fit the %u bit%s of `%s`",
                            field->bit_count, field->bit_count == 1 ? "" : "s", field->name->text);
    diag_help(diag, "it holds from %" PRId64 " to %" PRIu64,
              field->type->data->is_signed ? -(int64_t)most - 1 : 0, most);
}

// Null unless the variable is a literal, or a constant that is defined as one.
static const Literal *literal_of(Body *body, VarId var) {
    const Constant *constant = map_get(&body->constants, var);
    if (constant) return &constant->value;
    InstrList instrs = core_block(body->builder.function, body->builder.block)->instrs;
    if (!instrs.len || VEC_LAST(instrs).result != var || VEC_LAST(instrs).op != OP_GLOBAL) return nullptr;
    const Lambda *lambda = program_body(body->unit->program->source, VEC_LAST(instrs).callee->definition);
    const Guarded *first = lambda ? lambda->clauses.items[0].bodies.items : nullptr;
    return first && !first->condition && first->body->kind == EXPR_LITERAL ? &first->body->as.literal
                                                                           : nullptr;
}

void lower_check_fit(Body *body, const Type *record, uint32_t index, Operand value) {
    if (!type_is_bits(record)) return;
    const Field *field = &record->data->constructors.items[0].fields.items[index];
    const Type *type = field->type, *wide = builtins(body)->u64;
    if (type_builtin(type) != BUILTIN_INTEGER || field->bit_count == type->data->bits) return;
    // Raised by this, a value that fits is below the limit.
    uint64_t limit = UINT64_C(1) << field->bit_count, bias = type->data->is_signed ? limit / 2 : 0;
    const Literal *literal = literal_of(body, value.var);
    if (literal) {
        if (literal->bits + bias >= limit) report_misfit(body, field, value.span);
        return;
    }
    Builder *builder = builder_at(body, value.span);
    VarId raised = build_wrap(builder, value.var, wide);
    if (bias)
        raised = build_primitive(builder, PRIM_WRAPPING_ADD, wide, wide,
                                 CORE_VARS(raised, build_bits(builder, wide, bias)));
    VarId fits = build_primitive(builder, PRIM_LESS, wide, builtins(body)->boolean,
                                 CORE_VARS(raised, build_bits(builder, wide, limit)));
    lower_trap_unless(body, fits, "a value does not fit its bit-field", value.span);
}

// The record of bit-fields whose field the place is, or null. A name from `case &place of` may be one too.
static const Type *bits_around(const Body *body, Operand place) {
    if (place.steps.len == 0 || VEC_LAST(place.steps).kind != STEP_FIELD) return nullptr;
    place.steps.len--;
    const Type *record = core_operand_type(body->unit->program, body->builder.function, &place);
    return type_is_bits(record) ? record : nullptr;
}

void lower_check_assigned(Body *body, Operand place, Operand value) {
    const Type *record = bits_around(body, place);
    if (record) lower_check_fit(body, record, VEC_LAST(place.steps).field, value);
}

Operand lower_lent_place(Body *body, const Expr *place) {
    if (lies_in_union(place))
        diag_help(diag_error(body->unit->errors, "union", place->span, "a part of a union cannot be lent"),
                  "lend the whole union; or copy the part to a `var`, lend that, and assign it back");
    Operand lent = lower_place(body, place);
    if (!bits_around(body, lent)) return lent;
    Diag *diag = diag_error(body->unit->errors, "bit-field", place->span,
                            "a bit-field has no address, so it cannot be lent");
    diag_help(diag, "copy it to a `var`, lend that, and assign it back");
    return lent;
}

static bool check_operands(Body *body, ExprList operands) {
    uint32_t word = 8 * body->unit->program->target->pointer_size;
    VEC_EACH (operand, operands) {
        const Type *type = (*operand)->type;
        bool fits = type_builtin(type) == BUILTIN_RAW_PTR
                    || (type_builtin(type) == BUILTIN_INTEGER && type->data->bits <= word);
        if (fits && operand - operands.items < MOST_OPERANDS
            && body->builder.function->kind != FUNCTION_NAKED)
            continue;
        Diag *diag = diag_error(body->unit->errors, "invalid-asm", (*operand)->span,
                                "this cannot be an operand of `asm`");
        diag_help(diag,
                  "outside a naked function, it takes up to %d pointers and integers of at most %u bits, as "
                  "in `(1 :: U32)`",
                  MOST_OPERANDS, word);
        return false;
    }
    return true;
}

// The instruction gives its outputs, which are then assigned to their places.
VarId lower_asm(Body *body, const Expr *expr) {
    Unit *unit = body->unit;
    ExprList operands =
        check_operands(body, expr->as.assembly.operands) ? expr->as.assembly.operands : (ExprList){};
    Instr instr = {.op = OP_ASM,
                   .constant = constant_literal(unit->program, builtins(body)->string,
                                                (Literal){.text = expr->as.assembly.text})};
    OperandList places = {};
    TypeList types = {};
    for (uint32_t i = 0; i < operands.len; i++) {
        const Expr *operand = operands.items[i];
        if (operand->kind != EXPR_INOUT) {
            VEC_PUSH(unit->arena, &instr.args, lower_value(body, operand));
            continue;
        }
        instr.tag |= 1U << i;
        VEC_PUSH(unit->scratch, &places, lower_lent_place(body, operand->as.operand));
        VEC_PUSH(unit->arena, &types, erased(body, operand->type));
    }
    Builder *builder = builder_at(body, expr->span);
    if (!places.len) return build_instr(builder, erased(body, expr->type), instr);
    VarId outputs = build_instr(
        builder, types.len == 1 ? types.items[0] : type_tuple(unit->program->types, types), instr);
    for (uint32_t i = 0; i < places.len; i++)
        build_write(builder, places.items[i],
                    places.len == 1 ? outputs : build_field(builder, outputs, 0, i));
    return build_unit(builder);
}
