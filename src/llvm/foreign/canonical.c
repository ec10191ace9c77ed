#include "llvm/foreign/canonical.h"

#include "core/build.h"
#include "wit/wit.h"
#include "llvm/data/buffer.h"
#include "llvm/data/count.h"
#include "llvm/foreign/wasm.h"
#include "llvm/function/global.h"
#include "llvm/function/routine.h"
#include "llvm/primitives/sequence.h"
#include "llvm/support.h"

#include <sys/param.h>

// The flat form is treated as one more layout in memory, in which each core value has a slot. Where the cases
// of a variant disagree about a slot, its low bits are just what the ABI asks for.
typedef enum { IN_MEMORY, IN_SLOTS } Form;
enum { SLOT = 8, POINTER = 4 };

typedef struct {
    uint64_t size, align;
} Extent;

static uint32_t scalar_bytes(const WitType *wit) {
    if (wit_has_cases(wit)) return wit->members.len <= 1 << 8 ? 1 : 2;
    return wit->bytes ? wit->bytes : POINTER;
}

// Of a scalar, a pointer, a length or a discriminant.
static uint64_t head_size(const WitType *wit, Form form) {
    return form == IN_SLOTS ? SLOT : scalar_bytes(wit);
}

static Extent extent_of(const WitType *wit, Form form) {
    if (!wit) return (Extent){0, 1};
    uint64_t head = head_size(wit, form);
    if (wit->kind <= WIT_LIST) return (Extent){wit->kind >= WIT_STRING ? 2 * head : head, head};
    Extent whole = {0, wit_has_cases(wit) ? head : 1};
    VEC_EACH (member, wit->members) {
        Extent part = extent_of(member->type, form);
        whole.size =
            wit_has_cases(wit) ? MAX(whole.size, part.size) : align_up(whole.size, part.align) + part.size;
        whole.align = MAX(whole.align, part.align);
    }
    // A variant's value starts one alignment after its discriminant.
    return (Extent){align_up(whole.size + (wit_has_cases(wit) ? whole.align : 0), whole.align), whole.align};
}

// Where the next field lies, after those that took `*end` bytes.
static Address next_field(Generator *gen, Address record, const WitType *field, Form form, uint64_t *end) {
    Extent extent = extent_of(field, form);
    *end = align_up(*end, extent.align) + extent.size;
    return ir_offset(gen, record, (int64_t)(*end - extent.size));
}

static Address scratch(Generator *gen, Extent extent, LLVMValueRef count) {
    IrValues request = IR_VALUES(count, ir_size(gen, extent.size));
    return (Address){support_call(gen, "cinch_scratch", gen->pointer, request), extent.align};
}

static void free_scratch(Generator *gen) {
    support_do(gen, "cinch_scratch_free", (IrValues){});
}

// Lowering

static void lower(Generator *gen, const WitType *wit, const Value *value, Address to, Form form);

static void store_head(Generator *gen, const WitType *wit, LLVMValueRef scalar, Address to, Form form) {
    LLVMTypeRef type = ir_int_type(gen, head_size(wit, form));
    ir_store(gen, to,
             wit->is_signed ? ir_resize(gen, scalar, type, true) : ir_reinterpret(gen, scalar, type));
}

static bool holds_bare_numbers(const WitType *list) {
    return list->kind == WIT_STRING || list->members.items[0].type->kind <= WIT_CHAR;
}

static Extent element_extent(const WitType *list) {
    return list->kind == WIT_STRING ? (Extent){1, 1} : extent_of(list->members.items[0].type, IN_MEMORY);
}

static void lower_list(Generator *gen, const WitType *wit, const Value *value, Address to, Form form) {
    Elements elements = elements_of(gen, value);
    Extent extent = element_extent(wit);
    Address first = scratch(gen, extent, elements.length);
    if (holds_bare_numbers(wit)) {
        ir_copy(gen, first, elements.first.address,
                ir_exact(gen, LLVMMul, elements.length, ir_size(gen, extent.size)));
    } else {
        Repetition each = ir_repeat(gen, elements.length);
        Value element = value_view(gen, place_element(gen, elements.first, each.index));
        lower(gen, wit->members.items[0].type, &element, ir_element(gen, first, extent.size, each.index),
              IN_MEMORY);
        ir_end_repeat(gen, each);
    }
    store_head(gen, wit, first.pointer, to, form);
    store_head(gen, wit, elements.length, ir_offset(gen, to, (int64_t)head_size(wit, form)), form);
}

static void lower_cases(Generator *gen, const WitType *wit, const Value *value, Address to, Form form) {
    Address payload = ir_offset(gen, to, (int64_t)extent_of(wit, form).align);
    Choice choice = choice_begin(gen, value_key(gen, value));
    for (uint32_t i = 0; i < wit->members.len; i++) {
        uint32_t tag = wit_position(wit, i, value->layout->type);
        choice_case(gen, &choice, layout_key(value->layout, tag));
        store_head(gen, wit, ir_i32(gen, i), to, form);
        if (!wit->members.items[i].type) continue;
        Value field = value_field(gen, value, tag, 0);
        lower(gen, wit->members.items[i].type, &field, payload, form);
    }
    choice_end(gen, choice);
}

static void lower(Generator *gen, const WitType *wit, const Value *value, Address to, Form form) {
    if (wit->kind <= WIT_CHAR) {
        store_head(gen, wit, value->parts[0], to, form);
    } else if (wit->kind <= WIT_LIST) {
        lower_list(gen, wit, value, to, form);
    } else if (wit_has_cases(wit)) {
        lower_cases(gen, wit, value, to, form);
    } else {
        uint64_t end = 0;
        for (uint32_t i = 0; i < wit->members.len; i++) {
            const WitType *member = wit->members.items[i].type;
            Value field = value_field(gen, value, 0, wit_position(wit, i, value->layout->type));
            lower(gen, member, &field, next_field(gen, to, member, form, &end), form);
        }
    }
}

// Lifting. The host has validated what it passes, as the component model demands of it.

static Value lift(Generator *gen, const WitType *wit, const Layout *layout, Address from, Form form);

static Value lift_list(Generator *gen, const WitType *wit, const Layout *layout, Address from, Form form) {
    Extent extent = element_extent(wit);
    Address first = {ir_load(gen, gen->pointer, from), extent.align};
    LLVMValueRef length = ir_resize(
        gen, ir_load(gen, gen->i32, ir_offset(gen, from, (int64_t)head_size(wit, form))), gen->i64, false);
    if (holds_bare_numbers(wit)) return count_copy_elements(gen, layout, first.pointer, length, HOME_HEAP);
    Value list = buffer_new(gen, layout, length, HOME_HEAP);
    Place elements = elements_of(gen, &list).first;
    Repetition each = ir_repeat(gen, length);
    Value element = lift(gen, wit->members.items[0].type, elements.layout,
                         ir_element(gen, first, extent.size, each.index), IN_MEMORY);
    value_store(gen, place_element(gen, elements, each.index), &element);
    ir_end_repeat(gen, each);
    return list;
}

static Value lift_cases(Generator *gen, const WitType *wit, const Layout *layout, Address from, Form form) {
    Address payload = ir_offset(gen, from, (int64_t)extent_of(wit, form).align);
    Place result = place_new(gen, layout);
    LLVMValueRef discriminant =
        ir_resize(gen, ir_load(gen, ir_int_type(gen, scalar_bytes(wit)), from), gen->i32, false);
    trap_unless(gen, ir_compare_to(gen, LLVMIntULT, discriminant, wit->members.len), TRAP_FOREIGN_VALUE);
    Choice choice = choice_begin(gen, discriminant);
    for (uint32_t i = 0; i < wit->members.len; i++) {
        uint32_t tag = wit_position(wit, i, layout->type);
        choice_case(gen, &choice, i);
        Value field = {};
        if (layout->variants[tag].fields.len)
            field = lift(gen, wit->members.items[i].type, layout->variants[tag].fields.items[0].layout,
                         payload, form);
        Value made = value_construct(gen, layout, tag, &field);
        value_store(gen, result, &made);
    }
    choice_end(gen, choice);
    return value_load(gen, result);
}

static Value lift(Generator *gen, const WitType *wit, const Layout *layout, Address from, Form form) {
    if (!wit) return value_zero(gen, layout);
    if (wit->kind <= WIT_CHAR)
        return (Value){layout, {ir_load(gen, shape_of(gen, layout)->parts[0].type, from)}};
    if (wit->kind <= WIT_LIST) return lift_list(gen, wit, layout, from, form);
    if (wit_has_cases(wit)) return lift_cases(gen, wit, layout, from, form);
    Value *fields = ARENA_ARRAY(gen->arena, Value, wit->members.len);
    uint64_t end = 0;
    for (uint32_t i = 0; i < wit->members.len; i++) {
        const WitType *member = wit->members.items[i].type;
        uint32_t position = wit_position(wit, i, layout->type);
        fields[position] = lift(gen, member, layout->variants[0].fields.items[position].layout,
                                next_field(gen, from, member, form, &end), form);
    }
    return value_construct(gen, layout, 0, fields);
}

// Calls

// How the parameters, or the result, of one function travel.
typedef struct {
    const WitType *wit; // May be null.
    Form form;
    IrTypes types; // In memory, one pointer.
} Passage;

static Passage passage_of(Generator *gen, const WitType *wit, uint32_t most) {
    LLVMTypeRef types[] = {[FLAT_I32] = gen->i32,
                           [FLAT_I64] = gen->i64,
                           [FLAT_F32] = LLVMFloatTypeInContext(gen->context),
                           [FLAT_F64] = LLVMDoubleTypeInContext(gen->context)};
    FlatList flat = wit_flatten(gen->arena, wit);
    Passage passage = {wit, flat.len > most ? IN_MEMORY : IN_SLOTS};
    if (passage.form == IN_MEMORY) VEC_PUSH(gen->arena, &passage.types, gen->pointer);
    for (uint32_t i = 0; passage.form == IN_SLOTS && i < flat.len; i++)
        VEC_PUSH(gen->arena, &passage.types, types[flat.items[i]]);
    return passage;
}

static Address new_area(Generator *gen, Passage passage) {
    if (passage.form == IN_MEMORY) return scratch(gen, extent_of(passage.wit, IN_MEMORY), ir_i64(gen, 1));
    Address slots = ir_alloca(gen, (uint64_t)SLOT * passage.types.len, SLOT);
    for (uint32_t i = 0; i < passage.types.len; i++)
        ir_store(gen, ir_offset(gen, slots, (int64_t)SLOT * i), ir_i64(gen, 0));
    return slots;
}

static IrValues operands_from(Generator *gen, Passage passage, Address area) {
    IrValues operands = {};
    for (uint32_t i = 0; i < passage.types.len; i++)
        VEC_PUSH(gen->arena, &operands,
                 passage.form == IN_MEMORY
                     ? area.pointer
                     : ir_load(gen, passage.types.items[i], ir_offset(gen, area, (int64_t)SLOT * i)));
    return operands;
}

static Address area_from(Generator *gen, Passage passage, const LLVMValueRef *operands) {
    if (passage.form == IN_MEMORY) return (Address){operands[0], extent_of(passage.wit, IN_MEMORY).align};
    Address slots = new_area(gen, passage);
    for (uint32_t i = 0; i < passage.types.len; i++)
        ir_store(gen, ir_offset(gen, slots, (int64_t)SLOT * i), operands[i]);
    return slots;
}

static void release_arguments(Generator *gen, const Function *function, const Value *args, bool those_owned) {
    for (uint32_t i = 0; i < function->params.len; i++)
        if (core_param(function, i)->owned == those_owned) count_release(gen, &args[i]);
}

static void report_without_world(const Generator *gen, const Definition *import) {
    Diags *diags = gen->program->context->diags;
    Diag *diag =
        is_wasm(gen)
            ? diag_error(diags, "missing-world", import->span,
                         "`%s` is imported from a world, and this build names none", import->name->text)
            : diag_error(diags, "canonical-abi-native", import->span,
                         "`%s` follows the canonical ABI, which exists only for wasm32", import->name->text);
    diag_help(diag, "build a component, with `--target wasm32 --world FILE.wit`");
}

static LLVMValueRef call_import(Generator *gen, const WitBinding *binding, LLVMTypeRef result,
                                IrValues operands) {
    LLVMValueRef call =
        support_call_c(gen, arena_format(gen->arena, "import.%s", binding->symbol), result, operands);
    ir_setting(gen, LLVMGetCalledValue(call), "wasm-import-module", WORLD_MODULE);
    ir_setting(gen, LLVMGetCalledValue(call), "wasm-import-name", binding->symbol);
    return call;
}

Value canonical_call(Generator *gen, const Function *callee, const Value *args) {
    const Layout *layout = layout_of(gen->layouts, callee->result);
    if (!gen->program->source->world) {
        report_without_world(gen, callee->definition);
        return value_zero(gen, layout);
    }
    const WitBinding *binding = gen->program->source->world->imported.items;
    while (binding->definition != callee->definition)
        binding++;
    Passage params = passage_of(gen, binding->function->params, MOST_FLAT_PARAMS);
    Passage result = passage_of(gen, binding->function->result, MOST_FLAT_RESULTS);
    Address area = new_area(gen, params);
    uint64_t end = 0;
    for (uint32_t i = 0; i < params.wit->members.len; i++) {
        const WitType *wit = params.wit->members.items[i].type;
        lower(gen, wit, &args[i], next_field(gen, area, wit, params.form, &end), params.form);
    }
    IrValues operands = operands_from(gen, params, area);
    if (result.form == IN_MEMORY) VEC_PUSH(gen->arena, &operands, new_area(gen, result).pointer);
    bool returns = result.form == IN_SLOTS && result.wit;
    LLVMValueRef call = call_import(gen, binding, returns ? result.types.items[0] : gen->void_type, operands);
    Value value =
        lift(gen, result.wit, layout,
             area_from(gen, result, result.form == IN_MEMORY ? &VEC_LAST(operands) : &call), result.form);
    free_scratch(gen);
    release_arguments(gen, callee, args, true);
    return value;
}

typedef struct {
    const Function *function;
    Passage params, result;
} Export;

static void define_export(Generator *gen, const Helper *helper) {
    const Export *export = helper->subject;
    const Function *function = export->function;
    LLVMValueRef operands[MOST_FLAT_PARAMS];
    LLVMGetParams(gen->function, operands);
    Address area = area_from(gen, export->params, operands);
    Value *args = ARENA_ARRAY(gen->arena, Value, function->params.len);
    uint64_t end = 0;
    for (uint32_t i = 0; i < function->params.len; i++) {
        const WitType *wit =
            export->params.wit->members.len ? export->params.wit->members.items[i].type : nullptr;
        args[i] = lift(gen, wit, routine_param_layout(gen, function, i),
                       next_field(gen, area, wit, export->params.form, &end), export->params.form);
    }
    free_scratch(gen);
    bool is_constant = function->kind == FUNCTION_CONSTANT;
    Value result = is_constant ? global_value(gen, function) : routine_call(gen, function, args);
    area = new_area(gen, export->result);
    if (export->result.wit) lower(gen, export->result.wit, &result, area, export->result.form);
    if (!is_constant) count_release(gen, &result);
    release_arguments(gen, function, args, false);
    ir_return(gen, operands_from(gen, export->result, area));
}

static void define_reallocate(Generator *gen, const Helper *) {
    LLVMValueRef params[4];
    LLVMGetParams(gen->function, params);
    LLVMBuildRet(gen->builder, support_call(gen, "cinch_scratch_move", gen->pointer, (IrValues){params, 4}));
}

static void define_post_return(Generator *gen, const Helper *) {
    free_scratch(gen);
    LLVMBuildRetVoid(gen->builder);
}

static void add_entry(Generator *gen, Helper helper, const char *name, LLVMTypeRef result, IrTypes params) {
    LLVMValueRef entry = ir_add_helper(gen, helper, name, result, params);
    ir_hide(entry, LLVMExternalLinkage);
    ir_setting(gen, entry, "wasm-export-name", name);
}

bool canonical_exports(const Generator *gen, const Function *function) {
    const World *world = gen->program->source->world;
    for (uint32_t i = 0; world && i < world->implemented.len; i++)
        if (world->implemented.items[i].definition == function->definition)
            return function->export_symbol != nullptr;
    return false;
}

void canonical_declare(Generator *gen) {
    const World *world = gen->program->source->world;
    if (!world) return;
    if (gen->unit == 0) {
        add_entry(gen, (Helper){HELPER_CANONICAL, nullptr, define_reallocate}, WORLD_REALLOCATE, gen->pointer,
                  IR_TYPES(gen->pointer, gen->i32, gen->i32, gen->i32));
        add_entry(gen, (Helper){HELPER_POST_RETURN, nullptr, define_post_return}, WORLD_POST_RETURN,
                  gen->void_type, IR_TYPES(gen->pointer));
    }
    VEC_EACH (function, gen->plan->units[gen->unit])
        VEC_EACH (binding, world->implemented) {
            if (!(*function)->export_symbol || binding->definition != (*function)->definition) continue;
            Export *export = ARENA_NEW(gen->arena, Export, *function,
                                       passage_of(gen, binding->function->params, MOST_FLAT_PARAMS),
                                       passage_of(gen, binding->function->result, MOST_FLAT_RESULTS));
            add_entry(gen, (Helper){HELPER_CANONICAL, export, define_export},
                      arena_format(gen->arena, WORLD_MODULE ":%s", binding->symbol),
                      export->result.wit ? export->result.types.items[0] : gen->void_type,
                      export->params.types);
        }
}
