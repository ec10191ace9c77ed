// Turns the linker's complaints into diagnostics that point at the program. It reads the wording of
// GNU ld, gold and lld; anything else is passed on as it stands.
#include "driver/link/link.h"

#include "base/map.h"
#include "driver/link/toolchain.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Context *context;
    Map imports, freers, exports; // From a C symbol to the definition that names it.
    const Options *options;
} Explainer;

static void report_undefined(const Explainer *explainer, Symbol symbol) {
    Diags *diags = explainer->context->diags;
    const Definition *import = map_get(&explainer->imports, map_key(symbol));
    const Definition *importer = map_get(&explainer->freers, map_key(symbol));
    Span span = import ? import->span : importer ? importer->span : (Span){};
    Diag *diag =
        diag_error(diags, "undefined-symbol", span, "nothing defines the C symbol `%s`", symbol->text);
    const Target *target = explainer->options->target;
    if (explainer->options->linker_script && has_prefix(symbol->text, "__")) {
        diag_help(diag, "the linker script must define it, as the one in the manual's page on firmware does");
        return;
    }
    if (target->is_bare && !toolchain_bare_libc(diags->arena, target))
        diag_help(
            diag,
            "if it is of the C library, as `sin` and `strtod` are, on Debian: `sudo apt-get install %s`",
            toolchain_bare_libc_package(target));
    if (span.source)
        diag_primary(diag, "%s", import ? "imported here" : "it frees the result of this import");
    if (symbol_is(symbol, "main"))
        diag_help(diag, "define `main`, in Cinch or in C, or build a library with `--emit staticlib`");
    else if (span.source)
        diag_help(diag,
                  "check the spelling, or add the C file, object or `-lNAME` that defines it to the command");
    else
        diag_help(diag, "C code uses it: add the file or `-lNAME` that defines it, or export it from Cinch");
}

static void report_duplicate(const Explainer *explainer, Symbol symbol) {
    const Definition *export = map_get(&explainer->exports, map_key(symbol));
    Diag *diag = diag_error(explainer->context->diags, "duplicate-symbol", export ? export->span : (Span){},
                            "the C symbol `%s` is defined twice", symbol->text);
    if (export) diag_primary(diag, "defined here, and in a C file or an object");
    diag_help(diag, "rename or remove one of the two");
}

static void report_missing_library(const Explainer *explainer, Symbol name) {
    Diag *diag = diag_error(explainer->context->diags, "missing-library", (Span){},
                            "cannot find the library `-l%s`", name->text);
    diag_help(diag, "install the package that has lib%s.so or lib%s.a, or name its folder with `-L`",
              name->text, name->text);
}

// In each, the name follows the phrase.
static const struct {
    const char *phrase;
    void (*report)(const Explainer *explainer, Symbol name);
} COMPLAINTS[] = {
    {"undefined reference to ", report_undefined}, {"undefined symbol: ", report_undefined},
    {"multiple definition of ", report_duplicate}, {"duplicate symbol: ", report_duplicate},
    {"cannot find -l", report_missing_library},    {"unable to find library -l", report_missing_library},
};

static void index_symbols(Explainer *explainer, const Module *module) {
    Arena *arena = explainer->context->arena;
    VEC_EACH (it, module->definitions) {
        const Definition *definition = *it;
        if (definition->address_symbol)
            map_put(arena, &explainer->imports,
                    map_key(symbol_of(explainer->context->symbols, definition->address_symbol)), definition);
        if (!definition->symbol || definition->kind == DEFINITION_PRIMITIVE) continue;
        Map *map = definition->kind == DEFINITION_FOREIGN ? &explainer->imports : &explainer->exports;
        map_put(arena, map, map_key(definition->symbol), definition);
        if (definition->foreign.free_function)
            map_put(arena, &explainer->freers, map_key(definition->foreign.free_function), definition);
    }
}

static bool is_learnt(FreerResults learnt, Symbol name) {
    VEC_EACH (known, learnt)
        if (known->name == name) return true;
    return false;
}

// Under each complaint stand two lines such as `>>> defined as (i32) -> i32 in FILE`. Ours says `void`.
bool link_learn_results(const Compilation *compilation, const char *log, FreerResults *learnt) {
    static const char MISMATCH[] = "function signature mismatch: ", TYPE[] = "defined as (i32) -> ";
    Explainer explainer = {compilation->context};
    VEC_EACH (module, compilation->program->modules)
        index_symbols(&explainer, *module);
    uint32_t before = learnt->len;
    for (const char *at = log; (at = strstr(at, MISMATCH));) {
        at += strlen(MISMATCH);
        Symbol name = symbol_intern(explainer.context->symbols, (Text){at, strcspn(at, "\n")});
        if (!map_get(&explainer.freers, map_key(name)) || map_get(&explainer.imports, map_key(name)))
            continue;
        const char *type = strstr(at, TYPE);
        if (type && has_prefix(type + strlen(TYPE), "void")) type = strstr(type + 1, TYPE);
        if (!type || is_learnt(*learnt, name)) continue;
        type += strlen(TYPE);
        VEC_PUSH(explainer.context->arena, learnt,
                 (FreerResult){name, *type == 'f', (uint32_t)strtoul(type + 1, nullptr, 10)});
    }
    return learnt->len > before;
}

void link_explain(const Compilation *compilation, const char *log) {
    Context *context = compilation->context;
    const Program *program = compilation->program;
    Explainer explainer = {context, .options = compilation->options};
    VEC_EACH (module, program->modules) {
        index_symbols(&explainer, *module);
    }
    if (program->main)
        map_put(context->arena, &explainer.exports, map_key(symbol_of(context->symbols, "main")),
                program->main);

    for (size_t i = 0; i < sizeof COMPLAINTS / sizeof COMPLAINTS[0]; i++) {
        for (const char *at = log; (at = strstr(at, COMPLAINTS[i].phrase));) {
            at += strlen(COMPLAINTS[i].phrase);
            at += strspn(at, "`'");
            COMPLAINTS[i].report(&explainer,
                                 symbol_intern(context->symbols, (Text){at, strcspn(at, "':\n")}));
        }
    }
    if (!context->diags->errors)
        diag_note(diag_error(context->diags, "link-error", (Span){}, "linking failed"), "%s", log);
}
