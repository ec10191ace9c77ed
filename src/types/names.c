#include "types/names.h"

#include "syntax/container.h"
#include "syntax/macro.h"
#include "types/advice/habits.h"
#include "types/advice/unused.h"
#include "types/checker.h"
#include "types/editor/probing.h"

#include <ctype.h>
#include <string.h>

// Each search reads every name in scope, so a file of nothing but unknown names would take quadratic time.
enum { MAX_SUGGESTION_SEARCHES = 200 };

Entity *names_get(const Names *names, Space space, Symbol name) {
    return map_get(&names->by_name[space], name->id);
}

Diag *report_duplicate(Diags *diags, const char *what, Symbol name, Span first, Span again) {
    if (first.source == again.source && first.start > again.start)
        return report_duplicate(diags, what, name, again, first);
    Diag *diag = diag_error(diags, "duplicate-name", again, "the %s `%s` is defined twice", what, name->text);
    diag_primary(diag, "defined again here");
    if (first.source) diag_label(diag, first, "first defined here");
    diag_help(diag, "rename one of them");
    return diag;
}

static Entity *insert(Checker *checker, Names *names, Space space, Entity *entity) {
    const Entity *known = names_get(names, space, entity->name);
    if (known) {
        const char *what = space == SPACE_TYPES                ? "type"
                           : known->kind == ENTITY_CONSTRUCTOR ? "constructor"
                                                               : "name";
        report_duplicate(checker->diags, what, entity->name, known->span, entity->span);
        return nullptr;
    }
    map_put(checker->arena, &names->by_name[space], entity->name->id, entity);
    VEC_PUSH(checker->arena, &names->in_order[space], entity);
    return entity;
}

Entity *names_add(Checker *checker, Names *names, Space space, Entity entity) {
    entity.fixity = DEFAULT_FIXITY;
    return insert(checker, names, space, arena_copy(checker->arena, &entity, sizeof entity));
}

const char *name_show(Arena *arena, const AstName *name) {
    if (!name->qualifier) return name->symbol->text;
    return arena_format(arena, "%s.%s", name->qualifier->text, name->symbol->text);
}

// The prelude

static Entity *supply(Checker *checker, Space space, const char *name, Entity entity) {
    entity.name = checker_symbol(checker, name);
    entity.is_public = true;
    Entity *added = names_add(checker, &checker->prelude, space, entity);
    if (!added) internal_error("the prelude defines `%s`, which the compiler supplies", name);
    return added;
}

static void supply_constructor(Checker *checker, const char *name, const DataDecl *data, uint32_t tag,
                               AstFixity fixity) {
    Entity entity = {.kind = ENTITY_CONSTRUCTOR, .as.constructor = &data->constructors.items[tag]};
    supply(checker, SPACE_VALUES, name, entity)->fixity = fixity;
}

static void supply_values(Checker *checker) {
    static const struct {
        const char *name;
        Intrinsic intrinsic;
        AstFixity fixity;
    } intrinsics[] = {
        {"&&", INTRINSIC_AND, {AST_INFIX_RIGHT, 3}},
        {"||", INTRINSIC_OR, {AST_INFIX_RIGHT, 2}},
        {"==>", INTRINSIC_IMPLIES, {AST_INFIX_RIGHT, 1}},
        {"$", INTRINSIC_APPLY, {AST_INFIX_RIGHT, 0}},
        {".", INTRINSIC_COMPOSE, {AST_INFIX_RIGHT, 9}},
        {"..<", INTRINSIC_RANGE, {AST_INFIX_NONE, 4}},
        {"..=", INTRINSIC_CLOSED_RANGE, {AST_INFIX_NONE, 4}},
        {"share", INTRINSIC_SHARE, {AST_INFIX_LEFT, 9}},
        {"drop", INTRINSIC_DROP, {AST_INFIX_LEFT, 9}},
        {"forget", INTRINSIC_FORGET, {AST_INFIX_LEFT, 9}},
        {"FunPtr.of", INTRINSIC_FUN_PTR, {AST_INFIX_LEFT, 9}},
        {"FunPtr.call", INTRINSIC_FUN_PTR_CALL, {AST_INFIX_LEFT, 9}},
    };
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++) {
        Entity entity = {.kind = ENTITY_INTRINSIC, .as.intrinsic = intrinsics[i].intrinsic};
        supply(checker, SPACE_VALUES, intrinsics[i].name, entity)->fixity = intrinsics[i].fixity;
    }
    const DataDecl *boolean = checker->builtin->boolean->data;
    supply_constructor(checker, "False", boolean, TAG_FALSE, DEFAULT_FIXITY);
    supply_constructor(checker, "True", boolean, TAG_TRUE, DEFAULT_FIXITY);
    supply_constructor(checker, "otherwise", boolean, TAG_TRUE, DEFAULT_FIXITY);
    const DataDecl *list = names_required(checker, SPACE_TYPES, "List")->as.data;
    supply_constructor(checker, ":", list, 1, (AstFixity){AST_INFIX_RIGHT, 5});
}

static void supply_types(Checker *checker) {
    const BuiltinTypes *builtin = checker->builtin;
    VEC_EACH (data, builtin->named)
        supply(checker, SPACE_TYPES, (*data)->name->text,
               (Entity){.kind = ENTITY_DATA, .as.data = (DataDecl *)*data});
    Alias *bytes = ARENA_NEW(checker->arena, Alias, .type = builtin->bytes, .effect = builtin->pure);
    supply(checker, SPACE_TYPES, "Bytes", (Entity){.kind = ENTITY_ALIAS, .as.alias = bytes});
    supply(checker, SPACE_TYPES, "IO", (Entity){.kind = ENTITY_IO});
    supply(checker, SPACE_TYPES, "IO?", (Entity){.kind = ENTITY_IO});
    supply(checker, SPACE_TYPES, "Ref", (Entity){.kind = ENTITY_BORROW, .as.mode = MODE_REF});
    supply(checker, SPACE_TYPES, "Mut", (Entity){.kind = ENTITY_BORROW, .as.mode = MODE_INOUT});
}

static void add_to_prelude(Checker *checker, const Module *module) {
    for (Space space = 0; space < SPACE_COUNT; space++)
        VEC_EACH (entity, module->scope->names.in_order[space])
            if ((*entity)->is_public) insert(checker, &checker->prelude, space, *entity);
}

void names_create_prelude(Checker *checker, const Module *prelude) {
    checker->prelude_module = prelude;
    supply_types(checker);
    supply_values(checker);
    add_to_prelude(checker, prelude);
    VEC_EACH (import, prelude->scope->imports)
        if (import->module) add_to_prelude(checker, import->module);
}

static const Entity *prelude_find_any(const Checker *checker, Space space, Symbol name) {
    const ModuleScope *scope = checker->prelude_module->scope;
    const Entity *found = names_get(&checker->prelude, space, name);
    if (!found) found = names_get(&scope->names, space, name);
    VEC_EACH (import, scope->imports)
        if (!found && import->module) found = names_get(&import->module->scope->names, space, name);
    return found;
}

const Entity *names_required(Checker *checker, Space space, const char *name) {
    const Entity *entity = prelude_find_any(checker, space, checker_symbol(checker, name));
    if (!entity) internal_error("the prelude does not declare `%s`", name);
    return entity;
}

// Finding

// What a search came across. Only `found` alone is a success.
typedef struct {
    const Entity *found, *rival, *private;
    const Module *found_in, *rival_in, *private_in;
    const AstContainer *container; // What the qualifier names, if it is no module.
    bool knows_qualifier;
    bool doubtful; // It looked where an error may have swallowed the name.
    Suggestion *nearest;
} Search;

static void offer_names(Suggestion *nearest, const Names *names, Space space, bool private_too) {
    if (!nearest) return;
    VEC_EACH (entity, names->in_order[space])
        if (private_too || (*entity)->is_public) suggestion_offer(nearest, (*entity)->name->text);
}

const Entity *names_offered(const Module *module, Space space, Symbol name) {
    const Entity *own = names_get(&module->scope->names, space, name);
    const Entity *passed_on = names_get(&module->scope->reexports, space, name);
    return passed_on ? passed_on : own;
}

static void search_module(Search *search, const Module *module, Space space, Symbol name, bool private_too) {
    search->doubtful |= module->scope->ast->incomplete;
    offer_names(search->nearest, &module->scope->names, space, private_too);
    if (!private_too) offer_names(search->nearest, &module->scope->reexports, space, false);
    const Entity *entity =
        private_too ? names_get(&module->scope->names, space, name) : names_offered(module, space, name);
    if (entity && entity->from_outside && !private_too) entity = entity->from_outside;
    if (!entity || entity == search->found) return;
    if (!entity->is_public && !private_too) {
        search->private = entity;
        search->private_in = module;
    } else if (!search->found || (search->found_in->standard && !module->standard)) {
        search->found = entity;
        search->found_in = module;
        search->rival = nullptr;
    } else if (search->found_in->standard == module->standard) {
        search->rival = entity;
        search->rival_in = module;
    }
}

static bool brings_unqualified(const Import *import, Space space, Symbol name) {
    if (import->written->qualified) return false;
    if (!import->written->has_list) return true;
    const Entity *entity = import->module ? names_offered(import->module, space, name) : nullptr;
    bool listed = map_get(&import->listed, name->id)
                  || (entity && entity->owner && map_get(&import->listed, entity->owner->id));
    return listed != import->written->hiding;
}

// As `Door.step` is. An operator may have a dot too.
static bool is_container_member(Checker *checker, const Module *module, const Entity *entity) {
    const char *name = entity->name->text, *dot = strchr(name, '.');
    if (!dot) return false;
    Symbol prefix = symbol_intern(checker->program->context->symbols, (Text){name, (size_t)(dot - name)});
    return container_find(module->scope->ast, (AstName){.symbol = prefix});
}

static void reexport(Checker *checker, const Module *module, const Import *import, Space space,
                     Entity *entity) {
    // An abstract type's constructors come along only so that naming one is explained.
    bool is_abstract = entity->kind == ENTITY_CONSTRUCTOR && entity->as.constructor->data->is_abstract;
    if ((!entity->is_public && !is_abstract) || !brings_unqualified(import, space, entity->name)) return;
    // Members are sought in their container's own module, so they come only if it does.
    if (is_container_member(checker, import->module, entity)) return;
    const Entity *rival = names_offered(module, space, entity->name);
    if (rival == entity || (rival && is_abstract)) return;
    if (!rival || !rival->is_public) {
        map_put(checker->arena, &module->scope->reexports.by_name[space], entity->name->id, entity);
        VEC_PUSH(checker->arena, &module->scope->reexports.in_order[space], entity);
        return;
    }
    Diag *diag = diag_error(checker->diags, "duplicate-name", import->written->span,
                            "`%s` would offer `%s` twice", module->name->text, entity->name->text);
    diag_label(diag, rival->span, "this is the other one");
    diag_help(diag, "list the names to offer, or leave this one out with `hiding (%s)`", entity->name->text);
}

static const Module *home_of_relayed(const Module *module, Symbol name, bool is_macro) {
    VEC_EACH (relayed, module->scope->relayed)
        if (relayed->name == name && relayed->is_macro == is_macro) return relayed->home;
    return nullptr;
}

static bool offers_own(Checker *checker, const Module *module, Relayed relayed) {
    const AstModule *ast = module->scope->ast;
    if (relayed.is_macro) {
        const AstMacro *macro = macro_declared(checker->program->context->symbols, ast, relayed.name->text);
        return macro && macro->is_public;
    }
    const AstContainer *container = container_find(ast, (AstName){.symbol = relayed.name});
    return container && container->is_public;
}

static void relay(Checker *checker, const Module *module, const Import *import, Relayed relayed) {
    if (!brings_unqualified(import, SPACE_TYPES, relayed.name)) return;
    const Module *rival = offers_own(checker, module, relayed)
                              ? module
                              : home_of_relayed(module, relayed.name, relayed.is_macro);
    if (!rival) VEC_PUSH(checker->arena, &module->scope->relayed, relayed);
    if (!rival || rival == relayed.home) return;
    Diag *diag = diag_error(checker->diags, "duplicate-name", import->written->span,
                            "`%s` would offer `%s` twice", module->name->text, relayed.name->text);
    diag_note(diag, "the other one is declared in `%s`", rival->name->text);
    diag_help(diag, "list the names to offer, or leave this one out with `hiding (%s)`", relayed.name->text);
}

void names_add_reexports(Checker *checker, const Module *module, const Import *import) {
    const ModuleScope *source = import->module->scope;
    VEC_EACH (macro, source->ast->macros)
        if ((*macro)->is_public)
            relay(checker, module, import,
                  (Relayed){checker_symbol(checker, (*macro)->name), import->module, true});
    VEC_EACH (container, source->ast->containers)
        if ((*container)->is_public)
            relay(checker, module, import, (Relayed){(*container)->name.symbol, import->module});
    VEC_EACH (relayed, source->relayed)
        relay(checker, module, import, *relayed);
    const Names *sources[] = {&import->module->scope->names, &import->module->scope->reexports};
    for (size_t i = 0; i < 2; i++)
        for (Space space = 0; space < SPACE_COUNT; space++)
            VEC_EACH (entity, sources[i]->in_order[space])
                reexport(checker, module, import, space, *entity);
}

static void search_import(Search *search, const Import *import, Space space, Symbol name, bool private_too) {
    if (import->module)
        search_module(search, import->module, space, name, private_too);
    else
        search->doubtful = true;
}

static void search_prelude(Search *search, const Checker *checker, Space space, Symbol name) {
    offer_names(search->nearest, &checker->prelude, space, false);
    search->found = names_get(&checker->prelude, space, name);
}

static void search_unqualified(Search *search, Checker *checker, const Module *module, Space space,
                               Symbol name) {
    search_module(search, module, space, name, true);
    if (search->found) return;
    VEC_EACH (import, module->scope->imports) {
        // A constructor of a type listed in a failed import cannot be told from a mistake.
        if (!import->module && isupper((unsigned char)name->text[0])) search->doubtful = true;
        if (brings_unqualified(import, space, name)) search_import(search, import, space, name, false);
    }
    if (search->found) return;
    if (module->standard && space == SPACE_TYPES && symbol_is(name, "Self")) name = module->name;
    search_prelude(search, checker, space, name);
    if (search->found || space != SPACE_TYPES) return;
    const Module *namesake = module_standard(checker, name);
    if (namesake) search->found = names_get(&namesake->scope->names, space, name);
}

static bool is_imported_as(const Import *import, Symbol qualifier) {
    return import->written->module.symbol == qualifier || import->written->alias.symbol == qualifier;
}

static void search_container(Search *search, Checker *checker, const Module *owner, Space space,
                             AstName member, bool private_too) {
    const Module *home = private_too ? nullptr : home_of_relayed(owner, member.qualifier, false);
    if (home) owner = home;
    const AstContainer *container = container_find(owner->scope->ast, (AstName){.symbol = member.qualifier});
    search->doubtful |= owner->scope->ast->incomplete;
    if (!container) return;
    search->container = container;
    search_module(search, owner, space, checker_symbol(checker, name_show(checker->arena, &member)),
                  private_too);
}

// `Door.step` or `Lib.Door.step`, where `Door` is an `fsm`, a `sup` or an `app`.
static void search_members(Search *search, Checker *checker, const Module *module, Space space,
                           AstName member) {
    const char *qualifier = member.qualifier->text, *dot = strrchr(qualifier, '.');
    Symbol owner =
        dot ? symbol_intern(checker->program->context->symbols, (Text){qualifier, (size_t)(dot - qualifier)})
            : nullptr;
    if (dot) member.qualifier = checker_symbol(checker, dot + 1);
    if (!owner || owner == module->own_name) search_container(search, checker, module, space, member, true);
    if (search->container || member.generated) return;
    VEC_EACH (import, module->scope->imports)
        if (import->module
            && (owner ? is_imported_as(import, owner) : brings_unqualified(import, space, member.qualifier)))
            search_container(search, checker, import->module, space, member, false);
}

static void search_qualified(Search *search, Checker *checker, const Module *module, Space space,
                             const AstName *name) {
    Symbol qualifier = name->qualifier, symbol = name->symbol;
    bool private_too = module->standard || name->generated;
    search->knows_qualifier = true;
    if (name->generated && symbol_is(qualifier, "Prelude")) {
        search->found = prelude_find_any(checker, space, symbol);
        return;
    }
    Search members = {};
    if (!module->standard) search_members(&members, checker, module, space, *name);
    search->container = members.container;
    if (members.found || members.private) {
        *search = members;
        return;
    }
    // A user's `List.cinch` still reaches the library's `List`, for the names that it does not define.
    if (qualifier == module->own_name && !name->generated) search_module(search, module, space, symbol, true);
    if (search->found) return;

    bool imported = false;
    VEC_EACH (import, module->scope->imports) {
        if (!is_imported_as(import, qualifier) || name->generated) continue;
        imported = true;
        search_import(search, import, space, symbol, module->standard);
    }
    if (imported) return;

    if (symbol_is(qualifier, "Prelude")) {
        search_prelude(search, checker, space, symbol);
    } else if (symbol_is(qualifier, "FunPtr") && space == SPACE_VALUES
               && (symbol_is(symbol, "of") || symbol_is(symbol, "call"))) {
        search->found = names_required(checker, space, symbol_is(symbol, "of") ? "FunPtr.of" : "FunPtr.call");
    } else {
        bool hidden = symbol_is(qualifier, "Primitive") && !private_too;
        const Module *standard = hidden ? nullptr : module_standard(checker, qualifier);
        if (standard) search_module(search, standard, space, symbol, private_too);
        search->knows_qualifier = standard || qualifier == module->own_name;
        search->doubtful |= !standard && members.doubtful;
    }
}

// A name in a macro's template means what the same expansion declared, or else what it does beside the macro.
static const Module *module_of_name(const Checker *checker, const Module *module, Space space,
                                    const AstName *name) {
    const MacroExpansion *expansion = span_expansion(checker->program->context->sources, name->span);
    if (!expansion) return module;
    const Entity *own = name->qualifier ? nullptr : names_get(&module->scope->names, space, name->symbol);
    const Module *home = map_get(&checker->modules_by_source, expansion->home);
    return !home || (own && own->span.source == name->span.source) ? module : home;
}

static Search search_for(Checker *checker, const Module *module, Space space, const AstName *name,
                         Suggestion *nearest) {
    module = module_of_name(checker, module, space, name);
    Search search = {.nearest = nearest};
    if (name->qualifier)
        search_qualified(&search, checker, module, space, name);
    else
        search_unqualified(&search, checker, module, space, name->symbol);
    return search;
}

const Entity *names_find(Checker *checker, const Module *module, Space space, const AstName *name) {
    Search search = search_for(checker, module, space, name, nullptr);
    probe_see_entity(checker, name, search.found);
    unused_see_name(checker, module, name, search.found, search.found_in);
    if (search.found && !name->generated && span_expansion(checker->program->context->sources, name->span))
        map_put(checker->arena, &checker->template_names, map_key_pair(name->span.source, name->span.start),
                ARENA_NEW(checker->arena, TemplateName, name->symbol, space, search.found, search.found_in));
    return search.rival ? nullptr : search.found;
}

const Entity *names_resolve(Checker *checker, const Module *module, Space space, const AstName *name) {
    const Entity *entity = names_find(checker, module, space, name);
    if (!entity) names_report(checker, module, space, name, (Suggestion){.wanted = name->symbol->text});
    return entity;
}

// Reports

static Diag *report_ambiguous(Checker *checker, const Search *search, const AstName *name) {
    const char *text = name->symbol->text, *first = search->found_in->name->text,
               *second = search->rival_in->name->text;
    Diag *diag = diag_error(checker->diags, "ambiguous-name", name->span,
                            "`%s` is imported from both `%s` and `%s`", text, first, second);
    diag_help(diag, "write `%s.%s` or `%s.%s`", first, text, second, text);
    return diag;
}

static Diag *report_private(Checker *checker, const Entity *entity, const Module *owner, Span use) {
    Diag *diag = diag_error(checker->diags, "private-name", use, "`%s` is private to the module `%s`",
                            entity->name->text, owner->name->text);
    if (entity->kind == ENTITY_CONSTRUCTOR && entity->as.constructor->data->is_abstract) {
        diag_help(diag, "`%s` is abstract: use the functions that `%s` offers", entity->owner->text,
                  owner->name->text);
        return diag;
    }
    if (owner->standard) return diag;
    diag_label(diag, entity->span, "declared here without `pub`");
    diag_help(diag, "start the declaration of `%s` with `pub`",
              (entity->owner ? entity->owner : entity->name)->text);
    return diag;
}

static Diag *report_qualifier(Checker *checker, const Module *module, const AstName *name) {
    const char *qualifier = name->qualifier->text;
    Diag *diag =
        diag_error(checker->diags, "unknown-module", name->span, "no module `%s` is in scope", qualifier);
    Suggestion nearest = {.wanted = qualifier};
    VEC_EACH (import, module->scope->imports) {
        const AstImport *written = import->written;
        suggestion_offer(&nearest, (written->alias.symbol ? written->alias : written->module).symbol->text);
    }
    const char *best = module_nearest_standard(checker, nearest);
    const Entity *bare = names_get(&module->scope->names, SPACE_VALUES, name->symbol);
    if (bare && bare->owner == name->qualifier)
        diag_suggest(diag, name->span, name->symbol->text);
    else if (best)
        diag_suggest(diag, name->span, arena_format(checker->arena, "%s.%s", best, name->symbol->text));
    else
        diag_help(diag, "if it is a module of yours, add `import %s`", qualifier);
    return diag;
}

// Null unless the name was meant for a container's. `sup` and `app` are how one of those names another.
static Diag *report_member(Checker *checker, const Search *search, const AstName *name) {
    const char *qualifier = name->qualifier->text, *member = name->symbol->text;
    if (symbol_is(name->symbol, "sup") || symbol_is(name->symbol, "app"))
        return diag_error(checker->diags, "unknown-name", name->span, "there is no `%s %s`", member,
                          qualifier);
    if (!search->container) return nullptr;
    Diag *diag = diag_error(checker->diags, "unknown-name", name->span, "`%s %s` has no `%s`",
                            container_keyword(search->container->kind), qualifier, member);
    diag_label(diag, search->container->name.span, "declared here");
    diag_note(diag, search->container->kind == CONTAINER_FSM
                        ? "it has its states and events, `State`, `Event`, `initial`, `step` and `isTerminal`"
                        : "it has `run`");
    return diag;
}

// Haskell's prelude has many names that are qualified here.
static bool suggest_qualified(Checker *checker, Diag *diag, const Module *module, Space space,
                              const AstName *name) {
    static const char *const likely[] = {"List", "Array", "String", "Maybe", "Map", "Int", "F64", "Char"};
    Vec(const Module *) candidates = {};
    VEC_EACH (import, module->scope->imports)
        if (import->module) VEC_PUSH(checker->arena, &candidates, import->module);
    for (size_t i = 0; i < sizeof likely / sizeof *likely && !checker->gathering; i++) {
        const Module *standard = module_standard(checker, checker_symbol(checker, likely[i]));
        if (standard) VEC_PUSH(checker->arena, &candidates, standard);
    }
    VEC_EACH (candidate, candidates) {
        const Entity *entity = names_get(&(*candidate)->scope->names, space, name->symbol);
        if (!entity || !entity->is_public) continue;
        diag_suggest(diag, name->span,
                     arena_format(checker->arena, "%s.%s", (*candidate)->name->text, name->symbol->text));
        return true;
    }
    return false;
}

static const char *describe(Space space, Symbol name) {
    if (space == SPACE_TYPES) return "type";
    if (isupper((unsigned char)name->text[0])) return "constructor";
    return symbol_is_operator(name) ? "operator" : "name";
}

static const char *known_synonym(Checker *checker, const Module *module, Space space, AstName name) {
    Symbol written = name.symbol;
    const char *synonym;
    for (size_t i = 0; (synonym = habits_synonym(checker->arena, written, i)); i++) {
        name.symbol = checker_symbol(checker, synonym);
        if (search_for(checker, module, space, &name, nullptr).found) break;
    }
    return synonym;
}

void names_advise_operation(Checker *checker, Diag *diag, const Module *module, Symbol type, AstName field) {
    field.qualifier = type;
    const char *function = search_for(checker, module, SPACE_VALUES, &field, nullptr).found
                               ? field.symbol->text
                               : known_synonym(checker, module, SPACE_VALUES, field);
    if (function)
        diag_help(diag, "operations are functions, as in `%s.%s x`", type->text, function);
    else
        diag_help(diag, "there are no methods: call a function, or take the value apart with a pattern");
}

static const DataDecl *owner_of_field(const Module *module, Symbol name, bool sees_private) {
    VEC_EACH (data, module->data)
        VEC_EACH (constructor, (*data)->constructors)
            VEC_EACH (field, constructor->fields)
                if (field->name == name && (sees_private || ((*data)->is_public && !(*data)->is_abstract)))
                    return *data;
    return nullptr;
}

// Helps if the unknown value is the name of a type or of a field.
static bool advise_on_other_meaning(Checker *checker, Diag *diag, const Module *module, const AstName *name) {
    const char *text = name->symbol->text;
    const Entity *type = search_for(checker, module, SPACE_TYPES, name, nullptr).found;
    if (type && type->kind != ENTITY_CLASS) {
        diag_help(diag, "`%s` is a type, and a type follows two colons: `x :: %s`", text, text);
        if (type->kind == ENTITY_DATA && type->as.data->bits)
            diag_help(diag, "to convert a number, write `%s.from x`", text);
        return true;
    }
    const DataDecl *owner = owner_of_field(module, name->symbol, true);
    VEC_EACH (import, module->scope->imports)
        if (!owner && import->module) owner = owner_of_field(import->module, name->symbol, false);
    if (owner)
        diag_help(diag, "`%s` is a field of `%s`, and no function: write `x.%s`", text, owner->name->text,
                  text);
    return owner;
}

Diag *names_report(Checker *checker, const Module *module, Space space, const AstName *name,
                   Suggestion nearest) {
    bool suggests = checker->suggestions++ < MAX_SUGGESTION_SEARCHES;
    Search search = search_for(checker, module, space, name, suggests ? &nearest : nullptr);
    if (search.rival) return report_ambiguous(checker, &search, name);
    if (search.private) return report_private(checker, search.private, search.private_in, name->span);
    if (search.doubtful && checker->diags->errors > 0) return nullptr;
    Diag *of_member = name->qualifier ? report_member(checker, &search, name) : nullptr;
    if (of_member) return of_member;
    if (name->qualifier && !search.knows_qualifier) return report_qualifier(checker, module, name);

    const char *what = describe(space, name->symbol);
    if (name->qualifier) {
        Diag *diag = diag_error(checker->diags, "unknown-name", name->span, "the module `%s` has no %s `%s`",
                                name->qualifier->text, what, name->symbol->text);
        const char *best = known_synonym(checker, module, space, *name);
        if (!best) best = nearest.best;
        if (best)
            diag_suggest(diag, name->span,
                         arena_format(checker->arena, "%s.%s", name->qualifier->text, best));
        return diag;
    }
    Diag *diag =
        diag_error(checker->diags, "unknown-name", name->span, "unknown %s `%s`", what, name->symbol->text);
    diag_primary(diag, "not found in this scope");
    if (nearest.looks_same)
        diag_note(
            diag,
            "a name in scope looks the same, but is other code points: save the files in Unicode's form NFC");
    if (suggests && space == SPACE_VALUES && advise_on_other_meaning(checker, diag, module, name)) {
        diag_suggest(diag, name->span, nearest.best);
        return diag;
    }
    if (habits_advise(diag, name->symbol, name->span)) return diag;
    if (suggests && !suggest_qualified(checker, diag, module, space, name))
        diag_suggest(diag, name->span, nearest.best);
    return diag;
}

// A container brings all of its members, whichever are listed.
static void check_container_member(Checker *checker, const Import *import, const AstMember *member) {
    const Module *home = home_of_relayed(import->module, member->owner, false);
    if (!home) home = import->module;
    const AstContainer *container = container_find(home->scope->ast, (AstName){.symbol = member->owner});
    if (!container || home->scope->ast->incomplete) return;
    Symbol name = checker_symbol(
        checker, arena_format(checker->arena, "%s.%s", member->owner->text, member->name.symbol->text));
    if (names_offered(home, SPACE_VALUES, name) || names_offered(home, SPACE_TYPES, name)) return;
    Diag *diag =
        diag_error(checker->diags, "unknown-name", member->name.span, "`%s %s` has no `%s`",
                   container_keyword(container->kind), member->owner->text, member->name.symbol->text);
    diag_help(diag, "write `%s` alone, which brings them all", member->owner->text);
}

// A type brings all of its constructors, whichever are listed. Some of the library's types are the prelude's.
static void check_member(Checker *checker, const Import *import, const AstMember *member) {
    const ModuleScope *scope = import->module->scope;
    const Entity *owner = names_offered(import->module, SPACE_TYPES, member->owner);
    const Names *sources[] = {&scope->names, &scope->reexports};
    if (!owner && import->module->standard) {
        owner = names_get(&checker->prelude, SPACE_TYPES, member->owner);
        sources[1] = &checker->prelude;
    }
    if (!owner) check_container_member(checker, import, member);
    if (!owner || !owner->is_public || scope->ast->incomplete) return;
    Suggestion nearest = {.wanted = member->name.symbol->text};
    for (size_t i = 0; i < 2; i++)
        VEC_EACH (it, sources[i]->in_order[SPACE_VALUES]) {
            const Entity *entity = *it;
            Symbol type =
                entity->kind == ENTITY_CONSTRUCTOR ? entity->as.constructor->data->name : entity->owner;
            if (type != member->owner) continue;
            if (entity->name == member->name.symbol) {
                if (!entity->is_public) report_private(checker, entity, import->module, member->name.span);
                return;
            }
            suggestion_offer(&nearest, entity->name->text);
        }
    for (uint32_t tag = 0; owner->kind == ENTITY_DATA && tag < owner->as.data->constructors.len; tag++)
        VEC_EACH (field, owner->as.data->constructors.items[tag].fields) {
            if (!field->name || owner->as.data->is_abstract) continue;
            if (field->name == member->name.symbol) return;
            suggestion_offer(&nearest, field->name->text);
        }
    Diag *diag = diag_error(
        checker->diags, "unknown-name", member->name.span, "`%s` has no %s `%s`", member->owner->text,
        owner->kind == ENTITY_CLASS ? "method" : "constructor or field", member->name.symbol->text);
    diag_suggest(diag, member->name.span, nearest.best);
    if (!nearest.best) diag_help(diag, "write `%s` alone, which brings them all", member->owner->text);
}

void names_check_import(Checker *checker, const Import *import) {
    VEC_EACH (member, import->written->members)
        check_member(checker, import, member);
    const ModuleScope *scope = import->module->scope;
    VEC_EACH (name, import->written->names) {
        const Entity *entity = names_offered(import->module, SPACE_TYPES, name->symbol);
        if (!entity) entity = names_offered(import->module, SPACE_VALUES, name->symbol);
        if (entity && !entity->is_public) report_private(checker, entity, import->module, name->span);
        if (entity || scope->ast->incomplete || container_find(scope->ast, *name)
            || map_get(&scope->ast->macros_by_name, name->symbol->id)
            || home_of_relayed(import->module, name->symbol, true)
            || home_of_relayed(import->module, name->symbol, false))
            continue;
        if (import->module->standard && names_get(&checker->prelude, SPACE_TYPES, name->symbol)) continue;

        Diag *diag = diag_error(checker->diags, "unknown-name", name->span, "the module `%s` has no `%s`",
                                import->module->name->text, name->symbol->text);
        Suggestion nearest = {.wanted = name->symbol->text};
        for (Space space = 0; space < SPACE_COUNT; space++) {
            offer_names(&nearest, &scope->names, space, false);
            offer_names(&nearest, &scope->reexports, space, false);
        }
        diag_suggest(diag, name->span, nearest.best);
    }
}
