// Diagnostics as text: a heading, the lines concerned with their labels beneath them, then notes and helps.
#include "report/diagnostics.h"

#include "report/printable.h"

#include <stdio.h>
#include <string.h>

// A longer line is shown through a window, which starts a little before its first label.
enum { WINDOW_BYTES = 160, LEAD_BYTES = 40, LONGEST_MESSAGE_LINE = 2000 };

static const char BOLD[] = "\033[1m", BLUE[] = "\033[1;34m", RESET[] = "\033[0m";
static const char *const SEVERITY_STYLES[] = {"\033[1;31m", "\033[1;33m", "\033[1;32m"};

typedef struct {
    Label label;
    bool primary, in_primary_file;
    Position position;
    size_t column, width; // On the screen, once its row is known.
} Mark;

typedef Vec(Mark) MarkList;

typedef struct {
    Buffer *out;
    const Sources *sources;
    bool colour;
    const char *accent; // The style of the diagnostic at hand.
    int gutter;         // The digits of its largest line number.
} Printer;

// The part of a line that is shown, as offsets in its file.
typedef struct {
    const char *file;
    uint32_t start, end;
    bool cut_before, cut_after;
} Window;

static void set_style(const Printer *printer, const char *style) {
    if (printer->colour) buffer_string(printer->out, style);
}

static void print_styled(const Printer *printer, const char *style, const char *text) {
    set_style(printer, style);
    buffer_string(printer->out, text);
    set_style(printer, RESET);
}

static uint32_t character_start(const char *bytes, uint32_t offset, uint32_t lowest) {
    for (int back = 0; back < 3 && offset > lowest && (bytes[offset] & 0xC0) == 0x80; back++)
        offset--;
    return offset;
}

// Lines after the first are indented.
static void print_message(const Printer *printer, const char *text, size_t indent) {
    for (;;) {
        size_t length = strcspn(text, "\n");
        bool cut = length > LONGEST_MESSAGE_LINE;
        printable_append(printer->out,
                         (Text){text, cut ? character_start(text, LONGEST_MESSAGE_LINE, 0) : length});
        if (cut) buffer_string(printer->out, "...");
        if (!text[length] || !text[length + 1]) return;
        buffer_byte(printer->out, '\n');
        buffer_repeat(printer->out, ' ', indent);
        text += length + 1;
    }
}

static void print_margin(const Printer *printer, const char *sign) {
    buffer_repeat(printer->out, ' ', (size_t)printer->gutter);
    print_styled(printer, BLUE, sign);
}

static void end_line(const Printer *printer) {
    buffer_byte(printer->out, '\n');
}

static Window window_around(const Sources *sources, SourceId source, uint32_t line_number, uint32_t offset) {
    const char *file = source_get(sources, source)->text.bytes;
    Text line = source_line(sources, source, line_number);
    uint32_t start = (uint32_t)(line.bytes - file), end = start + (uint32_t)line.len;
    Window window = {file, start, end};
    if (line.len <= WINDOW_BYTES) return window;

    if (offset > end) offset = end;
    window.cut_before = offset - start > LEAD_BYTES;
    if (window.cut_before) window.start = character_start(file, offset - LEAD_BYTES, start);
    window.cut_after = end - window.start > WINDOW_BYTES;
    if (window.cut_after) window.end = character_start(file, window.start + WINDOW_BYTES, start);
    return window;
}

static size_t column_of(Window window, uint32_t offset) {
    if (offset > window.end) offset = window.end;
    if (offset < window.start) offset = window.start;
    size_t columns = printable_append(nullptr, (Text){window.file + window.start, offset - window.start});
    return columns + (window.cut_before ? strlen("...") : 0);
}

static void print_source(const Printer *printer, uint32_t line, Window window) {
    set_style(printer, BLUE);
    buffer_format(printer->out, "%*u |", printer->gutter, line);
    set_style(printer, RESET);
    if (window.end > window.start) buffer_string(printer->out, window.cut_before ? " ..." : " ");
    printable_append(printer->out, (Text){window.file + window.start, window.end - window.start});
    buffer_string(printer->out, window.cut_after ? "...\n" : "\n");
}

static const char *mark_style(const Printer *printer, const Mark *mark) {
    return mark->primary ? printer->accent : BLUE;
}

static void print_label(const Printer *printer, const Mark *mark) {
    set_style(printer, mark_style(printer, mark));
    print_message(printer, mark->label.text, (size_t)printer->gutter + strlen(" | ") + mark->column);
    set_style(printer, RESET);
}

// Where marks overlap, the primary one shows. Returns the column at which the underlines end.
static size_t print_underlines(const Printer *printer, const Mark *marks, size_t count) {
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        if (marks[i].column + marks[i].width > width) width = marks[i].column + marks[i].width;
    char *row = memset(arena_alloc(printer->out->arena, width + 1), ' ', width);
    for (int primary = 0; primary <= 1; primary++)
        for (size_t i = 0; i < count; i++)
            if (marks[i].primary == primary)
                memset(row + marks[i].column, primary ? '^' : '-', marks[i].width);

    print_margin(printer, " | ");
    for (size_t i = 0; i < width; i++) {
        if (i == 0 || row[i] != row[i - 1]) set_style(printer, row[i] == '^' ? printer->accent : BLUE);
        buffer_byte(printer->out, row[i]);
    }
    set_style(printer, RESET);
    return width;
}

// Starts a line with a stem under each mark that has a label and stands left of `limit`. Returns its width.
static size_t print_stems(const Printer *printer, const Mark *marks, size_t count, size_t limit) {
    size_t column = 0;
    print_margin(printer, " | ");
    for (const Mark *mark = marks; mark < marks + count; mark++) {
        if (!mark->label.text || mark->column < column || mark->column >= limit) continue;
        buffer_repeat(printer->out, ' ', mark->column - column);
        print_styled(printer, mark_style(printer, mark), "|");
        column = mark->column + 1;
    }
    return column;
}

// The last label follows its underline if that ends the row. The others hang from stems, right to left.
static void print_marks(const Printer *printer, const Mark *marks, size_t count) {
    const Mark *last = &marks[count - 1];
    if (print_underlines(printer, marks, count) == last->column + last->width && last->label.text) {
        buffer_byte(printer->out, ' ');
        print_label(printer, last);
        count--;
    }
    end_line(printer);
    bool first = true;
    for (size_t i = count; i-- > 0;) {
        if (!marks[i].label.text) continue;
        if (first) {
            print_stems(printer, marks, count, SIZE_MAX);
            end_line(printer);
        }
        first = false;
        size_t column = print_stems(printer, marks, i, marks[i].column);
        buffer_repeat(printer->out, ' ', marks[i].column - column);
        print_label(printer, &marks[i]);
        end_line(printer);
    }
}

// Prints the line of the first mark, with all the marks that fit in its window. Returns how many they are.
static size_t print_row(const Printer *printer, Mark *marks, size_t available) {
    Span span = marks->label.span;
    uint32_t line = marks->position.line;
    Window window = window_around(printer->sources, span.source, line, span.start);
    size_t count = 0;
    for (; count < available; count++) {
        Mark *mark = &marks[count];
        if (mark->label.span.source != span.source || mark->position.line != line) break;
        if (window.cut_after && mark->label.span.start >= window.end) break;
        mark->column = column_of(window, mark->label.span.start);
        size_t end = column_of(window, mark->label.span.end);
        mark->width = end > mark->column ? end - mark->column : 1;
    }
    print_source(printer, line, window);
    print_marks(printer, marks, count);
    return count;
}

static void print_place(const Printer *printer, const char *arrow, Span span) {
    Position position = source_position(printer->sources, span.source, span.start);
    print_margin(printer, arrow);
    printable_append(printer->out, text_of(source_get(printer->sources, span.source)->path));
    buffer_format(printer->out, ":%u:%u\n", position.line, position.column);
    print_margin(printer, " |");
    end_line(printer);
}

// One skipped line takes no more room than the dots that would stand for it.
static void print_gap(const Printer *printer, SourceId source, uint32_t above, uint32_t below) {
    if (below == above + 2) {
        print_source(printer, above + 1, window_around(printer->sources, source, above + 1, UINT32_MAX));
    } else if (below > above + 2) {
        print_styled(printer, BLUE, "...");
        end_line(printer);
    }
}

static int compare_marks(const void *first, const void *second) {
    const Mark *left = first, *right = second;
    Span a = left->label.span, b = right->label.span;
    if (left->in_primary_file != right->in_primary_file) return left->in_primary_file ? -1 : 1;
    if (a.source != b.source) return a.source < b.source ? -1 : 1;
    if (a.start != b.start) return a.start < b.start ? -1 : 1;
    if (left->primary != right->primary) return left->primary ? 1 : -1;
    return left->primary ? 0 : strcmp(left->label.text, right->label.text);
}

static void add_mark(Printer *printer, MarkList *marks, const Diag *diag, const Label *label) {
    if (!label->span.source) return;
    Position position = source_position(printer->sources, label->span.source, label->span.start);
    VEC_PUSH(
        printer->out->arena, marks,
        (Mark){*label, label == &diag->primary, label->span.source == diag->primary.span.source, position});
    int digits = snprintf(nullptr, 0, "%u", position.line);
    if (digits > printer->gutter) printer->gutter = digits;
}

static void print_excerpts(Printer *printer, const Diag *diag) {
    MarkList marks = {};
    add_mark(printer, &marks, diag, &diag->primary);
    VEC_EACH (label, diag->labels) {
        add_mark(printer, &marks, diag, label);
    }
    if (!marks.len) return;
    VEC_SORT(marks, compare_marks);
    for (size_t i = 0; i < marks.len; i += print_row(printer, &marks.items[i], marks.len - i)) {
        const Mark *mark = &marks.items[i];
        Span span = mark->label.span;
        if (i > 0 && mark[-1].label.span.source == span.source)
            print_gap(printer, span.source, mark[-1].position.line, mark->position.line);
        else if (mark->in_primary_file)
            print_place(printer, "--> ", diag->primary.span);
        else
            print_place(printer, "::: ", span);
    }
}

static void print_footer(const Printer *printer, const char *kind, const char *text) {
    print_margin(printer, " = ");
    print_styled(printer, BOLD, kind);
    print_message(printer, text, (size_t)printer->gutter + strlen(" = ") + strlen(kind));
    end_line(printer);
}

static void print_diag(Printer printer, const Diag *diag) {
    printer.accent = SEVERITY_STYLES[diag->severity];
    print_styled(&printer, printer.accent,
                 arena_format(diag->arena, "%s[%s]", severity_name(diag->severity), diag->code));
    set_style(&printer, BOLD);
    buffer_string(printer.out, ": ");
    print_message(&printer, diag->message, 2);
    set_style(&printer, RESET);
    end_line(&printer);

    print_excerpts(&printer, diag);
    VEC_EACH (label, diag->labels) {
        if (!label->span.source) print_footer(&printer, "note: ", label->text);
    }
    VEC_EACH (note, diag->notes) {
        print_footer(&printer, "note: ", *note);
    }
    VEC_EACH (help, diag->helps) {
        print_footer(&printer, "help: ", *help);
    }
    end_line(&printer);
}

void diagnostics_text(Buffer *out, const Context *context, bool colour) {
    Printer printer = {out, context->sources, colour, .gutter = 1};
    uint32_t errors = 0, others = 0, hidden = 0;
    VEC_EACH (diag, context->diags->items) {
        uint32_t *count = (*diag)->severity == SEVERITY_ERROR ? &errors : &others;
        if (++*count <= DIAGNOSTICS_SHOWN)
            print_diag(printer, *diag);
        else
            hidden++;
    }
    if (hidden) buffer_format(out, "%u more not shown; `--message-format json` lists them all\n", hidden);
}
