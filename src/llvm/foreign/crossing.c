#include "llvm/foreign/crossing.h"

#include "core/build.h"
#include "llvm/foreign/ingress.h"
#include "llvm/support.h"

#include <sys/param.h>

static bool is_variadic(const Function *function) {
    return function->kind == FUNCTION_FOREIGN && function->definition->foreign.variadic;
}

static uint32_t fixed_params(const Function *function) {
    return is_variadic(function) ? function->definition->foreign.fixed_params : function->params.len;
}

static Passing as_c_sees(Generator *gen, const Type *type, Mode mode) {
    const Layout *layout = layout_of(gen->layouts, type);
    return (Passing){.layout = layout->counted || mode == MODE_INOUT || mode == MODE_REF ? gen->address_layout
                                                                                         : layout};
}

CSignature crossing_signature(Generator *gen, const Function *function) {
    CSignature signature = {as_c_sees(gen, function->result, MODE_BORROW)};
    VEC_EACH (param, function->params)
        VEC_PUSH(gen->arena, &signature.params,
                 as_c_sees(gen, core_var_type(function, *param), core_var(function, *param)->mode));
    // The pointer that is called is no argument.
    if (function->kind == FUNCTION_FOREIGN && function->definition->foreign.is_indirect)
        signature.params.items[0] = as_c_sees(gen, types_builtin(gen->program->types)->unit, MODE_BORROW);
    signature.is_variadic = is_variadic(function);
    abi_classify(gen, &signature, fixed_params(function));
    return signature;
}

uint32_t crossing_operand_count(const Passing *passing) {
    return passing->kind == PASS_MEMORY ? 1 : passing->count;
}

static void push_types(Generator *gen, IrTypes *types, const Passing *passing) {
    for (uint32_t i = 0; i < crossing_operand_count(passing); i++)
        VEC_PUSH(gen->arena, types, passing->kind == PASS_MEMORY ? gen->pointer : passing->pieces[i].type);
}

LLVMTypeRef crossing_type(Generator *gen, const Function *function, const CSignature *signature) {
    IrTypes params = {}, results = {};
    push_types(gen, signature->result.kind == PASS_MEMORY ? &params : &results, &signature->result);
    for (uint32_t i = 0; i < fixed_params(function); i++)
        push_types(gen, &params, &signature->params.items[i]);
    LLVMTypeRef result = results.len ? results.items[0] : gen->void_type;
    if (results.len > 1) result = LLVMStructTypeInContext(gen->context, results.items, results.len, false);
    return LLVMFunctionType(result, params.items, params.len, is_variadic(function));
}

void crossing_describe(Generator *gen, LLVMValueRef holder, const CSignature *signature) {
    LLVMAttributeIndex index = 1;
    const Passing *result = &signature->result;
    if (result->extension) ir_attribute(gen, holder, ON_RESULT, result->extension, 0);
    if (result->kind == PASS_MEMORY) {
        ir_attribute_type(gen, holder, index, "sret", LLVMArrayType2(gen->i8, result->layout->size));
        ir_attribute(gen, holder, index++, "align", result->layout->align);
    }
    VEC_EACH (param, signature->params) {
        if (param->extension) ir_attribute(gen, holder, index, param->extension, 0);
        if (param->kind == PASS_PIECES && param->stack_align)
            ir_attribute(gen, holder, index, "alignstack", param->stack_align);
        if (param->kind == PASS_MEMORY && param->stack_align) {
            ir_attribute_type(gen, holder, index, "byval", LLVMArrayType2(gen->i8, param->layout->size));
            ir_attribute(gen, holder, index, "align", param->stack_align);
        }
        index += crossing_operand_count(param);
    }
}

// Room for every piece, though the last may be wider than what is left of the value.
static Place staging_place(Generator *gen, const Layout *layout) {
    return (Place){layout, ir_alloca(gen, align_up(layout->size, GRANULE), MAX(layout->align, GRANULE))};
}

static LLVMValueRef send_scalar(Generator *gen, const Passing *passing, LLVMValueRef scalar) {
    LLVMTypeRef type = passing->pieces[0].type;
    if (LLVMGetTypeKind(type) == LLVMDoubleTypeKind) return LLVMBuildFPCast(gen->builder, scalar, type, "");
    return ir_reinterpret(gen, scalar, type);
}

void crossing_send(Generator *gen, const Passing *passing, const Value *value, IrValues *operands) {
    if (passing->kind == PASS_NOTHING) return;
    if (passing->kind == PASS_SCALAR) {
        VEC_PUSH(gen->arena, operands, send_scalar(gen, passing, value->parts[0]));
        return;
    }
    Place staged = staging_place(gen, passing->layout);
    value_store(gen, staged, value);
    if (passing->kind == PASS_MEMORY) VEC_PUSH(gen->arena, operands, staged.address.pointer);
    for (uint32_t i = 0; i < passing->count; i++) {
        Part piece = passing->pieces[i];
        VEC_PUSH(gen->arena, operands,
                 ir_load(gen, piece.type, ir_offset(gen, staged.address, piece.offset)));
    }
}

Value crossing_receive(Generator *gen, const Passing *passing, const LLVMValueRef *operands) {
    if (passing->kind == PASS_NOTHING) return value_zero(gen, passing->layout);
    if (passing->kind == PASS_SCALAR) return ingress_scalar(gen, passing->layout, operands[0]);
    if (passing->kind == PASS_MEMORY) return ingress_load(gen, place_at(passing->layout, operands[0]));
    Place staged = staging_place(gen, passing->layout);
    for (uint32_t i = 0; i < passing->count; i++)
        ir_store(gen, ir_offset(gen, staged.address, passing->pieces[i].offset), operands[i]);
    return ingress_load(gen, staged);
}

Value crossing_take_string(Generator *gen, LLVMValueRef string) {
    trap_if(gen, ir_compare_to(gen, LLVMIntEQ, string, 0), TRAP_FOREIGN_VALUE);
    LLVMTypeRef pair =
        LLVMStructTypeInContext(gen->context, IR_TYPES(gen->pointer, gen->i64).items, 2, false);
    LLVMValueRef bytes = support_call(gen, "cinch_take_string", pair, IR_VALUES(string));
    LLVMValueRef buffer = LLVMBuildExtractValue(gen->builder, bytes, 0, "");
    const Layout *layout = layout_of(gen->layouts, types_builtin(gen->program->types)->string);
    return (Value){layout, {buffer, LLVMBuildExtractValue(gen->builder, bytes, 1, ""), buffer}};
}
