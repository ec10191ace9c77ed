#include "llvm/function/global.h"

#include "thread.h"
#include "llvm/census.h"
#include "llvm/data/count.h"
#include "llvm/data/static.h"
#include "llvm/foreign/boundary.h"
#include "llvm/foreign/guest.h"
#include "llvm/function/routine.h"
#include "llvm/support.h"

#include <string.h>

// A lazy value that threads or tasks may name is one for the whole process. Any other belongs to a thread.
static bool is_for_process(const Generator *gen, const Function *constant) {
    const bool *reached = gen->census->crossing.reached;
    return reached && constant->kind == FUNCTION_CONSTANT && reached[constant->id];
}

static Address variable_of(Generator *gen, const Function *constant, const char *part, const Layout *layout) {
    const char *name = arena_format(gen->arena, "%s.%s", constant->name->text, part);
    Address variable = support_own_variable(gen, name, layout);
    if (is_for_process(gen, constant)) LLVMSetThreadLocalMode(variable.pointer, LLVMNotThreadLocal);
    return variable;
}

static Address state_of(Generator *gen, const Function *constant) {
    const Layout *byte = layout_of(gen->layouts, types_builtin(gen->program->types)->u8);
    Address state = variable_of(gen, constant, "state", byte);
    state.is_atomic = is_for_process(gen, constant);
    return state;
}

static void set_state(Generator *gen, const Function *constant, unsigned state) {
    ir_store(gen, state_of(gen, constant), LLVMConstInt(gen->i8, state, false));
}

static LLVMValueRef state_is_not(Generator *gen, const Function *constant, unsigned state) {
    return ir_compare_to(gen, LLVMIntNE, ir_load(gen, gen->i8, state_of(gen, constant)), state);
}

static Place storage_of(Generator *gen, const Function *constant) {
    const Layout *layout = layout_of(gen->layouts, constant->result);
    return (Place){layout, variable_of(gen, constant, "value", layout)};
}

static LLVMValueRef procedure(Generator *gen, Helper helper, const char *suffix) {
    LLVMValueRef known = ir_find_helper(gen, helper);
    if (known) return known;
    const Function *constant = helper.subject;
    known = ir_add_helper(gen, helper, arena_format(gen->arena, "%s.%s", constant->name->text, suffix),
                          gen->void_type, (IrTypes){});
    ir_attribute(gen, known, ON_FUNCTION, "noinline", 0);
    return known;
}

static void define_finalise(Generator *gen, const Helper *helper) {
    const Function *constant = helper->subject;
    Place own = storage_of(gen, constant);
    LLVMValueRef storage = LLVMGetParam(gen->function, 0);
    Value value = value_view(gen, place_at(own.layout, storage));
    count_release(gen, &value);
    // The host's own destructors may still call on this thread.
    Conditional is_own = ir_if(gen, ir_compare(gen, LLVMIntEQ, storage, own.address.pointer), ODDS_UNKNOWN);
    set_state(gen, constant, LAZY_UNTOUCHED);
    ir_end_if(gen, &is_own);
    LLVMBuildRetVoid(gen->builder);
}

static void define_compute(Generator *gen, const Helper *helper) {
    const Function *constant = helper->subject;
    set_state(gen, constant, LAZY_BEING_COMPUTED);
    Value value = routine_call(gen, constant, nullptr);
    value_store(gen, storage_of(gen, constant), &value);
    set_state(gen, constant, LAZY_READY);
    if (value.layout->counted && !gen->options.freestanding && !gen->options.is_image) {
        LLVMValueRef finalise = ir_add_helper(gen, (Helper){HELPER_FINALISE, constant, define_finalise},
                                              arena_format(gen->arena, "%s.finalise", constant->name->text),
                                              gen->void_type, IR_TYPES(gen->pointer));
        support_do(gen, "cinch_at_thread_end",
                   IR_VALUES(ir_i32(gen, ENDS_VALUES), finalise, storage_of(gen, constant).address.pointer));
    }
    LLVMBuildRetVoid(gen->builder);
}

static void define_finalise_for_process(Generator *gen, const Helper *helper) {
    Value value = value_view(gen, storage_of(gen, helper->subject));
    count_release(gen, &value);
    set_state(gen, helper->subject, LAZY_UNTOUCHED);
    LLVMBuildRetVoid(gen->builder);
}

static void define_compute_for_process(Generator *gen, const Helper *helper) {
    const Function *constant = helper->subject;
    Value value = routine_call(gen, constant, nullptr);
    value_store(gen, storage_of(gen, constant), &value);
    Helper finalise = {HELPER_FINALISE, constant, define_finalise_for_process};
    if (value.layout->counted)
        support_do(gen, "cinch_at_end", IR_VALUES(procedure(gen, finalise, "finalise")));
    LLVMBuildRetVoid(gen->builder);
}

static void compute_for_process(Generator *gen, const Function *constant) {
    LLVMValueRef compute =
        procedure(gen, (Helper){HELPER_COMPUTE, constant, define_compute_for_process}, "compute");
    LLVMValueRef is_cyclic = support_call(gen, "cinch_compute_once", gen->i32,
                                          IR_VALUES(state_of(gen, constant).pointer, compute));
    trap_if(gen, ir_compare_to(gen, LLVMIntNE, is_cyclic, 0), TRAP_CYCLIC_CONSTANT);
}

static Place computed_storage(Generator *gen, const Function *constant) {
    Conditional missing = ir_if(gen, state_is_not(gen, constant, LAZY_READY), ODDS_UNLIKELY);
    if (is_for_process(gen, constant)) {
        compute_for_process(gen, constant);
    } else {
        if (graph_is_recursive(&gen->plan->graph, constant))
            trap_unless(gen, state_is_not(gen, constant, LAZY_BEING_COMPUTED), TRAP_CYCLIC_CONSTANT);
        ir_call(gen, procedure(gen, (Helper){HELPER_COMPUTE, constant, define_compute}, "compute"),
                (IrValues){});
    }
    ir_end_if(gen, &missing);
    return storage_of(gen, constant);
}

Value global_value(Generator *gen, const Function *constant) {
    return constant->value ? static_value(gen, constant->value)
                           : value_view(gen, computed_storage(gen, constant));
}

static void define_locate(Generator *gen, const Helper *helper) {
    LLVMBuildRet(gen->builder, computed_storage(gen, helper->subject).address.pointer);
}

Value global_value_by_call(Generator *gen, const Function *constant) {
    if (constant->value) return static_value(gen, constant->value);
    Helper helper = {HELPER_LOCATE, constant, define_locate};
    LLVMValueRef locate = ir_find_helper(gen, helper);
    if (!locate)
        locate = ir_add_helper(gen, helper, arena_format(gen->arena, "%s.locate", constant->name->text),
                               gen->pointer, (IrTypes){});
    return value_view(
        gen, place_at(layout_of(gen->layouts, constant->result), ir_call(gen, locate, (IrValues){})));
}

static Place variable_place(Generator *gen, const Function *variable) {
    const Layout *layout = layout_of(gen->layouts, variable->result);
    if (variable->kind == FUNCTION_REGISTER) {
        const char *symbol = variable->definition->address_symbol;
        if (!symbol)
            return place_at(layout,
                            LLVMConstIntToPtr(ir_size(gen, variable->definition->address), gen->pointer));
        // Of no size, since two such symbols may have one address.
        LLVMValueRef known = LLVMGetNamedGlobal(gen->module, symbol);
        if (!known) known = LLVMGetNamedFunction(gen->module, symbol);
        return place_at(layout,
                        known ? known : LLVMAddGlobal(gen->module, LLVMArrayType2(gen->i8, 0), symbol));
    }
    if (gen->program->source->is_version && !variable->definition->module->standard)
        return place_at(layout, boundary_state_address(gen, variable));
    LLVMValueRef global = LLVMGetNamedGlobal(gen->module, variable->name->text);
    if (!global)
        global = ir_global(gen, variable->name->text, static_image(gen, variable->value), layout->align);
    return place_at(layout, global);
}

static bool is_data(const Function *function) {
    return function->kind == FUNCTION_STATIC || function->kind == FUNCTION_CONSTANT;
}

// A section is executable, read-only or writable as a whole.
static void check_section(const Generator *gen, const Function *function) {
    const char *section = function->attributes.section;
    const Function *rival = nullptr;
    VEC_EACH (other, gen->program->functions)
        if ((*other)->id < function->id && (*other)->attributes.section
            && strcmp((*other)->attributes.section, section) == 0 && (*other)->kind != function->kind
            && (is_data(*other) || is_data(function)))
            rival = *other;
    if (!rival && (function->kind == FUNCTION_STATIC || strcmp(section, ".noinit") != 0)) return;
    Diag *diag = diag_error(gen->program->context->diags, "section", function->attributes.section_span,
                            "`%s` holds another kind of thing", section);
    if (rival) diag_label(diag, rival->attributes.section_span, "such as this");
    diag_help(diag, "give functions, constants and statics a section each; `.noinit` is for statics");
}

// Whoever reads the section may be no code of this program, so what lies there is kept whole.
void globals_place(Generator *gen) {
    VEC_EACH (it, gen->plan->units[gen->unit]) {
        const Function *function = *it;
        const char *section = function->attributes.section;
        if (section) check_section(gen, function);
        if (!section || !is_data(function)) continue;
        LLVMValueRef global = function->kind == FUNCTION_STATIC
                                  ? variable_place(gen, function).address.pointer
                              : function->value ? static_storage(gen, function->value)
                                                : nullptr;
        if (!global) {
            Diag *diag =
                diag_error(gen->program->context->diags, "section", function->attributes.section_span,
                           "`%s` is computed at run time, so it cannot lie in a section",
                           function->definition->name->text);
            diag_help(diag, "make it a `Fixed` that needs no allocation to compute, or a `static var`");
            continue;
        }
        LLVMSetSection(global, section);
        if (function->kind == FUNCTION_CONSTANT)
            LLVMSetValueName2(global, function->name->text, strlen(function->name->text));
        LLVMSetUnnamedAddress(global, LLVMNoUnnamedAddr);
        ir_hide(global, LLVMExternalLinkage);
    }
}

static void define_reset(Generator *gen, const Helper *helper) {
    const Function *variable = helper->subject;
    Place place = variable_place(gen, variable);
    Value last = value_view(gen, place), first = static_value(gen, variable->value);
    count_release(gen, &last);
    value_store(gen, place, &first);
    LLVMBuildRetVoid(gen->builder);
}

LLVMValueRef global_reset(Generator *gen, const Function *variable) {
    if (!layout_of(gen->layouts, variable->result)->counted) return nullptr;
    return procedure(gen, (Helper){HELPER_FINALISE, variable, define_reset}, "reset");
}

// What a static holds is released when a library is unloaded, and before --verify looks for leaks.
static void define_enrol(Generator *gen, const Helper *helper) {
    const Function *variable = helper->subject;
    Conditional is_first = ir_if(gen, state_is_not(gen, variable, LAZY_READY), ODDS_UNLIKELY);
    set_state(gen, variable, LAZY_READY);
    support_do(gen, "cinch_at_end", IR_VALUES(global_reset(gen, variable)));
    ir_end_if(gen, &is_first);
    LLVMBuildRetVoid(gen->builder);
}

Place global_place(Generator *gen, const Function *variable) {
    if ((gen->options.verify || is_guest(gen)) && layout_of(gen->layouts, variable->result)->counted)
        ir_call(gen, procedure(gen, (Helper){HELPER_COMPUTE, variable, define_enrol}, "enrol"), (IrValues){});
    return variable_place(gen, variable);
}
