#include "report/manifest.h"

#include "core/vector.h"
#include "report/json.h"
#include "report/targets.h"
#include "types/assertion.h"
#include "wit/wit.h"

#include <llvm/Config/llvm-config.h>

// No stage after the solver's verdict is itself verified, so each is listed.
static const struct {
    const char *stage, *trusted_for;
} TRUSTED[] = {
    {"front end", "that Core means what the source does"},
    {"prover", "that its queries model Core and its primitives"},
    {"solver", "its answers, unless a second solver has rechecked them"},
    {"standard library", "its proofs, which are judged with the compiler, and its calls of libc"},
    {"optimiser", "that specialising, inlining and removing checks keep the meaning"},
    {"memory management", "that nothing is freed while it is in use"},
    {"code generator", "that the LLVM IR means what Core does"},
    {"LLVM " LLVM_VERSION_STRING, "that the machine code means what the IR does"},
    {"runtime, linker and processor", "that they do as they are documented to"},
};

static void assume(json_t *rows, ProofReport report, const Definition *definition, const char *kind,
                   const char *what) {
    Context *context = report.program->context;
    const char *name = definition_qualified_name(context->arena, definition);
    json_t *row = json_pack("{so ss so}", "name", json_text(name), "kind", kind, "what", json_text(what));
    const Package *package = definition->module->package;
    json_object_set_new(row, "package", package && package->name ? json_text(package->name) : json_null());
    if (package && package->commit) json_object_set_new(row, "commit", json_text(package->commit));
    json_set_place(row, context->sources, definition->span);
    json_array_append_new(rows, row);
}

static bool is_pure(Scheme scheme) {
    bool has_io = scheme.effect->has_io;
    for (const Type *type = scheme.type; type->kind == TYPE_FUNCTION; type = function_result(type))
        has_io |= function_effect(type)->has_io;
    return !has_io;
}

static const char *describe_import(Arena *arena, const Definition *import) {
    bool has_contract = import->foreign.result != FOREIGN_UNSTATED;
    VEC_EACH (contract, import->foreign.params)
        has_contract |= *contract != FOREIGN_UNSTATED;
    if (import->foreign.is_address)
        return arena_format(arena, "a value of this type is at the symbol `%s`", import->symbol->text);
    Buffer what = {.arena = arena};
    buffer_format(&what, "the %s function `%s` has this type", import->foreign.is_from_world ? "host's" : "C",
                  import->symbol->text);
    if (is_pure(import->scheme)) buffer_string(&what, ", is pure");
    if (has_contract && !import->foreign.is_from_world)
        buffer_string(&what, ", keeps its ownership contracts");
    if (import->attributes.no_return.present) buffer_string(&what, ", does not return");
    if (import->attributes.no_callback.present) buffer_string(&what, ", does not call back");
    VEC_EACH (assertion, import->attributes.assertions)
        buffer_format(&what, ", meets %s", assertion_text(arena, assertion));
    return buffer_text(&what).bytes;
}

static void assume_declarations(json_t *rows, ProofReport report, const Module *module) {
    Arena *arena = report.program->context->arena;
    VEC_EACH (it, module->definitions) {
        const Definition *definition = *it;
        if (definition->kind == DEFINITION_FOREIGN)
            assume(rows, report, definition, "import", describe_import(arena, definition));
        if (definition->kind == DEFINITION_REGISTER)
            assume(rows, report, definition, "register", "a device register of this type is at its address");
        if (definition->has_assembly)
            assume(rows, report, definition, "asm", "its assembly keeps the calling convention");
    }
}

json_t *manifest_json(ProofReport report) {
    Arena *arena = report.program->context->arena;
    json_t *assumptions = json_array(), *proofs = json_array(), *rewrites = json_array();
    ClaimList claims = claims_listed(report);
    VEC_EACH (it, claims) {
        const Claim *claim = *it;
        if (claim->kind == CLAIM_ASSUMPTION)
            assume(assumptions, report, claim->definition, "assume", "its claim is true");
        else if (claim->kind == CLAIM_FOREIGN)
            assume(assumptions, report, claim->definition, "foreign", "C meets its refinements");
        else
            json_array_append_new(proofs, claim_json(report, claim));
        if (claim->kind == CLAIM_REWRITE)
            json_array_append_new(
                rewrites, json_pack("{so si}", "name", json_text(claim->name), "fired", claim->fired));
    }
    VEC_EACH (module, report.program->modules)
        if (!(*module)->standard) assume_declarations(assumptions, report, *module);

    json_t *trusted = json_array();
    for (size_t i = 0; i < sizeof TRUSTED / sizeof TRUSTED[0]; i++)
        json_array_append_new(trusted,
                              json_pack("{ss ss}", "stage", TRUSTED[i].stage, "for", TRUSTED[i].trusted_for));
    const char *solver = json_array_size(proofs) ? prove_solver_version(arena) : nullptr;
    return json_pack("{si ss so ss ss? so so so so}", "version", 1, "compiler", "cinch " CINCH_VERSION,
                     "module", json_text(report.program->root->name->text), "target",
                     report.program->target->name, "solver", solver, "assumptions", assumptions, "proofs",
                     proofs, "rewrites", rewrites, "trusted", trusted);
}

json_t *manifest_functions(Arena *arena, WitItemList items) {
    json_t *functions = json_object();
    VEC_EACH (item, items)
        VEC_EACH (function, item->functions)
            json_object_set_new(functions, wit_symbol(arena, item, function),
                                json_string(wit_signature(arena, function)));
    return functions;
}

void manifest_add_targets(json_t *manifest, const CoreProgram *program) {
    json_t *dispatched = json_array();
    const Target *candidate;
    for (uint32_t level = 0; (candidate = target_at_level(program->target, level)); level++)
        if (target_dispatches_to(program->target, candidate) && program_dispatches(program))
            json_array_append_new(dispatched, target_json(candidate));
    json_object_set_new(manifest, "profile", target_json(program->target));
    json_object_set_new(manifest, "dispatch", dispatched);
    const World *world = program->source->world;
    Arena *arena = program->context->arena;
    if (world)
        json_object_set_new(manifest, "world",
                            json_pack("{ss so so}", "name", world->name, "imports",
                                      manifest_functions(arena, world->imports), "exports",
                                      manifest_functions(arena, world->exports)));
}
