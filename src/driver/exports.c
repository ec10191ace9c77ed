#include "driver/exports.h"

#include "analysis/graph.h"
#include "core/build.h"
#include "core/eval/scalar.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

static bool exports_public_functions(const Program *program, const Options *options) {
    if (program->world) return false;
    bool executable = options->artifact == ARTIFACT_DEFAULT || options->artifact == ARTIFACT_EXECUTABLE
                      || options->board.target;
    return !program->main || !executable || options->link_inputs.len;
}

// The search of libm takes in libc, on which it depends.
static bool libc_defines(const char *symbol) {
    void *library = dlopen(LIBM_SO, RTLD_LAZY);
    if (!library) return false;
    bool defined = dlsym(library, symbol) != nullptr;
    dlclose(library);
    return defined;
}

static void suggest_other_symbol(Diag *diag, const char *name) {
    diag_help(diag, "rename it, or choose its symbol: `foreign export ccall \"my_%s\" %s :: ...`", name,
              name);
}

static void report_libc_name(Diags *diags, const Definition *definition) {
    const char *name = definition->symbol->text;
    Diag *diag =
        diag_warning(diags, "libc-name", definition->span, "`%s` is also a symbol of the C library", name);
    diag_primary(diag, "`pub` makes this a global C symbol");
    diag_note(diag, "a program that links it calls this function wherever it means the C library's");
    suggest_other_symbol(diag, name);
}

static void report_replacement(Diags *diags, const Definition *definition) {
    Diag *diag = diag_warning(diags, "replaces-libc", definition->span, "this replaces the C library's `%s`",
                              definition->symbol->text);
    diag_note(diag, "the whole process calls it instead, and so may the runtime of Cinch");
    diag_help(diag, "unless that is what you mean, export it under another symbol");
}

void exports_check(const Program *program, const Options *options) {
    if (options->target->is_bare || options->freestanding || program->world) return;
    VEC_EACH (module, program->modules)
        VEC_EACH (it, (*module)->definitions) {
            const Definition *definition = *it;
            bool is_exported =
                definition->kind == DEFINITION_FUNCTION && definition->symbol
                && (!definition->implicit_export || exports_public_functions(program, options));
            if (is_exported && libc_defines(definition->symbol->text))
                (definition->implicit_export ? report_libc_name : report_replacement)(program->context->diags,
                                                                                      definition);
        }
}

// Null unless the machine code for the instruction may call a function of libm.
static const char *libm_symbol(const CoreProgram *core, const Function *function, const Instr *instr) {
    const Type *type = core_var_type(function, instr->result);
    if (instr->op != OP_PRIMITIVE || !type_is_float(type)) return nullptr;
    Primitive primitive = instr->primitive;
    bool rounds = primitive == PRIM_FLOOR || primitive == PRIM_CEIL || primitive == PRIM_TRUNC
                  || primitive == PRIM_ROUND;
    if (!rounds && primitive != PRIM_REMAINDER && primitive != PRIM_FMA
        && !primitive_depends_on_libm(primitive))
        return nullptr;
    return arena_format(core->context->arena, "%s%s",
                        primitive == PRIM_REMAINDER ? "fmod" : primitive_info(primitive)->name,
                        type->data->bits == 32 ? "f" : "");
}

static bool is_needed_from_libc(const CoreProgram *core, Symbol symbol) {
    static const char *const ALWAYS[] = {"memchr", "memcmp", "memcpy",  "memmove",       "memset", "bcmp",
                                         "malloc", "calloc", "realloc", "aligned_alloc", "free"};
    for (size_t i = 0; i < sizeof ALWAYS / sizeof *ALWAYS; i++)
        if (symbol_is(symbol, ALWAYS[i])) return true;
    VEC_EACH (function, core->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                const char *needed = libm_symbol(core, *function, instr);
                if (needed && symbol_is(symbol, needed)) return true;
            }
    return false;
}

static void report_needed_name(Diags *diags, const Definition *definition) {
    const char *name = definition->symbol->text;
    Diag *diag =
        diag_error(diags, "libc-name", definition->span, "this program needs the C library's `%s`", name);
    diag_primary(diag, "`pub` would put this in its place");
    suggest_other_symbol(diag, name);
}

bool export_shadows_libc(const Function *function) {
    const Definition *definition = function->definition;
    return function->export_symbol && definition && definition->implicit_export
           && libc_defines(definition->symbol->text);
}

void exports_check_needed(const CoreProgram *core, const Options *options) {
    if (options->target->is_bare || options->freestanding || !exports_public_functions(core->source, options))
        return;
    VEC_EACH (root, core->roots)
        if (export_shadows_libc(*root) && is_needed_from_libc(core, (*root)->export_symbol))
            report_needed_name(core->context->diags, (*root)->definition);
}

void exports_settle(CoreProgram *core, const Options *options) {
    if (exports_public_functions(core->source, options)) return;
    uint32_t kept = 0;
    VEC_EACH (root, core->roots) {
        Function *function = *root;
        bool implicit =
            function->export_symbol && function->definition && function->definition->implicit_export;
        if (implicit) function->export_symbol = nullptr;
        if (!implicit || function == core->main) core->roots.items[kept++] = function;
    }
    core->roots.len = kept;
    graph_prune(core);
}
