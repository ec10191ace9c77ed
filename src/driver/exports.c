#include "driver/exports.h"

#include "analysis/graph.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

static bool exports_public_functions(const Program *program, const Options *options) {
    if (program->world) return false;
    bool executable = options->artifact == ARTIFACT_DEFAULT || options->artifact == ARTIFACT_EXECUTABLE;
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

static void report_libc_name(Diags *diags, const Definition *definition) {
    const char *name = definition->symbol->text;
    Diag *diag =
        diag_warning(diags, "libc-name", definition->span, "`%s` is also a symbol of the C library", name);
    diag_primary(diag, "`pub` makes this a global C symbol");
    diag_note(diag, "a program that links it calls this function wherever it means the C library's");
    diag_help(diag, "rename it, or choose its symbol: `foreign export ccall \"my_%s\" %s :: ...`", name,
              name);
}

static void report_replacement(Diags *diags, const Definition *definition) {
    Diag *diag = diag_warning(diags, "replaces-libc", definition->span, "this replaces the C library's `%s`",
                              definition->symbol->text);
    diag_note(diag, "the whole process calls it instead, and so may the runtime of Cinch");
    diag_help(diag, "unless that is what you mean, export it under another symbol");
}

void exports_check(const Program *program, const Options *options) {
    if (options->freestanding || program->world) return;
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
