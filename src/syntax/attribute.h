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

// Free of conflicts, and suited to the shape of the declaration that carries it.
typedef struct {
    bool c, transparent, reorder;
    uint32_t packed;   // The largest alignment a field keeps, or 0 if not packed.
    uint32_t align;    // A power of two, or 0. The only part that a field can carry.
    uint32_t tag_bits; // 8, 16, 32 or 64 for `u8` to `u64`, or 0.
    Span span;         // Of the whole attribute; its source is 0 if there is none.
} AstRepr;

typedef struct {
    AstWeight weight;
    AstRepr repr;
    AstInline inline_hint;
    Span inline_span;
    AstFlag cold; // On a function. On an alternative, `cold` is a weight.
    AstFlag naked;
    AstFlag no_return;
    AstFlag move_only;
    AstFlag track_caller; // Standard library only: a trap names the place of the call.
    AstAmount bound;      // On a `while`.
} AstAttributes;
