// Attributes as they are written, and their validation. Only the parser sees these.
#pragma once

#include "syntax/ast.h"
#include "syntax/token.h"

typedef struct AttributeArgument AttributeArgument;
typedef Vec(AttributeArgument) AttributeArguments;

typedef enum { ARGUMENT_OTHER, ARGUMENT_WORD, ARGUMENT_NUMBER } AttributeArgumentKind;

struct AttributeArgument {
    AttributeArgumentKind kind;
    const char *word;
    uint64_t number;
    AttributeArguments arguments; // Of a word: `align(16)`.
    Span span;
    TokenRun tokens;
};

typedef struct {
    const char *name;
    AttributeArguments arguments;
    Span name_span, span;
    TokenRun tokens;
} WrittenAttribute;

typedef Vec(WrittenAttribute) WrittenAttributes;

typedef enum {
    PLACE_MODULE = 1 << 0,
    PLACE_TYPE = 1 << 1, // `data` and `record`
    PLACE_FIELD = 1 << 2,
    PLACE_FUNCTION = 1 << 3,
    PLACE_METHOD = 1 << 4,
    PLACE_LOCAL = 1 << 5,
    PLACE_FOREIGN = 1 << 6,
    PLACE_ALTERNATIVE = 1 << 7, // And equations, guards and the branches of `if`.
    PLACE_LOOP = 1 << 8,
    PLACE_CONSTRUCTOR = 1 << 9,
    PLACE_OTHER = 1 << 10, // Any other declaration.
    PLACE_STATIC = 1 << 11,
} AttributePlace;

// Reports and leaves out what is invalid. `standard` admits the attributes of the standard library.
AstAttributes attributes_decode(Diags *diags, WrittenAttributes written, AttributePlace place, bool standard);

bool attribute_is_builtin(const char *name);

// Whether the attribute means a weight where it stands on an alternative.
bool attribute_is_weight(const WrittenAttribute *attribute);

// claim.c

bool assertion_takes_word(AssertionKind kind);

// Fills in the claim of such an assertion, or reports that it is none of those that its kind can make.
bool claim_decode(Diags *diags, const WrittenAttribute *attribute, AstAssertion *assertion);

// repr.c

// Whether it is valid, as far as can be told without the declaration.
bool repr_decode(Diags *diags, const WrittenAttribute *attribute, AttributePlace place, AstRepr *repr);

// Reports and removes a `repr`, on the type or on its fields, that does not suit the declaration.
void repr_check_shape(Diags *diags, AstTypeDecl *type);

// For a record that was declared with `union`.
void repr_make_union(Diags *diags, AstTypeDecl *type);
