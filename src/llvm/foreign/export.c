#include "llvm/foreign/export.h"

#include "core/build.h"
#include "llvm/data/count.h"
#include "llvm/foreign/assembly.h"
#include "llvm/foreign/canonical.h"
#include "llvm/foreign/crossing.h"
#include "llvm/foreign/firmware.h"
#include "llvm/foreign/foreign.h"
#include "llvm/foreign/guest.h"
#include "llvm/foreign/ingress.h"
#include "llvm/function/debug.h"
#include "llvm/function/global.h"
#include "llvm/function/routine.h"
#include "llvm/support.h"

static Value receive_argument(Generator *gen, const Var *param, const Passing *passing,
                              const LLVMValueRef *operands) {
    Value received = crossing_receive(gen, passing, operands);
    const Layout *layout = layout_of(gen->layouts, param->type);
    if (layout->counted) return crossing_take_string(gen, received.parts[0]);
    if (param->mode == MODE_REF) return ingress_load(gen, place_at(layout, received.parts[0]));
    if (param->mode == MODE_INOUT) ingress_check(gen, place_at(layout, received.parts[0]));
    return received;
}

static void send_result(Generator *gen, const Passing *passing, const Value *result) {
    IrValues operands = {};
    if (passing->kind == PASS_MEMORY)
        value_store(gen, place_at(passing->layout, LLVMGetParam(gen->function, 0)), result);
    else
        crossing_send(gen, passing, result, &operands);
    ir_return(gen, operands);
}

static Value run(Generator *gen, const Function *function, const Value *args) {
    return function->kind == FUNCTION_CONSTANT ? global_value(gen, function)
                                               : routine_call(gen, function, args);
}

static LLVMValueRef starts_before_end(Generator *gen, Place left, Place right) {
    LLVMValueRef end = LLVMBuildGEP2(gen->builder, gen->i8, right.address.pointer,
                                     &(LLVMValueRef){ir_size(gen, right.layout->size)}, 1, "");
    return ir_compare(gen, LLVMIntULT, left.address.pointer, end);
}

// An inout argument of a callback, and the copy that stands in for it where `overlaps`.
typedef struct {
    Place given, copy;
    LLVMValueRef overlaps;
} Inout;

typedef Vec(Inout) InoutList;

static void copy_if(Generator *gen, LLVMValueRef condition, Place to, Place from) {
    Conditional conditional = ir_if(gen, condition, ODDS_UNLIKELY);
    place_copy(gen, to, from);
    ir_end_if(gen, &conditional);
}

// No header of ours tells the caller of a callback to keep these apart.
static InoutList separate_inouts(Generator *gen, const Function *function, Value *args) {
    InoutList inouts = {};
    for (uint32_t i = 0; i < function->params.len; i++) {
        const Var *param = core_param(function, i);
        if (param->mode != MODE_INOUT) continue;
        Inout inout = {place_at(layout_of(gen->layouts, param->type), args[i].parts[0])};
        VEC_EACH (earlier, inouts) {
            LLVMValueRef overlaps =
                ir_binary(gen, LLVMAnd, starts_before_end(gen, inout.given, earlier->given),
                          starts_before_end(gen, earlier->given, inout.given));
            inout.overlaps = inout.overlaps ? ir_binary(gen, LLVMOr, inout.overlaps, overlaps) : overlaps;
        }
        if (inout.overlaps) {
            inout.copy = place_new(gen, inout.given.layout);
            copy_if(gen, inout.overlaps, inout.copy, inout.given);
            args[i].parts[0] = ir_select(gen, inout.overlaps, inout.copy.address.pointer, args[i].parts[0]);
        }
        VEC_PUSH(gen->arena, &inouts, inout);
    }
    return inouts;
}

static void define_entry(Generator *gen, const Helper *helper) {
    const Function *function = helper->subject;
    debug_begin_function(gen, function);
    if (function->kind == FUNCTION_NAKED) {
        assembly_emit_naked(gen, function);
        return;
    }
    CSignature signature = crossing_signature(gen, function);
    LLVMValueRef *operands = ARENA_ARRAY(gen->arena, LLVMValueRef, LLVMCountParams(gen->function) + 1);
    LLVMGetParams(gen->function, operands);
    operands += signature.result.kind == PASS_MEMORY;
    Value *args = ARENA_ARRAY(gen->arena, Value, function->params.len);
    LLVMValueRef suspended = guest_enter(gen, function);
    support_note_site(gen);
    for (uint32_t i = 0; i < function->params.len; i++) {
        args[i] = receive_argument(gen, core_param(function, i), &signature.params.items[i], operands);
        operands += crossing_operand_count(&signature.params.items[i]);
    }
    InoutList inouts = function->export_symbol ? (InoutList){} : separate_inouts(gen, function, args);
    Value result = run(gen, function, args);
    VEC_EACH (inout, inouts)
        if (inout->overlaps) copy_if(gen, inout->overlaps, inout->given, inout->copy);
    for (uint32_t i = 0; i < function->params.len; i++)
        if (!core_param(function, i)->owned) count_release(gen, &args[i]);
    guest_leave(gen, function, suspended);
    send_result(gen, &signature.result, &result);
}

static bool is_here(const Generator *gen, const Function *function) {
    return gen->plan->placements[function->id].unit == gen->unit;
}

static LLVMValueRef declare_entry(Generator *gen, Helper helper) {
    const Function *function = helper.subject;
    CSignature signature = crossing_signature(gen, function);
    LLVMTypeRef type = crossing_type(gen, function, &signature);
    IrTypes params = {ARENA_ARRAY(gen->arena, LLVMTypeRef, LLVMCountParamTypes(type)),
                      LLVMCountParamTypes(type)};
    LLVMGetParamTypes(type, params.items);
    const char *name = function->export_symbol ? function->export_symbol->text : function->name->text;
    if (!function->export_symbol && function->kind != FUNCTION_NAKED)
        name = arena_format(gen->arena, "%s.callback", name);
    if (function->export_symbol && !is_here(gen, function)) return support_c_function(gen, name, type);
    LLVMValueRef entry = ir_add_helper(gen, helper, name, LLVMGetReturnType(type), params);
    if (function->export_symbol)
        LLVMSetLinkage(entry, LLVMExternalLinkage);
    else
        ir_share(gen, entry);
    crossing_describe(gen, entry, &signature);
    if (function->attributes.section) LLVMSetSection(entry, function->attributes.section);
    if (function->attributes.interrupt.present) ir_attribute(gen, entry, ON_FUNCTION, "noinline", 0);
    if (function->attributes.cold.present) ir_attribute(gen, entry, ON_FUNCTION, "cold", 0);
    if (function->kind == FUNCTION_NAKED) {
        ir_attribute(gen, entry, ON_FUNCTION, "naked", 0);
        ir_attribute(gen, entry, ON_FUNCTION, "noinline", 0);
    }
    return entry;
}

LLVMValueRef export_address(Generator *gen, const Function *function) {
    if (function->kind == FUNCTION_FOREIGN) return foreign_address(gen, function);
    Helper helper = {HELPER_ENTRY, function, define_entry};
    LLVMValueRef entry = ir_find_helper(gen, helper);
    return entry ? entry : declare_entry(gen, helper);
}

static void define_main(Generator *gen, const Helper *helper) {
    bool hosted = !gen->options.freestanding;
    debug_begin_function(gen, helper->subject);
    if (gen->options.is_image)
        firmware_enable_interrupts(gen);
    else if (hosted)
        support_do(gen, "cinch_start",
                   IR_VALUES(LLVMGetParam(gen->function, 0), LLVMGetParam(gen->function, 1)));
    Value result = run(gen, helper->subject, nullptr);
    LLVMValueRef status = result.layout->kind == LAYOUT_INTEGER ? result.parts[0] : ir_i64(gen, 0);
    LLVMBuildRet(gen->builder, hosted ? support_call(gen, "cinch_finish", gen->i32, IR_VALUES(status))
                                      : ir_resize(gen, status, gen->i32, true));
}

void exports_declare(Generator *gen) {
    if (gen->program->main && is_here(gen, gen->program->main)) {
        Helper helper = {HELPER_MAIN, gen->program->main, define_main};
        const char *name = gen->program->target->architecture == ARCH_WASM32 ? "__main_argc_argv" : "main";
        LLVMSetLinkage(ir_add_helper(gen, helper, name, gen->i32, IR_TYPES(gen->i32, gen->pointer)),
                       LLVMExternalLinkage);
    }
    VEC_EACH (function, gen->plan->units[gen->unit])
        if ((*function)->export_symbol && (*function)->kind != FUNCTION_FOREIGN
            && !canonical_exports(gen, *function))
            export_address(gen, *function);
    canonical_declare(gen);
}
