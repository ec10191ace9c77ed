#include "llvm/backend/blends.h"

// A minimum or a maximum may become a blend too.
static bool stores_blend(LLVMValueRef store) {
    LLVMValueRef value = LLVMGetOperand(store, 0);
    if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMVectorTypeKind
        || (!LLVMIsASelectInst(value) && !LLVMIsAIntrinsicInst(value)))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef load = LLVMIsALoadInst(LLVMGetOperand(value, (unsigned)i));
        if (load && LLVMGetOperand(load, 0) == LLVMGetOperand(store, 1)) return true;
    }
    return false;
}

// A volatile store is the same instruction, but is left as it is.
void blends_keep_stores(LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
             instr = LLVMGetNextInstruction(instr))
            if (LLVMIsAStoreInst(instr) && stores_blend(instr)) LLVMSetVolatile(instr, true);
}
