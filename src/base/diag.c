#include "base/diag.h"

#include <stdio.h>
#include <stdlib.h>

// Formats the variable arguments of the enclosing function into `result`.
#define FORMAT_ARGUMENTS(result, arena, format)                 \
    do {                                                        \
        va_list arguments;                                      \
        va_start(arguments, format);                            \
        (result) = arena_vformat((arena), (format), arguments); \
        va_end(arguments);                                      \
    } while (0)

static Diag *add_diag(Diags *diags, Severity severity, const char *code, Span span) {
    Diag *diag = ARENA_NEW(diags->arena, Diag, .arena = diags->arena, .severity = severity, .code = code,
                           .primary = {.span = span});
    VEC_PUSH(diags->arena, &diags->items, diag);
    if (severity == SEVERITY_ERROR) diags->errors++;
    return diag;
}

void diags_retract(Diags *diags, uint32_t first, Span span) {
    uint32_t kept = first;
    for (uint32_t i = first; i < diags->items.len; i++) {
        Diag *diag = diags->items.items[i];
        Span place = diag->primary.span;
        if (place.source == span.source && place.start >= span.start && place.end <= span.end)
            diags->errors -= diag->severity == SEVERITY_ERROR;
        else
            diags->items.items[kept++] = diag;
    }
    diags->items.len = kept;
}

Diag *diag_error(Diags *diags, const char *code, Span span, const char *format, ...) {
    Diag *diag = add_diag(diags, SEVERITY_ERROR, code, span);
    FORMAT_ARGUMENTS(diag->message, diag->arena, format);
    return diag;
}

Diag *diag_warning(Diags *diags, const char *code, Span span, const char *format, ...) {
    Diag *diag = add_diag(diags, SEVERITY_WARNING, code, span);
    FORMAT_ARGUMENTS(diag->message, diag->arena, format);
    return diag;
}

Diag *diag_remark(Diags *diags, const char *code, Span span, const char *format, ...) {
    Diag *diag = add_diag(diags, SEVERITY_NOTE, code, span);
    FORMAT_ARGUMENTS(diag->message, diag->arena, format);
    return diag;
}

void diag_primary(Diag *diag, const char *format, ...) {
    FORMAT_ARGUMENTS(diag->primary.text, diag->arena, format);
}

void diag_label(Diag *diag, Span span, const char *format, ...) {
    Label label = {.span = span};
    FORMAT_ARGUMENTS(label.text, diag->arena, format);
    VEC_PUSH(diag->arena, &diag->labels, label);
}

void diag_note(Diag *diag, const char *format, ...) {
    const char *note;
    FORMAT_ARGUMENTS(note, diag->arena, format);
    VEC_PUSH(diag->arena, &diag->notes, note);
}

void diag_help(Diag *diag, const char *format, ...) {
    const char *help;
    FORMAT_ARGUMENTS(help, diag->arena, format);
    VEC_PUSH(diag->arena, &diag->helps, help);
}

void diag_fix(Diag *diag, Span span, const char *replacement) {
    VEC_PUSH(diag->arena, &diag->fixes, (Label){span, arena_format(diag->arena, "%s", replacement)});
}

void diag_suggest(Diag *diag, Span span, const char *name) {
    if (!name) return;
    diag_help(diag, "did you mean `%s`?", name);
    diag_fix(diag, span, name);
}

void internal_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("cinch: internal error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nThis is a bug in the compiler, not in your program.\n", stderr);
    va_end(arguments);
    abort();
}

static Span in_file(const Sources *sources, Span span) {
    const MacroExpansion *expansion = span_expansion(sources, span);
    if (expansion) span.source = expansion->home;
    return span;
}

// A fix in a template would change every use, so it is dropped.
static void trace_expansion(Diag *diag, const Sources *sources) {
    enum { MAX_LABELLED_USES = 3 };
    VEC_EACH (label, diag->labels)
        label->span = in_file(sources, label->span);
    VEC_EACH (fix, diag->fixes)
        if (span_expansion(sources, fix->span)) diag->fixes.len = 0;
    const MacroExpansion *expansion;
    for (uint32_t count = 0; (expansion = span_expansion(sources, diag->primary.span)); count++) {
        const char *said = count == 0 && diag->primary.text ? diag->primary.text : nullptr;
        if (count < MAX_LABELLED_USES)
            diag_label(diag, in_file(sources, diag->primary.span), "in the macro `%s`%s%s", expansion->macro,
                       said ? ": " : "", said ? said : "");
        diag->primary.span = expansion->use;
        diag_primary(diag, "in this use of `%s`", expansion->macro);
    }
}

void diags_trace_expansions(Diags *diags, const Sources *sources) {
    VEC_EACH (diag, diags->items)
        trace_expansion(*diag, sources);
}
