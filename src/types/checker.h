// What the parts of the type checker share.
//
// A module goes through three steps. Loading gives each declaration a name and an empty shell.
// Declaring fills the shells, for a batch of modules at once since they may mention each other. Both are in
// declare/. Then each body is inferred on its own (infer/infer.h).
#pragma once

#include "base/components.h"
#include "types/layout.h"
#include "types/names.h"

typedef enum { BODY_UNCHECKED, BODY_CHECKING, BODY_CHECKED } BodyProgress;

typedef struct DefinitionState {
    const AstBinding *binding; // Null unless it has equations.
    const AstForeign *foreign; // Of an import.
    const AstGlobal *global;   // Of a static or a register.
    bool has_scheme;           // Otherwise its type is still to be inferred.
    BodyProgress progress;
    struct Infer *infer; // While it is being checked.
    const Lambda *body;
    uint32_t local_count;
    const AstScheme *signature;        // May be null.
    const AstProof *proof;             // May be null.
    const AstBinding *unwritten_proof; // Of a law: what stands for an instance's proof if it has none.
    bool has_open_result;    // Its written type ends in `()`, for want of the type that its body has.
    uint32_t written_params; // The arrows of its signature, if it is refined.
    NodeList methods_named;  // Of a default: the indices of its own signature's methods that it names.
    const struct Contract *contract; // Null until it is asked for.
} DefinitionState;

struct Checker {
    Program *program;
    Arena *arena;
    Diags *diags;
    Types *types;
    const BuiltinTypes *builtin;
    Layouts *layouts;
    ModuleLoader loader;

    Map user_modules, standard_modules; // By name.
    Map modules_by_source;
    Vec(const Module *) loading; // The chain of imports being followed.
    Vec(Module *) undeclared;
    bool gathering; // A module loaded now joins `undeclared` and is declared with it.

    const Module *prelude_module;
    Names prelude;
    uint32_t definition_count;
    uint32_t suggestions; // Searches made for "did you mean", which are rationed.
    bool has_ghost_types;
    bool has_broken_data, has_exported;
    Map predicates;            // From a predicate as written to its Definition.
    Map constructor_contracts; // From a Constructor.
    Map template_names;        // To a TemplateName, from its source and its offset.
    Map template_locals;       // By source and name.
    struct Solver *solver;
    struct Probe *probe;       // May be null.
    struct Mentions *mentions; // Likewise.
};

static inline Symbol checker_symbol(const Checker *checker, const char *text) {
    return symbol_of(checker->program->context->symbols, text);
}

// declare/module.c

// Names the declarations of a module, and loads what it imports.
Module *module_load(Checker *checker, const AstModule *ast, Symbol name, bool standard);

// A module of the library, declared unless a batch is being gathered. Null if there is none.
const Module *module_standard(Checker *checker, Symbol name);

// The best of `nearest` and the library's module names.
const char *module_nearest_standard(const Checker *checker, Suggestion nearest);

// One that is for the prover is listed apart from the code, or not at all.
Definition *module_add_for(Checker *checker, Module *module, Purpose purpose, Symbol name, Span span);

// Gives a definition its equations.
void definition_set_binding(Definition *definition, const AstBinding *binding);

// Gives a definition its written type, and with it the arity that the type and the equations call for.
void definition_set_scheme(Definition *definition, Scheme scheme);

// declare/declare.c

// Reads a signature whose parameters and result may be refined.
Scheme declare_signature(Checker *checker, Definition *definition, NameList names, ArityList arities,
                         const AstScheme *written);

// Fills the shells of every module that has been loaded since the last call.
void declare_modules(Checker *checker);

// declare/data.c

void declare_fields(Checker *checker, const Module *module);

// Decides which of some new types are boxed and which are broken, and refuses those that have no finite
// layout.
void declare_recursion(Checker *checker, Module **modules, uint32_t module_count);

// Whether the type mentions a broken declaration, or holds an error.
bool type_is_broken(const Checker *checker, const Type *type);

// declare/class.c

void declare_classes(Checker *checker, const Module *module);
void declare_superclasses_acyclic(Checker *checker, const Module *module);
void declare_instances(Checker *checker, Module *module);

// Warns of defaults that the instance leaves to call each other.
void instance_check_defaults(Checker *checker, const Instance *instance);

// declare/foreign.c

void declare_import(Checker *checker, Definition *definition);
void declare_global(Checker *checker, Definition *definition);
void check_static(Checker *checker, const Definition *variable);

// Whether any bytes are a value of the type. With `needs_repr`, each record in it must have a stated layout.
bool fits_every_pattern(Types *types, const Type *type, bool needs_repr);

// Gives C symbols to a module's exports, whose bodies have been checked.
void declare_exports(Checker *checker, const Module *module, Map *taken_symbols);

// infer/definition.c

// Infers the body, if it has not been, and the type too where none is written.
void definition_check(Checker *checker, Definition *definition);

// Reports the superclasses that an instance's types lack.
// A `main` that gives a Result shows its failure, which needs an instance.
void main_check_failure(Checker *checker, const Definition *main);

void instance_check_supers(Checker *checker, const Instance *instance);

// contract.c

// Checks every predicate, claim and rewrite of a module.
void contracts_check(Checker *checker, const Module *module);

// infer/eta.c

// Gives a checked body at least `arity` parameters, as far as its type has arrows.
void definition_widen(Checker *checker, Definition *definition, uint32_t arity);
