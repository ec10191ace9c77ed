#include "llvm/backend/frames.h"

#include "llvm/function/routine.h"
#include "llvm/ir.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { WORD = 8, STACK_ALIGNMENT = 16, ARGUMENT_REGISTERS = 6 };

typedef struct {
    Context *context;
    Arena *scratch;
    const Target *target;
    FrameList frames;
    Map numbers; // From a name to the index of its frame. Copies of a function in several units share one.
    Map sizes;   // From a name to what LLVM said of it in the unit being read.
} Reader;

// The function whose assembly is being read.
typedef struct {
    bool has_begun;
    uint32_t number;
    uint64_t bytes;
} Current;

// There a call pushes the return address, which AArch64 keeps within the frame; and there is a red zone.
static bool is_x86(const Reader *reader) {
    return reader->target->architecture == ARCH_X86_64;
}

void frames_ask_sizes(Generator *gen) {
    for (LLVMValueRef function = LLVMGetFirstFunction(gen->module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function)) ir_setting(gen, function, "warn-stack-size", "0");
}

static uint32_t frame_number(Reader *reader, Symbol name) {
    const uint32_t *known = map_get(&reader->numbers, name->id);
    if (known) return *known;
    map_put(reader->scratch, &reader->numbers, name->id,
            ARENA_NEW(reader->scratch, uint32_t, reader->frames.len));
    VEC_PUSH(reader->context->arena, &reader->frames, (Frame){.name = name->text, .is_external = true});
    return reader->frames.len - 1;
}

// Each reads "... stack frame size (N) exceeds limit (0) in function 'NAME'". A frame of 0 bytes has none.
static void read_sizes(Reader *reader, const Generator *unit) {
    static const char BEFORE_SIZE[] = "stack frame size (", BEFORE_NAME[] = "in function '";
    reader->sizes = (Map){};
    VEC_EACH (warning, unit->warnings) {
        const char *size = strstr(*warning, BEFORE_SIZE), *name = strstr(*warning, BEFORE_NAME);
        if (!size || !name) continue;
        name += strlen(BEFORE_NAME);
        Symbol symbol =
            symbol_intern(reader->context->symbols, (Text){name, (size_t)(strrchr(name, '\'') - name)});
        map_put(reader->scratch, &reader->sizes, symbol->id,
                ARENA_NEW(reader->scratch, uint64_t, strtoull(size + strlen(BEFORE_SIZE), nullptr, 10)));
    }
}

// The symbol that starts the text, which is quoted if it holds more than letters, digits and a few others.
static Symbol read_symbol(const Reader *reader, const char *text) {
    if (*text != '"') return symbol_intern(reader->context->symbols, (Text){text, strcspn(text, "@: \t\n")});
    Buffer name = {.arena = reader->scratch};
    for (text++; *text && *text != '"'; text++)
        buffer_byte(&name, *text == '\\' ? *++text : *text);
    return symbol_intern(reader->context->symbols, buffer_text(&name));
}

static void describe(Frame *frame, Current *current, LLVMValueRef function) {
    unsigned noreturn = LLVMGetEnumAttributeKindForName("noreturn", strlen("noreturn"));
    bool is_support = has_prefix(frame->name, "cinch_") || has_prefix(frame->name, "trap.");
    frame->is_external = false;
    frame->is_trap = is_support && LLVMGetEnumAttributeAtIndex(function, ON_FUNCTION, noreturn)
                     && strcmp(frame->name, "cinch_exit") != 0;
    uint64_t alignment = STACK_ALIGNMENT;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
             instr = LLVMGetNextInstruction(instr)) {
            if (LLVMIsAAllocaInst(instr)) alignment = MAX(alignment, LLVMGetAlignment(instr));
            if (!LLVMIsACallInst(instr)) continue;
            LLVMValueRef callee = LLVMGetCalledValue(instr);
            frame->is_dynamic |= LLVMIsAInlineAsm(callee) != nullptr;
            frame->calls_indirectly |= !LLVMIsAInlineAsm(callee) && !LLVMIsAFunction(callee);
        }
    current->bytes += alignment > STACK_ALIGNMENT ? alignment : 0;
    // After a jump, the arguments on the stack are in no caller's frame.
    unsigned on_stack = LLVMCountParams(function) - MIN(LLVMCountParams(function), ARGUMENT_REGISTERS);
    if (LLVMGetFunctionCallConv(function) == TAIL_CALL_CONVENTION)
        current->bytes += align_up((uint64_t)WORD * (on_stack + 1), STACK_ALIGNMENT);
}

// A function's cold part has a label of its own, which LLVM's module does not know.
static void read_label(Reader *reader, const Generator *unit, Current *current, const char *line) {
    Symbol name = read_symbol(reader, line);
    LLVMValueRef function = LLVMGetNamedFunction(unit->module, name->text);
    if (!function || LLVMIsDeclaration(function)) return;
    const uint64_t *size = map_get(&reader->sizes, name->id);
    *current = (Current){true, frame_number(reader, name), (is_x86(reader) ? WORD : 0) + (size ? *size : 0)};
    Frame *frame = &reader->frames.items[current->number];
    describe(frame, current, function);
    frame->bytes = MAX(frame->bytes, current->bytes);
}

static void read_transfer(Reader *reader, const Current *current, const char *target, bool is_tail) {
    if (*target == '*' || *target == '.' || (*target >= '0' && *target <= '9')) return;
    Symbol name = read_symbol(reader, target);
    const char *own = reader->frames.items[current->number].name;
    if (has_prefix(name->text, own) && strcmp(name->text + strlen(own), ".cold") == 0) return;
    FrameCall call = {frame_number(reader, name), is_tail};
    Frame *frame = &reader->frames.items[current->number];
    if (frame->calls.len && VEC_LAST(frame->calls).callee == call.callee
        && VEC_LAST(frame->calls).is_tail == is_tail)
        return;
    VEC_PUSH(reader->context->arena, &frame->calls, call);
}

// A function that calls nothing may use the red zone below the stack pointer, as in `-24(%rsp)`.
static void read_red_zone(Reader *reader, const Current *current, Text line) {
    const char *base = memmem(line.bytes, line.len, "(%rsp", strlen("(%rsp")), *start = base;
    if (!base) return;
    while (start[-1] >= '0' && start[-1] <= '9')
        start--;
    Frame *frame = &reader->frames.items[current->number];
    if (start[-1] == '-') frame->bytes = MAX(frame->bytes, current->bytes + strtoull(start, nullptr, 10));
}

static void read_instruction(Reader *reader, const Current *current, Text line) {
    const char *mnemonic = line.bytes + 1, *operands = mnemonic + strcspn(mnemonic, "\t\n") + 1;
    if (!is_x86(reader)) {
        if (has_prefix(mnemonic, "b\t") || has_prefix(mnemonic, "bl\t"))
            read_transfer(reader, current, operands, mnemonic[1] != 'l');
    } else if (*mnemonic == 'j' || has_prefix(mnemonic, "call"))
        read_transfer(reader, current, operands, *mnemonic == 'j');
    else if (*mnemonic != '.')
        read_red_zone(reader, current, line);
}

static void read_unit(Reader *reader, const Generator *unit) {
    read_sizes(reader, unit);
    Current current = {};
    for (const char *at = unit->code.bytes; *at;) {
        Text line = {at, strcspn(at, "\n")};
        if (*at == '\t' && current.has_begun) read_instruction(reader, &current, line);
        if (line.len && *at != '\t' && *at != '.') read_label(reader, unit, &current, at);
        at += line.len + (at[line.len] != '\0');
    }
}

FrameList frames_read(GeneratorList units) {
    Reader reader = {units.items[0]->program->context, units.items[0]->arena,
                     units.items[0]->program->target};
    VEC_EACH (unit, units)
        read_unit(&reader, *unit);
    // A freestanding program's comes from outside.
    VEC_EACH (frame, reader.frames)
        frame->is_trap |= strcmp(frame->name, "cinch_trap") == 0;
    return reader.frames;
}
