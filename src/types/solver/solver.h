// Unknown types, and what is wanted of them.
//
// Inference never guesses early. Whatever depends on a type that is still unknown (an instance, a field, what
// a literal means, whether a call does input or output) becomes a Wanted, which waits on that unknown and is
// tried again when it is bound. Only at the end of a definition are the remaining unknowns generalised or
// given their defaults, so the order of the source does not decide what is accepted.
#pragma once

#include "types/checker.h"

typedef struct Infer Infer;
typedef struct Wanted Wanted;
typedef Vec(Wanted *) WantedList;

// The kind of an unknown that stands for an effect.
enum { ARITY_EFFECT = -3 };

// Until a definition without a signature is finished, the parameters that it gains are numbered from here,
// clear of those of its local functions.
enum { FIRST_GENERALISED = 1 << 30 };

typedef struct {
    const Type *bound; // Null while it is unknown.
    Arity arity;
    uint32_t limit; // It cannot mention parameters from this index on: they belong to an inner function.
    uint32_t birth; // The first unknown whose type it is a part of.
    bool sees_open_effect; // It may mention `IO?`, as it does not outlive the function that has one.
    WantedList waiters;
} Unknown;

// The type parameters in scope, and what their signatures grant.
typedef struct {
    NameList names;
    ArityList arities;
    ConstraintList givens; // With all their superclasses.
    bool has_open_effect;  // Some signature around here has `IO?`. Those within it mean the same one.
} Generics;

typedef enum {
    // The shapes, in the order in which they get their defaults.
    WANTED_ELEMENTS, // `subject` is a collection of `count` values of type `other`.
    WANTED_FIELD,    // `subject` is a record whose field `name` has the type `other`.
    WANTED_TEXT,     // `subject` is String or Bytes.
    WANTED_ASCII,    // `subject` is Char or U8.
    WANTED_INDEX,    // `subject` can be indexed, and gives `other`.
    WANTED_TRY,      // `subject` unwraps to `other`, and its failure is one of `result`'s.
    WANTED_INSTANCE, // `constraint` holds.
    WANTED_EFFECT,   // The effect `subject` is allowed where `other` is.
} WantedKind;

// What asked for an instance. Those that the instance itself needs share it.
typedef struct {
    Constraint constraint;
    Symbol name; // Null for a literal or a construct of the language.
    bool is_literal;
    uint32_t expansions;
} Origin;

struct Wanted {
    WantedKind kind;
    Infer *infer;
    const Generics *generics;
    Span span;
    bool settled;
    const Type *subject, *other, *result;
    Symbol name;
    uint32_t count;
    uint32_t *field; // Where the field's position goes.
    Constraint constraint;
    Origin *origin;
    const struct Frame
        *frame; // Of an effect: the function that would have it, or null for a function as a value.
};

typedef struct Solver {
    Vec(Unknown) unknowns;
    WantedList woken;
    bool settling;
    bool closes_effects; // An effect that is at least `IO?` can become no more.
    Vec(Infer *) open;   // The definitions being inferred, outermost first.
} Solver;

// unify.c

typedef enum {
    UNIFY_OK,
    UNIFY_DIFFERENT,
    UNIFY_MODES,
    UNIFY_INFINITE,
    UNIFY_ESCAPES,
    UNIFY_UNCOVERS, // A hidden type would leave the pattern that opens it.
    UNIFY_TOO_LARGE
} Unified;

const Type *fresh_of_arity(Infer *infer, Arity arity);
const Type *fresh_type(Infer *infer);
const Type *fresh_effect(Infer *infer);

// Valid until the next fresh type.
Unknown *unknown_of(const Infer *infer, const Type *type);

// The same type, with its outermost part as far as it is known.
const Type *resolve(Infer *infer, const Type *type);

// The same type, with all that is known filled in. One that is too large is reported, and becomes an error.
const Type *resolve_deep(Infer *infer, const Type *type, Span span);

// Makes two types equal.
Unified unify(Infer *infer, const Type *left, const Type *right);

// Makes a value of type `found` fit where `expected` is: as unify, but a pure function may stand for one in
// IO.
Unified subsume(Infer *infer, const Type *found, const Type *expected, Span span);

// advice/mismatch.c

// Subsumes, and reports type-mismatch if that fails.
bool expect_type(Infer *infer, const Type *found, const Type *expected, Span span);

// As the user would write it.
const char *show_type(Infer *infer, const Generics *generics, const Type *type);

// solve.c

// Tries it now, and again whenever it may make progress.
void want(Infer *infer, Wanted wanted);
void want_instance(Infer *infer, Constraint constraint, Span span, Symbol name);
void wanted_try(Wanted *wanted);
void wanted_wait(Wanted *wanted, const Type *unknown);
void solver_settle(Solver *solver);

// shapes.c

void shape_try(Wanted *wanted);

// Decides a shape that nothing else has decided.
void shape_default(Wanted *wanted);

// The position of a record's field, or false with a report.
bool record_find_field(Infer *infer, const Constructor *constructor, const AstName *name, uint32_t *position);

// entail.c

// `outer` with the parameters and the constraints of a signature, whose parameters begin with those of
// `outer`.
const Generics *generics_extend(Checker *checker, const Generics *outer, const Scheme *scheme);

void instance_try(Wanted *wanted);
void instance_report_missing(const Wanted *wanted);

// infer/generalise.c

// The generics in scope, with some parameters that a local function may come to use.
const Generics *generics_reserve(Infer *infer);

// Binds the unknowns that only `types` know of to the parameters that `inner` reserves. What is wanted of
// them, from `first_wanted` on, becomes the constraints of the scheme returned, which has no type.
Scheme generalise_local(Infer *infer, const Generics *inner, TypeList types, uint32_t first_wanted,
                        bool has_one_type);

// defaults.c

// Settles all that a group of definitions wants. With `generalise`, the unknowns in their types become the
// parameters of the scheme returned, which has no type.
Scheme solver_conclude(Infer **members, uint32_t count, bool generalise);
