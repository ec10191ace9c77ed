// Tokens. They carry their column and spacing, from which the parser applies the layout rule.
#pragma once

#include "base/context.h"

typedef enum : uint8_t {
    TOKEN_END,      // Of the file.
    TOKEN_BOUNDARY, // Never lexed: the parser sees it in place of a line that the layout rule cuts off.
    TOKEN_ERROR,

    TOKEN_LOWER,
    TOKEN_UPPER,
    TOKEN_OPERATOR,
    TOKEN_INTEGER,
    TOKEN_FLOAT,
    TOKEN_CHAR,
    TOKEN_STRING,
    TOKEN_STRING_HEAD,   // "text\{
    TOKEN_STRING_MIDDLE, // }text\{
    TOKEN_STRING_TAIL,   // }text"

    TOKEN_LEFT_PAREN,
    TOKEN_RIGHT_PAREN,
    TOKEN_LEFT_BRACKET,
    TOKEN_RIGHT_BRACKET,
    TOKEN_LEFT_BRACE,
    TOKEN_RIGHT_BRACE,
    TOKEN_ATTRIBUTE,
    TOKEN_COMMA,
    TOKEN_SEMICOLON,
    TOKEN_BACKTICK,

    // The reserved operators.
    TOKEN_EQUALS,
    TOKEN_HAS_TYPE,
    TOKEN_ARROW,
    TOKEN_LEFT_ARROW,
    TOKEN_FAT_ARROW,
    TOKEN_BAR,
    TOKEN_BACKSLASH,
    TOKEN_AT,
    TOKEN_ASSIGN,
    TOKEN_UPDATE, // `+=` and its kin. The symbol is the operator without its `=`.

    // The reserved words. All other keywords are TOKEN_LOWER, and count only where they start their
    // construct.
    TOKEN_UNDERSCORE,
    TOKEN_BREAK,
    TOKEN_CASE,
    TOKEN_CONTINUE,
    TOKEN_DERIVING,
    TOKEN_DO,
    TOKEN_ELSE,
    TOKEN_FOR,
    TOKEN_IF,
    TOKEN_IN,
    TOKEN_LET,
    TOKEN_OF,
    TOKEN_RETURN,
    TOKEN_THEN,
    TOKEN_TRY,
    TOKEN_WHERE,
    TOKEN_WHILE,
} TokenKind;

// What is wrong with a TOKEN_ERROR. It is reported when the parser reaches it.
typedef struct {
    const char *code, *message;
    const char *help; // May be null.
} TokenFault;

typedef struct Token {
    TokenKind kind;
    bool starts_line;
    bool spaced;     // White space or a comment stands before it.
    bool is_made;    // By a macro's expansion: its text is not that at its place.
    bool is_binary;  // A string with a `\x` escape past 7F.
    bool is_field;   // In a template, it names a field, and so stands for nothing else.
    bool is_pun;     // And the variable of that name too, as in `Point { x }`.
    bool is_generic; // In a template, it is a type variable.
    SourceId source; // 0, unless it comes from a macro's template.
    uint32_t column; // From 1, with a tab stop at every eighth.
    uint32_t start, end;
    union {
        struct {
            Symbol qualifier; // May be null.
            Symbol symbol;
        }; // Names, operators and reserved words.
        uint64_t integer;
        const char *digits;
        uint32_t code_point;
        Text string;
        const TokenFault *fault;
    };
} Token;

typedef struct {
    const Token *first, *end;
} TokenRun;

typedef Vec(Span) SpanList;

// The tokens, whose last is TOKEN_END, and the comments live in `scratch`; names and literals in the context.
// Requires: the text is valid UTF-8, ends in NUL and holds no other.
Token *lex(Context *context, Arena *scratch, SourceId source, Text text, SpanList *comments);

// How the source writes a token of a fixed spelling, or null.
const char *token_spelling(TokenKind kind);

static inline bool token_is_reserved_word(TokenKind kind) {
    return kind >= TOKEN_UNDERSCORE;
}

static inline bool token_has_symbol(TokenKind kind) {
    return kind == TOKEN_LOWER || kind == TOKEN_UPPER || kind == TOKEN_OPERATOR;
}

static inline bool token_opens_block(const Token *token) {
    TokenKind kind = token->kind;
    return kind == TOKEN_DO || kind == TOKEN_OF || kind == TOKEN_LET || kind == TOKEN_WHERE
           || (kind == TOKEN_CASE && !token->starts_line && token[-1].kind == TOKEN_BACKSLASH);
}

// 1 for an opening bracket of any shape, -1 for a closing one, else 0.
static inline int token_nesting(TokenKind kind) {
    return (kind == TOKEN_LEFT_PAREN || kind == TOKEN_LEFT_BRACKET || kind == TOKEN_LEFT_BRACE
            || kind == TOKEN_ATTRIBUTE)
           - (kind == TOKEN_RIGHT_PAREN || kind == TOKEN_RIGHT_BRACKET || kind == TOKEN_RIGHT_BRACE);
}
