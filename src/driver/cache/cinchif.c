#include "driver/cache/cinchif.h"

#include "report/json.h"

#include <string.h>

// A warning is stored as its severity, code and message, and then a list of its parts.
typedef enum { PART_PRIMARY, PART_LABEL, PART_FIX, PART_NOTE, PART_HELP } PartKind;

static void add_part(json_t *parts, PartKind kind, Label label) {
    json_array_append_new(
        parts, json_pack("[i, i, i, o]", kind, label.span.start, label.span.end, json_text(label.text)));
}

static json_t *warning_json(const Diag *diag) {
    json_t *parts = json_array();
    add_part(parts, PART_PRIMARY, diag->primary);
    VEC_EACH (label, diag->labels)
        add_part(parts, PART_LABEL, *label);
    VEC_EACH (fix, diag->fixes)
        add_part(parts, PART_FIX, *fix);
    VEC_EACH (note, diag->notes)
        add_part(parts, PART_NOTE, (Label){.text = *note});
    VEC_EACH (help, diag->helps)
        add_part(parts, PART_HELP, (Label){.text = *help});
    return json_pack("[i, s, o, o]", diag->severity, diag->code, json_text(diag->message), parts);
}

Text cinchif_text(Arena *arena, const Record *record, Text interface) {
    json_t *warnings = json_array();
    VEC_EACH (diag, record->warnings)
        json_array_append_new(warnings, warning_json(*diag));
    const RecordKeys *keys = &record->keys;
    Buffer body = {.arena = arena};
    json_write(&body,
               json_pack("[s, s, o, s, s, b, b, o]", keys->module_key, keys->instances_key,
                         json_text(keys->reads), keys->reads_key, keys->program_key, record->has_claims,
                         record->has_searched, warnings),
               JSON_COMPACT);
    buffer_append(&body, interface);
    return buffer_text(&body);
}

static const char *string_at(Arena *arena, const json_t *array, size_t index) {
    const char *string = json_string_value(json_array_get(array, index));
    return string ? arena_format(arena, "%s", string) : nullptr;
}

static uint32_t number_at(const json_t *array, size_t index) {
    return (uint32_t)json_integer_value(json_array_get(array, index));
}

static bool read_part(Diag *diag, const Source *source, const json_t *part) {
    Label label = {{source->id, number_at(part, 1), number_at(part, 2)}, string_at(diag->arena, part, 3)};
    PartKind kind = (PartKind)number_at(part, 0);
    if (kind > PART_HELP || (!label.text && kind != PART_PRIMARY) || label.span.start > label.span.end
        || label.span.end > source->text.len)
        return false;
    // clang-format off
    switch (kind) {
    case PART_PRIMARY: diag->primary = label; break;
    case PART_LABEL:   VEC_PUSH(diag->arena, &diag->labels, label); break;
    case PART_FIX:     VEC_PUSH(diag->arena, &diag->fixes, label); break;
    case PART_NOTE:    VEC_PUSH(diag->arena, &diag->notes, label.text); break;
    case PART_HELP:    VEC_PUSH(diag->arena, &diag->helps, label.text); break;
    }
    // clang-format on
    return true;
}

// Null unless it could be shown.
static Diag *read_warning(Arena *arena, const Source *source, const json_t *stored) {
    Diag *diag = ARENA_NEW(arena, Diag, arena, (Severity)number_at(stored, 0), string_at(arena, stored, 1),
                           string_at(arena, stored, 2));
    const json_t *parts = json_array_get(stored, 3);
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (!read_part(diag, source, json_array_get(parts, i))) return nullptr;
    bool is_advice = diag->severity == SEVERITY_WARNING || diag->severity == SEVERITY_NOTE;
    return is_advice && diag->code && diag->message ? diag : nullptr;
}

bool cinchif_parse(Arena *arena, Text text, const Source *source, Record *record) {
    json_t *stored = json_loadb(text.bytes, strcspn(text.bytes, "\n"), 0, nullptr);
    *record = (Record){{string_at(arena, stored, 0), string_at(arena, stored, 1), string_at(arena, stored, 2),
                        string_at(arena, stored, 3), string_at(arena, stored, 4)},
                       json_is_true(json_array_get(stored, 5)),
                       json_is_true(json_array_get(stored, 6))};
    const json_t *warnings = json_array_get(stored, 7);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        VEC_PUSH(arena, &record->warnings, read_warning(arena, source, json_array_get(warnings, i)));
    json_decref(stored);
    VEC_EACH (warning, record->warnings)
        if (!*warning) return false;
    const RecordKeys *keys = &record->keys;
    return keys->module_key && keys->instances_key && keys->reads && keys->reads_key && keys->program_key;
}
