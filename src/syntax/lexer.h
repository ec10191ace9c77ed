// What the two halves of the lexer share: lexer.c scans names and punctuation, lex_literal.c the rest.
#pragma once

#include "base/map.h"
#include "syntax/token.h"

// A `\{` that has not been closed yet.
typedef struct {
    uint32_t open_braces; // Within it.
    Text margin; // Of the text of several lines that it stands in. Its bytes are null in any other string.
} Interpolation;

typedef struct {
    Context *context;
    Arena *scratch;
    SourceId source;
    const char *text, *at;
    SpanList *comments;
    const char *measured; // The place on the current line whose column is `column`.
    uint32_t column;
    bool starts_line;
    Vec(Interpolation) interpolations;
    Map reserved; // From a symbol to its TokenKind.
} Lexer;

// The code point at `at`, and its length in bytes.
uint32_t lexer_decode(const char *at, int *length);

// The length in bytes of the character at `at` if it can continue a name, else 0.
int lexer_name_character(const char *at);

// Makes `token` an error that ends at the lexer's place. `help` may be null.
void lexer_fault(Lexer *lexer, Token *token, const char *code, const char *message, const char *help);

void lex_number(Lexer *lexer, Token *token);
void lex_character(Lexer *lexer, Token *token);

// From the opening quote, or from the `}` that ends an interpolation.
void lex_string(Lexer *lexer, Token *token);

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_line_end(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}
