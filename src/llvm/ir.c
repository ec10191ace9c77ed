#include "llvm/ir.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>
#include <sys/param.h>

enum { LIKELY_WEIGHT = 2000 };

LLVMTypeRef ir_int_type(const Generator *gen, uint64_t bytes) {
    return LLVMIntTypeInContext(gen->context, (unsigned)(8 * bytes));
}

LLVMValueRef ir_i32(const Generator *gen, int64_t value) {
    return LLVMConstInt(gen->i32, (uint32_t)value, false);
}

LLVMValueRef ir_i64(const Generator *gen, int64_t value) {
    return LLVMConstInt(gen->i64, (uint64_t)value, false);
}

LLVMValueRef ir_size(const Generator *gen, uint64_t value) {
    return LLVMConstInt(gen->i64, value, false);
}

LLVMValueRef ir_like(LLVMValueRef model, uint64_t value) {
    LLVMTypeRef type = LLVMTypeOf(model);
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return LLVMConstIntToPtr(LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(type)), value, false),
                                 type);
    return LLVMConstInt(type, value & UINT64_MAX >> (64 - MIN(64, LLVMGetIntTypeWidth(type))), false);
}

LLVMValueRef ir_binary(Generator *gen, LLVMOpcode opcode, LLVMValueRef left, LLVMValueRef right) {
    return LLVMBuildBinOp(gen->builder, opcode, left, right, "");
}

LLVMValueRef ir_exact(Generator *gen, LLVMOpcode opcode, LLVMValueRef left, LLVMValueRef right) {
    LLVMValueRef result = ir_binary(gen, opcode, left, right);
    if (LLVMIsAInstruction(result)) {
        LLVMSetNUW(result, true);
        LLVMSetNSW(result, true);
    }
    return result;
}

LLVMValueRef ir_compare(Generator *gen, LLVMIntPredicate predicate, LLVMValueRef left, LLVMValueRef right) {
    return LLVMBuildICmp(gen->builder, predicate, left, right, "");
}

LLVMValueRef ir_compare_to(Generator *gen, LLVMIntPredicate predicate, LLVMValueRef left, uint64_t right) {
    return ir_compare(gen, predicate, left, ir_like(left, right));
}

LLVMValueRef ir_select(Generator *gen, LLVMValueRef condition, LLVMValueRef yes, LLVMValueRef no) {
    return LLVMBuildSelect(gen->builder, condition, yes, no, "");
}

LLVMValueRef ir_resize(Generator *gen, LLVMValueRef integer, LLVMTypeRef type, bool is_signed) {
    return LLVMBuildIntCast2(gen->builder, integer, type, is_signed, "");
}

static LLVMTypeRef same_size_integer(const Generator *gen, LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMIntegerTypeKind) return type;
    if (kind == LLVMPointerTypeKind) return gen->usize;
    return kind == LLVMFloatTypeKind ? gen->i32 : gen->i64;
}

LLVMValueRef ir_reinterpret(Generator *gen, LLVMValueRef scalar, LLVMTypeRef type) {
    LLVMTypeRef from = LLVMTypeOf(scalar);
    if (from == type) return scalar;
    LLVMValueRef bits = LLVMBuildCast(gen->builder, from == gen->pointer ? LLVMPtrToInt : LLVMBitCast, scalar,
                                      same_size_integer(gen, from), "");
    bits = ir_resize(gen, bits, same_size_integer(gen, type), false);
    return LLVMBuildCast(gen->builder, type == gen->pointer ? LLVMIntToPtr : LLVMBitCast, bits, type, "");
}

static LLVMValueRef metadata_text(const Generator *gen, const char *text) {
    return LLVMMetadataAsValue(gen->context, LLVMMDStringInContext2(gen->context, text, strlen(text)));
}

static LLVMValueRef metadata_node(Generator *gen, IrValues operands) {
    LLVMMetadataRef *items = ARENA_ARRAY(gen->arena, LLVMMetadataRef, operands.len);
    for (uint32_t i = 0; i < operands.len; i++)
        items[i] = LLVMValueAsMetadata(operands.items[i]);
    return LLVMMetadataAsValue(gen->context, LLVMMDNodeInContext2(gen->context, items, operands.len));
}

static void attach(const Generator *gen, LLVMValueRef instruction, const char *kind, LLVMValueRef node) {
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(gen->context, kind, (unsigned)strlen(kind)), node);
}

void ir_metadata(Generator *gen, LLVMValueRef instruction, const char *kind, IrValues operands) {
    attach(gen, instruction, kind, metadata_node(gen, operands));
}

LLVMValueRef ir_region(Generator *gen, RegionKind kind, const Type *element) {
    static const char *const NAMES[] = {"count", "field", "header", "allocator", "cells", "elements"};
    uint64_t key = map_key_pair(kind, element ? element->id : 0);
    LLVMValueRef tag = map_get(&gen->regions, key);
    if (tag) return tag;
    const char *name = element ? arena_format(gen->arena, "elements %u", gen->regions.len) : NAMES[kind];
    LLVMValueRef root = metadata_node(gen, IR_VALUES(metadata_text(gen, "Cinch")));
    LLVMValueRef type = metadata_node(gen, IR_VALUES(metadata_text(gen, name), root, ir_i64(gen, 0)));
    tag = metadata_node(gen, IR_VALUES(type, type, ir_i64(gen, 0)));
    map_put(gen->arena, &gen->regions, key, tag);
    return tag;
}

Address ir_alloca(Generator *gen, uint64_t size, uint64_t align) {
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(gen->function);
    LLVMPositionBuilder(gen->frame_builder, entry, LLVMGetFirstInstruction(entry));
    LLVMSetCurrentDebugLocation2(gen->frame_builder, nullptr);
    LLVMValueRef pointer = LLVMBuildAlloca(gen->frame_builder, LLVMArrayType2(gen->i8, size), "");
    LLVMSetAlignment(pointer, (unsigned)align);
    return (Address){.pointer = pointer, .align = align};
}

static uint64_t common_alignment(uint64_t align, uint64_t offset) {
    return (align | offset) & -(align | offset);
}

Address ir_offset(Generator *gen, Address base, int64_t offset) {
    if (offset == 0) return base;
    base.pointer = LLVMBuildInBoundsGEP2(gen->builder, gen->i8, base.pointer,
                                         &(LLVMValueRef){ir_i64(gen, offset)}, 1, "");
    base.align = common_alignment(base.align, (uint64_t)offset);
    return base;
}

Address ir_element(Generator *gen, Address first, uint64_t size, LLVMValueRef index) {
    // Wasm's quick instruction selector would take a wider index for an address as it is.
    index = ir_resize(gen, index, gen->usize, false);
    first.pointer = LLVMBuildGEPWithNoWrapFlags(gen->builder, LLVMArrayType2(gen->i8, size), first.pointer,
                                                &index, 1, "", LLVMGEPFlagInBounds | LLVMGEPFlagNUW);
    first.align = common_alignment(first.align, size);
    return first;
}

static LLVMValueRef describe_access(const Generator *gen, LLVMValueRef access, Address address) {
    LLVMSetAlignment(access, (unsigned)address.align);
    LLVMSetVolatile(access, address.is_volatile);
    if (address.region && gen->optimised) attach(gen, access, "tbaa", address.region);
    return access;
}

LLVMValueRef ir_load(Generator *gen, LLVMTypeRef type, Address address) {
    LLVMValueRef load = LLVMBuildLoad2(gen->builder, type, address.pointer, "");
    if (address.is_atomic) LLVMSetOrdering(load, LLVMAtomicOrderingAcquire);
    return describe_access(gen, load, address);
}

LLVMValueRef ir_atomic_add(Generator *gen, Address address, LLVMValueRef amount,
                           LLVMAtomicOrdering ordering) {
    return LLVMBuildAtomicRMW(gen->builder, LLVMAtomicRMWBinOpAdd, address.pointer, amount, ordering, false);
}

void ir_store(Generator *gen, Address address, LLVMValueRef value) {
    describe_access(gen, LLVMBuildStore(gen->builder, value, address.pointer), address);
}

void ir_copy(Generator *gen, Address to, Address from, LLVMValueRef size) {
    if (to.pointer == from.pointer) return;
    if (to.is_volatile || from.is_volatile) internal_error("a register is copied as plain bytes");
    LLVMBuildMemCpy(gen->builder, to.pointer, (unsigned)to.align, from.pointer, (unsigned)from.align, size);
}

LLVMValueRef ir_global(Generator *gen, const char *name, LLVMValueRef contents, uint64_t align) {
    LLVMValueRef global = LLVMAddGlobal(gen->module, LLVMTypeOf(contents), name ? name : "");
    LLVMSetInitializer(global, contents);
    LLVMSetAlignment(global, (unsigned)align);
    LLVMSetLinkage(global, name ? LLVMInternalLinkage : LLVMPrivateLinkage);
    LLVMSetGlobalConstant(global, !name);
    if (name)
        ir_share(gen, global);
    else
        LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    return global;
}

LLVMValueRef ir_text(Generator *gen, Text text) {
    LLVMValueRef contents = LLVMConstStringInContext2(gen->context, text.bytes, text.len, false);
    LLVMValueRef global = map_get(&gen->texts, map_key(contents));
    if (global) return global;
    global = ir_global(gen, nullptr, contents, 1);
    map_put(gen->arena, &gen->texts, map_key(contents), global);
    return global;
}

void ir_hide(LLVMValueRef global, LLVMLinkage linkage) {
    LLVMSetLinkage(global, linkage);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
}

void ir_share(const Generator *gen, LLVMValueRef global) {
    if (gen->plan->unit_count > 1) ir_hide(global, LLVMLinkOnceODRLinkage);
}

static void add_attribute(LLVMValueRef holder, LLVMAttributeIndex index, LLVMAttributeRef attribute) {
    if (LLVMIsAFunction(holder))
        LLVMAddAttributeAtIndex(holder, index, attribute);
    else
        LLVMAddCallSiteAttribute(holder, index, attribute);
}

static unsigned attribute_kind(const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    if (!kind) internal_error("LLVM has no attribute `%s`", name);
    return kind;
}

void ir_attribute(Generator *gen, LLVMValueRef holder, LLVMAttributeIndex index, const char *name,
                  uint64_t value) {
    add_attribute(holder, index, LLVMCreateEnumAttribute(gen->context, attribute_kind(name), value));
}

void ir_attribute_type(Generator *gen, LLVMValueRef holder, LLVMAttributeIndex index, const char *name,
                       LLVMTypeRef type) {
    add_attribute(holder, index, LLVMCreateTypeAttribute(gen->context, attribute_kind(name), type));
}

void ir_attribute_range(Generator *gen, LLVMValueRef holder, LLVMAttributeIndex index, LLVMTypeRef type,
                        uint64_t end) {
    add_attribute(holder, index,
                  LLVMCreateConstantRangeAttribute(gen->context, attribute_kind("range"),
                                                   LLVMGetIntTypeWidth(type), &(uint64_t){0}, &end));
}

void ir_setting(const Generator *gen, LLVMValueRef function, const char *key, const char *value) {
    add_attribute(
        function, ON_FUNCTION,
        LLVMCreateStringAttribute(gen->context, key, (unsigned)strlen(key), value, (unsigned)strlen(value)));
}

void ir_use_target(const Generator *gen, LLVMValueRef function, const Target *target) {
    ir_setting(gen, function, "target-cpu", target->cpu);
    if (*target->features) ir_setting(gen, function, "target-features", target->features);
}

static LLVMValueRef add_function(Generator *gen, const char *name, LLVMTypeRef result, IrTypes params) {
    enum { ASYNCHRONOUS_UNWIND_TABLES = 2 };
    LLVMValueRef function =
        LLVMAddFunction(gen->module, name, LLVMFunctionType(result, params.items, params.len, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_attribute(gen, function, ON_FUNCTION, "nounwind", 0);
    ir_use_target(gen, function, gen->program->target);
    if (gen->options.for_size && gen->options.optimise)
        ir_attribute(gen, function, ON_FUNCTION, "optsize", 0);
    if (!gen->program->target->is_bare) {
        ir_setting(gen, function, "tune-cpu", "generic");
        // A large frame must not step over the page that guards the stack.
        ir_setting(gen, function, "probe-stack", "inline-asm");
    }
    if (gen->options.freestanding) {
        // An interrupt may use the stack at any time, and there is no libc to call.
        ir_attribute(gen, function, ON_FUNCTION, "noredzone", 0);
        ir_setting(gen, function, "no-builtins", "");
    } else if (!gen->options.is_image) {
        ir_attribute(gen, function, ON_FUNCTION, "uwtable", ASYNCHRONOUS_UNWIND_TABLES);
    }
    return function;
}

// No name of C's has a dot in it.
LLVMValueRef ir_add_function(Generator *gen, const char *name, LLVMTypeRef result, IrTypes params) {
    return add_function(gen, strchr(name, '.') ? name : arena_format(gen->arena, "cinch.%s", name), result,
                        params);
}

// Through this API, LLVM would put its own list of constructors in `.ctors`, which only some linkers still
// run.
void ir_run_at_start(Generator *gen, LLVMValueRef function, int32_t priority) {
    LLVMValueRef entry =
        ir_global(gen, arena_format(gen->arena, "start.%d", priority), function, sizeof(uint64_t));
    ir_hide(entry, LLVMWeakAnyLinkage);
    LLVMSetSection(entry, arena_format(gen->arena, ".init_array.%05d", priority));
}

void ir_begin_function(Generator *gen, LLVMValueRef function) {
    gen->function = function;
    gen->optimised = gen->options.optimise;
    gen->span = (Span){};
    gen->rooms = (Map){};
    LLVMSetCurrentDebugLocation2(gen->builder, nullptr);
    ir_move_to(gen, ir_block(gen));
}

LLVMValueRef ir_call(Generator *gen, LLVMValueRef function, IrValues args) {
    LLVMValueRef call =
        LLVMBuildCall2(gen->builder, LLVMGlobalGetValueType(function), function, args.items, args.len, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

static LLVMValueRef intrinsic(const Generator *gen, const char *name, IrTypes overloads) {
    return LLVMGetIntrinsicDeclaration(gen->module, LLVMLookupIntrinsicID(name, strlen(name)),
                                       overloads.items, overloads.len);
}

LLVMValueRef ir_intrinsic(Generator *gen, const char *name, IrTypes overloads, IrValues args) {
    return ir_call(gen, intrinsic(gen, name, overloads), args);
}

void ir_return(Generator *gen, IrValues results) {
    if (results.len > 1)
        LLVMBuildAggregateRet(gen->builder, results.items, results.len);
    else
        LLVMBuildRet(gen->builder, results.len ? results.items[0] : nullptr);
}

IrTypes ir_types_of(Generator *gen, IrValues values) {
    IrTypes types = {};
    VEC_EACH (value, values)
        VEC_PUSH(gen->arena, &types, LLVMTypeOf(*value));
    return types;
}

// Subjects lie in an arena, so the top bits of their addresses are free.
static uint64_t helper_key(Helper helper) {
    return map_key(helper.subject) ^ (uint64_t)helper.kind << 56;
}

LLVMValueRef ir_find_helper(const Generator *gen, Helper helper) {
    return map_get(&gen->helpers, helper_key(helper));
}

static bool is_called_from_outside(HelperKind kind) {
    return kind == HELPER_ENTRY || kind == HELPER_MAIN || kind == HELPER_OVERFLOW || kind == HELPER_CANONICAL
           || kind == HELPER_POST_RETURN;
}

LLVMValueRef ir_add_helper(Generator *gen, Helper helper, const char *name, LLVMTypeRef result,
                           IrTypes params) {
    helper.function =
        (is_called_from_outside(helper.kind) ? add_function : ir_add_function)(gen, name, result, params);
    map_put(gen->arena, &gen->helpers, helper_key(helper), helper.function);
    VEC_PUSH(gen->arena, &gen->undefined_helpers, helper);
    return helper.function;
}

LLVMBasicBlockRef ir_block(Generator *gen) {
    return LLVMAppendBasicBlockInContext(gen->context, gen->function, "");
}

LLVMBasicBlockRef ir_here(const Generator *gen) {
    return LLVMGetInsertBlock(gen->builder);
}

void ir_move_to(Generator *gen, LLVMBasicBlockRef block) {
    LLVMBasicBlockRef last = LLVMGetLastBasicBlock(gen->function);
    if (block != last && block != LLVMGetEntryBasicBlock(gen->function)) LLVMMoveBasicBlockAfter(block, last);
    LLVMPositionBuilderAtEnd(gen->builder, block);
}

void ir_weights(Generator *gen, LLVMValueRef branch, const uint32_t *weights, uint32_t count) {
    IrValues operands = {};
    VEC_PUSH(gen->arena, &operands, metadata_text(gen, "branch_weights"));
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(gen->arena, &operands, ir_i32(gen, weights[i]));
    ir_metadata(gen, branch, "prof", operands);
}

LLVMValueRef ir_is(Generator *gen, LLVMValueRef integer, uint64_t value) {
    LLVMValueRef truth = LLVMIsAZExtInst(integer) ? LLVMGetOperand(integer, 0) : nullptr;
    if (truth && LLVMTypeOf(truth) == gen->i1 && value == 1) return truth;
    return ir_compare_to(gen, LLVMIntEQ, integer, value);
}

void ir_branch(Generator *gen, LLVMValueRef condition, Odds odds, LLVMBasicBlockRef yes,
               LLVMBasicBlockRef no) {
    LLVMValueRef branch = LLVMBuildCondBr(gen->builder, condition, yes, no);
    if (!gen->optimised) return;
    if (odds == ODDS_LIKELY) ir_weights(gen, branch, (uint32_t[]){LIKELY_WEIGHT, 1}, 2);
    if (odds == ODDS_UNLIKELY) ir_weights(gen, branch, (uint32_t[]){1, LIKELY_WEIGHT}, 2);
}

void ir_guard(Generator *gen, LLVMValueRef condition, Odds odds, LLVMBasicBlockRef otherwise) {
    LLVMBasicBlockRef next = ir_block(gen);
    ir_branch(gen, condition, odds, next, otherwise);
    ir_move_to(gen, next);
}

Conditional ir_if(Generator *gen, LLVMValueRef condition, Odds odds) {
    Conditional conditional = {.before = ir_here(gen), .after = ir_block(gen)};
    ir_guard(gen, condition, odds, conditional.after);
    return conditional;
}

void ir_end_if(Generator *gen, Conditional *conditional) {
    conditional->inside = ir_here(gen);
    ir_jump(gen, conditional->after);
    ir_move_to(gen, conditional->after);
}

LLVMValueRef ir_merge(Generator *gen, Conditional ended, LLVMValueRef if_taken, LLVMValueRef if_skipped) {
    LLVMValueRef phi = LLVMBuildPhi(gen->builder, LLVMTypeOf(if_taken), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){if_taken, if_skipped},
                    (LLVMBasicBlockRef[]){ended.inside, ended.before}, 2);
    return phi;
}

Repetition ir_repeat(Generator *gen, LLVMValueRef count) {
    LLVMBasicBlockRef before = ir_here(gen);
    Repetition repetition = {.test = ir_block(gen), .after = ir_block(gen)};
    LLVMBuildBr(gen->builder, repetition.test);
    ir_move_to(gen, repetition.test);
    repetition.index = ir_phi(gen, ir_i64(gen, 0), before);
    ir_guard(gen, ir_compare(gen, LLVMIntSLT, repetition.index, count), ODDS_UNKNOWN, repetition.after);
    return repetition;
}

void ir_end_repeat(Generator *gen, Repetition repetition) {
    LLVMValueRef next = ir_exact(gen, LLVMAdd, repetition.index, ir_i64(gen, 1));
    LLVMAddIncoming(repetition.index, &next, &(LLVMBasicBlockRef){ir_here(gen)}, 1);
    LLVMBuildBr(gen->builder, repetition.test);
    ir_move_to(gen, repetition.after);
}

void ir_keep_loop_scalar(Generator *gen) {
    LLVMMetadataRef self = LLVMTemporaryMDNode(gen->context, nullptr, 0);
    LLVMValueRef loop = metadata_node(
        gen,
        IR_VALUES(LLVMMetadataAsValue(gen->context, self),
                  metadata_node(gen, IR_VALUES(metadata_text(gen, "llvm.loop.isvectorized"), ir_i32(gen, 1))),
                  metadata_node(gen, IR_VALUES(metadata_text(gen, "llvm.loop.unroll.disable")))));
    LLVMMetadataReplaceAllUsesWith(self, LLVMValueAsMetadata(loop));
    LLVMSetMetadata(LLVMGetBasicBlockTerminator(ir_here(gen)),
                    LLVMGetMDKindIDInContext(gen->context, "llvm.loop", strlen("llvm.loop")), loop);
}

void ir_assume(Generator *gen, LLVMValueRef condition) {
    ir_intrinsic(gen, "llvm.assume", (IrTypes){}, IR_VALUES(condition));
}

void ir_assume_aligned(Generator *gen, Address address) {
    LLVMValueRef assume = intrinsic(gen, "llvm.assume", (IrTypes){});
    LLVMOperandBundleRef bundle = LLVMCreateOperandBundle(
        "align", strlen("align"), (LLVMValueRef[]){address.pointer, ir_size(gen, address.align)}, 2);
    LLVMBuildCallWithOperandBundles(gen->builder, LLVMGlobalGetValueType(assume), assume,
                                    &(LLVMValueRef){LLVMConstAllOnes(gen->i1)}, 1, &bundle, 1, "");
    LLVMDisposeOperandBundle(bundle);
}

LLVMValueRef ir_phi(Generator *gen, LLVMValueRef value, LLVMBasicBlockRef from) {
    LLVMValueRef phi = LLVMBuildPhi(gen->builder, LLVMTypeOf(value), "");
    LLVMAddIncoming(phi, &value, &from, 1);
    return phi;
}

void ir_jump(Generator *gen, LLVMBasicBlockRef target) {
    if (!LLVMGetBasicBlockTerminator(ir_here(gen))) LLVMBuildBr(gen->builder, target);
}
