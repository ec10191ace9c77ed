#include "llvm/assembly.h"

#include "llvm/abi/abi.h"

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

void assembly_emit(Generator *gen, const Instr *instr) {
    Buffer text = {.arena = gen->arena};
    append_escaped(&text, instr->constant->value.text);
    call_assembly(gen, buffer_text(&text), abi_clobbers(gen));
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
                             : ".section " MANIFEST_SECTION ",\"R\",@progbits\n.ascii \"");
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
                                           [ARCH_WASM32] = "LLVM's syntax, as in `nop`"};
    diag_help(diag, "the target is %s, so write it in %s", program->target->name,
              EXAMPLES[program->target->architecture]);
}
