#include "driver/project/toml_source.h"

static uint32_t offset_of(const Sources *sources, SourceId source, TomlPlace place) {
    Text whole = source_get(sources, source)->text;
    if (place.line > source_position(sources, source, (uint32_t)whole.len).line) return (uint32_t)whole.len;
    Text line = source_line(sources, source, place.line ? place.line : 1);
    size_t at = 0;
    for (uint32_t column = 1; at < line.len && column < place.column; column++)
        do
            at++;
        while (at < line.len && (line.bytes[at] & 0xC0) == 0x80);
    return (uint32_t)(line.bytes + at - whole.bytes);
}

Span toml_span(const Sources *sources, SourceId source, TomlPlace start, TomlPlace end) {
    return (Span){source, offset_of(sources, source, start), offset_of(sources, source, end)};
}
