// Printing the page, with its comments and its empty lines.
#include "format/page.h"

#include <string.h>

enum { BEFORE_COMMENT = 2, TAB_WIDTH = 8 };

// A line above that a comment may line up with: its indentation as written, and as printed.
typedef struct {
    uint32_t written, printed;
} Margin;

typedef struct {
    const Page *page;
    Buffer out;
    Vec(Margin) margins; // Each is further right than the one before.
} Printer;

static Text source_between(const Page *page, uint32_t start, uint32_t end) {
    return (Text){page->source.bytes + start, end - start};
}

static uint32_t gap_start(const Page *page, uint32_t index) {
    return index ? page->outline->tokens[index - 1].end : 0;
}

static uint32_t count_lines(Text text) {
    uint32_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.bytes[i] == '\n';
    return count;
}

uint32_t text_width(Text text) {
    uint32_t width = 0;
    for (size_t i = 0; i < text.len; i++)
        width = text.bytes[i] == '\n' ? 0 : width + ((text.bytes[i] & 0xC0) != 0x80);
    return width;
}

uint32_t piece_width(const Page *page, uint32_t index) {
    const Piece *piece = &page->pieces[index];
    uint32_t width = piece->spaces + text_width(piece->text);
    VEC_EACH (comment, piece->comments)
        width += 1 + text_width(source_between(page, comment->start, comment->end));
    return width;
}

bool follows_empty_line(const Page *page, uint32_t index) {
    uint32_t start = gap_start(page, index);
    VEC_EACH (comment, page->pieces[index].comments) {
        if (count_lines(source_between(page, start, comment->start)) > 1) return true;
        start = comment->end;
    }
    return count_lines(source_between(page, start, page->outline->tokens[index].start)) > 1;
}

static void print_text(Printer *printer, Text text) {
    for (size_t i = 0; i < text.len; i++)
        if (text.bytes[i] != '\r') buffer_byte(&printer->out, text.bytes[i]);
}

static void print_comment(Printer *printer, Span comment, uint32_t spaces) {
    Text text = source_between(printer->page, comment.start, comment.end);
    while (strchr(" \t", text.bytes[text.len - 1]))
        text.len--;
    buffer_repeat(&printer->out, ' ', spaces);
    print_text(printer, text);
}

// Ends the line, and keeps one of any empty lines in `blanks`.
static void start_line(Printer *printer, Text blanks) {
    if (printer->out.len) buffer_repeat(&printer->out, '\n', count_lines(blanks) > 1 ? 2 : 1);
}

static uint32_t written_indent(Text blanks) {
    uint32_t width = 0;
    for (size_t i = 0; i < blanks.len; i++) {
        char blank = blanks.bytes[i];
        width = blank == '\n' ? 0 : blank == '\t' ? width + TAB_WIDTH - width % TAB_WIDTH : width + 1;
    }
    return width;
}

// A comment is indented like the line after it, unless it was written further right to end a block.
static uint32_t comment_indent(const Printer *printer, uint32_t written, uint32_t next) {
    uint32_t indent = printer->page->pieces[next].spaces;
    bool ends_file = kind_at(printer->page, next) == TOKEN_END;
    if (!ends_file && written < printer->page->outline->tokens[next].column) return indent;
    VEC_EACH (margin, printer->margins)
        if (margin->written <= written && margin->printed > indent) indent = margin->printed;
    return indent;
}

static void note_margin(Printer *printer, uint32_t index) {
    Margin margin = {printer->page->outline->tokens[index].column - 1, printer->page->pieces[index].spaces};
    while (printer->margins.len
           && (VEC_LAST(printer->margins).written >= margin.written
               || VEC_LAST(printer->margins).printed >= margin.printed))
        printer->margins.len--;
    VEC_PUSH(printer->page->arena, &printer->margins, margin);
}

static void print_break(Printer *printer, uint32_t index) {
    const Page *page = printer->page;
    uint32_t start = gap_start(page, index);
    VEC_EACH (comment, page->pieces[index].comments) {
        Text blanks = source_between(page, start, comment->start);
        bool trails = printer->out.len && !count_lines(blanks);
        if (!trails) start_line(printer, blanks);
        print_comment(printer, *comment,
                      trails ? BEFORE_COMMENT : comment_indent(printer, written_indent(blanks), index));
        start = comment->end;
    }
    const Token *token = &page->outline->tokens[index];
    start_line(printer, source_between(page, start, token->kind == TOKEN_END ? start : token->start));
    note_margin(printer, index);
}

Text page_print(const Page *page) {
    Printer printer = {page, {.arena = page->arena}};
    for (uint32_t i = 0; i < page->count; i++) {
        const Piece *piece = &page->pieces[i];
        if (piece->breaks)
            print_break(&printer, i);
        else
            VEC_EACH (comment, piece->comments)
                print_comment(&printer, *comment, 1);
        buffer_repeat(&printer.out, ' ', piece->spaces);
        print_text(&printer, piece->text);
    }
    return buffer_text(&printer.out);
}
