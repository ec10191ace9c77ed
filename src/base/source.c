#include "base/source.h"

#include "base/vec.h"

#include <assert.h>
#include <string.h>

// Counting code points from a checkpoint keeps positions cheap on a line of many megabytes.
enum { CHECKPOINT_BYTES = 256 };

typedef struct {
    Source source;
    Vec(uint32_t) line_starts;
    Vec(uint32_t) checkpoints; // The code points before each multiple of CHECKPOINT_BYTES.
} SourceFile;

struct Sources {
    Arena *arena;
    Vec(SourceFile *) files;
};

Sources *sources_create(Arena *arena) {
    return ARENA_NEW(arena, Sources, .arena = arena);
}

static Text without_byte_order_mark(Text text) {
    if (text.len >= 3 && memcmp(text.bytes, "\xEF\xBB\xBF", 3) == 0)
        return (Text){text.bytes + 3, text.len - 3};
    return text;
}

const Source *source_add(Sources *sources, const char *path, Text text, bool standard) {
    Arena *arena = sources->arena;
    text = without_byte_order_mark(text);
    char *copy = arena_alloc(arena, text.len + 1);
    if (text.len) memcpy(copy, text.bytes, text.len);

    Source source = {sources->files.len + 1, arena_format(arena, "%s", path), {copy, text.len}, standard};
    SourceFile *file = ARENA_NEW(arena, SourceFile, .source = source);
    VEC_PUSH(arena, &sources->files, file);
    return &file->source;
}

static SourceFile *find_file(const Sources *sources, SourceId id) {
    assert(id >= 1 && id <= sources->files.len);
    return sources->files.items[id - 1];
}

const Source *source_get(const Sources *sources, SourceId id) {
    return &find_file(sources, id)->source;
}

const MacroExpansion *span_expansion(const Sources *sources, Span span) {
    return span.source ? source_get(sources, span.source)->expansion : nullptr;
}

const Source *source_add_expansion(Sources *sources, SourceId home, const char *macro, Span use) {
    Arena *arena = sources->arena;
    const MacroExpansion *outer = span_expansion(sources, use);
    SourceFile *file = ARENA_NEW(arena, SourceFile, *source_get(sources, home));
    file->source.id = sources->files.len + 1;
    file->source.expansion = ARENA_NEW(arena, MacroExpansion, arena_format(arena, "%s", macro), home, use,
                                       outer ? outer->depth + 1 : 1);
    VEC_PUSH(arena, &sources->files, file);
    return &file->source;
}

static bool starts_code_point(char byte) {
    return (byte & 0xC0) != 0x80;
}

// A file is indexed on first use, since most are never asked for a position.
static const SourceFile *indexed_file(const Sources *sources, SourceId id) {
    SourceFile *file = find_file(sources, id);
    if (file->source.expansion) file = find_file(sources, file->source.expansion->home);
    if (file->line_starts.len) return file;

    Text text = file->source.text;
    uint32_t code_points = 0;
    VEC_PUSH(sources->arena, &file->line_starts, 0);
    for (uint32_t i = 0; i <= text.len; i++) {
        if (i % CHECKPOINT_BYTES == 0) VEC_PUSH(sources->arena, &file->checkpoints, code_points);
        if (text.bytes[i] == '\n') VEC_PUSH(sources->arena, &file->line_starts, i + 1);
        code_points += starts_code_point(text.bytes[i]);
    }
    return file;
}

static uint32_t code_points_before(const SourceFile *file, uint32_t offset) {
    uint32_t count = file->checkpoints.items[offset / CHECKPOINT_BYTES];
    for (uint32_t i = offset - offset % CHECKPOINT_BYTES; i < offset; i++)
        count += starts_code_point(file->source.text.bytes[i]);
    return count;
}

Position source_position(const Sources *sources, SourceId id, uint32_t offset) {
    const SourceFile *file = indexed_file(sources, id);
    if (offset > file->source.text.len) offset = (uint32_t)file->source.text.len;

    uint32_t low = 0, high = file->line_starts.len;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (file->line_starts.items[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    uint32_t column =
        code_points_before(file, offset) - code_points_before(file, file->line_starts.items[low]);
    return (Position){low + 1, column + 1};
}

Text source_line(const Sources *sources, SourceId id, uint32_t line) {
    const SourceFile *file = indexed_file(sources, id);
    assert(line >= 1 && line <= file->line_starts.len);
    Text text = file->source.text;
    size_t start = file->line_starts.items[line - 1];
    size_t end = line < file->line_starts.len ? file->line_starts.items[line] - 1 : text.len;
    if (end > start && text.bytes[end - 1] == '\r') end--;
    return (Text){text.bytes + start, end - start};
}

Text span_text(const Sources *sources, Span span) {
    if (!span.source) return text_of("");
    return (Text){source_get(sources, span.source)->text.bytes + span.start, span.end - span.start};
}

Span span_join(Span first, Span last) {
    if (!first.source) return last;
    if (last.source == first.source && last.end > first.start) first.end = last.end;
    return first;
}
