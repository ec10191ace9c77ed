#include "llvm/global.h"

#include "llvm/count.h"
#include "llvm/routine.h"
#include "llvm/static.h"
#include "llvm/support.h"

enum { UNTOUCHED, BEING_COMPUTED, READY };

static Address state_of(Generator *gen, const Function *function) {
    const Layout *byte = layout_of(gen->layouts, types_builtin(gen->program->types)->u8);
    return support_own_variable(gen, arena_format(gen->arena, "%s.state", function->name->text), byte);
}

static void set_state(Generator *gen, const Function *function, unsigned state) {
    ir_store(gen, state_of(gen, function), LLVMConstInt(gen->i8, state, false));
}

static LLVMValueRef state_is_not(Generator *gen, const Function *function, unsigned state) {
    return ir_compare_to(gen, LLVMIntNE, ir_load(gen, gen->i8, state_of(gen, function)), state);
}

static Place storage_of(Generator *gen, const Function *function) {
    const Layout *layout = layout_of(gen->layouts, function->result);
    const char *name = arena_format(gen->arena, "%s.value", function->name->text);
    if (function->kind == FUNCTION_CONSTANT) return (Place){layout, support_own_variable(gen, name, layout)};
    LLVMValueRef global = LLVMGetNamedGlobal(gen->module, name);
    return place_at(layout, global ? global
                                   : ir_global(gen, name, static_image(gen, function->value), layout->align));
}

static LLVMValueRef procedure(Generator *gen, Helper helper, const char *suffix) {
    LLVMValueRef known = ir_find_helper(gen, helper);
    if (known) return known;
    const Function *function = helper.subject;
    known = ir_add_helper(gen, helper, arena_format(gen->arena, "%s.%s", function->name->text, suffix),
                          gen->void_type, (IrTypes){});
    ir_attribute(gen, known, ON_FUNCTION, "noinline", 0);
    return known;
}

static void define_finalise(Generator *gen, const Helper *helper) {
    Value value = value_view(gen, storage_of(gen, helper->subject));
    count_release(gen, &value);
    LLVMBuildRetVoid(gen->builder);
}

// What a global holds to the end is no leak, so --verify releases it then.
static bool is_finalised(Generator *gen, const Function *function) {
    return gen->options.verify && layout_of(gen->layouts, function->result)->counted;
}

static void make_ready(Generator *gen, const Function *function) {
    set_state(gen, function, READY);
    if (!is_finalised(gen, function)) return;
    support_do(gen, "cinch_at_end",
               IR_VALUES(procedure(gen, (Helper){HELPER_FINALISE, function, define_finalise}, "finalise")));
}

static void define_compute(Generator *gen, const Helper *helper) {
    const Function *constant = helper->subject;
    set_state(gen, constant, BEING_COMPUTED);
    Value value = routine_call(gen, constant, nullptr);
    value_store(gen, storage_of(gen, constant), &value);
    make_ready(gen, constant);
    LLVMBuildRetVoid(gen->builder);
}

Value global_value(Generator *gen, const Function *constant) {
    if (constant->value) return static_value(gen, constant->value);
    Conditional missing = ir_if(gen, state_is_not(gen, constant, READY), ODDS_UNLIKELY);
    if (graph_is_recursive(&gen->graph, constant))
        trap_unless(gen, state_is_not(gen, constant, BEING_COMPUTED), TRAP_CYCLIC_CONSTANT);
    ir_call(gen, procedure(gen, (Helper){HELPER_COMPUTE, constant, define_compute}, "compute"), (IrValues){});
    ir_end_if(gen, &missing);
    return value_view(gen, storage_of(gen, constant));
}

Place global_place(Generator *gen, const Function *variable) {
    if (variable->kind == FUNCTION_REGISTER) {
        LLVMValueRef address = LLVMConstIntToPtr(ir_size(gen, variable->definition->address), gen->pointer);
        Place place = place_at(layout_of(gen->layouts, variable->result), address);
        place.address.is_volatile = true;
        return place;
    }
    if (is_finalised(gen, variable)) {
        Conditional first = ir_if(gen, state_is_not(gen, variable, READY), ODDS_UNLIKELY);
        make_ready(gen, variable);
        ir_end_if(gen, &first);
    }
    return storage_of(gen, variable);
}
