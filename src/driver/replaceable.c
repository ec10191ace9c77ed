#include "driver/replaceable.h"

#include "core/tables.h"
#include "llvm/emit.h"

#include <stdio.h>

// What a program holds of the user's definitions.
typedef struct {
    Arena *arena;
    Map outside; // The modules on this side of every boundary.
    Map seen;
    Vec(const Definition *) definitions;
} Holdings;

static Map modules_outside(const Program *program) {
    Map outside = {};
    modules_reached(program->context->arena, program->root, &outside);
    return outside;
}

ProvedRuleList replaceable_filter_rules(const Program *program, ProvedRuleList rules) {
    if (!program->has_boundaries) return rules;
    Map outside = modules_outside(program);
    ProvedRuleList kept = {};
    VEC_EACH (rule, rules)
        if (rule->rule.proof->module->standard || map_get(&outside, map_key(rule->rule.proof->module)))
            VEC_PUSH(program->context->arena, &kept, *rule);
    return kept;
}

static bool is_new(Holdings *holdings, const void *thing) {
    if (map_get(&holdings->seen, map_key(thing))) return false;
    map_put(holdings->arena, &holdings->seen, map_key(thing), thing);
    return true;
}

static void hold(Holdings *holdings, const Definition *definition) {
    if (definition && !definition->module->standard && is_new(holdings, definition))
        VEC_PUSH(holdings->arena, &holdings->definitions, definition);
}

static void hold_code(Holdings *holdings, const CoreProgram *core) {
    FunctionList waiting = {};
    VEC_EACH (root, core->roots)
        if (map_get(&holdings->outside, map_key((*root)->definition->module)))
            VEC_PUSH(holdings->arena, &waiting, *root);
    while (waiting.len > 0) {
        const Function *function = VEC_POP(&waiting);
        hold(holdings, function->definition);
        VEC_EACH (block, function->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->callee && is_new(holdings, instr->callee))
                    VEC_PUSH(holdings->arena, &waiting, instr->callee);
    }
}

static void hold_claim(Holdings *holdings, const Claim *claim) {
    if (!is_new(holdings, claim)) return;
    if (claim->kind != CLAIM_FOREIGN && claim->kind != CLAIM_REWRITE) hold(holdings, claim->definition);
    VEC_EACH (unfolded, claim->unfolded)
        hold(holdings, *unfolded);
    VEC_EACH (other, claim->rests_on)
        hold_claim(holdings, *other);
}

// A law counts once code rests on it: a rule has fired, or a function's refinements were proved with it.
static Holdings find_holdings(const CoreProgram *core, const Proofs *proofs) {
    Holdings holdings = {core->context->arena, modules_outside(core->source)};
    hold_code(&holdings, core);
    VEC_EACH (claim, proofs->claims) {
        bool is_compiled =
            (*claim)->kind == CLAIM_REFINEMENTS && map_get(&holdings.seen, map_key((*claim)->definition));
        if (is_compiled || (*claim)->fired) hold_claim(&holdings, *claim);
    }
    return holdings;
}

// Rows

static void add_row(CoreProgram *core, RowKind kind, const Module *module, Symbol name, Fingerprint print,
                    const Definition *definition) {
    Arena *arena = core->context->arena;
    const char *whole =
        name ? arena_format(arena, "%s.%s", module->name->text, name->text) : module->name->text;
    VEC_PUSH(arena, &core->boundary_rows, ARENA_NEW(arena, BoundaryRow, kind, whole, print, definition));
}

static void add_code(CoreProgram *core, const Definition *definition) {
    if (definition->purpose == PURPOSE_PREDICATE || definition->purpose == PURPOSE_CLAIM) return;
    add_row(core, ROW_CODE, definition->module, definition->name,
            (Fingerprint){definition_fingerprint(core->source, definition)}, nullptr);
}

static void add_rule(CoreProgram *core, const Rewrite *rule) {
    add_row(core, ROW_CODE, rule->proof->module, rule->name,
            (Fingerprint){rule_fingerprint(core->source, rule->span, rule->proof)}, nullptr);
}

static void add_function(CoreProgram *core, const Definition *function) {
    add_row(core, ROW_FUNCTION, function->module, function->name,
            function_fingerprint(core->source, function), function);
}

static void report_shared_state(Diags *diags, const Definition *state, const Module *module) {
    Diag *diag = diag_error(diags, "not-replaceable", state->span,
                            "`%s` is state of the replaceable module `%s`, but is used outside it too",
                            state->name->text, module->name->text);
    diag_help(diag, "reach it only through the `pub` functions of `%s`", module->name->text);
}

static void describe_needs(CoreProgram *core, const Proofs *proofs, const Holdings *holdings,
                           const Module *module) {
    Map inside = {};
    modules_reached(holdings->arena, module, &inside);
    add_row(core, ROW_MODULE, module, nullptr, (Fingerprint){}, nullptr);
    VEC_EACH (it, holdings->definitions) {
        const Definition *definition = *it;
        if (!map_get(&inside, map_key(definition->module))) continue;
        if (definition->kind == DEFINITION_STATIC)
            report_shared_state(core->context->diags, definition, module);
        else if (definition->kind == DEFINITION_FOREIGN && definition->is_entry)
            add_function(core, definition);
        else
            add_code(core, definition);
    }
    VEC_EACH (rule, proofs->rules)
        if (rule->claim->fired && map_get(&inside, map_key(rule->rule.proof->module)))
            add_rule(core, &rule->rule);
}

static void describe_state(CoreProgram *core, const Definition *state) {
    Program *program = core->source;
    add_row(core, ROW_STATE, state->module, state->name, type_fingerprint(program, state->scheme.type),
            state);
    VEC_EACH (root, core->roots) {
        const Definition *upgrade = (*root)->definition;
        if (upgrade->is_upgrade && function_result(upgrade->scheme.type) == state->scheme.type)
            add_row(core, ROW_UPGRADE, state->module, state->name,
                    type_fingerprint(program, function_param(upgrade->scheme.type)), upgrade);
    }
}

static void describe_offer(CoreProgram *core, const Proofs *proofs) {
    for (uint32_t i = 0; i < core->source->modules.len; i++) {
        const Module *module = core->source->modules.items[i];
        if (module->standard) continue;
        VEC_EACH (definition, module->definitions) {
            if ((*definition)->is_entry) add_function(core, *definition);
            ((*definition)->kind == DEFINITION_STATIC ? describe_state : add_code)(core, *definition);
        }
        VEC_EACH (proof, module->proofs)
            add_code(core, *proof);
    }
    VEC_EACH (rule, proofs->rules)
        if (!rule->rule.proof->module->standard) add_rule(core, &rule->rule);
}

void replaceable_describe(CoreProgram *core, const Proofs *proofs) {
    if (core->source->is_version) describe_offer(core, proofs);
    if (!core->source->has_boundaries) return;
    Holdings holdings = find_holdings(core, proofs);
    for (uint32_t i = 0; i < core->source->modules.len; i++)
        if (core->source->modules.items[i]->is_replaceable)
            describe_needs(core, proofs, &holdings, core->source->modules.items[i]);
}

Text replaceable_seal(const Compilation *compilation, Text library) {
    const Target *target = compilation->options->target, *candidate;
    Seal seal = {emit_runtime_identity(target, compilation->options->verify), target->level,
                 .magic = SEAL_MAGIC};
    for (uint32_t level = 0; level < SEAL_TARGETS && (candidate = target_at_level(target, level)); level++)
        snprintf(seal.targets[level], sizeof seal.targets[level], "%s", candidate->name);
    Buffer file = {.arena = compilation->context->arena};
    buffer_append(&file, library);
    buffer_append(&file, (Text){(const char *)&seal, offsetof(Seal, checksum)});
    seal.checksum = seal_checksum(file.bytes, file.len);
    buffer_append(&file, (Text){(const char *)&seal.checksum, sizeof seal - offsetof(Seal, checksum)});
    return buffer_text(&file);
}
