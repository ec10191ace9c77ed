// Line breaks. A construct that the author has begun to spread over lines is spread in one way.
#include "format/page.h"

// What the tokens that belong to a form itself show of it.
typedef struct {
    bool breaks_at_bar, breaks_at_comma;
} Spread;

// A comma ends its line rather than starting the next, unless it would have to pass a comment.
static void move_commas(Page *page) {
    for (uint32_t i = 0; i < page->count; i++) {
        Piece *piece = &page->pieces[i];
        if (kind_at(page, i) != TOKEN_COMMA || !piece->breaks || piece->comments.len) continue;
        piece->breaks = false;
        piece[1].breaks = true;
    }
}

static void break_cases_and_lists(Page *page) {
    Spread *spreads = ARENA_ARRAY(page->arena, Spread, page->outline->forms.len);
    for (uint32_t i = 1; i < page->count; i++) {
        const Piece *piece = &page->pieces[i];
        if (!piece->breaks) continue;
        spreads[piece->owner].breaks_at_bar |= kind_at(page, i) == TOKEN_BAR;
        spreads[piece[-1].owner].breaks_at_comma |= kind_at(page, i - 1) == TOKEN_COMMA;
    }
    for (uint32_t i = 0; i < page->count; i++)
        if (has_role(page, i, ROLE_CASE) && spreads[page->pieces[i].owner].breaks_at_bar)
            page->pieces[i].breaks = true;
    for (uint32_t id = 0; id < page->outline->forms.len; id++) {
        const Form *form = form_at(page, id);
        if (form->kind == FORM_BRACKET && spreads[id].breaks_at_comma && page->pieces[form->end - 1].breaks)
            page->pieces[form->first + 1].breaks = true;
    }
}

// A block of several lines starts on a line of its own. The bindings of a `let` may hang from it instead.
static void break_blocks(Page *page) {
    uint32_t *breaks_before = ARENA_ARRAY(page->arena, uint32_t, page->count + 1);
    for (uint32_t i = 0; i < page->count; i++)
        breaks_before[i + 1] = breaks_before[i] + page->pieces[i].breaks;
    VEC_EACH (form, page->outline->forms)
        if (is_laid_out(page, form) && kind_at(page, form->first) != TOKEN_LET
            && breaks_before[form->end] > breaks_before[form->first + 1])
            page->pieces[form->first + 1].breaks = true;
}

void page_break_lines(Page *page) {
    move_commas(page);
    break_cases_and_lists(page);
    break_blocks(page);
    for (uint32_t i = 0; i < page->count; i++)
        page->pieces[i].line = page->pieces[i].breaks ? i : page->pieces[i - 1].line;
}
