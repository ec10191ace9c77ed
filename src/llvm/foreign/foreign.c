#include "llvm/foreign/foreign.h"

#include "core/build.h"
#include "llvm/data/buffer.h"
#include "llvm/data/count.h"
#include "llvm/data/node.h"
#include "llvm/foreign/canonical.h"
#include "llvm/foreign/crossing.h"
#include "llvm/foreign/export.h"
#include "llvm/foreign/guest.h"
#include "llvm/foreign/ingress.h"
#include "llvm/foreign/wasm.h"
#include "llvm/primitives/sequence.h"
#include "llvm/support.h"

#include <string.h>

typedef struct {
    const Var *param;
    ForeignContract contract;
    Value value; // What an inout parameter holds, if that has an allocation.
    // The memory that C gets the address of; its layout is null for an argument that goes by value.
    Place first;
    LLVMValueRef count;
    LLVMValueRef checksum; // Under --verify, of memory that C must not change.
    bool is_lent_string;
} Argument;

LLVMValueRef foreign_address(Generator *gen, const Function *import) {
    const char *name = import->definition->symbol->text;
    LLVMValueRef function = LLVMGetNamedFunction(gen->module, name);
    if (!function) function = LLVMGetNamedGlobal(gen->module, name);
    if (function) return function;
    // Of no size, since two symbols may have one address.
    if (import->definition->foreign.is_address)
        return LLVMAddGlobal(gen->module, LLVMArrayType2(gen->i8, 0), name);
    CSignature signature = crossing_signature(gen, import);
    function = support_c_function(gen, name, crossing_type(gen, import, &signature));
    if (import->definition->foreign.variadic) signature.params.len = import->definition->foreign.fixed_params;
    crossing_describe(gen, function, &signature);
    ir_attribute(gen, function, ON_FUNCTION, "nobuiltin", 0);
    return function;
}

static LLVMValueRef size_in_bytes(Generator *gen, const Argument *argument) {
    return ir_exact(gen, LLVMMul, argument->count, ir_size(gen, argument->first.layout->size));
}

// A whole literal already ends in a NUL.
static bool is_c_string(const Value *string) {
    LLVMValueRef data = string->parts[PART_DATA], length = string->parts[PART_LENGTH];
    if (!LLVMIsAGlobalVariable(data) || !LLVMIsAConstantInt(length)) return false;
    LLVMValueRef contents = LLVMGetInitializer(data);
    if (!LLVMIsAConstantDataArray(contents)) return LLVMIsNull(length) && LLVMIsNull(contents);
    size_t size = 0;
    const char *bytes = LLVMGetAsString(contents, &size);
    return strnlen(bytes, size) == LLVMConstIntGetZExtValue(length);
}

static LLVMValueRef pass_string(Generator *gen, Argument *argument) {
    LLVMValueRef data = argument->first.address.pointer, length = argument->count;
    // A freestanding program has been checked to pass nothing else.
    bool is_literal = gen->options.has_no_heap || is_c_string(&argument->value);
    if (is_literal && argument->contract != FOREIGN_CONSUME) return data;
    LLVMValueRef nul =
        support_call_c(gen, "memchr", gen->pointer,
                       IR_VALUES(data, ir_i32(gen, 0), ir_resize(gen, length, gen->usize, false)));
    trap_unless(gen, ir_compare_to(gen, LLVMIntEQ, nul, 0), TRAP_FOREIGN_NUL);
    argument->is_lent_string = argument->contract == FOREIGN_BORROW;
    return support_call(gen, argument->is_lent_string ? "cinch_lend_string" : "cinch_give_string",
                        gen->pointer, IR_VALUES(data, length));
}

static void keep_for_ever(Generator *gen, const Value *value) {
    count_retain(gen, value);
    if (!gen->options.verify) return;
    bool boxed = value->layout->kind == LAYOUT_BOXED;
    LLVMValueRef block = boxed ? value->parts[0] : buffer_block(gen, buffer_of(value));
    support_do(gen, "cinch_given_to_c", IR_VALUES(block, ir_load(gen, gen->i32, count_address(gen, value))));
}

static LLVMValueRef pass_allocation(Generator *gen, Argument *argument) {
    const Value *value = &argument->value;
    bool inout = argument->param->mode == MODE_INOUT;
    if (value->layout->kind == LAYOUT_BOXED) {
        argument->first = node_field(gen, value, 0, 0);
    } else {
        Elements elements = elements_of(gen, value);
        argument->first = elements.first;
        argument->count = elements.length;
    }
    if (type_builtin(value->layout->type) == BUILTIN_STRING) return pass_string(gen, argument);
    LLVMValueRef address = argument->first.address.pointer;
    if (argument->contract == FOREIGN_CONSUME)
        return support_call(
            gen, "cinch_give_bytes", gen->pointer,
            IR_VALUES(address, size_in_bytes(gen, argument), ir_size(gen, argument->first.layout->align)));
    if (argument->contract == FOREIGN_RETAIN || (argument->contract == FOREIGN_UNSTATED && !inout))
        keep_for_ever(gen, value);
    return address;
}

static bool is_only_lent(const Argument *argument) {
    if (argument->param->mode == MODE_INOUT) return false;
    return argument->contract == FOREIGN_BORROW || !argument->value.layout->counted;
}

// The value that C gets.
static Value prepare(Generator *gen, Argument *argument) {
    const Layout *layout = layout_of(gen->layouts, argument->param->type);
    Mode mode = argument->param->mode;
    if (!layout->counted && mode != MODE_INOUT && mode != MODE_REF) return argument->value;
    argument->count = ir_i64(gen, 1);
    if (mode == MODE_INOUT) argument->first = place_at(layout, argument->value.parts[0]);
    if (mode == MODE_INOUT && layout->counted) argument->value = value_load(gen, argument->first);
    if (mode == MODE_REF && !layout->counted) argument->first = value_spill(gen, &argument->value);
    LLVMValueRef address = layout->counted ? pass_allocation(gen, argument) : argument->first.address.pointer;
    argument->first.address.pointer = address;
    if (gen->options.verify && is_only_lent(argument))
        argument->checksum =
            support_call(gen, "cinch_checksum", gen->i64, IR_VALUES(address, size_in_bytes(gen, argument)));
    return (Value){gen->address_layout, {address}};
}

static void conclude(Generator *gen, const Argument *argument) {
    LLVMValueRef address = argument->first.address.pointer;
    if (argument->checksum)
        support_do(gen, "cinch_check_unchanged",
                   IR_VALUES(address, size_in_bytes(gen, argument), argument->checksum));
    if (argument->is_lent_string)
        support_do(gen, "cinch_reclaim_string", IR_VALUES(address, argument->count));
    if (argument->param->mode != MODE_INOUT) {
        if (argument->param->owned) count_release(gen, &argument->value);
    } else if (argument->contract != FOREIGN_CONSUME) {
        ingress_check_elements(gen, argument->first, argument->count);
    }
}

static Value receive(Generator *gen, const Passing *result, LLVMValueRef call) {
    LLVMValueRef operands[MAX_PIECES] = {result->kind == PASS_MEMORY ? LLVMGetOperand(call, 0) : call};
    for (uint32_t i = 0; result->count > 1 && i < result->count; i++)
        operands[i] = LLVMBuildExtractValue(gen->builder, call, i, "");
    return crossing_receive(gen, result, operands);
}

static LLVMTypeRef imported_result(Generator *gen, const Definition *import) {
    const Type *type = import->scheme.type;
    while (type->kind == TYPE_FUNCTION)
        type = function_result(type);
    if (type_is_float(type)) return scalar_type(gen, layout_of(gen->layouts, type));
    if (type == types_builtin(gen->program->types)->unit) return gen->void_type;
    return type_builtin(type) == BUILTIN_INTEGER && layout_of(gen->layouts, type)->size == 8 ? gen->i64
                                                                                             : gen->i32;
}

// The linker has told it, or an import of the same function does.
static LLVMTypeRef freer_result(Generator *gen, Symbol name) {
    if (!is_wasm(gen)) return gen->void_type;
    VEC_EACH (known, gen->options.freer_results) {
        if (known->name != name) continue;
        if (!known->is_float)
            return known->bits ? LLVMIntTypeInContext(gen->context, known->bits) : gen->void_type;
        return known->bits == 32 ? LLVMFloatTypeInContext(gen->context)
                                 : LLVMDoubleTypeInContext(gen->context);
    }
    VEC_EACH (module, gen->program->source->modules)
        VEC_EACH (it, (*module)->definitions)
            if ((*it)->kind == DEFINITION_FOREIGN && (*it)->symbol == name && (*it)->scheme.type)
                return imported_result(gen, *it);
    return gen->void_type;
}

static Value take_string(Generator *gen, const ForeignSignature *contracts, LLVMValueRef string) {
    Value taken = crossing_take_string(gen, string);
    if (contracts->result != FOREIGN_PRODUCE) return taken;
    Symbol freer = contracts->free_function;
    LLVMValueRef call = support_call_c(gen, freer->text, freer_result(gen, freer), IR_VALUES(string));
    ir_attribute(gen, call, ON_FUNCTION, "nobuiltin", 0);
    guest_mark_unseen_call(gen, call);
    return taken;
}

Value foreign_call(Generator *gen, const Function *callee, const Value *args) {
    const ForeignSignature *contracts = &callee->definition->foreign;
    if (contracts->is_from_world) return canonical_call(gen, callee, args);
    LLVMValueRef target = contracts->is_indirect ? args[0].parts[0] : export_address(gen, callee);
    if (contracts->is_indirect) trap_if(gen, ir_compare_to(gen, LLVMIntEQ, target, 0), TRAP_NULL_FUNCTION);
    CSignature signature = crossing_signature(gen, callee);
    Argument *arguments = ARENA_ARRAY(gen->arena, Argument, callee->params.len);
    IrValues operands = {};
    if (signature.result.kind == PASS_MEMORY)
        VEC_PUSH(gen->arena, &operands, place_new(gen, signature.result.layout).address.pointer);
    for (uint32_t i = 0; i < callee->params.len; i++) {
        ForeignContract contract = i < contracts->params.len ? contracts->params.items[i] : FOREIGN_UNSTATED;
        arguments[i] = (Argument){core_param(callee, i), contract, args[i]};
        Value passed = prepare(gen, &arguments[i]);
        crossing_send(gen, &signature.params.items[i], &passed, &operands);
    }
    LLVMValueRef call = LLVMBuildCall2(gen->builder, crossing_type(gen, callee, &signature), target,
                                       operands.items, operands.len, "");
    crossing_describe(gen, call, &signature);
    // LLVM would take it for the C library's function of that name, and might compute it with the host's.
    ir_attribute(gen, call, ON_FUNCTION, "nobuiltin", 0);
    if (callee->attributes.cold.present) ir_attribute(gen, call, ON_FUNCTION, "cold", 0);
    support_note_site(gen);
    Value result = receive(gen, &signature.result, call);
    // The string may lie in an argument, so it is copied before they go.
    if (layout_of(gen->layouts, callee->result)->counted)
        result = take_string(gen, contracts, result.parts[0]);
    for (uint32_t i = 0; i < callee->params.len; i++)
        conclude(gen, &arguments[i]);
    return result;
}
