// The layout rule: how indentation delimits blocks.
//
// A block's first token sets its column. A later line that starts in that column starts the next
// item, one further right continues the item, and one further left ends the block. So does any token
// that cannot continue the item, which is what lets `(case x of A -> 1)` and `let x = 1 in x` fit on
// a line. The parser drives the rule, so no token is ever inserted.
//
// It accepts two things that Haskell's rule refuses. A closing bracket may stand in any column, and
// a binding that starts on the line of its `let` may continue anywhere to the right of the statement.
#include "syntax/parser.h"

static bool is_closer(TokenKind kind) {
    return token_nesting(kind) < 0;
}

// Whether the token can only continue something that began before it.
static bool continues_only(TokenKind kind) {
    return is_closer(kind) || kind == TOKEN_WHERE || kind == TOKEN_THEN || kind == TOKEN_ELSE
           || kind == TOKEN_OF || kind == TOKEN_IN || kind == TOKEN_COMMA || kind == TOKEN_BAR
           || kind == TOKEN_END;
}

static bool can_end_item(TokenKind kind) {
    return (kind >= TOKEN_LOWER && kind <= TOKEN_STRING && kind != TOKEN_OPERATOR) || is_closer(kind)
           || kind == TOKEN_STRING_TAIL || kind == TOKEN_BREAK || kind == TOKEN_CONTINUE
           || kind == TOKEN_RETURN;
}

bool layout_starts_binding(const Token *token) {
    bool continues =
        continues_only(token->kind) || token->kind == TOKEN_OPERATOR || token->kind == TOKEN_BACKTICK;
    return !continues && can_end_item(token[-1].kind);
}

bool layout_cuts(const Parser *p, const Token *token) {
    if (!token->starts_line || token == p->joined || is_closer(token->kind)) return false;
    if (token->column <= p->layout.floor) return true;
    return token->column == p->layout.column && layout_starts_binding(token);
}

void layout_join_line(Parser *p) {
    if (p->token->column == p->layout.column) p->joined = p->token;
}

// Brackets

Bracket bracket_open(Parser *p) {
    outline_open(p, FORM_BRACKET, p->token);
    Bracket bracket = {advance(p), p->layout};
    p->layout = (Layout){.floor = bracket.opener->kind == TOKEN_LEFT_BRACE ? 0 : p->layout.floor};
    // Braces suspend the rule, except that an unclosed one does not take the next declaration with it.
    if (!p->layout.floor && bracket.outer.floor) p->layout.floor = 1;
    return bracket;
}

static void expect_closer(Parser *p, const Token *opener, TokenKind closer) {
    if (accept(p, closer)) return;
    Diag *diag = fail_expected(p, arena_format(p->scratch, "`%s`", token_spelling(closer)));
    diag_label(diag, token_span(p, opener), "to close this");
}

void bracket_close(Parser *p, Bracket bracket, TokenKind closer) {
    expect_closer(p, bracket.opener, closer);
    p->layout = bracket.outer;
    outline_close(p);
}

bool bracket_continues(Parser *p, TokenKind closer) {
    return accept(p, TOKEN_COMMA) && !at(p, closer);
}

// Blocks

Block block_open(Parser *p, BlockKind kind) {
    Block block = {.kind = kind, .outer = p->layout};
    const Token *first = p->token;
    if (kind != BLOCK_MODULE) outline_open(p, FORM_BLOCK, first - 1);
    if (at(p, TOKEN_LEFT_BRACE)) {
        block.brace = advance(p);
        return block;
    }
    block.empty = p->failed || (first->starts_line && first->column <= p->layout.floor);
    bool hangs = kind == BLOCK_HANGING && !first->starts_line;
    block.inner = (Layout){hangs ? p->layout.floor : first->column, first->column, p->layout.if_column};
    return block;
}

static bool recovers(const Block *block) {
    return block->kind == BLOCK_RECOVERING || block->kind == BLOCK_MODULE;
}

static bool at_item_end(const Parser *p, const Block *block) {
    TokenKind kind = peek(p);
    if (kind == TOKEN_END || kind == TOKEN_BOUNDARY || kind == TOKEN_SEMICOLON) return true;
    return block->brace && kind == TOKEN_RIGHT_BRACE;
}

bool block_end_item(Parser *p, const Block *block) {
    if (!at_item_end(p, block)) fail_expected(p, "the end of the declaration");
    return !p->failed;
}

// Skips to the next line that can start a declaration of this block or of one around it.
static void recover(Parser *p, Block *block) {
    uint32_t column = block->brace ? block->item->column : block->inner.column;
    const Token *token = p->token > block->item ? p->token : block->item + 1;
    for (; token->kind != TOKEN_END; token++) {
        bool resumes = token->starts_line && token->column <= column;
        if (resumes && !continues_only(token->kind) && token->kind != TOKEN_LEFT_BRACE) break;
    }
    p->token = token;
    p->failed = false;
    block->damaged = true;
}

static bool next_in_braces(Parser *p, const Block *block, bool separated) {
    if (separated && !at(p, TOKEN_RIGHT_BRACE) && !at(p, TOKEN_END)) return true;
    if (!block->damaged || !at(p, TOKEN_END)) expect_closer(p, block->brace, TOKEN_RIGHT_BRACE);
    return false;
}

static bool next_by_layout(Parser *p, Block *block, bool separated) {
    const Token *token = p->token;
    if (p->failed || block->empty || token->kind == TOKEN_END) return false;
    if (block->kind == BLOCK_MODULE) {
        if (token->column < block->inner.column) {
            Diag *diag = diag_error(p->context->diags, "syntax", token_span(p, token),
                                    "this line is indented less than the declarations before it");
            diag_help(diag, "start all the declarations of a module in the same column");
            p->layout = block->inner = (Layout){token->column, token->column};
        }
        return true;
    }
    if (continues_only(token->kind)) return false;
    // `deriving` may line up with the last constructor or field.
    if (token->kind == TOKEN_DERIVING) return false;
    return token->starts_line && block->item
               ? token->column == block->inner.column && (separated || at(p, TOKEN_BOUNDARY))
               : separated;
}

bool block_next(Parser *p, Block *block) {
    bool separated = !block->item;
    if (block->item) outline_close(p);
    if (block->item && p->failed && recovers(block)) {
        recover(p, block);
        separated = true;
    }
    p->layout = block->inner;
    while (!block->empty && !p->failed && p->token->kind == TOKEN_SEMICOLON
           && (!p->token->starts_line || p->token->column >= block->inner.column)) {
        advance(p);
        separated = true;
    }
    if (!(block->brace ? next_in_braces(p, block, separated) : next_by_layout(p, block, separated))) {
        p->layout = block->outer;
        if (block->kind != BLOCK_MODULE) outline_close(p);
        return false;
    }
    block->item = p->joined = p->token;
    outline_open(p, FORM_ITEM, p->token);
    outline_mark(p, ROLE_ITEM);
    return true;
}
