// Attributes: what `#[...]` annotations mean once they have been validated.
//
// One table, in attribute.c, gives each attribute's name, arguments, places and class. The parser
// validates against it and stores the decoded result in the tree, so no later stage reads an
// attribute's text. An invalid attribute is reported and left out.
//
// Reports: unknown-attribute, misplaced-attribute, duplicate-attribute, attribute-argument and
//          repr-conflict, wherever the syntax alone decides. Left to later stages: an alignment
//          below the natural one, and a decision that is only partly weighted.
#pragma once

#include "base/source.h"
#include "base/vec.h"

typedef enum {
    ATTRIBUTE_SEMANTIC,  // Changes representation or behaviour, so it belongs to the interface.
    ATTRIBUTE_HINT,      // Changes speed alone.
    ATTRIBUTE_ASSERTION, // A claim that the compiler checks.
    ATTRIBUTE_TOOLING,   // Has no effect.
} AttributeClass;

// An attribute that is either there or not.
typedef struct {
    bool present;
    Span span;
} AstFlag;

// An attribute that carries one number.
typedef struct {
    bool present;
    uint64_t value;
    Span span;
} AstAmount;

enum { AST_WEIGHT_COLD = 0, AST_WEIGHT_UNLIKELY = 1, AST_WEIGHT_LIKELY = 2000 };

// `weight(n)`, or one of its wrappers `likely`, `unlikely` and `cold`.
typedef struct {
    bool present;
    uint32_t value;
    Span span;
} AstWeight;

typedef enum { AST_INLINE_DEFAULT, AST_INLINE_HINT, AST_INLINE_ALWAYS, AST_INLINE_NEVER } AstInline;

// A function's part in running code on other threads. Only the library and lowering give one. Every pass but
// code generation takes such a call for an ordinary one, and from LAUNCH_ONCE on, none may inline it.
typedef enum {
    LAUNCH_NONE,
    LAUNCH_TASKS,  // `#[tasks]`: the functions that it is given run as tasks.
    LAUNCH_ONCE,   // `#[runs-once]`: only one piece of a split calls it.
    LAUNCH_JOIN,   // It does nothing, at the end of a `threads`, with all that its threads have borrowed.
    LAUNCH_THREAD, // The body of a `spawn`. A call starts it on a new thread.
    // `#[splits]`, of the type `inout Slice a -> Int -> Int -> ... -> ()`: a slice, its position and a size.
    // A call may cut the slice at multiples of the size, and run the function on the pieces at once.
    LAUNCH_SPLIT,
    LAUNCH_FILL, // `#[fills]`: the same, where the slice holds nothing yet.
} AstLaunch;

// Free of conflicts, and suited to the shape of the declaration that carries it.
typedef struct {
    bool c, transparent, reorder;
    bool is_union;      // Not written as a `repr`: the record was declared with `union`.
    uint32_t packed;    // The largest alignment a field keeps, or 0 if not packed.
    uint32_t align;     // A power of two, or 0. The only part that a field can carry.
    uint32_t tag_bits;  // 8, 16, 32 or 64 for `u8` to `u64`, or 0.
    uint32_t word_bits; // 8, 16, 32 or 64 for `bits(U8)` to `bits(U64)`, or 0.
    Span span;          // Of the whole attribute; its source is 0 if there is none.
} AstRepr;

// The safety assertions, in the order in which they are reported.
typedef enum {
    ASSERT_RECURSION,
    ASSERT_STACK,
    ASSERT_NO_ALLOC,
    ASSERT_ALLOC,
    ASSERT_MAX_COMPLEXITY,
    ASSERT_MAX_LINES,
    ASSERT_ASSERT_MIN,
    ASSERT_CHECKED_PARAMS,
    ASSERT_NO_MACROS,
    ASSERT_NO_RAW_PTR,
    ASSERT_DENY_WARNINGS,
    ASSERT_PROFILE,
    ASSERT_LOOP_BOUNDS, // Never written: the JPL rules ask for it.
} AssertionKind;

// Its argument.
typedef enum {
    ASKS_PLAIN, // It has none.
    ASKS_NUMBER,
    ASKS_NONE,
    ASKS_TAIL,
    ASKS_CONSTANT,
    ASKS_ONCE,
    ASKS_JPL,
    ASKS_BOUNDED, // By anything that can be found. Never written.
    ASKS_BOUNDED_BY_NUMBER,
    ASKS_BOUNDED_BY_NAME,
} AssertionForm;

typedef struct {
    AssertionKind kind;
    AssertionForm claim;
    uint64_t number;
    const char *name;
    Span span;
    bool is_implied; // By the JPL rules.
} AstAssertion;

typedef Vec(AstAssertion) AstAssertionList;

enum { MOST_URGENT_PRIORITY = 7 };

// `interrupt(number, priority = p)`.
typedef struct {
    bool present;
    uint32_t number, priority;
    Span span;
} AstInterrupt;

typedef struct {
    AstAssertionList assertions;
    AstWeight weight;
    AstRepr repr;
    AstInline inline_hint;
    Span inline_span;
    AstFlag cold; // On a function. On an alternative, `cold` is a weight.
    AstFlag naked;
    AstFlag no_return;
    AstFlag no_callback; // On an import: the C function runs no Cinch code.
    AstFlag total;
    AstFlag ghost; // On a type, only the library's `Integer` has it.
    AstFlag move_only;
    AstFlag test;
    AstFlag track_caller; // Standard library only: a trap names the place of the call.
    AstLaunch launch;
    AstAmount bound;        // On a `while`.
    AstAmount value;        // On a constructor.
    const char *bound_name; // The constant that gives `bound` its value, or null.
    AstFlag forever;        // On a `while True`.
    AstAmount bits;         // On a field: its width.
    AstInterrupt interrupt;
    AstFlag on_trap;
    const char *section; // Null unless it names one.
    Span section_span;
} AstAttributes;
