#include "llvm/foreign/boundary.h"

#include "core/build.h"
#include "core/tables.h"
#include "llvm/data/count.h"
#include "llvm/data/static.h"
#include "llvm/function/debug.h"
#include "llvm/function/global.h"
#include "llvm/function/routine.h"
#include "llvm/support.h"

static const char *symbol_for(Generator *gen, const char *role, const Definition *definition) {
    return arena_format(gen->arena, "cinch.%s.%s.%s", role, definition->module->name->text,
                        definition->name->text);
}

// Null where the result goes through memory.
static LLVMTypeRef result_register(Generator *gen, const Layout *result) {
    const Shape *shape = shape_of(gen, result);
    return shape->count == 1 && !shape->in_memory ? shape->parts[0].type : nullptr;
}

// The program's side

// It starts at the entry of the version that is linked in.
static LLVMValueRef slot_of(Generator *gen, const Definition *proxy) {
    const char *name = symbol_for(gen, "slot", proxy);
    LLVMValueRef slot = LLVMGetNamedGlobal(gen->module, name);
    if (slot) return slot;
    LLVMTypeRef any = LLVMFunctionType(gen->void_type, nullptr, 0, false);
    return ir_global(gen, name, support_c_function(gen, symbol_for(gen, "entry", proxy), any), GRANULE);
}

Value boundary_call(Generator *gen, const Function *callee, const Value *args) {
    const Layout *layout = layout_of(gen->layouts, callee->result);
    LLVMTypeRef result = result_register(gen, layout);
    Place place = result ? (Place){} : place_new(gen, layout);
    IrValues parts = {};
    if (!result) VEC_PUSH(gen->arena, &parts, place.address.pointer);
    for (uint32_t i = 0; i < callee->params.len; i++)
        value_push_parts(gen, &parts, &args[i]);
    LLVMTypeRef type =
        LLVMFunctionType(result ? result : gen->void_type, ir_types_of(gen, parts).items, parts.len, false);
    LLVMValueRef entry = ir_load(gen, gen->pointer, (Address){slot_of(gen, callee->definition), GRANULE});
    LLVMValueRef call = LLVMBuildCall2(gen->builder, type, entry, parts.items, parts.len, "");
    support_note_site(gen);
    for (uint32_t i = 0; i < callee->params.len; i++)
        if (core_param(callee, i)->owned) count_release(gen, &args[i]);
    return result ? (Value){layout, {call}} : value_view(gen, place);
}

// A version's side

static void count_open_call(Generator *gen, int64_t change) {
    Address calls = {support_global(gen, "cinch_open_calls", GRANULE), GRANULE};
    ir_store(gen, calls, ir_binary(gen, LLVMAdd, ir_load(gen, gen->i64, calls), ir_i64(gen, change)));
}

static void define_entry(Generator *gen, const Helper *helper) {
    const Function *function = helper->subject;
    debug_begin_function(gen, function);
    support_note_site(gen);
    const Layout *layout = layout_of(gen->layouts, function->result);
    bool in_register = result_register(gen, layout);
    unsigned next = !in_register;
    Value *args = ARENA_ARRAY(gen->arena, Value, function->params.len);
    for (uint32_t i = 0; i < function->params.len; i++) {
        args[i] = value_from_params(gen, routine_param_layout(gen, function, i), &next);
        if (core_param(function, i)->owned) count_retain(gen, &args[i]);
    }
    count_open_call(gen, 1);
    bool is_constant = function->kind == FUNCTION_CONSTANT;
    Value result = is_constant ? global_value(gen, function) : routine_call(gen, function, args);
    if (is_constant) count_retain(gen, &result);
    count_open_call(gen, -1);
    if (!in_register) value_store(gen, place_at(layout, LLVMGetParam(gen->function, 0)), &result);
    ir_return(gen, in_register ? IR_VALUES(result.parts[0]) : (IrValues){});
}

static LLVMValueRef add_entry(Generator *gen, const Function *function) {
    LLVMTypeRef result = result_register(gen, layout_of(gen->layouts, function->result));
    IrTypes params = {};
    if (!result) VEC_PUSH(gen->arena, &params, gen->pointer);
    for (uint32_t i = 0; i < function->params.len; i++)
        shape_push_types(gen, &params, routine_param_layout(gen, function, i));
    LLVMValueRef entry = ir_add_helper(gen, (Helper){HELPER_BOUNDARY, function, define_entry},
                                       symbol_for(gen, "entry", function->definition),
                                       result ? result : gen->void_type, params);
    ir_hide(entry, LLVMExternalLinkage);
    return entry;
}

static void define_migration(Generator *gen, const Helper *helper) {
    const Function *function = helper->subject;
    debug_begin_function(gen, function);
    support_note_site(gen);
    Value old =
        value_load(gen, place_at(routine_param_layout(gen, function, 0), LLVMGetParam(gen->function, 0)));
    if (core_param(function, 0)->owned) count_retain(gen, &old);
    Value migrated = routine_call(gen, function, &old);
    value_store(gen, place_at(migrated.layout, LLVMGetParam(gen->function, 1)), &migrated);
    LLVMBuildRetVoid(gen->builder);
}

static LLVMValueRef migration_of(Generator *gen, const Function *function) {
    Helper helper = {HELPER_BOUNDARY, function, define_migration};
    LLVMValueRef known = ir_find_helper(gen, helper);
    return known ? known
                 : ir_add_helper(gen, helper, symbol_for(gen, "migration", function->definition),
                                 gen->void_type, IR_TYPES(gen->pointer, gen->pointer));
}

static LLVMValueRef home_of(Generator *gen, const Function *variable) {
    const char *name = symbol_for(gen, "home", variable->definition);
    LLVMValueRef home = LLVMGetNamedGlobal(gen->module, name);
    if (home) return home;
    uint64_t align = layout_of(gen->layouts, variable->result)->align;
    return ir_global(
        gen, name, ir_global(gen, variable->name->text, static_image(gen, variable->value), align), GRANULE);
}

LLVMValueRef boundary_state_address(Generator *gen, const Function *variable) {
    return ir_load(gen, gen->pointer, (Address){home_of(gen, variable), GRANULE});
}

// Tables

static LLVMValueRef address_in_row(Generator *gen, const Map *roots, const BoundaryRow *row) {
    const Function *function = map_get(roots, map_key(row->definition));
    switch (row->kind) {
    case ROW_MODULE:
        return support_global(gen, arena_format(gen->arena, VERSION_SYMBOL "%s", row->name), sizeof(Row));
    case ROW_FUNCTION:
        return function ? add_entry(gen, function) : slot_of(gen, row->definition);
    case ROW_STATE:
        return home_of(gen, function);
    case ROW_UPGRADE:
        return migration_of(gen, function);
    case ROW_CODE:
    case ROW_END:
        break;
    }
    return LLVMConstNull(gen->pointer);
}

static LLVMValueRef row_value(Generator *gen, const Map *roots, const BoundaryRow *row) {
    uint64_t shape = row->kind == ROW_MODULE
                         ? emit_runtime_identity(gen->program->target, gen->options.verify)
                         : row->print.shape;
    LLVMValueRef reset =
        row->kind == ROW_STATE ? global_reset(gen, map_get(roots, map_key(row->definition))) : nullptr;
    LLVMValueRef fields[] = {ir_i64(gen, (int64_t)row->kind), ir_text(gen, text_of(row->name)),
                             ir_i64(gen, (int64_t)shape),     ir_i64(gen, (int64_t)row->print.facts),
                             address_in_row(gen, roots, row), reset ? reset : LLVMConstNull(gen->pointer)};
    return LLVMConstStructInContext(gen->context, fields, sizeof fields / sizeof(LLVMValueRef), false);
}

void boundary_write_table(Generator *gen) {
    const Program *source = gen->program->source;
    if (!source->is_version && !source->has_boundaries) return;
    Map roots = {};
    VEC_EACH (root, gen->program->roots)
        map_put(gen->arena, &roots, map_key((*root)->definition), *root);
    IrValues rows = {};
    VEC_EACH (row, gen->program->boundary_rows)
        VEC_PUSH(gen->arena, &rows, row_value(gen, &roots, *row));
    VEC_PUSH(gen->arena, &rows, row_value(gen, &roots, &(BoundaryRow){ROW_END, ""}));
    const char *name = source->is_version
                           ? arena_format(gen->arena, VERSION_SYMBOL "%s", source->root->name->text)
                           : "cinch_boundaries";
    LLVMValueRef table =
        ir_global(gen, name, LLVMConstArray2(LLVMTypeOf(rows.items[0]), rows.items, rows.len), GRANULE);
    LLVMSetLinkage(table, LLVMExternalLinkage);
}
