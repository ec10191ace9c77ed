#include "syntax/comments.h"

#include <string.h>

// Takes the prefix off, if the text starts with it.
static bool take(Text *text, const char *prefix) {
    size_t length = strlen(prefix);
    if (text->len < length || memcmp(text->bytes, prefix, length) != 0) return false;
    *text = (Text){text->bytes + length, text->len - length};
    return true;
}

static Text unindented(const Sources *sources, SourceId source, uint32_t number) {
    Text line = source_line(sources, source, number);
    while (take(&line, " ") || take(&line, "\t")) {
    }
    return line;
}

static bool line_starts(const Sources *sources, SourceId source, uint32_t number, const char *prefix) {
    Text line = unindented(sources, source, number);
    return take(&line, prefix);
}

// Haskell's `-- |` is understood too.
static Text words_of(Arena *arena, const Sources *sources, SourceId source, uint32_t first, uint32_t end) {
    Buffer words = {.arena = arena};
    for (uint32_t number = first; number < end; number++) {
        Text line = unindented(sources, source, number);
        if (!take(&line, "--")) continue;
        take(&line, " ");
        if (!words.len) take(&line, "| ");
        buffer_append(&words, line);
        buffer_byte(&words, '\n');
    }
    return buffer_text(&words);
}

Text comment_above(Arena *arena, const Sources *sources, Span span) {
    if (!span.source) return text_of("");
    uint32_t end = source_position(sources, span.source, span.start).line, first = end;
    while (first > 1
           && (line_starts(sources, span.source, first - 1, "--")
               || line_starts(sources, span.source, first - 1, "#[")))
        first--;
    return words_of(arena, sources, span.source, first, end);
}

Text comment_of_module(Arena *arena, const Sources *sources, SourceId source) {
    uint32_t last = source_position(sources, source, (uint32_t)source_get(sources, source)->text.len).line;
    uint32_t end = 1;
    while (end <= last && line_starts(sources, source, end, "--"))
        end++;
    uint32_t next = end;
    while (next <= last && line_starts(sources, source, next, "#["))
        next++;
    bool stands_apart = next > last || unindented(sources, source, next).len == 0
                        || line_starts(sources, source, next, "module ")
                        || line_starts(sources, source, next, "import ");
    return words_of(arena, sources, source, 1, stands_apart ? end : 1);
}
