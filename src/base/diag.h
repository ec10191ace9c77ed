// Diagnostics are data: one record feeds the terminal, JSON and the editor.
//
// A code is a string literal such as "type-mismatch"; docs/diagnostics.md lists them all.
#pragma once

#include "base/source.h"
#include "base/vec.h"

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

typedef struct {
    Span span;
    const char *text;
} Label;

typedef struct {
    Arena *arena;
    Severity severity;
    const char *code;
    const char *message;
    Label primary; // Its text may be null.
    Vec(Label) labels;
    Vec(const char *) notes;
    Vec(const char *) helps;
    Vec(Label) fixes; // Each text replaces its span.
} Diag;

typedef struct {
    Arena *arena;
    Vec(Diag *) items;
    uint32_t errors;
} Diags;

#define DIAG_FORMAT(n) [[gnu::format(printf, n, (n) + 1)]]

DIAG_FORMAT(4) Diag *diag_error(Diags *diags, const char *code, Span span, const char *format, ...);
DIAG_FORMAT(4) Diag *diag_warning(Diags *diags, const char *code, Span span, const char *format, ...);
DIAG_FORMAT(4) Diag *diag_remark(Diags *diags, const char *code, Span span, const char *format, ...);

DIAG_FORMAT(2) void diag_primary(Diag *diag, const char *format, ...);
DIAG_FORMAT(3) void diag_label(Diag *diag, Span span, const char *format, ...);
DIAG_FORMAT(2) void diag_note(Diag *diag, const char *format, ...);
DIAG_FORMAT(2) void diag_help(Diag *diag, const char *format, ...);
void diag_fix(Diag *diag, Span span, const char *replacement);

// Adds "did you mean `name`?" and the fix that puts `name` at `span`. Does nothing if `name` is null.
void diag_suggest(Diag *diag, Span span, const char *name);

// Takes back the diagnostics from number `first` on that lie within `span`.
void diags_retract(Diags *diags, uint32_t first, Span span);

// Moves each diagnostic that lies in a macro's template to the use of the macro, with labels on the way
// there.
void diags_trace_expansions(Diags *diags, const Sources *sources);

// A broken invariant of the compiler itself, never a fault in the user's program.
[[noreturn]] DIAG_FORMAT(1) void internal_error(const char *format, ...);
