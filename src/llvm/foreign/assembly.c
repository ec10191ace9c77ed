#include "llvm/foreign/assembly.h"

#include "llvm/abi/abi.h"

#include <ctype.h>
#include <string.h>

// To LLVM, a `$` starts an operand.
static void append_escaped(Buffer *buffer, Text text) {
    for (size_t i = 0; i < text.len; i++)
        buffer_repeat(buffer, text.bytes[i], text.bytes[i] == '$' ? 2 : 1);
}

static void call_assembly(Generator *gen, Text text, const char *clobbers) {
    LLVMTypeRef type = LLVMFunctionType(gen->void_type, nullptr, 0, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, text.bytes, text.len, clobbers, strlen(clobbers), true,
                                         *clobbers != '\0', LLVMInlineAsmDialectATT, false);
    LLVMBuildCall2(gen->builder, type, code, nullptr, 0, "");
}

// LLVM numbers the outputs first. False if the text names an operand that it does not have.
static bool append_numbered(Buffer *out, Text text, uint32_t outputs, uint32_t count) {
    for (size_t i = 0; i < text.len; i++) {
        buffer_byte(out, text.bytes[i]);
        if (text.bytes[i] != '$') continue;
        char next = i + 1 < text.len ? text.bytes[++i] : ' ';
        uint32_t operand = (uint32_t)(next - '0');
        if (next == '$') {
            buffer_byte(out, '$');
            continue;
        }
        if (next < '0' || next > '9' || operand >= count
            || (i + 1 < text.len && isdigit((unsigned char)text.bytes[i + 1])))
            return false;
        uint32_t before = (uint32_t)__builtin_popcount(outputs & ((1U << operand) - 1));
        buffer_format(out, "{%u}",
                      outputs >> operand & 1 ? before
                                             : (uint32_t)__builtin_popcount(outputs) + operand - before);
    }
    return true;
}

Value assembly_emit(Generator *gen, const Instr *instr, const Value *inputs, const Layout *result) {
    Buffer text = {.arena = gen->arena}, constraints = {.arena = gen->arena};
    Value value = value_zero(gen, result);
    uint32_t outputs = (uint32_t)__builtin_popcount(instr->tag), count = outputs + instr->args.len;
    if (count == 0) {
        append_escaped(&text, instr->constant->value.text);
        call_assembly(gen, buffer_text(&text), abi_clobbers(gen));
        return value;
    }
    if (!append_numbered(&text, instr->constant->value.text, instr->tag, count)) {
        Diag *diag = diag_error(gen->program->context->diags, "invalid-asm", instr->span,
                                "a `$` in this text names no operand");
        diag_help(diag, "the operands are `$0` to `$%u`, and `$$` is a dollar sign", count - 1);
        return value;
    }
    IrTypes results = {};
    IrValues args = {};
    shape_push_types(gen, &results, result);
    for (uint32_t i = 0; i < count; i++)
        buffer_string(&constraints, i < outputs ? "=&r," : "r,");
    for (uint32_t i = 0; i < instr->args.len; i++)
        value_push_parts(gen, &args, &inputs[i]);
    buffer_string(&constraints, abi_clobbers(gen));
    LLVMTypeRef type = outputs == 0   ? gen->void_type
                       : outputs == 1 ? results.items[0]
                                      : LLVMStructTypeInContext(gen->context, results.items, outputs, false);
    LLVMValueRef call =
        assembly_call(gen, buffer_text(&text).bytes, buffer_text(&constraints).bytes, type, args);
    for (uint32_t i = 0; i < outputs; i++)
        value.parts[i] = outputs == 1 ? call : LLVMBuildExtractValue(gen->builder, call, i, "");
    return value;
}

LLVMValueRef assembly_call(Generator *gen, const char *text, const char *constraints, LLVMTypeRef result,
                           IrValues args) {
    LLVMTypeRef type = LLVMFunctionType(result, ir_types_of(gen, args).items, args.len, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), true,
                                         !gen->program->target->is_bare, LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(gen->builder, type, code, args.items, args.len, "");
}

void assembly_emit_naked(Generator *gen, const Function *naked) {
    Buffer text = {.arena = gen->arena};
    VEC_EACH (block, naked->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op != OP_ASM) continue;
            append_escaped(&text, instr->constant->value.text);
            buffer_byte(&text, '\n');
        }
    call_assembly(gen, buffer_text(&text), "");
    LLVMBuildUnreachable(gen->builder);
}

// `R` keeps it where the linker needs nothing else of its unit.
void assembly_embed_manifest(Generator *gen) {
    Buffer text = {.arena = gen->arena};
    buffer_string(&text, gen->program->target->architecture == ARCH_WASM32
                             ? ".section .custom_section." MANIFEST_SECTION ",\"\",@\n.ascii \""
                             : ".section " MANIFEST_SECTION ",\"R\",%progbits\n.ascii \"");
    Text manifest = gen->options.manifest;
    for (size_t i = 0; i < manifest.len; i++) {
        unsigned char byte = manifest.bytes[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            buffer_format(&text, "\\%03o", byte);
        else
            buffer_byte(&text, (char)byte);
    }
    buffer_string(&text, "\"\n");
    LLVMAppendModuleInlineAsm(gen->module, text.bytes, text.len);
}

static Text line_at(const char *text) {
    text += strspn(text, " \t");
    return (Text){text, strcspn(text, "\n")};
}

// The first statement that holds the line, or failing that the first of all.
static Span find_statement(const CoreProgram *program, Text line) {
    Span first = {};
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                if (instr->op != OP_ASM) continue;
                Text text = instr->constant->value.text;
                if (memmem(text.bytes, text.len, line.bytes, line.len)) return instr->span;
                if (!first.source) first = instr->span;
            }
    return first;
}

// The message reads "<inline asm>:LINE:COLUMN: WHAT", then the line, then a caret.
void assembly_report(const CoreProgram *program, const char *message) {
    const char *colon = strstr(message, ": "), *newline = strchr(message, '\n');
    Text what = line_at(colon ? colon + 1 : message);
    Span span = find_statement(program, line_at(newline ? newline + 1 : message));
    if (!span.source) internal_error("LLVM could not generate code: %s", message);
    Diag *diag =
        diag_error(program->context->diags, "invalid-asm", span, "the assembler refuses this statement");
    diag_primary(diag, "%.*s", (int)what.len, what.bytes);
    static const char *const EXAMPLES[] = {[ARCH_X86_64] = "AT&T syntax, as in `movq $1, %rax`",
                                           [ARCH_AARCH64] = "Arm's syntax, as in `mov x0, #1`",
                                           [ARCH_WASM32] = "LLVM's syntax, as in `nop`",
                                           [ARCH_ARMV7M] = "Arm's syntax, as in `movs r0, #1`",
                                           [ARCH_ARMV7EM] = "Arm's syntax, as in `movs r0, #1`",
                                           [ARCH_RISCV32] = "RISC-V's syntax, as in `li a0, 1`"};
    diag_help(diag, "the target is %s, so write it in %s", program->target->name,
              EXAMPLES[program->target->architecture]);
}
