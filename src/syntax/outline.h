// The outline of a module: its tokens, and the forms that the parser found in them.
//
// It is what a formatter needs and the tree leaves out. It also holds every decision that the parser takes
// from white space, so two texts with the same tokens and the same outline have the same tree.
#pragma once

#include "syntax/token.h"

typedef enum : uint8_t {
    FORM_MODULE,
    FORM_BLOCK, // From the keyword that opens it.
    FORM_ITEM,
    FORM_BRACKET,
    FORM_GUARD,
    FORM_CHOICE,  // An `if` or a `let`, which has branches.
    FORM_SUBJECT, // What an `if`, a `case` or a loop looks at.
    FORM_EXPR,
} FormKind;

typedef struct {
    FormKind kind;
    uint32_t parent;
    uint32_t first, end; // A half-open range of tokens.
} Form;

// What a token does where it stands, a bit each.
typedef enum : uint8_t {
    ROLE_TIGHT = 1 << 0,      // It is written without a space before it.
    ROLE_ITEM = 1 << 1,       // It starts an item of a block.
    ROLE_BRANCH = 1 << 2,     // It starts a `then`, an `else` or an `in`.
    ROLE_ATTRIBUTED = 1 << 3, // It follows an attribute that may have a line to itself.
    ROLE_CASE = 1 << 4,       // It starts a guard, or the constructors of a type.
    ROLE_HEAD = 1 << 5,       // It starts the second column of a row, after attributes.
    ROLE_SEPARATOR = 1 << 6,  // It parts the two sides of a row.
} Role;

typedef struct {
    const Token *tokens;
    uint32_t token_count; // With the TOKEN_END.
    Role *roles;          // One for each token.
    SpanList comments;
    Vec(Form) forms; // Each after its parent. The first is the module.
    uint32_t open;   // While parsing, the innermost form.
} Outline;

// False if the text has an error, which it reports.
bool parse_outline(Context *context, const Source *source, Outline *outline);

bool outline_equal(const Outline *left, const Outline *right);

// Whether a line that starts with this token, in the column of a `let`'s first binding, starts another
// binding.
bool layout_starts_binding(const Token *token);
