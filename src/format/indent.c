// Indentation. Each form has a level, and a line that continues a form stands one step beyond it.
#include "format/page.h"

#include <string.h>

typedef struct {
    uint32_t level;
    uint32_t binding_column; // Of the `let` that it hangs from, where a line would start another binding.
    bool breaks_then, breaks_last; // Of a choice: whether its `then`, and its `else` or `in`, start lines.
    bool has_later_rows;           // Of a block: some item starts a line.
} Shape;

typedef struct {
    Page *page;
    Shape *shapes; // One for each form.
} Indenter;

static bool follows_else(const Page *page, const Form *form) {
    return form->first > 0 && kind_at(page, form->first - 1) == TOKEN_ELSE
           && !page->pieces[form->first].breaks;
}

static void survey(const Page *page, Shape *shapes) {
    for (uint32_t i = 0; i < page->count; i++) {
        if (!page->pieces[i].breaks) continue;
        Shape *shape = &shapes[page->pieces[i].owner];
        shape->has_later_rows |= has_role(page, i, ROLE_ITEM);
        if (!has_role(page, i, ROLE_BRANCH)) continue;
        *(kind_at(page, i) == TOKEN_THEN ? &shape->breaks_then : &shape->breaks_last) = true;
    }
    // The `else`s of a chain line up with its first `if`.
    for (uint32_t id = page->outline->forms.len; id-- > 0;) {
        const Form *form = form_at(page, id);
        if (form->kind == FORM_CHOICE && follows_else(page, form))
            shapes[page->pieces[form->first].owner].breaks_last |= shapes[id].breaks_last;
    }
}

// Whether the line after a block goes on with the expression that the block is in.
static bool is_continued(const Page *page, const Form *block) {
    uint32_t next = block->end;
    TokenKind kind = kind_at(page, next);
    return page->pieces[next].breaks && !has_role(page, next, ROLE_ITEM | ROLE_BRANCH | ROLE_CASE)
           && token_nesting(kind) >= 0 && kind != TOKEN_WHERE && kind != TOKEN_DERIVING && kind != TOKEN_END
           && !(kind_at(page, next - 1) == TOKEN_SEMICOLON && kind != TOKEN_OPERATOR);
}

// The level that a form has from its place alone.
static uint32_t inherited_level(const Indenter *indenter, const Form *form) {
    const Page *page = indenter->page;
    const Piece *line = &page->pieces[page->pieces[form->first].line];
    return line->owner == form->parent ? line->spaces : indenter->shapes[form->parent].level;
}

static uint32_t extra_level(const Indenter *indenter, const Form *form, const Shape *shape) {
    const Page *page = indenter->page;
    bool starts_line = page->pieces[form->first].breaks;
    switch (form->kind) {
    case FORM_GUARD: // The body stands beyond the condition.
        return starts_line ? INDENT : 0;
    case FORM_SUBJECT: // It must not line up with the block that follows.
        return starts_line ? 0 : INDENT;
    case FORM_CHOICE:
        return !starts_line && shape->breaks_last && !shape->breaks_then && !follows_else(page, form) ? INDENT
                                                                                                      : 0;
    case FORM_BLOCK:
        return is_laid_out(page, form) && page->pieces[form->first + 1].breaks && is_continued(page, form)
                   ? INDENT
                   : 0;
    case FORM_MODULE:
    case FORM_ITEM:
    case FORM_BRACKET:
    case FORM_EXPR:
        break;
    }
    return 0;
}

static void enter_form(Indenter *indenter, uint32_t id) {
    const Page *page = indenter->page;
    const Form *form = form_at(page, id), *parent = form_at(page, form->parent);
    Shape *shape = &indenter->shapes[id];
    shape->level = inherited_level(indenter, form) + extra_level(indenter, form, shape);
    if (form->kind != FORM_BLOCK && form->kind != FORM_BRACKET)
        shape->binding_column = indenter->shapes[form->parent].binding_column;
    if (form->kind != FORM_ITEM || !is_laid_out(page, parent)) return;
    if (page->pieces[parent->first + 1].breaks) {
        // It may follow a semicolon, on a line that is indented further.
        shape->level = indenter->shapes[form->parent].level + INDENT;
        return;
    }
    shape->binding_column = page->pieces[parent->first + 1].column;
    if (indenter->shapes[form->parent].has_later_rows) shape->level = shape->binding_column;
}

static uint32_t indent_in_block(const Page *page, const Form *block, uint32_t level, uint32_t index) {
    const Piece *first = &page->pieces[block->first + 1];
    if (is_laid_out(page, block)) return first->breaks ? level + INDENT : first->column;
    return kind_at(page, index) == TOKEN_RIGHT_BRACE ? level : level + INDENT;
}

static uint32_t indent_in_bracket(const Page *page, const Form *bracket, uint32_t level, uint32_t index) {
    const Piece *first = &page->pieces[bracket->first + 1];
    if (index == bracket->end - 1) return level;
    bool starts_element = index == bracket->first + 1 || kind_at(page, index - 1) == TOKEN_COMMA
                          || kind_at(page, index) == TOKEN_COMMA;
    if (first->breaks) return level + (starts_element ? INDENT : 2 * INDENT);
    return starts_element ? first->column : level + INDENT;
}

static uint32_t indent_of(const Indenter *indenter, uint32_t index) {
    const Page *page = indenter->page;
    const Piece *piece = &page->pieces[index];
    const Form *owner = form_at(page, piece->owner);
    const Shape *shape = &indenter->shapes[piece->owner];
    if (owner->kind == FORM_MODULE) return 0;
    if (has_role(page, index, ROLE_ATTRIBUTED)) {
        bool hangs = owner->kind == FORM_ITEM && shape->binding_column;
        return hangs ? shape->binding_column : page->pieces[piece[-1].line].spaces;
    }
    if (owner->kind == FORM_BLOCK) return indent_in_block(page, owner, shape->level, index);
    if (owner->kind == FORM_BRACKET) return indent_in_bracket(page, owner, shape->level, index);
    if (has_role(page, index, ROLE_BRANCH) && !shape->breaks_then) return shape->level;
    uint32_t indent = shape->level + INDENT;
    bool would_bind = indent == shape->binding_column && layout_starts_binding(&page->outline->tokens[index]);
    return would_bind ? indent + INDENT : indent;
}

void page_indent(Page *page) {
    Indenter indenter = {page, ARENA_ARRAY(page->arena, Shape, page->outline->forms.len)};
    survey(page, indenter.shapes);
    uint32_t next_form = 1, end_column = 0;
    for (uint32_t i = 0; i < page->count; i++) {
        Piece *piece = &page->pieces[i];
        uint32_t width = text_width(piece->text);
        if (piece->breaks) piece->spaces = indent_of(&indenter, i);
        piece->column = piece->breaks ? piece->spaces : end_column + piece_width(page, i) - width;
        end_column = memchr(piece->text.bytes, '\n', piece->text.len) ? width : piece->column + width;
        for (; next_form < page->outline->forms.len && form_at(page, next_form)->first == i; next_form++)
            enter_form(&indenter, next_form);
    }
}
