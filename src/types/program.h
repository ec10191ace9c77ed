// Type checking: from a root file to the declarations and typed bodies of a whole program.
//
// Modules are loaded as names call for them. The user's modules are checked whole; a standard definition's
// body is checked when it is first asked for, so a program pays only for the part of the library that it
// uses.
//
// The library's rules differ from the user's:
//   - Its modules may import each other in cycles, and see each other's private names when qualified.
//   - Every definition has a signature.
//   - `Prelude` is made of the modules that Prelude.cinch imports, whose `pub` names are in scope everywhere.
//     Each of them, and every other standard module, sees them all without importing.
//   - The module `Primitive`, `foreign import prim`, `#[track-caller]` and the attributes of AstLaunch
//     are for the library alone.
//   - A type that has its module's name is in scope everywhere. Only `pub` shows its constructors and fields.
//   - In a module named for a built-in number type, `Self` is that type.
//   - An instance's head may be a bare variable under a closed signature: `instance Numeric a => Num a`.
//   - An instance stands in the module of its type or of its signature, or in the prelude.
#pragma once

#include "syntax/ast.h"
#include "target/target.h"
#include "types/tree.h"

typedef struct {
    const AstModule *ast; // Null if there is none.
    Symbol name;          // As in Module.
} FoundModule;

typedef struct {
    void *user;
    // The library's parsed module of that dotted name, or null. A missing module is not reported here.
    const AstModule *(*load_standard)(void *user, Symbol name);
    // The library's module names in order, then null: for suggestions.
    const char *(*standard_name)(void *user, size_t index);
    // The user's module that an import in that source means.
    FoundModule (*find)(void *user, SourceId importer, Symbol name);
    const Package *(*package_of)(void *user, SourceId source);
} ModuleLoader;

// What the prelude must declare, because the language's own constructs mean it.
typedef struct {
    const DataDecl *list;         // data List a = Nil | Cons a (List a)
    const DataDecl *maybe;        // data Maybe a = Nothing | Just a
    const DataDecl *result;       // data Result e a = Err e | Ok a
    const DataDecl *range;        // record Range a, with the fields `start` and `end`: the value of `a ..< b`
    const DataDecl *closed_range; // The same with `first` and `last`: the value of `a ..= b`
    const DataDecl *box;          // data Box a = Box a, which the compiler boxes

    const Definition *exit_on_failure;    // Show e => Result e () -> IO (), for a `main` that gives a Result.
    const Definition *assertion, *decide; // The checks that safety assertions count.

    const Class *num; // Has `fromInt :: Int -> a`, for literals of other than built-in types, and `negate`.
    const Class *fractional; // Has `fromF64 :: F64 -> a`.
    const Class *iterable; // Iterable c s a | c -> s a; `start :: c -> s`; `next :: c -> inout s -> Maybe a`
    const Class *drop;     // `release :: a -> IO ()`
    const Class *lending;  // The collections whose elements `for` may lend.
    // Closed, with no methods but with any superclasses: Integral, Floating, Numeric (both), Scalar (those
    // and Char), and Plain (what every bit pattern fits: numbers, and Fixed and repr records of them).
    const Class *integral;

    // "a\{x}b" is `do var t = textFrom "a"; textAppend &t x; textAppend &t "b"; textEnd
    // t`, where `textAppend :: Show a => inout T -> a -> ()` adds a String or a Char as it is, and others as
    // shown.
    const Definition *text_begin, *text_append, *text_end;
    const Definition *append, *equal, *negate, *from_int, *from_f64, *start, *next, *release;
    // What `==` means in a claim.
    const Definition *same_outcome;
} LanguageItems;

// The checker itself supplies `&&`, `||`, `$`, `.`, `:`, `..<`, `otherwise`, `share`, `drop`, `forget`,
// `FunPtr.of`, `FunPtr.call` and the type `Bytes`. An ambiguous type defaults to Int or F64 if it is a
// number, else to ().

// What verdicts have rested on, beside the declarations that each module imports. The cache takes these after
// each stage, and judges a module again when one of them changes.
typedef struct {
    Map bodies;           // The user's modules of which a body has been read.
    const Module *reader; // Null, or the module that is going through its own bodies, which does not count.
    Map searchers;        // The modules for which the declarations of every module have been searched.
} Reads;

typedef struct {
    Context *context;
    const Target *target;
    Types *types;
    LanguageItems items;
    const Module *root;
    const Definition *main; // Null where the root has none.
    Vec(const Module *)
        modules;            // The user's come after those that they import. It grows as bodies are checked.
    Vec(DataDecl *) hidden; // See hidden.h.
    Reads reads;
    Map ending_loops;          // By source and start: the `while` loops under jpl that are proved to end.
    const struct World *world; // Null unless the program is a component.
    bool has_boundaries;       // It imports a replaceable module.
    bool is_freestanding;      // It has no C library.
    bool is_version;           // It is one, and has no `main`.
    struct Checker *checker;
} Program;

// Whether its values may be made, shared and freed by code that was compiled apart from it.
static inline bool program_is_open(const Program *program) {
    return program->has_boundaries || program->is_version;
}

// Loads and declares every module. Never null. Errors go to the context's diagnostics, and one definition's
// do not stop the others' checks.
Program *program_declare(Context *context, const Target *target, const AstModule *root, ModuleLoader loader);

// Checks the bodies of the user's modules that are not `cached`. It may be called again when fewer are.
void program_check_bodies(Program *program);

// A closed function is one whose callers are judged by its contract alone. It has a signature, no type
// parameters, and no parameter that could be a lent slice or a closure.
bool definition_is_closed(const Definition *definition);

// Such as `List.map`.
const char *definition_qualified_name(Arena *arena, const Definition *definition);

// Its equations, or its name if it has none.
Span definition_body_span(const Definition *definition);

// Notes that a verdict may rest on the definition's body. program_body and lower_body do so.
void program_note_read(Program *program, const Definition *definition);

// The same for every body, as when all the program's closures are searched.
void program_note_read_all(Program *program);

// The body of a function or a static; null if it, or a declaration that it uses, has an error.
const Lambda *program_body(Program *program, const Definition *definition);

// Loads a standard module, and checks none of its bodies; null if there is none.
const Module *program_declare_standard(Program *program, Symbol name);

// Loads a standard module and checks it whole, and so marks it `examined`; null if there is none.
const Module *program_standard_module(Program *program, Symbol name);

// Makes a checked function an entry of the program, which takes all of its arguments at once.
void program_export(Program *program, Definition *definition, const char *symbol);
