#include "syntax/parser.h"

#include <string.h>

static uint32_t index_of(const Parser *p, const Token *token) {
    return (uint32_t)(token - p->first);
}

void outline_open(Parser *p, FormKind kind, const Token *first) {
    Outline *outline = p->outline;
    if (!outline) return;
    VEC_PUSH(p->arena, &outline->forms, (Form){kind, outline->open, index_of(p, first)});
    outline->open = outline->forms.len - 1;
}

void outline_close(Parser *p) {
    Outline *outline = p->outline;
    if (!outline) return;
    Form *form = &outline->forms.items[outline->open];
    form->end = index_of(p, p->token);
    outline->open = form->parent;
}

void outline_mark(Parser *p, Role role) {
    if (p->outline) p->outline->roles[index_of(p, p->token)] |= role;
}

bool outline_equal(const Outline *left, const Outline *right) {
    if (left->token_count != right->token_count || left->forms.len != right->forms.len
        || left->comments.len != right->comments.len
        || memcmp(left->roles, right->roles, left->token_count * sizeof(Role)) != 0)
        return false;
    for (uint32_t i = 0; i < left->token_count; i++)
        if (left->tokens[i].kind != right->tokens[i].kind) return false;
    for (uint32_t i = 0; i < left->forms.len; i++) {
        Form one = left->forms.items[i], other = right->forms.items[i];
        if (one.kind != other.kind || one.first != other.first || one.end != other.end) return false;
    }
    return true;
}
