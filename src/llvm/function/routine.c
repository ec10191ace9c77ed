#include "llvm/function/routine.h"

#include "core/build.h"
#include "core/vector.h"
#include "llvm/backend/share.h"
#include "llvm/census.h"
#include "llvm/contracts.h"
#include "llvm/foreign/guest.h"
#include "llvm/foreign/wasm.h"
#include "llvm/function/body.h"
#include "llvm/profile.h"
#include "llvm/support.h"

#include <string.h>
#include <sys/param.h>

// With more, LLVM would return through memory of its own accord, and lose tail calls in doing so.
enum { INTEGER_RESULTS = 3, FLOAT_RESULTS = 2 };

static const Placement *placement_of(const Generator *gen, const Function *function) {
    return &gen->plan->placements[function->id];
}

const Layout *routine_param_layout(Generator *gen, const Function *function, uint32_t index) {
    const Var *param = core_param(function, index);
    return param->mode == MODE_INOUT ? gen->address_layout : layout_of(gen->layouts, param->type);
}

static uint32_t words_of(const Shape *shape) {
    uint32_t words = 0;
    for (uint32_t i = 0; i < shape->count; i++)
        words += shape->in_memory ? 1 : (shape->parts[i].size + 3) / 4;
    return words;
}

// Arm returns up to four words in registers, though a pair starts at an even one. RISC-V returns two.
static bool fits_in_words(const Generator *gen, const Shape *shape) {
    bool has_pairs = words_of(shape) > shape->count;
    return words_of(shape) <= (target_is_cortex_m(gen->program->target) && !has_pairs ? 4 : 2);
}

static bool takes_float_register(const Generator *gen, const Part *part) {
    return part->type != gen->pointer && LLVMGetTypeKind(part->type) != LLVMIntegerTypeKind;
}

static bool fits_in_registers(const Generator *gen, const Shape *shape) {
    // LLVM's quick instruction selector gives up on a function that returns several values.
    if (!gen->options.optimise && shape->count > 1) return false;
    // Wasm returns only one.
    if (is_wasm(gen) && shape->count > 1) return false;
    if (gen->program->target->is_bare) return !shape->in_memory && fits_in_words(gen, shape);
    uint32_t floats = 0;
    for (uint32_t i = 0; i < shape->count; i++)
        floats += takes_float_register(gen, &shape->parts[i]);
    return !shape->in_memory && floats <= FLOAT_RESULTS && shape->count - floats <= INTEGER_RESULTS;
}

static bool has_tail_convention(const Generator *gen, const Function *function) {
    return placement_of(gen, function)->jumps || placement_of(gen, function)->jumped_to;
}

static bool may_use_room(const Generator *gen, const Function *function) {
    return gen->program->target->architecture == ARCH_AARCH64 ? has_tail_convention(gen, function)
                                                              : placement_of(gen, function)->jumped_to;
}

static bool passes_aarch64_registers(Generator *gen, const Function *function, uint32_t index,
                                     uint64_t words) {
    enum { REGISTERS = 8 };
    uint32_t floats = 0;
    for (uint32_t i = 0; i <= index; i++) {
        const Shape *shape = shape_of(gen, routine_param_layout(gen, function, i));
        for (const Part *part = shape->parts; part < shape->parts + shape->count; part++)
            if (!shape->in_memory && takes_float_register(gen, part))
                floats++;
            else
                words++;
    }
    return words > REGISTERS || floats > REGISTERS;
}

// The registers must also hold the addresses of the result, of the room, and of a shared function's table.
static bool passes_registers(Generator *gen, const Function *function, uint32_t index) {
    enum { ARM_REGISTERS = 4, RISCV_REGISTERS = 11 };
    bool is_aarch64 = gen->program->target->architecture == ARCH_AARCH64;
    if (!(gen->program->target->is_bare || is_aarch64) || !may_use_room(gen, function)) return false;
    bool is_arm = target_is_cortex_m(gen->program->target);
    uint64_t words = !fits_in_registers(gen, shape_of(gen, layout_of(gen->layouts, function->result)));
    if (is_aarch64) return passes_aarch64_registers(gen, function, index, words + 1 + function->is_shared);
    for (uint32_t i = 0; i <= index; i++) {
        const Shape *shape = shape_of(gen, routine_param_layout(gen, function, i));
        for (const Part *part = shape->parts; part < shape->parts + shape->count; part++)
            words = shape->in_memory || part->size <= 4 ? words + 1 : align_up(words, is_arm ? 2 : 1) + 2;
    }
    return words + 1 + function->is_shared > (is_arm ? ARM_REGISTERS : RISCV_REGISTERS);
}

static bool waits_in_room(Generator *gen, const Function *function, uint32_t index) {
    return shape_of(gen, routine_param_layout(gen, function, index))->in_memory
           || passes_registers(gen, function, index);
}

static LLVMTypeRef result_type(Generator *gen, const Routine *routine) {
    IrTypes parts = {};
    shape_push_types(gen, &parts, routine->result);
    if (routine->returns_in_memory || parts.len == 0) return gen->void_type;
    return parts.len == 1 ? parts.items[0]
                          : LLVMStructTypeInContext(gen->context, parts.items, parts.len, false);
}

static void describe_part(Generator *gen, LLVMValueRef function, LLVMAttributeIndex index, Part part) {
    ir_attribute(gen, function, index, "noundef", 0);
    if (part.limit) ir_attribute_range(gen, function, index, part.type, part.limit);
    if (part.never_null) ir_attribute(gen, function, index, "nonnull", 0);
}

static void describe_address(Generator *gen, LLVMValueRef function, LLVMAttributeIndex index,
                             const Layout *target, bool alone) {
    ir_attribute(gen, function, index, "noundef", 0);
    ir_attribute(gen, function, index, "nonnull", 0);
    ir_attribute(gen, function, index, "align", target->align);
    if (target->size) ir_attribute(gen, function, index, "dereferenceable", target->size);
    if (alone) ir_attribute(gen, function, index, "noalias", 0);
}

static void describe_signature(Generator *gen, const Function *function, const Routine *routine) {
    LLVMAttributeIndex index = 1;
    const Shape *result = shape_of(gen, routine->result);
    if (routine->returns_in_memory)
        describe_address(gen, routine->function, index++, routine->result, true);
    else if (result->count == 1)
        describe_part(gen, routine->function, ON_RESULT, result->parts[0]);
    for (uint32_t i = 0; i < function->params.len && !passes_registers(gen, function, i); i++) {
        const Layout *layout = layout_of(gen->layouts, core_param(function, i)->type);
        const Shape *shape = shape_of(gen, layout);
        if (core_param(function, i)->mode == MODE_INOUT) {
            describe_address(gen, routine->function, index++, layout,
                             core_param(function, i)->aliasing == ALIASING_NONE);
        } else if (shape->in_memory) {
            ir_attribute(gen, routine->function, index, "readonly", 0);
            describe_address(gen, routine->function, index++, layout,
                             !placement_of(gen, function)->jumped_to);
        } else {
            for (uint32_t part = 0; part < shape->count; part++)
                describe_part(gen, routine->function, index++, shape->parts[part]);
        }
    }
}

// Among a few closures, the processor foresees comparisons better than one indirect jump that all calls
// share.
static bool dispatches_among_few(const Function *function) {
    enum { MOST_COMPARED = 16 };
    if (function->definition || function->is_dropper) return false;
    VEC_EACH (block, function->blocks)
        if ((*block)->end.arms.len > MOST_COMPARED) return false;
    return true;
}

static void apply_hints(Generator *gen, const Function *function, LLVMValueRef declared) {
    const AstAttributes *attributes = &function->attributes;
    const Target *target = function_target(gen->program, function);
    ir_use_target(gen, declared, target);
    // LLVM would obey that even where the caller lacks the target's features.
    bool always = target == gen->program->target && attributes->inline_hint == AST_INLINE_ALWAYS
                  && !graph_is_recursive(&gen->plan->graph, function);
    // Assembly may push onto the stack, and define labels that a second copy would repeat.
    bool assembles = function_has_op(function, OP_ASM), huge = placement_of(gen, function)->huge;
    if (huge) {
        LLVMRemoveEnumAttributeAtIndex(declared, ON_FUNCTION,
                                       LLVMGetEnumAttributeKindForName("optsize", strlen("optsize")));
        ir_attribute(gen, declared, ON_FUNCTION, "optnone", 0);
    }
    if (attributes->section) LLVMSetSection(declared, attributes->section);
    if (assembles) ir_attribute(gen, declared, ON_FUNCTION, "noredzone", 0);
    if (attributes->inline_hint == AST_INLINE_NEVER || assembles || huge || attributes->section)
        ir_attribute(gen, declared, ON_FUNCTION, "noinline", 0);
    else if (attributes->inline_hint != AST_INLINE_DEFAULT)
        ir_attribute(gen, declared, ON_FUNCTION, always ? "alwaysinline" : "inlinehint", 0);
    if (dispatches_among_few(function))
        LLVMAddTargetDependentFunctionAttr(declared, "no-jump-tables", "true");
    if (attributes->cold.present) ir_attribute(gen, declared, ON_FUNCTION, "cold", 0);
}

static void define(Generator *gen, const Helper *helper) {
    body_define(gen, helper->subject);
}

static LLVMValueRef add_function(Generator *gen, const Function *function, LLVMTypeRef result,
                                 IrTypes params) {
    Placement *placement = &gen->plan->placements[function->id];
    const char *name = function->is_shared ? share_stub_name(gen->arena, function) : function->name->text;
    LLVMValueRef added;
    if (placement->unit == gen->unit || placement->copied) {
        added = ir_add_helper(gen, (Helper){HELPER_ROUTINE, function, define}, name, result, params);
        placement->original = added;
        if (function->usage.heat != HEAT_UNKNOWN) profile_set_entry_count(gen, added, function->usage.calls);
        if (function->usage.heat == HEAT_COLD && function->usage.calls == 0)
            ir_attribute(gen, added, ON_FUNCTION, "optsize", 0);
    } else {
        added = ir_add_function(gen, name, result, params);
        if (placement->original) contracts_copy(gen, added, placement->original);
    }
    guest_mark_recursion(gen, function, added);
    if (placement->called_from_afar) ir_hide(added, LLVMExternalLinkage);
    return added;
}

static uint32_t group_of(const Generator *gen, const Function *function) {
    return gen->plan->graph.group[function->id];
}

typedef struct {
    uint64_t size, align;
} Room;

// Returns the offset of the argument.
static uint64_t room_add(Room *room, const Layout *layout) {
    uint64_t offset = align_up(room->size, layout->align);
    *room = (Room){offset + layout->size, MAX(room->align, layout->align)};
    return offset;
}

// Enough for any tail call within the function's group. Its alignment is 0 if none has a large argument.
static Room room_of_group(Generator *gen, const Function *function) {
    uint32_t group = group_of(gen, function);
    Room *most = map_get(&gen->room_sizes, group);
    if (most) return *most;
    map_put(gen->arena, &gen->room_sizes, group, most = ARENA_NEW(gen->arena, Room));
    VEC_EACH (member, gen->plan->graph.groups.items[group].members) {
        Room room = {};
        for (uint32_t i = 0; may_use_room(gen, *member) && i < (*member)->params.len; i++)
            if (waits_in_room(gen, *member, i)) room_add(&room, routine_param_layout(gen, *member, i));
        *most = (Room){MAX(most->size, room.size), MAX(most->align, room.align)};
    }
    return *most;
}

// It is in use only during a jump, so one serves all the calls that a function makes of a group.
static LLVMValueRef room_for(Generator *gen, const Function *callee) {
    LLVMValueRef address = map_get(&gen->rooms, group_of(gen, callee));
    if (address) return address;
    Room room = room_of_group(gen, callee);
    address = ir_alloca(gen, room.size, room.align).pointer;
    map_put(gen->arena, &gen->rooms, group_of(gen, callee), address);
    return address;
}

static Place place_in_room(Generator *gen, const Function *callee, uint32_t index) {
    Room taken = {};
    for (uint32_t i = 0; i < index; i++)
        if (waits_in_room(gen, callee, i)) room_add(&taken, routine_param_layout(gen, callee, i));
    const Layout *layout = routine_param_layout(gen, callee, index);
    Address room = {room_for(gen, callee), layout->align};
    return (Place){layout, ir_offset(gen, room, (int64_t)room_add(&taken, layout))};
}

const Routine *routine_of(Generator *gen, const Function *function) {
    Routine *routine = map_get(&gen->routines, function->id);
    if (routine) return routine;
    routine = ARENA_NEW(gen->arena, Routine, .result = layout_of(gen->layouts, function->result));
    map_put(gen->arena, &gen->routines, function->id, routine);
    routine->returns_in_memory = !fits_in_registers(gen, shape_of(gen, routine->result));
    IrTypes params = {};
    if (routine->returns_in_memory) VEC_PUSH(gen->arena, &params, gen->pointer);
    for (uint32_t i = 0; i < function->params.len && !passes_registers(gen, function, i); i++)
        shape_push_types(gen, &params, routine_param_layout(gen, function, i));
    bool jumps = has_tail_convention(gen, function);
    routine->takes_room = jumps && room_of_group(gen, function).align > 0;
    if (routine->takes_room) VEC_PUSH(gen->arena, &params, gen->pointer);
    routine->function = add_function(gen, function, result_type(gen, routine), params);
    LLVMSetFunctionCallConv(routine->function, jumps ? TAIL_CALL_CONVENTION : LLVMFastCallConv);
    if (gen->options.optimise) describe_signature(gen, function, routine);
    apply_hints(gen, function, routine->function);
    return routine;
}

void routines_declare(Generator *gen) {
    VEC_EACH (function, gen->plan->units[gen->unit]) {
        bool has_code = (*function)->kind == FUNCTION_BODY
                        || ((*function)->kind == FUNCTION_CONSTANT && !(*function)->value);
        if (has_code && !placement_of(gen, *function)->copied) routine_of(gen, *function);
    }
}

Value *routine_arguments(Generator *gen, const Function *function) {
    const Routine *routine = routine_of(gen, function);
    Value *args = ARENA_ARRAY(gen->arena, Value, function->params.len);
    unsigned next = routine->returns_in_memory;
    if (routine->takes_room)
        map_put(gen->arena, &gen->rooms, group_of(gen, function), LLVMGetLastParam(gen->function));
    for (uint32_t i = 0; i < function->params.len; i++) {
        if (passes_registers(gen, function, i)) {
            args[i] = value_load(gen, place_in_room(gen, function, i));
            continue;
        }
        args[i] = value_from_params(gen, routine_param_layout(gen, function, i), &next);
        if (placement_of(gen, function)->jumped_to && shape_of(gen, args[i].layout)->in_memory)
            args[i] = value_load(gen, value_spill(gen, &args[i]));
    }
    return args;
}

static LLVMValueRef call(Generator *gen, const Function *callee, LLVMValueRef result_address,
                         const Value *args) {
    IrValues parts = {};
    if (routine_of(gen, callee)->returns_in_memory) VEC_PUSH(gen->arena, &parts, result_address);
    for (uint32_t i = 0; i < callee->params.len; i++)
        if (passes_registers(gen, callee, i))
            value_store(gen, place_in_room(gen, callee, i), &args[i]);
        else
            value_push_parts(gen, &parts, &args[i]);
    if (routine_of(gen, callee)->takes_room) VEC_PUSH(gen->arena, &parts, room_for(gen, callee));
    return ir_call(gen, routine_of(gen, callee)->function, parts);
}

Value routine_call(Generator *gen, const Function *callee, const Value *args) {
    const Routine *routine = routine_of(gen, callee);
    if (routine->returns_in_memory) {
        Place place = place_new(gen, routine->result);
        call(gen, callee, place.address.pointer, args);
        return value_view(gen, place);
    }
    LLVMValueRef returned = call(gen, callee, nullptr, args);
    Value result = {routine->result};
    uint32_t count = shape_of(gen, routine->result)->count;
    for (uint32_t i = 0; i < count; i++)
        result.parts[i] = count == 1 ? returned : LLVMBuildExtractValue(gen->builder, returned, i, "");
    return result;
}

void routine_return(Generator *gen, const Function *function, const Value *result) {
    const Routine *routine = routine_of(gen, function);
    IrValues parts = {};
    if (routine->returns_in_memory)
        value_store(gen, place_at(routine->result, LLVMGetParam(gen->function, 0)), result);
    else
        value_push_parts(gen, &parts, result);
    ir_return(gen, parts);
}

static Value hand_over(Generator *gen, const Function *callee, uint32_t index, const Value *argument) {
    if (!shape_of(gen, argument->layout)->in_memory || passes_registers(gen, callee, index)) return *argument;
    Place place = place_in_room(gen, callee, index);
    value_store(gen, place, argument);
    return value_view(gen, place);
}

void routine_jump(Generator *gen, const Function *function, const Function *callee, const Value *args) {
    Value *passed = ARENA_ARRAY(gen->arena, Value, callee->params.len);
    for (uint32_t i = 0; i < callee->params.len; i++)
        passed[i] = hand_over(gen, callee, i, &args[i]);
    bool in_memory = routine_of(gen, function)->returns_in_memory;
    LLVMValueRef jump = call(gen, callee, in_memory ? LLVMGetParam(gen->function, 0) : nullptr, passed);
    LLVMSetTailCallKind(jump, LLVMTailCallKindMustTail);
    LLVMBuildRet(gen->builder, LLVMTypeOf(jump) == gen->void_type ? nullptr : jump);
}

void routine_use_plain_convention(LLVMValueRef function) {
    if (LLVMGetFunctionCallConv(function) == TAIL_CALL_CONVENTION)
        LLVMSetFunctionCallConv(function, LLVMFastCallConv);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
             instr = LLVMGetNextInstruction(instr))
            if (LLVMIsACallInst(instr) && LLVMGetInstructionCallConv(instr) == TAIL_CALL_CONVENTION)
                LLVMSetInstructionCallConv(instr, LLVMFastCallConv);
}
