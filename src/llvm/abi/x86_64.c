// The System V ABI for x86-64, section 3.2.3.
#include "llvm/abi/convention.h"

#include <sys/param.h>

enum { EIGHTBYTE = 8, INTEGER_REGISTERS = 6, SSE_REGISTERS = 8 };

// Where two classes meet in one eightbyte, the later one wins.
typedef enum { CLASS_NONE, CLASS_SSE, CLASS_INTEGER } RegisterClass;

typedef struct {
    RegisterClass classes[MAX_PIECES];
    bool misaligned;
} Eightbytes;

typedef struct {
    uint32_t integer, sse;
} Registers;

static void classify_bytes(Eightbytes *eightbytes, const Layout *layout, uint64_t offset) {
    if (layout->size == 0) return;
    if (abi_is_record(layout)) {
        Variant members = abi_members(layout);
        VEC_EACH (field, members.fields)
            classify_bytes(eightbytes, field->layout, offset + field->offset);
    } else if (layout->kind == LAYOUT_FIXED) {
        for (uint64_t i = 0; i < layout->length; i++)
            classify_bytes(eightbytes, layout->element, offset + i * layout->element->size);
    } else {
        RegisterClass *class = &eightbytes->classes[offset / EIGHTBYTE];
        *class = MAX(*class, layout->kind == LAYOUT_FLOAT ? CLASS_SSE : CLASS_INTEGER);
        eightbytes->misaligned |= offset % layout->natural_align != 0;
    }
}

static LLVMTypeRef piece_type(const Generator *gen, RegisterClass class, uint32_t size) {
    if (class == CLASS_INTEGER) return ir_int_type(gen, size);
    return size <= sizeof(float) ? LLVMFloatTypeInContext(gen->context)
                                 : LLVMDoubleTypeInContext(gen->context);
}

// An aggregate goes wholly in registers or wholly in memory.
static void pass_aggregate(Generator *gen, Passing *passing, Registers *left) {
    const Layout *layout = passing->layout;
    passing->kind = PASS_MEMORY;
    passing->stack_align = MAX(layout->align, EIGHTBYTE);
    if (layout->size > (uint64_t)MAX_PIECES * EIGHTBYTE) return;
    Eightbytes eightbytes = {};
    classify_bytes(&eightbytes, layout, 0);
    Registers needed = {};
    for (uint32_t i = 0; i < MAX_PIECES; i++) {
        needed.integer += eightbytes.classes[i] == CLASS_INTEGER;
        needed.sse += eightbytes.classes[i] == CLASS_SSE;
    }
    if (eightbytes.misaligned || needed.integer > left->integer || needed.sse > left->sse) return;
    *left = (Registers){left->integer - needed.integer, left->sse - needed.sse};
    passing->kind = PASS_PIECES;
    passing->stack_align = 0;
    for (uint32_t i = 0; i < MAX_PIECES; i++) {
        if (eightbytes.classes[i] == CLASS_NONE) continue;
        uint32_t offset = i * EIGHTBYTE, size = MIN(EIGHTBYTE, (uint32_t)layout->size - offset);
        passing->pieces[passing->count++] =
            (Part){offset, size, piece_type(gen, eightbytes.classes[i], size)};
    }
}

static void classify_one(Generator *gen, Passing *passing, Registers *left, bool variadic) {
    const Layout *inner = abi_unwrapped(passing->layout);
    if (inner->size == 0) return;
    if (abi_is_aggregate(inner)) {
        pass_aggregate(gen, passing, left);
        return;
    }
    uint32_t *registers = inner->kind == LAYOUT_FLOAT ? &left->sse : &left->integer;
    if (*registers > 0) --*registers;
    abi_pass_scalar(gen, passing, variadic);
}

static void classify(Generator *gen, CSignature *signature, uint32_t fixed) {
    classify_one(gen, &signature->result, &(Registers){MAX_PIECES, MAX_PIECES}, false);
    Registers left = {INTEGER_REGISTERS - (signature->result.kind == PASS_MEMORY), SSE_REGISTERS};
    for (uint32_t i = 0; i < signature->params.len; i++)
        classify_one(gen, &signature->params.items[i], &left, i >= fixed);
}

const Convention SYSTEM_V = {
    classify,
    "~{memory},~{dirflag},~{fpsr},~{flags},~{rax},~{rcx},~{rdx},~{rsi},~{rdi},~{r8},~{r9},~{r10},~{r11},"
    "~{xmm0},~{xmm1},~{xmm2},~{xmm3},~{xmm4},~{xmm5},~{xmm6},~{xmm7},"
    "~{xmm8},~{xmm9},~{xmm10},~{xmm11},~{xmm12},~{xmm13},~{xmm14},~{xmm15}"};
