// A module on its way to being printed: where each token goes. The passes run in the order of this file.
#pragma once

#include "syntax/outline.h"

enum { INDENT = 2 };

typedef struct {
    Text text;
    SpanList comments; // Those between it and the token before.
    uint32_t owner;    // The innermost form that began before it and holds it.
    bool breaks;       // It starts a line.
    uint32_t line;     // The token that starts its line.
    uint32_t spaces;   // Before it: its indentation, or the gap after its comments or the token before.
    uint32_t column;   // From 0.
} Piece;

typedef struct {
    Arena *arena;
    Text source;
    const Outline *outline;
    Piece *pieces; // One for each token.
    uint32_t count;
} Page;

// lines.c: keeps the author's line breaks, and adds those that the style calls for.
void page_break_lines(Page *page);

// spaces.c: the gaps within lines.
void page_space(Page *page);

// indent.c
void page_indent(Page *page);

// print.c
Text page_print(const Page *page);

// The code points in the text's last line.
uint32_t text_width(Text text);

// The width of the gap, the comments and the text of a piece that does not start a line.
uint32_t piece_width(const Page *page, uint32_t index);

// Whether an empty line stands anywhere between the token and the one before.
bool follows_empty_line(const Page *page, uint32_t index);

static inline TokenKind kind_at(const Page *page, uint32_t index) {
    return page->outline->tokens[index].kind;
}

static inline bool has_role(const Page *page, uint32_t index, Role role) {
    return page->outline->roles[index] & role;
}

static inline const Form *form_at(const Page *page, uint32_t form) {
    return &page->outline->forms.items[form];
}

// Whether indentation, and not braces, delimits the block.
static inline bool is_laid_out(const Page *page, const Form *form) {
    return form->kind == FORM_BLOCK && kind_at(page, form->first + 1) != TOKEN_LEFT_BRACE;
}
