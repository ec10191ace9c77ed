// Top-level names: what each module declares, and what a name means where it is written.
//
// An unqualified name is sought in the module itself, then in its imports (the user's before the library's),
// then in the prelude. So a name that the library gains never changes the meaning of a program.
//
// Reports: unknown-name, unknown-module, private-name, ambiguous-name and duplicate-name.
#pragma once

#include "base/suggest.h"
#include "types/contract.h"

typedef struct Checker Checker;

// The names that are forms of the language rather than functions.
typedef enum {
    INTRINSIC_AND,
    INTRINSIC_OR,
    INTRINSIC_IMPLIES,
    INTRINSIC_APPLY,
    INTRINSIC_COMPOSE,
    INTRINSIC_CLOSED_RANGE,
    INTRINSIC_RANGE,
    INTRINSIC_SHARE,
    INTRINSIC_DROP,
    INTRINSIC_FORGET,
    INTRINSIC_FUN_PTR,
    INTRINSIC_FUN_PTR_CALL,
} Intrinsic;

typedef struct {
    const AstType *written;
    const Module *module;
    NameList params;
    ArityList arities;
    const Type *type, *effect; // Null until it is first expanded.
    bool expanding, is_refined;
} Alias;

typedef enum {
    ENTITY_DEFINITION,
    ENTITY_CONSTRUCTOR,
    ENTITY_INTRINSIC,
    ENTITY_DATA,
    ENTITY_ALIAS,
    ENTITY_CLASS,
    ENTITY_IO,
    ENTITY_BORROW, // `Ref` or `Mut`.
} EntityKind;

typedef struct Entity {
    EntityKind kind;
    Symbol name;
    Symbol
        owner; // The type of a constructor or the signature of a method, which brings it along in an import.
    Span span;
    bool is_public;
    AstFixity fixity;
    const struct Entity *from_outside; // Null, or what other modules see in its place.
    union {
        Definition *definition;
        const Constructor *constructor;
        Intrinsic intrinsic;
        DataDecl *data;
        Alias *alias;
        Class *class;
        Mode mode;
    } as;
} Entity;

static const AstFixity DEFAULT_FIXITY = {AST_INFIX_LEFT, 9};

typedef enum { SPACE_VALUES, SPACE_TYPES, SPACE_COUNT } Space;

typedef struct {
    Map by_name[SPACE_COUNT];
    Vec(Entity *) in_order[SPACE_COUNT];
} Names;

typedef struct {
    const AstImport *written;
    const Module *module; // Null if it could not be loaded.
    Map listed;
} Import;

// A macro or a container that a `pub` import brings. Neither is an entity.
typedef struct {
    Symbol name;
    const Module *home;
    bool is_macro;
} Relayed;

typedef struct ModuleScope {
    const AstModule *ast;
    Names names;
    Names reexports; // What its `pub` imports bring. No name is also in `names`, unless it is private there.
    Vec(Relayed) relayed;
    Vec(Import) imports;
    Vec(DataDecl *) data;   // One for each of the tree's types; null for an alias.
    Vec(Alias *) aliases;   // Likewise, but null for all else.
    Vec(Class *) classes;   // One for each of its signatures.
    InstanceList instances; // Those without errors.
    RewriteList rewrites;   // Once they are asked for.
    Map named;              // What it names, of each module: see unused.h.
    bool has_rewrites;
    bool loading; // Its imports are being loaded.
} ModuleScope;

// What a name in a macro's template was found to mean.
typedef struct {
    Symbol symbol;
    Space space;
    const Entity *entity;
    const Module *owner; // Null for the prelude.
} TemplateName;

Entity *names_get(const Names *names, Space space, Symbol name);

// Null, with a report, if the name is taken.
Entity *names_add(Checker *checker, Names *names, Space space, Entity entity);

// Fills the prelude: what the compiler supplies, and the public names of `prelude` and its imports.
void names_create_prelude(Checker *checker, const Module *prelude);

// One of the prelude's names, private or not, which the language itself depends on.
const Entity *names_required(Checker *checker, Space space, const char *name);

// Null unless the name means exactly one thing. It may load a standard module.
const Entity *names_find(Checker *checker, const Module *module, Space space, const AstName *name);

// Says why names_find failed. `nearest` may already hold a suggestion from among the local names. Returns
// null where an error elsewhere already explains it.
Diag *names_report(Checker *checker, const Module *module, Space space, const AstName *name,
                   Suggestion nearest);

// For `xs.len`: names the function of the type's standard module that was meant, if there is one.
void names_advise_operation(Checker *checker, Diag *diag, const Module *module, Symbol type, AstName field);

// names_find, with a report if it fails.
const Entity *names_resolve(Checker *checker, const Module *module, Space space, const AstName *name);

// What another module finds there: a public name before a private one. May be null.
const Entity *names_offered(const Module *module, Space space, Symbol name);

void names_add_reexports(Checker *checker, const Module *module, const Import *import);

// Reports the names in an import's list that its module does not offer.
void names_check_import(Checker *checker, const Import *import);

// The name as written, with its qualifier.
const char *name_show(Arena *arena, const AstName *name);

Diag *report_duplicate(Diags *diags, const char *what, Symbol name, Span first, Span again);
