#include "llvm/backend/stencil.h"

#include "llvm/function/routine.h"
#include "llvm/ir.h"

typedef enum { WORD_LOCAL, WORD_HOLE, WORD_FIXED } WordKind;

typedef struct {
    Arena *arena;
    Stencil stencil;
    Map numbers; // From each parameter, block and instruction to its position among them.
} Tracer;

static void add_word(Tracer *tracer, uint64_t word) {
    VEC_PUSH(tracer->arena, &tracer->stencil.words, word);
}

static void add_identity(Tracer *tracer, const void *interned) {
    add_word(tracer, map_key(interned));
}

static void number(Tracer *tracer, LLVMValueRef local) {
    map_put(tracer->arena, &tracer->numbers, map_key(local),
            ARENA_NEW(tracer->arena, uint32_t, tracer->numbers.len));
}

static void add_value(Tracer *tracer, LLVMValueRef value) {
    const uint32_t *position = map_get(&tracer->numbers, map_key(value));
    add_word(tracer, position ? WORD_LOCAL : WORD_FIXED);
    add_word(tracer, position ? *position : map_key(value));
}

static bool is_static_address(LLVMValueRef value) {
    if (LLVMIsAConstantExpr(value))
        return LLVMGetConstOpcode(value) == LLVMIntToPtr || is_static_address(LLVMGetOperand(value, 0));
    if (LLVMIsAGlobalVariable(value)) return !LLVMIsThreadLocal(value);
    return LLVMIsAFunction(value) || LLVMIsAConstantPointerNull(value);
}

static bool is_table_entry(LLVMValueRef value) {
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    if (kind == LLVMPointerTypeKind) return is_static_address(value);
    return kind == LLVMIntegerTypeKind ? LLVMIsAConstantInt(value) != nullptr
                                       : LLVMIsAConstantFP(value) != nullptr;
}

// A call of C, of assembly or of an intrinsic may depend on what it names, so it stays as it is.
static bool accepts_any_value(LLVMValueRef instr, unsigned operand) {
    if (LLVMIsAAllocaInst(instr) || LLVMIsASwitchInst(instr)) return false;
    if (LLVMIsAGetElementPtrInst(instr)) return operand <= 1;
    if (!LLVMIsACallInst(instr)) return true;
    LLVMValueRef callee = LLVMGetCalledValue(instr);
    if (!LLVMIsAFunction(callee)) return false;
    if (LLVMGetIntrinsicID(callee)) return LLVMIsAMemIntrinsic(instr) && operand < 3;
    unsigned convention = LLVMGetFunctionCallConv(callee);
    bool is_cinch =
        !LLVMIsDeclaration(callee) || convention == LLVMFastCallConv || convention == TAIL_CALL_CONVENTION;
    return is_cinch || operand < LLVMGetNumArgOperands(instr);
}

static void add_attributes(Tracer *tracer, LLVMValueRef holder, LLVMAttributeIndex index) {
    bool is_call = LLVMIsACallInst(holder);
    unsigned count =
        is_call ? LLVMGetCallSiteAttributeCount(holder, index) : LLVMGetAttributeCountAtIndex(holder, index);
    LLVMAttributeRef *attributes = ARENA_ARRAY(tracer->arena, LLVMAttributeRef, count);
    (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(holder, index, attributes);
    add_word(tracer, count);
    for (unsigned i = 0; i < count; i++)
        add_identity(tracer, attributes[i]);
}

static void add_call_details(Tracer *tracer, LLVMValueRef call) {
    add_identity(tracer, LLVMGetCalledFunctionType(call));
    add_word(tracer, LLVMGetInstructionCallConv(call));
    add_word(tracer, LLVMGetTailCallKind(call));
    add_word(tracer, LLVMGetNumOperandBundles(call));
    add_attributes(tracer, call, ON_FUNCTION);
    for (unsigned index = 0; index <= LLVMGetNumArgOperands(call); index++)
        add_attributes(tracer, call, index);
}

// What an instruction holds beside its type and its operands. One that is not understood is like no other.
static void add_details(Tracer *tracer, LLVMValueRef instr) {
    switch (LLVMGetInstructionOpcode(instr)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMTrunc:
        add_word(tracer, 2 * LLVMGetNSW(instr) + LLVMGetNUW(instr));
        break;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMLShr:
    case LLVMAShr:
        add_word(tracer, LLVMGetExact(instr));
        break;
    case LLVMOr:
        add_word(tracer, LLVMGetIsDisjoint(instr));
        break;
    case LLVMZExt:
    case LLVMUIToFP:
        add_word(tracer, LLVMGetNNeg(instr));
        break;
    case LLVMICmp:
        add_word(tracer, 2 * LLVMGetICmpPredicate(instr) + LLVMGetICmpSameSign(instr));
        break;
    case LLVMFCmp:
        add_word(tracer, LLVMGetFCmpPredicate(instr));
        break;
    case LLVMLoad:
    case LLVMStore:
        add_word(tracer,
                 map_key_pair(LLVMGetAlignment(instr), 2 * LLVMGetOrdering(instr) + LLVMGetVolatile(instr)));
        break;
    case LLVMAlloca:
        add_identity(tracer, LLVMGetAllocatedType(instr));
        add_word(tracer, LLVMGetAlignment(instr));
        break;
    case LLVMGetElementPtr:
        add_identity(tracer, LLVMGetGEPSourceElementType(instr));
        add_word(tracer, LLVMGEPGetNoWrapFlags(instr));
        break;
    case LLVMExtractValue:
    case LLVMInsertValue:
        add_word(tracer, LLVMGetNumIndices(instr));
        for (unsigned i = 0; i < LLVMGetNumIndices(instr); i++)
            add_word(tracer, LLVMGetIndices(instr)[i]);
        break;
    case LLVMPHI:
        for (unsigned i = 0; i < LLVMCountIncoming(instr); i++)
            add_value(tracer, LLVMBasicBlockAsValue(LLVMGetIncomingBlock(instr, i)));
        break;
    case LLVMSwitch:
        for (unsigned i = 1; i < LLVMGetNumSuccessors(instr); i++)
            add_identity(tracer, LLVMGetSwitchCaseValue(instr, i));
        break;
    case LLVMCall:
        add_call_details(tracer, instr);
        break;
        // clang-format off
    case LLVMRet: case LLVMBr: case LLVMUnreachable: case LLVMSelect: case LLVMFreeze:
    case LLVMAnd: case LLVMXor: case LLVMURem: case LLVMSRem:
    case LLVMFNeg: case LLVMFAdd: case LLVMFSub: case LLVMFMul: case LLVMFDiv: case LLVMFRem:
    case LLVMSExt: case LLVMFPToUI: case LLVMFPToSI: case LLVMSIToFP: case LLVMFPTrunc: case LLVMFPExt:
    case LLVMPtrToInt: case LLVMIntToPtr: case LLVMBitCast:
        break;
    // clang-format on
    default:
        add_identity(tracer, instr);
    }
}

static void add_instr(Tracer *tracer, LLVMValueRef instr) {
    unsigned count = (unsigned)LLVMGetNumOperands(instr);
    add_word(tracer, map_key_pair(LLVMGetInstructionOpcode(instr), count));
    add_identity(tracer, LLVMTypeOf(instr));
    add_details(tracer, instr);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(instr, i);
        if (!is_table_entry(operand) || !accepts_any_value(instr, i)) {
            add_value(tracer, operand);
            continue;
        }
        add_word(tracer, WORD_HOLE);
        add_identity(tracer, LLVMTypeOf(operand));
        VEC_PUSH(tracer->arena, &tracer->stencil.holes, (Hole){instr, i});
    }
}

Stencil stencil_of(Arena *arena, LLVMValueRef function) {
    Tracer tracer = {arena, {function}};
    add_identity(&tracer, LLVMGlobalGetValueType(function));
    add_word(&tracer, LLVMGetFunctionCallConv(function));
    add_attributes(&tracer, function, ON_FUNCTION);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        number(&tracer, LLVMGetParam(function, i));
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        number(&tracer, LLVMBasicBlockAsValue(block));
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
             instr = LLVMGetNextInstruction(instr)) {
            number(&tracer, instr);
            VEC_PUSH(arena, &tracer.stencil.instrs, instr);
        }
    }
    VEC_EACH (instr, tracer.stencil.instrs)
        add_instr(&tracer, *instr);
    return tracer.stencil;
}
