#include "llvm/function/links.h"

#include <string.h>

static unsigned metadata_kind(const Generator *gen, const char *name) {
    return LLVMGetMDKindIDInContext(gen->context, name, (unsigned)strlen(name));
}

static bool is_plain_load(const Generator *gen, LLVMValueRef value) {
    return LLVMIsALoadInst(value) && LLVMTypeOf(value) == gen->pointer && !LLVMGetVolatile(value)
           && LLVMGetOrdering(value) == LLVMAtomicOrderingNotAtomic
           && LLVMGetAlignment(value) >= gen->program->target->pointer_size;
}

// A choice that has weights is left to them.
static bool chooses_link(const Generator *gen, LLVMValueRef instr) {
    if (!LLVMIsASelectInst(instr) || !is_plain_load(gen, LLVMGetOperand(instr, 1))
        || !is_plain_load(gen, LLVMGetOperand(instr, 2))
        || LLVMGetMetadata(instr, metadata_kind(gen, "prof")))
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(instr); use; use = LLVMGetNextUse(use))
        if (LLVMIsAPHINode(LLVMGetUser(use))) return true;
    return false;
}

// An unordered load is the same instruction, but is not merged. Nor does what is unpredictable become a
// branch.
static void keep_loads(const Generator *gen, LLVMValueRef choice) {
    LLVMSetOrdering(LLVMGetOperand(choice, 1), LLVMAtomicOrderingUnordered);
    LLVMSetOrdering(LLVMGetOperand(choice, 2), LLVMAtomicOrderingUnordered);
    LLVMSetMetadata(choice, metadata_kind(gen, "unpredictable"),
                    LLVMMetadataAsValue(gen->context, LLVMMDNodeInContext2(gen->context, nullptr, 0)));
}

void links_keep_loads(const Generator *gen) {
    if (gen->program->target->pointer_size < sizeof(uint64_t)) return;
    for (LLVMValueRef function = LLVMGetFirstFunction(gen->module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
                 instr = LLVMGetNextInstruction(instr))
                if (chooses_link(gen, instr)) keep_loads(gen, instr);
}
