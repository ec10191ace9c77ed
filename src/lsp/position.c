#include "lsp/position.h"

// How many UTF-16 code units a byte of UTF-8 accounts for.
static unsigned units_of(char byte) {
    return (byte & 0xC0) == 0x80 ? 0 : (byte & 0xF8) == 0xF0 ? 2 : 1;
}

static bool read_count(const json_t *object, const char *key, json_int_t *count) {
    const json_t *value = json_object_get(object, key);
    *count = json_integer_value(value);
    return json_is_integer(value) && *count >= 0;
}

static bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

bool position_offset(Text text, const json_t *position, size_t *offset) {
    json_int_t lines, units;
    if (!read_count(position, "line", &lines) || !read_count(position, "character", &units)) return false;
    size_t at = 0;
    for (; lines > 0 && at < text.len; at++) {
        bool starts_pair = text.bytes[at] == '\r' && at + 1 < text.len && text.bytes[at + 1] == '\n';
        lines -= is_line_end(text.bytes[at]) && !starts_pair;
    }
    for (; at < text.len && !is_line_end(text.bytes[at]) && units_of(text.bytes[at]) <= units; at++)
        units -= units_of(text.bytes[at]);
    *offset = at;
    return true;
}

bool range_offsets(Text text, const json_t *range, size_t *start, size_t *end) {
    return position_offset(text, json_object_get(range, "start"), start)
           && position_offset(text, json_object_get(range, "end"), end) && *start <= *end;
}

// `from` is the start of that line, and not past `place`.
static json_t *position_json(json_int_t line, const char *from, const char *place) {
    json_int_t units = 0;
    for (const char *at = from; at < place; at++) {
        bool ends_line = is_line_end(*at) && !(at[0] == '\r' && at[1] == '\n');
        line += ends_line;
        units = ends_line ? 0 : units + units_of(*at);
    }
    return json_pack("{s:I, s:I}", "line", line, "character", units);
}

json_t *text_range_json(Text text, size_t start, size_t end) {
    return json_pack("{s:o, s:o}", "start", position_json(0, text.bytes, text.bytes + start), "end",
                     position_json(0, text.bytes, text.bytes + end));
}

static json_t *place_json(const Document *open, const Sources *sources, SourceId id, uint32_t offset) {
    static const char MARK[] = "\xEF\xBB\xBF";
    const char *text = source_get(sources, id)->text.bytes;
    uint32_t line = open && open->has_lone_return ? 1 : source_position(sources, id, offset).line;
    json_t *position = position_json(line - 1, source_line(sources, id, line).bytes, text + offset);
    // A byte-order mark is no part of the source, but is a character of the editor's first line.
    json_t *character = json_object_get(position, "character");
    if (open && has_prefix(open->text.bytes, MARK)
        && json_integer_value(json_object_get(position, "line")) == 0)
        json_integer_set(character, json_integer_value(character) + 1);
    return position;
}

json_t *range_json(const Document *documents, const Sources *sources, Span span) {
    const Document *open = documents;
    while (open && strcmp(open->path, source_get(sources, span.source)->path) != 0)
        open = open->next;
    return json_pack("{s:o, s:o}", "start", place_json(open, sources, span.source, span.start), "end",
                     place_json(open, sources, span.source, span.end));
}
