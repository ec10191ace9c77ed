#include "syntax/lookalikes.h"

#include <string.h>

// The language's width of a tab, and then those that editors show.
static const uint32_t WIDTHS[] = {8, 4, 2};
enum { WIDTH_COUNT = sizeof WIDTHS / sizeof *WIDTHS };

typedef struct {
    const Token *token;
    uint32_t columns[WIDTH_COUNT]; // From 0.
} Indent;

static Indent indent_of(const Source *source, Indent from, const Token *token) {
    for (uint32_t at = from.token ? from.token->start : 0; at < token->start; at++) {
        char c = source->text.bytes[at];
        for (size_t i = 0; i < WIDTH_COUNT; i++)
            if (c == '\n')
                from.columns[i] = 0;
            else if (c == '\t')
                from.columns[i] += WIDTHS[i] - from.columns[i] % WIDTHS[i];
            else
                from.columns[i] += (c & 0xC0) != 0x80;
    }
    from.token = token;
    return from;
}

static int compare(Indent line, Indent block, size_t width) {
    return (line.columns[width] > block.columns[width]) - (line.columns[width] < block.columns[width]);
}

static Span span_of(const Source *source, const Token *token) {
    return (Span){source->id, token->start, token->end};
}

static bool report_if_unclear(Diags *diags, const Source *source, Indent line, Indent block) {
    for (size_t i = 1; i < WIDTH_COUNT; i++) {
        if (compare(line, block, i) == compare(line, block, 0)) continue;
        Diag *diag = diag_warning(diags, "tab-width", span_of(source, line.token),
                                  "the width of a tab decides which block this line is in");
        diag_label(diag, span_of(source, block.token), "it is compared with this");
        diag_note(diag, "a tab reaches the next multiple of %u columns, but an editor may show %u", WIDTHS[0],
                  WIDTHS[i]);
        diag_help(diag, "indent both lines in the same way");
        return true;
    }
    return false;
}

static bool opens_block(TokenKind kind) {
    return kind == TOKEN_DO || kind == TOKEN_OF || kind == TOKEN_LET || kind == TOKEN_WHERE;
}

// Compares each line with the first token of the blocks around it, as the layout rule does.
static void check_tabs(Diags *diags, Arena *scratch, const Source *source, const Token *tokens) {
    Vec(Indent) blocks = {};
    Indent here = {};
    for (const Token *token = tokens; token->kind != TOKEN_END; token++) {
        here = indent_of(source, here, token);
        for (; token->starts_line && token_nesting(token->kind) >= 0 && blocks.len > 0; blocks.len--) {
            if (report_if_unclear(diags, source, here, VEC_LAST(blocks))) return;
            if (compare(here, VEC_LAST(blocks), 0) >= 0) break;
        }
        if (token != tokens && opens_block(token[-1].kind) && token->kind != TOKEN_LEFT_BRACE)
            VEC_PUSH(scratch, &blocks, here);
    }
}

static void check_octal(Diags *diags, const Source *source, const Token *token) {
    const char *text = source->text.bytes + token->start;
    int length = (int)(token->end - token->start);
    if (*text != '0' || token->integer < 8 || (int)strspn(text, "01234567") != length) return;
    Diag *diag = diag_warning(diags, "leading-zero", span_of(source, token),
                              "`%.*s` is decimal here, though C reads it as octal", length, text);
    diag_help(diag, "write `0o%.*s` for octal, or leave out the zero", length - 1, text + 1);
}

void lookalikes_check(Diags *diags, Arena *scratch, const Source *source, const Token *tokens) {
    if (memchr(source->text.bytes, '\t', source->text.len)) check_tabs(diags, scratch, source, tokens);
    for (const Token *token = tokens; token->kind != TOKEN_END; token++)
        if (token->kind == TOKEN_INTEGER) check_octal(diags, source, token);
}
