#include "types/program.h"

#include "types/advice/unused.h"
#include "types/checker.h"
#include "types/editor/probing.h"
#include "types/handlers.h"
#include "types/interface/boundary.h"
#include "types/solver/solver.h"

#include <string.h>

static DataDecl *required_data(Checker *checker, const char *name) {
    return names_required(checker, SPACE_TYPES, name)->as.data;
}

static Class *required_class(Checker *checker, const char *name, Closed closed) {
    Class *class = names_required(checker, SPACE_TYPES, name)->as.class;
    class->closed = closed;
    return class;
}

static const Definition *required_value(Checker *checker, const char *name) {
    return names_required(checker, SPACE_VALUES, name)->as.definition;
}

static LanguageItems find_items(Checker *checker) {
    DataDecl *box = required_data(checker, "Box");
    box->boxed = box->is_box = true;
    required_class(checker, "Floating", CLOSED_FLOATING);
    required_class(checker, "Numeric", CLOSED_NUMERIC);
    required_class(checker, "Scalar", CLOSED_SCALAR);
    required_class(checker, "Plain", CLOSED_PLAIN);
    return (LanguageItems){
        .list = required_data(checker, "List"),
        .maybe = required_data(checker, "Maybe"),
        .result = required_data(checker, "Result"),
        .range = required_data(checker, "Range"),
        .closed_range = required_data(checker, "ClosedRange"),
        .exit_on_failure = required_value(checker, "exitOnFailure"),
        .box = box,
        .assertion = required_value(checker, "assert"),
        .decide = required_value(checker, "decide"),
        .num = required_class(checker, "Num", CLOSED_NOT),
        .fractional = required_class(checker, "Fractional", CLOSED_NOT),
        .iterable = required_class(checker, "Iterable", CLOSED_NOT),
        .lending = required_class(checker, "Lending", CLOSED_NOT),
        .drop = required_class(checker, "Drop", CLOSED_NOT),
        .integral = required_class(checker, "Integral", CLOSED_INTEGRAL),
        .append = required_value(checker, "++"),
        .text_begin = required_value(checker, "textFrom"),
        .text_append = required_value(checker, "textAppend"),
        .text_end = required_value(checker, "textEnd"),
        .equal = required_value(checker, "=="),
        .negate = required_value(checker, "negate"),
        .from_int = required_value(checker, "fromInt"),
        .from_f64 = required_value(checker, "fromF64"),
        .start = required_value(checker, "start"),
        .next = required_value(checker, "next"),
        .release = required_value(checker, "release"),
        .same_outcome = required_value(checker, "sameOutcome"),
    };
}

static void load_prelude(Checker *checker) {
    checker->gathering = true;
    const Module *prelude = module_standard(checker, checker_symbol(checker, "Prelude"));
    if (!prelude) internal_error("the standard library has no prelude");
    names_create_prelude(checker, prelude);
    checker->program->items = find_items(checker);
    declare_modules(checker);
}

static void check_module(Checker *checker, const Module *module) {
    VEC_EACH (instance, module->scope->instances) {
        instance_check_supers(checker, *instance);
        instance_check_defaults(checker, *instance);
    }
    VEC_EACH (definition, module->definitions) {
        if (!(*definition)->is_recalled) definition_check(checker, *definition);
        if ((*definition)->kind == DEFINITION_STATIC) check_static(checker, *definition);
    }
    VEC_EACH (proof, module->proofs)
        definition_check(checker, *proof);
    contracts_check(checker, module);
}

static const Definition *find_main(Checker *checker, const Module *root) {
    const Entity *entity = names_get(&root->scope->names, SPACE_VALUES, checker_symbol(checker, "main"));
    if (!entity) return nullptr;
    Definition *main = entity->as.definition;
    if (!main->state->has_scheme) definition_check(checker, main);
    const Scheme *scheme = &main->scheme;
    bool may_fail = scheme->type->data == checker->program->items.result;
    const Type *success = may_fail ? scheme->type->args.items[1] : scheme->type;
    bool fits = scheme->type == checker->builtin->integer
                || (success == checker->builtin->unit && scheme->effect->has_io);
    if (fits && may_fail && scheme->params.len == 0 && !scheme->type->has_error)
        main_check_failure(checker, main);
    if (scheme->type->has_error || (fits && main->kind == DEFINITION_FUNCTION && scheme->params.len == 0))
        return main;
    Diag *diag =
        diag_error(checker->diags, "main-type", main->span,
                   "`main` must be defined with the type `IO ()`, `IO (Result e ())`, `IO Int` or `Int`");
    const char *shown = type_show(checker->arena, scheme->type, scheme->params);
    bool is_applied = shown[0] != '(' && strchr(shown, ' ');
    if (scheme->effect->has_io) shown = arena_format(checker->arena, is_applied ? "IO (%s)" : "IO %s", shown);
    diag_primary(diag, "its type is `%s`", shown);
    if (may_fail)
        diag_help(diag, "name the type of the failure and end with `Ok ()`, as in `IO (Result String ())`");
    if (scheme->type->kind == TYPE_FUNCTION) diag_help(diag, "the program's arguments come from `getArgs`");
    return main;
}

Program *program_declare(Context *context, const Target *target, const AstModule *root, ModuleLoader loader) {
    return program_declare_probed(context, target, root, loader, nullptr, nullptr);
}

Program *program_declare_probed(Context *context, const Target *target, const AstModule *root,
                                ModuleLoader loader, Probe *probe, Mentions *mentions) {
    Arena *arena = context->arena;
    Types *types = types_create(context, target->pointer_size);
    Program *program = ARENA_NEW(arena, Program, .context = context, .target = target, .types = types);
    Checker *checker = program->checker = ARENA_NEW(
        arena, Checker, .program = program, .arena = arena, .diags = context->diags, .types = types,
        .builtin = types_builtin(types), .layouts = layouts_create(arena, types, target), .loader = loader);
    checker->solver = ARENA_NEW(arena, Solver);
    checker->probe = probe;
    checker->mentions = mentions;

    load_prelude(checker);
    Symbol name = root->name.symbol ? root->name.symbol : checker_symbol(checker, "Main");
    program->root = source_get(context->sources, root->source)->standard
                        ? module_standard(checker, name)
                        : module_load(checker, root, name, false);
    declare_modules(checker);
    boundaries_declare(program);
    return program;
}

void program_check_bodies(Program *program) {
    Checker *checker = program->checker;
    Map taken_symbols = {};
    if (program->root->standard) program_standard_module(program, program->root->name);
    VEC_EACH (module, program->modules) {
        if ((*module)->standard) continue;
        if (!(*module)->cached) check_module(checker, *module);
        if (!checker->has_exported) declare_exports(checker, *module, &taken_symbols);
        if (!(*module)->cached) unused_report_module(checker, *module);
    }
    if (!checker->has_exported) handlers_declare(program);
    checker->has_exported = true;
    if (!program->is_version) program->main = find_main(checker, program->root);
}

bool definition_is_closed(const Definition *definition) {
    const AstBinding *binding = definition->state->binding;
    if (!binding || !(binding->signature || definition->instance) || definition->scheme.params.len)
        return false;
    for (const Type *type = definition->scheme.type; type->kind == TYPE_FUNCTION;
         type = function_result(type))
        if (function_param(type)->kind == TYPE_FUNCTION
            || type_builtin(function_param(type)) == BUILTIN_SLICE)
            return false;
    return true;
}

const char *definition_qualified_name(Arena *arena, const Definition *definition) {
    if (definition->foreign.is_indirect) return definition->name->text;
    return arena_format(arena, "%s.%s", definition->module->name->text, definition->name->text);
}

Span definition_body_span(const Definition *definition) {
    return definition->state->binding ? definition->state->binding->span : definition->span;
}

void program_note_read(Program *program, const Definition *definition) {
    const Module *module = definition->module;
    if (!module->standard && module != program->reads.reader)
        map_put(program->context->arena, &program->reads.bodies, map_key(module), module);
}

void program_note_read_all(Program *program) {
    VEC_EACH (module, program->modules)
        if (!(*module)->standard)
            map_put(program->context->arena, &program->reads.bodies, map_key(*module), *module);
}

const Lambda *program_body(Program *program, const Definition *definition) {
    program_note_read(program, definition);
    definition_check(program->checker, (Definition *)definition);
    return definition->state->body;
}

const Module *program_declare_standard(Program *program, Symbol name) {
    return module_standard(program->checker, name);
}

const Module *program_standard_module(Program *program, Symbol name) {
    Module *module = (Module *)module_standard(program->checker, name);
    if (!module || module->examined) return module;
    module->examined = true;
    check_module(program->checker, module);
    return module;
}

void program_export(Program *program, Definition *definition, const char *symbol) {
    definition->symbol = checker_symbol(program->checker, symbol);
    definition->implicit_export = false;
    if (!definition->scheme.effect->has_io)
        definition_widen(program->checker, definition, type_arrows(definition->scheme.type));
}
