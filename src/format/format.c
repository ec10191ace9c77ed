#include "format/format.h"

#include "format/page.h"

static void find_owners(Page *page) {
    const Outline *outline = page->outline;
    uint32_t open = 0, next = 1;
    for (uint32_t i = 0; i < page->count; i++) {
        while (open && form_at(page, open)->end <= i)
            open = form_at(page, open)->parent;
        page->pieces[i].owner = open;
        for (; next < outline->forms.len && form_at(page, next)->first == i; next++)
            open = next;
    }
}

static Page page_of(Arena *arena, Text source, const Outline *outline) {
    Page page = {arena, source, outline, ARENA_ARRAY(arena, Piece, outline->token_count),
                 outline->token_count};
    uint32_t comment = 0;
    for (uint32_t i = 0; i < page.count; i++) {
        const Token *token = &outline->tokens[i];
        Piece *piece = &page.pieces[i];
        piece->text = (Text){source.bytes + token->start, token->end - token->start};
        piece->breaks = token->starts_line || token->kind == TOKEN_END;
        for (; comment < outline->comments.len && outline->comments.items[comment].start < token->start;
             comment++)
            VEC_PUSH(arena, &piece->comments, outline->comments.items[comment]);
    }
    find_owners(&page);
    return page;
}

static bool keeps_outline(Text formatted, const Source *source, const Outline *before) {
    Context *trial = context_create();
    Outline after;
    bool same =
        parse_outline(trial, source_add(trial->sources, source->path, formatted, source->standard), &after)
        && outline_equal(before, &after);
    context_destroy(trial);
    return same;
}

bool format_source(Context *context, const Source *source, Text *formatted) {
    Outline outline;
    if (!parse_outline(context, source, &outline)) return false;
    Page page = page_of(context->arena, source->text, &outline);
    page_break_lines(&page);
    page_space(&page);
    page_indent(&page);
    *formatted = page_print(&page);
    if (text_equal(*formatted, source->text) || keeps_outline(*formatted, source, &outline)) return true;
    Diag *diag = diag_error(context->diags, "cannot-format", (Span){source->id},
                            "formatting this file would change its meaning");
    diag_help(diag,
              "rename any function that is named like a keyword, or put an unusual block in parentheses");
    return false;
}
