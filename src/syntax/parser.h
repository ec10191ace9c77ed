// The parser's state, and the operations on tokens that every part of the grammar uses.
//
// It is a recursive descent that never backtracks. The first error in a declaration sets `failed`;
// from then on it sees only TOKEN_END and reports nothing, so every rule returns without checks of
// its own. The enclosing list of declarations then discards what was built, and resumes.
#pragma once

#include "syntax/ast.h"
#include "syntax/outline.h"

// What the layout rule knows at the current token. See layout.c.
typedef struct {
    uint32_t floor;     // A line that starts here or further left ends the current item.
    uint32_t column;    // Where the block's items start; 0 within brackets.
    uint32_t if_column; // The indentation of the nearest `if` that could still take an `else`, or 0.
} Layout;

typedef struct {
    Context *context;
    Arena *arena;   // For the tree.
    Arena *scratch; // Freed when parsing ends.
    AstModule *module;
    const Token *first, *token;
    const Token *joined;    // A token that continues the current item, wherever it stands.
    const Token *loop_head; // The start of the latest expression that a loop's `do` follows.
    Layout layout;
    uint32_t line_column;    // The indentation of the last token taken.
    uint32_t depth, deepest; // Of nesting: now, and the most within the current atom.
    uint32_t upgrades;       // So far, to number their functions.
    bool failed;
    bool lost_definitions; // Some text that did not parse may have held equations.
    bool in_foreign;       // Contracts are keywords.
    bool in_claim;         // `decreasing` and `trigger` are keywords.
    Span origin;      // For text that the compiler wrote, the span that all of it gets. Else its source is 0.
    Diags *unheard;   // Takes the errors that follow from the first.
    Outline *outline; // Null unless one is wanted.
    bool in_template; // Attributes are judged only once it is filled in.
    struct Declarations *declarations; // Null unless they are wanted.
} Parser;

// Looking

// Whether the layout rule puts the token outside the current item.
bool layout_cuts(const Parser *p, const Token *token);

// The current token's kind, as the layout rule and any failure make it seem.
static inline TokenKind peek(const Parser *p) {
    if (p->failed) return TOKEN_END;
    return p->token->starts_line && layout_cuts(p, p->token) ? TOKEN_BOUNDARY : p->token->kind;
}

TokenKind peek_ahead(const Parser *p, uint32_t distance);

static inline bool at(const Parser *p, TokenKind kind) {
    return peek(p) == kind;
}

// Whether the token is this unqualified word or operator.
bool token_is(const Token *token, const char *spelling);
bool at_word(const Parser *p, const char *spelling);
bool at_plain(const Parser *p, TokenKind kind); // And has no qualifier.

// Whether the current token is written as a prefix: apart from what precedes it, and touching what follows.
bool at_prefix(const Parser *p, const char *spelling);

// Taking

static inline const Token *advance(Parser *p) {
    const Token *token = p->token;
    if (p->failed || token->kind == TOKEN_END) return token;
    if (token->starts_line) p->line_column = token->column;
    p->token++;
    return token;
}

static inline bool accept(Parser *p, TokenKind kind) {
    if (!at(p, kind)) return false;
    advance(p);
    return true;
}

bool accept_word(Parser *p, const char *spelling);
void expect(Parser *p, TokenKind kind);

// Takes the current token, which is a name or an operator.
AstName take_name(Parser *p);

// An unqualified name. `what` describes it for the error.
AstName expect_name(Parser *p, TokenKind kind, const char *what);
AstName expect_qualified(Parser *p, TokenKind kind, const char *what);
uint64_t expect_integer(Parser *p, const char *what);
AstLiteral take_literal(Parser *p);

AstName expect_field_name(Parser *p);

// The `=` after a field's name. Without it, the name is a variable too.
bool accept_field_value(Parser *p);

// "(" operator ")"
bool at_operator_name(const Parser *p);

// variable = lower | "(" operator ")"
AstName expect_variable(Parser *p, const char *what);

Span token_span(const Parser *p, const Token *token);

// From `start` to the last token taken.
Span span_from(const Parser *p, const Token *start);

// Errors

// Reports an error after which parsing cannot go on. Never null.
DIAG_FORMAT(4) Diag *fail(Parser *p, const char *code, Span span, const char *format, ...);

// "expected `what`, found ...", with advice where the mistake is a known one.
Diag *fail_expected(Parser *p, const char *what);

// Where to report an error that does not stop the parse.
Diags *parser_diags(const Parser *p);

// Every cycle of the grammar passes between these two, which bound the depth of the tree.
void nest(Parser *p);
void unnest(Parser *p);

// Counts a node that is put on top of the current atom, as a field or an index is.
void nest_above(Parser *p);

// The outline. These do nothing unless one is wanted.

void outline_open(Parser *p, FormKind kind, const Token *first);
void outline_close(Parser *p);           // The innermost form ends before the current token.
void outline_mark(Parser *p, Role role); // The current token.

// Layout

typedef struct {
    const Token *opener;
    Layout outer;
} Bracket;

// Takes the opening token.
Bracket bracket_open(Parser *p);
void bracket_close(Parser *p, Bracket bracket, TokenKind closer);

// Takes the comma between items, and tells whether another follows. A comma may end the list.
bool bracket_continues(Parser *p, TokenKind closer);

typedef enum {
    BLOCK_PLAIN,
    BLOCK_HANGING,    // After `let`: continuation lines need not pass the first binding's column.
    BLOCK_RECOVERING, // Of declarations: an error spoils only its own item.
    BLOCK_MODULE,     // The same, and nothing but the end of the file closes it.
} BlockKind;

typedef struct {
    BlockKind kind;
    Layout outer, inner;
    const Token *brace; // Null unless the block is written with braces.
    const Token *item;  // The start of the current item; null before the first.
    bool empty;
    bool damaged; // Some item did not parse.
} Block;

// block(item) = "{" item {";" item} "}", where indentation may stand for the punctuation.
//
//     for (Block block = block_open(p, BLOCK_PLAIN); block_next(p, &block);) parse_item(p);
Block block_open(Parser *p, BlockKind kind);
bool block_next(Parser *p, Block *block);

// Fails unless the current item ends here. Whether it parsed.
bool block_end_item(Parser *p, const Block *block);

// Lets the current token continue the item although it stands where a new one would start.
void layout_join_line(Parser *p);
