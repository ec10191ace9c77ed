// Source texts and places within them.
#pragma once

#include "base/text.h"

#include <stdint.h>

enum { SOURCE_MAX_BYTES = 64 << 20 };

typedef uint32_t SourceId; // From 1; 0 is nowhere.

// A half-open range of bytes.
typedef struct {
    SourceId source;
    uint32_t start, end;
} Span;

// One use of a macro. What its templates contribute lies in a source of its own, which has the path and the
// text of the macro's file. So a span alone tells where code came from.
typedef struct {
    const char *macro;
    SourceId home;  // That file's own source.
    Span use;       // May lie in another expansion.
    uint32_t depth; // From 1.
} MacroExpansion;

typedef struct {
    SourceId id;
    const char *path;                // As shown to the user.
    Text text;                       // NUL-terminated, without a byte-order mark.
    bool standard;                   // Part of the embedded library.
    const MacroExpansion *expansion; // Null for a file.
} Source;

// Both count from 1; a column counts code points.
typedef struct {
    uint32_t line, column;
} Position;

typedef struct Sources Sources;

Sources *sources_create(Arena *arena);
const Source *source_add(Sources *sources, const char *path, Text text, bool standard);
const Source *source_add_expansion(Sources *sources, SourceId home, const char *macro, Span use);
const Source *source_get(const Sources *sources, SourceId id);
Position source_position(const Sources *sources, SourceId id, uint32_t offset);

// A line's text, without its ending.
Text source_line(const Sources *sources, SourceId id, uint32_t line);
Text span_text(const Sources *sources, Span span);

// Null unless the span lies in a macro's template.
const MacroExpansion *span_expansion(const Sources *sources, Span span);

// From the start of `first` to the end of `last`.
Span span_join(Span first, Span last);
