// Declarations, with their names resolved: modules, types, classes, instances and definitions.
#pragma once

#include "base/map.h"
#include "syntax/ast.h"
#include "types/package.h"
#include "types/type.h"

typedef struct Class Class;
typedef struct Definition Definition;
typedef struct Instance Instance;
typedef struct Lambda Lambda;
typedef struct Module Module;

// The kind of a type: how many arguments it still takes, or that it is a number such as the 4 of `Fixed 4
// U8`.
typedef int32_t Arity;
enum { ARITY_NUMBER = -1, ARITY_UNKNOWN = -2 };
typedef Vec(Arity) ArityList;

typedef struct {
    Symbol name; // Null where the field is positional.
    Span span;
    const Type *type; // In terms of the declaration's parameters.
    AstAttributes attributes;
    uint32_t first_bit, bit_count; // Of a bit-field.
} Field;

typedef struct {
    Symbol name;
    Span span;
    const DataDecl *data;
    uint32_t tag; // Its position in the declaration.
    Vec(Field) fields;
    Vec(DataDecl *) hidden; // See hidden.h.
    AstAmount value;        // What stands for it in memory, where that is not its position.
} Constructor;

typedef struct {
    const Class *class;
    TypeList args;
} Constraint;

typedef Vec(Constraint) ConstraintList;

struct DataDecl {
    Symbol name;
    Span span;
    const Module *module; // Null for a built-in type or a tuple.
    NameList params;
    ArityList arities;
    Vec(Constructor) constructors;
    AstAttributes attributes;
    Builtin builtin;
    const Target *target; // What it stands for, if it is from type_of_target.
    uint32_t bits;        // Of a number or a Char.
    bool is_signed;
    bool is_abstract; // It is public, but its constructors and fields are not.
    bool is_public, is_record, is_tuple, is_unique, is_box;
    bool is_synchronised; // Of a cell: the library guards it, so threads may share it. It is on no cycle.
    bool is_refined;      // Some field has a refinement.
    const AstTypeDecl *written; // Null for a built-in type.
    bool boxed;                 // Constructors with fields live in nodes: it is recursive, or it is Box.
    bool broken;                // It, or a type that it mentions, has an error. No checked body uses it.
    uint64_t indirect_params;   // Those whose values never lie within its own bytes, a bit each.

    // Of a hidden type.
    const Constructor *hider;
    Symbol variable;
    ConstraintList constraints; // It is the parameter after its own.
    bool needs_witness;
    const DataDecl *opened; // Of a pattern's copy: the original.
    uint32_t birth;         // Of such a copy: no unknown before this one may mention it.
};

const char *constraint_show(Arena *arena, Constraint constraint, NameList names);

// `forall params. constraints => type`.
typedef struct {
    NameList params;
    ArityList arities;
    ConstraintList constraints;
    const Type *type;
    const Type *effect; // Of naming it: IO for a definition of type `IO a`, whose `type` is then `a`.
    bool has_using;     // Its first parameter is a capability, which a call may leave out.
} Scheme;

// With its arrow and a space after that, or empty.
const char *context_show(Arena *arena, ConstraintList context, NameList names);
const char *scheme_show(Arena *arena, Scheme scheme);

// Sets of built-in types, which are signatures that no instance declaration extends.
typedef enum {
    CLOSED_NOT,
    CLOSED_INTEGRAL,
    CLOSED_FLOATING,
    CLOSED_NUMERIC,
    CLOSED_SCALAR,
    CLOSED_PLAIN
} Closed;

typedef Vec(Instance *) InstanceList;

// What the language calls a signature.
struct Class {
    Symbol name;
    Span span;
    const Module *module;
    NameList params;
    ArityList arities;
    uint64_t determined; // The parameters that the others determine, a bit each.
    ConstraintList supers;
    Vec(Definition *) methods;
    InstanceList all_instances;
    Map instances; // To an InstanceList, from the DataDecl of their first deciding argument, or from null.
    Closed closed;
    bool is_public;
    bool broken; // It, or an instance of it, has an error, so a method or an instance may only seem to be
                 // missing.
};

struct Instance {
    Span span;
    const Module *module;
    NameList params;
    ArityList arities;
    ConstraintList context;
    Constraint head;
    Vec(Definition *) methods; // In the signature's order; null where the default serves.
    Closed blanket;            // The set that it covers, if its head is a variable under a closed signature.
    bool derived;
};

typedef enum {
    DEFINITION_FUNCTION,  // Has a body. With no parameters and no effect it is a constant.
    DEFINITION_METHOD,    // Of a signature: instance_resolve finds the function that it stands for.
    DEFINITION_PRIMITIVE, // `symbol` names a row of core/primitive.def.
    DEFINITION_FOREIGN,   // `symbol` is the C function.
    DEFINITION_STATIC,    // `static var`: its body is its first value.
    DEFINITION_REGISTER,  // A volatile value at `address`.
} DefinitionKind;

// What C does with a parameter or a result that holds an allocation.
typedef enum {
    FOREIGN_UNSTATED,
    FOREIGN_BORROW,
    FOREIGN_CONSUME,
    FOREIGN_RETAIN,
    FOREIGN_ALIAS,
    FOREIGN_PRODUCE,
} ForeignContract;

typedef struct {
    Vec(ForeignContract) params;
    ForeignContract result;
    Symbol free_function; // The C function that frees what `produce` returns.
    bool variadic;
    bool is_from_world;    // It is `foreign import wit`, and `symbol` names the world's function.
    uint32_t fixed_params; // Of a variadic function: those before the `...`.
    bool is_address;       // It is `"&symbol"`, and stands for a RawPtr to that.
    bool is_indirect;      // Made for a `FunPtr.call`: it calls its first argument with the others.
    const char *header;    // The C header that it is checked against, or null.
} ForeignSignature;

// A definition at some types.
typedef struct {
    const Definition *definition;
    TypeList type_args; // One for each of its scheme's parameters.
} Reference;

// Only code is ever run. The rest is for the prover, and is called ghost.
typedef enum {
    PURPOSE_CODE,
    PURPOSE_PREDICATE, // A refinement, a measure or a pattern.
    PURPOSE_CLAIM,     // A predicate in which `==` compares outcomes.
    PURPOSE_PROOF,
    PURPOSE_ASSUMPTION,
} Purpose;

// What a `foreign import prover` of the library's stands for.
typedef enum {
    FORM_NONE,
    FORM_SAME_OUTCOME, // Of two thunks: both trap, or both give the same value.
    // Each of these takes a lambda last, which is never run.
    FORM_INVARIANT,
    FORM_MEASURE,
    FORM_PROVE,
    FORM_VALUE,
    FORM_OLD, // What it captures is as it was on entry.
    FORM_FORALL,
    FORM_EXISTS,

    FORM_COUNT,
    FORM_ORDER,
    FORM_UNBOUNDED, // Arithmetic on `Integer`: `symbol` names the primitive.
} ProverForm;

struct Definition {
    DefinitionKind kind;
    Symbol name; // An instance's method is named like `Show.List.show`.
    Span span;   // Of its name, in its signature if it has one.
    const Module *module;
    uint32_t id; // Dense within the program.
    Scheme scheme;
    uint32_t arity;         // The parameters of its equations, or the arrows of a foreign type.
    uint64_t unique_params; // Those declared `unique`, a bit each.
    AstAttributes attributes;
    bool is_public;
    bool has_assembly;               // Known once its body is checked.
    const MacroExpansion *expansion; // The use of a macro that made or changed it; may be null.
    bool is_generated;               // By `deriving`, or for an `fsm`, a `sup` or an `app`.
    bool is_upgrade;
    bool is_recalled; // Its body is checked and lowered only on demand: see recall.h.
    bool is_sealed; // Its body cannot matter to its callers in a modular program: see driver/cache/modular.h.
    bool is_entry;  // Of a replaceable module; or, if it is foreign, what stands for one. See boundary.h.
    Purpose purpose;
    ProverForm form;
    bool is_detection;                     // An import that only a `case` may call: see infer/capability.c.
    bool is_refined;                       // It has a contract: see contract.h.
    bool is_justification, is_replacement; // Of a rewrite.
    Reference implements; // Of an instance's method or a default: the signature's method, at its own types.

    // The C symbol of an import or an export; null for others. A root module's `pub` function whose type can
    // cross to C has its own name here, with `implicit_export` set.
    Symbol symbol;
    bool implicit_export;
    ForeignSignature foreign;
    uint64_t address;
    const char *address_symbol; // Null unless the linker gives a register its address.

    const Class *class; // Of a method.
    uint32_t method_index;
    Definition *default_method;
    const Instance *instance; // Of an instance's method.

    struct DefinitionState *state; // The type checker's own.
};

struct Module {
    Symbol name; // Unlike any other of the user's: where two packages have a `Util`, it is as in `shop.Util`.
    Symbol own_name;        // As it is imported.
    const Package *package; // Null in the library, and without a project.
    SourceId source;
    bool standard;
    bool is_replaceable;
    bool cached; // Its bodies passed in an earlier run, so like the library's they are read only on demand.
    Vec(const Module *) imports;
    AstAttributes attributes;
    bool examined;                 // A standard module that is checked and proved whole, as the user's are.
    Vec(const DataDecl *) data;    // In source order.
    Vec(Definition *) definitions; // Instances' methods and defaults too.
    Vec(Definition *) proofs;      // And assumptions, and instances' proofs of laws.
    struct ModuleScope *scope;     // The type checker's own.
};

static inline bool has_named_fields(const Constructor *constructor) {
    return constructor->fields.len > 0 && constructor->fields.items[0].name;
}

static inline bool constructor_find_field(const Constructor *constructor, Symbol name, uint32_t *position) {
    for (*position = 0; *position < constructor->fields.len; ++*position)
        if (constructor->fields.items[*position].name == name) return true;
    return false;
}

// A record of bit-fields. It has one more field than was written: the last, which no program can name, and
// holds the rest of its word.
static inline bool type_is_bits(const Type *type) {
    return type->kind == TYPE_DATA && type->data->attributes.repr.word_bits;
}

// A union has one more too: all of its bytes. Core reads and writes that field alone, so to every pass the
// others are one place.
static inline bool type_is_union(const Type *type) {
    return type->kind == TYPE_DATA && type->data->attributes.repr.is_union;
}

static inline uint32_t written_field_count(const Constructor *constructor) {
    const AstRepr *repr = &constructor->data->attributes.repr;
    return constructor->fields.len - (repr->word_bits || repr->is_union);
}

static inline bool type_is_unbounded(const Type *type) {
    return type->data && type->data->attributes.ghost.present;
}

static inline bool type_is_boxed(const Type *type) {
    return type->kind == TYPE_DATA && type->data->boxed;
}
