#include "llvm/contracts.h"

#include "base/components.h"
#include "llvm/ir.h"

#include <string.h>

enum { BOTH = MEMORY_READ | MEMORY_WRITE, EVERYTHING = BOTH * MEMORY_ANY, CAPTURE_DEPTH = 8 };

// What a function may do. The zero value is one that does nothing.
typedef struct {
    uint64_t memory;
    uint64_t passes_on; // Where the pointers lie that it gives to its own group.
    bool stays;         // It may trap or loop.
    bool frees;
    bool faults; // Running it where the program would not could be undefined.
    bool returns;
} CodeEffects;

typedef struct {
    Generator *gen;
    IrValues functions; // Those with bodies.
    Map numbers;        // From each to one more than its index.
    bool *in_group;     // By index: it is in the recursive group being scanned.
} Scan;

static LLVMAttributeRef attribute_of(LLVMValueRef holder, LLVMAttributeIndex index, const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    if (LLVMIsAFunction(holder)) return LLVMGetEnumAttributeAtIndex(holder, index, kind);
    LLVMAttributeRef own = LLVMGetCallSiteEnumAttribute(holder, index, kind);
    LLVMValueRef callee = LLVMGetCalledValue(holder);
    return own || !LLVMIsAFunction(callee) ? own : LLVMGetEnumAttributeAtIndex(callee, index, kind);
}

static uint32_t number_of(const Scan *scan, LLVMValueRef function) {
    const uint32_t *number = map_get(&scan->numbers, map_key(function));
    return number ? *number : 0;
}

static bool is_offset(LLVMValueRef pointer) {
    return LLVMIsAGetElementPtrInst(pointer)
           || (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMGetElementPtr);
}

// The frame and static data are no memory that a caller can see change.
static void note_access(CodeEffects *effects, LLVMValueRef pointer, uint64_t how) {
    while (is_offset(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    effects->faults |= how != 0;
    if (LLVMIsAAllocaInst(pointer) || (LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer)))
        return;
    effects->memory |= how * (LLVMIsAArgument(pointer) ? MEMORY_ARGUMENTS : MEMORY_ANY);
}

static void note_arguments(const Scan *scan, CodeEffects *effects, LLVMValueRef call, uint64_t how) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (LLVMTypeOf(LLVMGetOperand(call, i)) != scan->gen->pointer) continue;
        uint64_t allowed = attribute_of(call, i + 1, "readonly") ? MEMORY_READ : BOTH;
        note_access(effects, LLVMGetOperand(call, i),
                    attribute_of(call, i + 1, "byval") ? MEMORY_READ : how & allowed);
    }
}

static bool is_assumption(LLVMValueRef callee) {
    return LLVMIsAFunction(callee)
           && LLVMGetIntrinsicID(callee) == LLVMLookupIntrinsicID("llvm.assume", strlen("llvm.assume"));
}

static void note_call(const Scan *scan, CodeEffects *effects, LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    uint32_t number = number_of(scan, callee);
    effects->faults |= !attribute_of(call, ON_FUNCTION, "speculatable");
    if (is_assumption(callee)) return;
    if (number && scan->in_group[number - 1]) {
        effects->stays = true;
        CodeEffects through_arguments = {};
        note_arguments(scan, &through_arguments, call, BOTH);
        effects->passes_on |= through_arguments.memory;
        return;
    }
    LLVMAttributeRef stated = attribute_of(call, ON_FUNCTION, "memory");
    uint64_t memory = stated ? LLVMGetEnumAttributeValue(stated) : EVERYTHING;
    note_arguments(scan, effects, call, memory & BOTH);
    effects->memory |= memory & ~(uint64_t)BOTH;
    effects->stays |= !attribute_of(call, ON_FUNCTION, "willreturn");
    effects->frees |=
        (memory & (uint64_t)MEMORY_WRITE * MEMORY_ANY) && !attribute_of(call, ON_FUNCTION, "nofree");
}

// It is volatile or atomic.
static bool is_ordered(LLVMValueRef instr) {
    if (!LLVMIsALoadInst(instr) && !LLVMIsAStoreInst(instr))
        return LLVMIsAAtomicRMWInst(instr) || LLVMIsAAtomicCmpXchgInst(instr);
    return LLVMGetVolatile(instr) || LLVMGetOrdering(instr) != LLVMAtomicOrderingNotAtomic;
}

// Poison is harmless in itself, but returning it as `noundef` is not.
static bool may_be_undefined(LLVMValueRef instr) {
    switch (LLVMGetInstructionOpcode(instr)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
        return LLVMGetNSW(instr) || LLVMGetNUW(instr);
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMUDiv:
    case LLVMURem:
    case LLVMSDiv:
    case LLVMSRem:
        return !LLVMIsAConstantInt(LLVMGetOperand(instr, 1))
               || LLVMConstIntGetSExtValue(LLVMGetOperand(instr, 1)) <= 0;
    case LLVMFPToSI:
    case LLVMFPToUI:
    case LLVMGetElementPtr:
    case LLVMUnreachable:
        return true;
    default:
        return false;
    }
}

static void note_instruction(const Scan *scan, CodeEffects *effects, LLVMValueRef instr) {
    if (is_ordered(instr)) {
        effects->memory = EVERYTHING;
        effects->stays = true;
    }
    if (LLVMIsALoadInst(instr)) note_access(effects, LLVMGetOperand(instr, 0), MEMORY_READ);
    if (LLVMIsAStoreInst(instr)) note_access(effects, LLVMGetOperand(instr, 1), MEMORY_WRITE);
    if (LLVMIsACallInst(instr)) note_call(scan, effects, instr);
    effects->faults |= may_be_undefined(instr);
}

// Every loop has an edge to a block that does not come later.
static void note_function(const Scan *scan, CodeEffects *effects, LLVMValueRef function) {
    Arena *scratch = arena_create();
    Map passed = {};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        map_put(scratch, &passed, map_key(block), block);
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
             instr = LLVMGetNextInstruction(instr))
            note_instruction(scan, effects, instr);
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            effects->stays |= map_get(&passed, map_key(LLVMGetSuccessor(end, i))) != nullptr;
        effects->returns |= LLVMIsAReturnInst(end) != nullptr;
    }
    arena_destroy(scratch);
}

static bool call_captures(LLVMValueRef call, LLVMValueRef pointer) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMAttributeRef captures = attribute_of(call, i + 1, "captures");
        if (LLVMGetOperand(call, i) == pointer && (!captures || LLVMGetEnumAttributeValue(captures)))
            return true;
    }
    return false;
}

static bool may_capture(LLVMValueRef pointer, uint32_t depth) {
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer)) continue;
        if (LLVMIsACallInst(user) && !call_captures(user, pointer)) continue;
        if (!is_offset(user) || depth == CAPTURE_DEPTH || may_capture(user, depth + 1)) return true;
    }
    return false;
}

// Only behind its guard can a function with further instructions run at all.
static bool needs_guard(const Generator *gen, LLVMValueRef function) {
    const Target *target = gen->program->target;
    const char *key = *target->features ? "target-features" : "target-cpu";
    LLVMAttributeRef setting =
        LLVMGetStringAttributeAtIndex(function, ON_FUNCTION, key, (unsigned)strlen(key));
    unsigned length = 0;
    const char *value = LLVMGetStringAttributeValue(setting, &length);
    return !text_equal((Text){value, length}, text_of(*target->features ? target->features : target->cpu));
}

static void state(Generator *gen, LLVMValueRef function, CodeEffects effects) {
    if (effects.memory != EVERYTHING) ir_attribute(gen, function, ON_FUNCTION, "memory", effects.memory);
    if (!effects.stays) ir_attribute(gen, function, ON_FUNCTION, "willreturn", 0);
    if (!effects.frees) ir_attribute(gen, function, ON_FUNCTION, "nofree", 0);
    if (!effects.returns) ir_attribute(gen, function, ON_FUNCTION, "noreturn", 0);
    if (!effects.stays && !effects.faults && !effects.memory && !needs_guard(gen, function))
        ir_attribute(gen, function, ON_FUNCTION, "speculatable", 0);
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef param = LLVMGetParam(function, i);
        if (LLVMTypeOf(param) == gen->pointer && !may_capture(param, 0))
            ir_attribute(gen, function, i + 1, "captures", 0);
    }
}

static void derive_group(Scan *scan, NodeList group) {
    CodeEffects effects = {};
    VEC_EACH (index, group)
        scan->in_group[*index] = true;
    VEC_EACH (index, group)
        note_function(scan, &effects, scan->functions.items[*index]);
    effects.memory |= effects.passes_on & (effects.memory & BOTH) * MEMORY_ANY;
    // A pointer that is found in memory may be one of the arguments.
    effects.memory |= effects.memory / MEMORY_OTHER & BOTH;
    VEC_EACH (index, group) {
        state(scan->gen, scan->functions.items[*index], effects);
        scan->in_group[*index] = false;
    }
}

static NodeList *call_edges(const Scan *scan) {
    NodeList *edges = ARENA_ARRAY(scan->gen->arena, NodeList, scan->functions.len);
    for (uint32_t callee = 0; callee < scan->functions.len; callee++)
        for (LLVMUseRef use = LLVMGetFirstUse(scan->functions.items[callee]); use;
             use = LLVMGetNextUse(use)) {
            if (!LLVMIsACallInst(LLVMGetUser(use))) continue;
            uint32_t caller =
                number_of(scan, LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))));
            VEC_PUSH(scan->gen->arena, &edges[caller - 1], callee);
        }
    return edges;
}

void contracts_derive(Generator *gen) {
    Scan scan = {gen};
    for (LLVMValueRef function = LLVMGetFirstFunction(gen->module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function) || attribute_of(function, ON_FUNCTION, "naked")) continue;
        VEC_PUSH(gen->arena, &scan.functions, function);
        map_put(gen->arena, &scan.numbers, map_key(function),
                ARENA_NEW(gen->arena, uint32_t, scan.functions.len));
    }
    scan.in_group = ARENA_ARRAY(gen->arena, bool, scan.functions.len);
    ComponentList groups = components_find(gen->arena, call_edges(&scan), scan.functions.len);
    VEC_EACH (group, groups)
        derive_group(&scan, group->nodes);
}

static void copy_attribute(Generator *gen, LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index,
                           const char *name) {
    LLVMAttributeRef attribute = attribute_of(from, index, name);
    if (attribute) ir_attribute(gen, to, index, name, LLVMGetEnumAttributeValue(attribute));
}

void contracts_copy(Generator *gen, LLVMValueRef declaration, LLVMValueRef definition) {
    static const char *const DERIVED[] = {"memory", "willreturn", "nofree", "noreturn", "speculatable"};
    for (size_t i = 0; i < sizeof DERIVED / sizeof DERIVED[0]; i++)
        copy_attribute(gen, declaration, definition, ON_FUNCTION, DERIVED[i]);
    for (unsigned i = 0; i < LLVMCountParams(declaration); i++)
        copy_attribute(gen, declaration, definition, i + 1, "captures");
}
