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

static json_t *position_json(const Sources *sources, SourceId source, uint32_t offset) {
    uint32_t line = source_position(sources, source, offset).line;
    const char *place = source_get(sources, source)->text.bytes + offset;
    json_int_t units = 0;
    for (const char *at = source_line(sources, source, line).bytes; at < place; at++)
        units += units_of(*at);
    return json_pack("{s:I, s:I}", "line", (json_int_t)line - 1, "character", units);
}

json_t *range_json(const Sources *sources, Span span) {
    return json_pack("{s:o, s:o}", "start", position_json(sources, span.source, span.start), "end",
                     position_json(sources, span.source, span.end));
}
