#include "report/json.h"

#include "report/printable.h"

json_t *json_text(const char *text) {
    if (!text) return json_null();
    json_t *string = json_string(text);
    if (string) return string;

    Arena *arena = arena_create();
    string = json_string(printable(arena, text));
    arena_destroy(arena);
    return string;
}

void json_set_place(json_t *object, const Sources *sources, Span span) {
    Position position = span.source ? source_position(sources, span.source, span.start) : (Position){};
    json_object_set_new(object, "file", json_text(span.source ? source_get(sources, span.source)->path : ""));
    json_object_set_new(object, "line", json_integer(position.line));
    json_object_set_new(object, "column", json_integer(position.column));
}

static int append_chunk(const char *bytes, size_t size, void *out) {
    buffer_append(out, (Text){bytes, size});
    return 0;
}

void json_write(Buffer *out, json_t *value, size_t flags) {
    json_dump_callback(value, append_chunk, out, flags);
    buffer_byte(out, '\n');
    json_decref(value);
}
