// The gaps between the tokens of a line: none, one, or as many as line up a row with its neighbours.
#include "format/page.h"

#include <sys/param.h>

// A row further than this from lining up is left out, so that one long pattern does not push all the others.
enum { WIDEST_PADDING = 40 };

static bool hugs_next(TokenKind kind) {
    return kind == TOKEN_LEFT_PAREN || kind == TOKEN_LEFT_BRACKET || kind == TOKEN_ATTRIBUTE
           || kind == TOKEN_BACKSLASH || kind == TOKEN_AT || kind == TOKEN_STRING_HEAD
           || kind == TOKEN_STRING_MIDDLE;
}

static bool hugs_previous(TokenKind kind) {
    return kind == TOKEN_RIGHT_PAREN || kind == TOKEN_RIGHT_BRACKET || kind == TOKEN_COMMA
           || kind == TOKEN_SEMICOLON || kind == TOKEN_AT || kind == TOKEN_STRING_MIDDLE
           || kind == TOKEN_STRING_TAIL;
}

static bool is_spaced(const Page *page, uint32_t index) {
    TokenKind before = kind_at(page, index - 1), kind = kind_at(page, index);
    // Two operators would run into one.
    if (before == TOKEN_OPERATOR && kind == TOKEN_OPERATOR) return true;
    if (before == TOKEN_LEFT_BRACE && kind == TOKEN_RIGHT_BRACE) return false;
    return !hugs_next(before) && !hugs_previous(kind) && !has_role(page, index, ROLE_TIGHT);
}

// Rows

// A line that is an alternative, a guard, a field or a constructor.
typedef struct {
    uint32_t table; // The form that holds it and its neighbours.
    uint32_t first; // The token that starts the row, which may be on a line above.
    uint32_t token; // The one to line up.
    uint32_t width; // Of what stands before that on its line.
} Row;

// Its table is 0 unless the token stands on the first line of a row, but for attributes.
static Row row_at(const Page *page, uint32_t index) {
    uint32_t line = page->pieces[index].line;
    const Form *holder = form_at(page, page->pieces[index].owner);
    // An alternative with one guard lines up with the other alternatives.
    if (holder->kind == FORM_GUARD && holder->first != line && kind_at(page, index) == TOKEN_ARROW)
        holder = form_at(page, holder->parent);
    bool follows_attribute =
        has_role(page, line, ROLE_ATTRIBUTED) && form_at(page, page->pieces[line].owner) == holder;
    if (line == index || (holder->first != line && !follows_attribute)) return (Row){};
    Row row = {holder->parent, holder->first, index, text_width(page->pieces[line].text)};
    for (uint32_t i = line + 1; i < index; i++)
        row.width += piece_width(page, i);
    return row;
}

static bool follows_directly(const Page *page, Row above, Row row) {
    return row.table == above.table && page->pieces[row.first - 1].line == page->pieces[above.token].line
           && !follows_empty_line(page, row.first);
}

static void pad_rows(Page *page, const Row *rows, uint32_t count) {
    uint32_t narrowest = UINT32_MAX, width = 0;
    for (uint32_t i = 0; i < count; i++)
        narrowest = MIN(narrowest, rows[i].width);
    for (uint32_t i = 0; i < count; i++)
        if (rows[i].width <= narrowest + WIDEST_PADDING) width = MAX(width, rows[i].width);
    for (uint32_t i = 0; i < count; i++)
        if (rows[i].width < width) page->pieces[rows[i].token].spaces += width - rows[i].width;
}

static void line_up(Page *page, Role role) {
    Vec(Row) run = {};
    for (uint32_t i = 0; i < page->count; i++) {
        Row row = has_role(page, i, role) ? row_at(page, i) : (Row){};
        if (!row.table) continue;
        if (run.len && !follows_directly(page, VEC_LAST(run), row)) {
            pad_rows(page, run.items, run.len);
            run.len = 0;
        }
        VEC_PUSH(page->arena, &run, row);
    }
    pad_rows(page, run.items, run.len);
}

void page_space(Page *page) {
    for (uint32_t i = 0; i < page->count; i++) {
        Piece *piece = &page->pieces[i];
        if (!piece->breaks) piece->spaces = piece->comments.len || is_spaced(page, i);
    }
    line_up(page, ROLE_HEAD);
    line_up(page, ROLE_SEPARATOR);
}
