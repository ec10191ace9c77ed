#include "types/interface/boundary.h"

#include "types/assertion.h"
#include "types/checker.h"
#include "types/layout.h"

static Diag *refuse(Program *program, const Definition *definition, const char *problem,
                    const char *obstacle) {
    return diag_error(program->context->diags, "not-replaceable", definition->span, "`%s` %s%s",
                      definition->name->text, problem, obstacle);
}

void modules_reached(Arena *arena, const Module *module, Map *found) {
    if (module->standard || map_get(found, map_key(module))) return;
    map_put(arena, found, map_key(module), module);
    VEC_EACH (import, module->imports)
        if (!(*import)->is_replaceable) modules_reached(arena, *import, found);
}

// Its caller takes what it lends to be still its own alone.
static bool lends_allocation(Program *program, const Type *type) {
    for (; type->kind == TYPE_FUNCTION; type = function_result(type))
        if (type->mode == MODE_INOUT
            && layout_of(program->checker->layouts, type_erase_effects(program->types, function_param(type)))
                   ->counted)
            return true;
    return false;
}

static bool can_cross(Program *program, const Definition *function) {
    if (function->scheme.type->has_error) return false;
    const char *obstacle = function_fingerprint(program, function).obstacle;
    if (!obstacle && function->scheme.params.len) obstacle = "a type variable";
    if (!obstacle && function->unique_params) obstacle = "a `unique` parameter";
    if (!obstacle && lends_allocation(program, function->scheme.type))
        obstacle = "an `inout` parameter with an allocation";
    if (obstacle)
        diag_help(
            refuse(program, function, "is `pub` in a replaceable module, but its type has ", obstacle),
            "pass and return plain values of fixed types, or move it to a module that both sides import");
    return !obstacle;
}

static bool is_entry(const Definition *definition) {
    return definition->is_public && definition->kind == DEFINITION_FUNCTION && !definition->purpose
           && !definition->instance && !definition->class;
}

static void check_state(Program *program, const Module *module) {
    VEC_EACH (definition, module->definitions) {
        const char *obstacle = (*definition)->kind == DEFINITION_STATIC
                                   ? type_fingerprint(program, (*definition)->scheme.type).obstacle
                                   : nullptr;
        if (obstacle)
            diag_help(refuse(program, *definition, "is the state of a replaceable module, but its type has ",
                             obstacle),
                      "keep plain data in it");
    }
}

static bool has_state_of(const Program *program, const Map *modules, const Type *type) {
    VEC_EACH (module, program->modules)
        VEC_EACH (definition, (*module)->definitions)
            if ((*definition)->kind == DEFINITION_STATIC && (*definition)->scheme.type == type
                && map_get(modules, map_key(*module)))
                return true;
    return false;
}

static Diag *warn_idle(Program *program, const Definition *upgrade, const char *reason, const char *detail) {
    return diag_warning(program->context->diags, "idle-upgrade", upgrade->span,
                        "this upgrade will not run, since %s%s", reason, detail);
}

// The runtime shares state that is unchanged, and otherwise takes the first upgrade that accepts it.
static void check_upgrade_runs(Program *program, const Definition *upgrade) {
    const Type *type = upgrade->scheme.type;
    Fingerprint from = type_fingerprint(program, function_param(type));
    Fingerprint to = type_fingerprint(program, function_result(type));
    if (from.obstacle) {
        diag_help(warn_idle(program, upgrade, "no state has ", from.obstacle),
                  "start from the very type that the static had");
        return;
    }
    if (from.shape == to.shape && from.facts == to.facts) {
        diag_help(warn_idle(program, upgrade, "its two types have one representation", ""),
                  "the names of types do not count: rename a field, or give the old type its refinements");
        return;
    }
    for (Definition **other = upgrade->module->definitions.items; *other != upgrade; other++) {
        const Type *rival = (*other)->scheme.type;
        if (!(*other)->is_upgrade || rival->has_error || function_result(rival) != function_result(type))
            continue;
        Fingerprint taken = type_fingerprint(program, function_param(rival));
        if (taken.shape != from.shape || (taken.facts && taken.facts != from.facts)) continue;
        Diag *diag = warn_idle(program, upgrade, "an earlier one takes the same state", "");
        diag_label(diag, (*other)->span, "this one runs");
        diag_help(diag, "remove one of them, or put first the one whose old type has refinements");
        return;
    }
}

static void check_upgrade(Program *program, const Map *modules, const Definition *upgrade) {
    const Type *type = upgrade->scheme.type;
    if (type->has_error) return;
    if (upgrade->arity == 1 && has_state_of(program, modules, function_result(type))) {
        check_upgrade_runs(program, upgrade);
        return;
    }
    Diag *diag = diag_error(program->context->diags, "not-replaceable", upgrade->span,
                            upgrade->arity == 1 ? "no `static var` has the type that this upgrade gives"
                                                : "a migration has one parameter");
    diag_help(diag,
              "write `upgrade Old to New where migrate old = ...`, where `New` is the type of the state");
}

// Judges the module, and marks the functions that can be entered from outside.
static void check_replaceable(Program *program, const Module *module) {
    Map modules = {};
    modules_reached(program->context->arena, module, &modules);
    VEC_EACH (definition, module->definitions)
        (*definition)->is_entry = is_entry(*definition) && can_cross(program, *definition);
    for (uint32_t i = 0; i < program->modules.len; i++) {
        const Module *part = program->modules.items[i];
        if (!map_get(&modules, map_key(part))) continue;
        check_state(program, part);
        VEC_EACH (definition, part->definitions)
            if ((*definition)->is_upgrade) check_upgrade(program, &modules, *definition);
        VEC_EACH (import, part->scope->imports)
            if (import->written->replaceable)
                diag_help(diag_error(program->context->diags, "not-replaceable", import->written->span,
                                     "this is a part of the replaceable module `%s` already",
                                     module->name->text),
                          "import it plainly, and replace the two together");
    }
}

static const Type *with_io(Types *types, const Type *type) {
    const Type *result = function_result(type);
    bool is_last = result->kind != TYPE_FUNCTION;
    return type_function(types, type->mode, function_param(type), is_last ? result : with_io(types, result),
                         is_last ? types_builtin(types)->io : function_effect(type));
}

static void make_proxy(Program *program, Entity *entity) {
    Arena *arena = program->context->arena;
    const Definition *entry = entity->as.definition;
    Definition *proxy = arena_copy(arena, entry, sizeof *entry);
    proxy->kind = DEFINITION_FOREIGN;
    proxy->id = program->checker->definition_count++;
    proxy->symbol = entry->name;
    proxy->attributes =
        (AstAttributes){assertions_of(arena, program, entry), .no_return = entry->attributes.no_return};
    if (entry->scheme.type->kind == TYPE_FUNCTION)
        proxy->scheme.type = with_io(program->types, entry->scheme.type);
    else
        proxy->scheme.effect = types_builtin(program->types)->io;
    while (proxy->foreign.params.len < entry->arity)
        VEC_PUSH(arena, &proxy->foreign.params, FOREIGN_RETAIN);
    Entity *seen = arena_copy(arena, entity, sizeof *entity);
    seen->as.definition = proxy;
    entity->from_outside = seen;
}

static void check_imports(Program *program, const Module *importer) {
    VEC_EACH (import, importer->scope->imports) {
        const Module *module = import->module;
        if (!module || module->is_replaceable == import->written->replaceable) continue;
        Diag *diag = diag_error(program->context->diags, "not-replaceable", import->written->span,
                                module->standard ? "`%s` is a part of the standard library"
                                                 : "`%s` is imported as `replaceable` elsewhere",
                                module->name->text);
        diag_help(diag, module->standard ? "import it plainly" : "say so in every import of it");
    }
}

void boundaries_declare(Program *program) {
    VEC_EACH (module, program->modules)
        VEC_EACH (import, (*module)->scope->imports)
            if (import->written->replaceable && import->module && !import->module->standard)
                ((Module *)import->module)->is_replaceable = program->has_boundaries = true;
    for (uint32_t i = 0; i < program->modules.len; i++) {
        const Module *module = program->modules.items[i];
        check_imports(program, module);
        if (!module->is_replaceable) continue;
        check_replaceable(program, module);
        VEC_EACH (entity, module->scope->names.in_order[SPACE_VALUES])
            if ((*entity)->kind == ENTITY_DEFINITION && (*entity)->as.definition->is_entry)
                make_proxy(program, *entity);
    }
}

void boundary_enclose(Program *program) {
    program->is_version = true;
    check_replaceable(program, program->root);
}
