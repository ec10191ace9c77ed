// Which comment belongs to a declaration. clang's own rule would give each of zlib's to the next function,
// since that header writes them afterwards.
#include "cheader/clang.h"

#include <ctype.h>
#include <utf8proc.h>

typedef struct {
    unsigned start, end;
} Extent;

typedef struct {
    Text text;
    Vec(Extent) comments; // Those on lines of their own that follow each other are one.
} Comments;

static bool starts_line(Text text, unsigned at) {
    while (at > 0 && isblank((unsigned char)text.bytes[at - 1]))
        at--;
    return at == 0 || text.bytes[at - 1] == '\n';
}

// Up to two.
static unsigned line_ends(Text text, unsigned from, unsigned to) {
    unsigned count = 0;
    for (; from < to && count < 2; from++)
        count += text.bytes[from] == '\n';
    return count;
}

static unsigned skip_space(Text text, unsigned at) {
    while (at < text.len && isspace((unsigned char)text.bytes[at]))
        at++;
    return at;
}

static const Comments *comments_of(Reading *reading, CXFile file) {
    const Clang *clang = &reading->clang;
    Comments *found = map_get(&reading->comments, map_key(file));
    if (found) return found;
    map_put(reading->arena, &reading->comments, map_key(file), found = ARENA_NEW(reading->arena, Comments));
    found->text.bytes = clang->getFileContents(reading->unit, file, &found->text.len);
    CXToken *tokens = nullptr;
    unsigned count = 0;
    clang->tokenize(
        reading->unit,
        clang->getRange(clang->getLocationForOffset(reading->unit, file, 0),
                        clang->getLocationForOffset(reading->unit, file, (unsigned)found->text.len)),
        &tokens, &count);
    for (unsigned i = 0; i < count; i++) {
        if (clang->getTokenKind(tokens[i]) != CXToken_Comment) continue;
        CXSourceRange range = clang->getTokenExtent(reading->unit, tokens[i]);
        Extent next = {place_of(reading, clang->getRangeStart(range)).offset,
                       place_of(reading, clang->getRangeEnd(range)).offset};
        Extent *last = found->comments.len ? &VEC_LAST(found->comments) : nullptr;
        if (last && starts_line(found->text, last->start) && skip_space(found->text, last->end) == next.start
            && line_ends(found->text, last->end, next.start) == 1)
            last->end = next.end;
        else
            VEC_PUSH(reading->arena, &found->comments, next);
    }
    clang->disposeTokens(reading->unit, tokens, count);
    return found;
}

// Only what is printable is kept, so that no comment can end its line or hide what follows.
static void add_printable(Buffer *out, const char *at, const char *end) {
    while (at < end) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &code);
        if (size > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CN
            && utf8proc_category(code) < UTF8PROC_CATEGORY_ZS)
            buffer_append(out, (Text){at, (size_t)size});
        else
            buffer_byte(out, size > 0 ? ' ' : '?');
        at += size > 0 ? size : 1;
    }
}

static const char *without_markers(Arena *arena, Text text, Extent comment) {
    Buffer out = {.arena = arena};
    bool after_gap = false;
    for (const char *line = text.bytes + comment.start, *stop = text.bytes + comment.end, *next; line < stop;
         line = next) {
        const char *end = memchr(line, '\n', (size_t)(stop - line));
        end = end ? end : stop;
        next = end + 1;
        while (line < end && isspace((unsigned char)end[-1]))
            end--;
        if (end - line >= 2 && memcmp(end - 2, "*/", 2) == 0) end -= 2;
        while (line < end && (isspace((unsigned char)end[-1]) || end[-1] == '*'))
            end--;
        while (line < end && isspace((unsigned char)*line))
            line++;
        while (line < end && *line && strchr("/*!<", *line))
            line++;
        while (line < end && isspace((unsigned char)*line))
            line++;
        if (line < end && out.len) buffer_string(&out, after_gap ? "\n\n" : "\n");
        add_printable(&out, line, end);
        after_gap = line == end;
    }
    return out.len ? out.bytes : nullptr;
}

// The position of the first comment that starts at or after the offset.
static uint32_t first_from(const Comments *found, unsigned offset) {
    uint32_t low = 0, high = found->comments.len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (found->comments.items[middle].start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *read_comment(Reading *reading, CXCursor cursor) {
    if (!reading->in_full) return nullptr;
    CXSourceRange range = reading->clang.getCursorExtent(cursor);
    FilePlace start = place_of(reading, reading->clang.getRangeStart(range)),
              end = place_of(reading, reading->clang.getRangeEnd(range));
    if (!start.file || start.file != end.file) return nullptr;
    const Comments *found = comments_of(reading, start.file);
    Text text = found->text;
    uint32_t next = first_from(found, start.offset);
    const Extent *before = next ? &found->comments.items[next - 1] : nullptr;
    if (before && starts_line(text, before->start) && line_ends(text, before->end, start.offset) == 1
        && line_ends(text, before->end, skip_space(text, before->end)) == 1
        && !memchr(text.bytes + before->end, '{', start.offset - before->end))
        return without_markers(reading->arena, text, *before);
    next = first_from(found, end.offset);
    if (next == found->comments.len) return nullptr;
    Extent after = found->comments.items[next];
    unsigned gap = line_ends(text, end.offset, after.start), onward = skip_space(text, after.end);
    bool follows = gap == 1 && starts_line(text, after.start)
                   && (onward == text.len || line_ends(text, after.end, onward) > 1);
    return gap == 0 || follows ? without_markers(reading->arena, text, after) : nullptr;
}
