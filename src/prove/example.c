// Counterexamples: the solver's values, written as Cinch.
#include "core/eval/scalar.h"
#include "prove/solver.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAMES = 12, MAX_ELEMENTS = 8, MAX_DEPTH = 6, MAX_LETTERS = 400 };

#define FORMAT(...) arena_format(model->script->arena, __VA_ARGS__)

static const char *value_of(const Model *model, const char *expression) {
    const char *reply = model->run(
        model->user, FORMAT("(eval %s :completion true)", script_in_scope(model->script, expression)));
    return FORMAT("%s", reply);
}

// Reads `#x1f` or `#b01`, and moves past it.
static uint64_t read_vector(const char **text, uint32_t *width) {
    const char *start = strchr(*text, '#');
    if (!start) return *width = 0;
    bool is_hex = start[1] == 'x';
    char *end;
    uint64_t bits = strtoull(start + 2, &end, is_hex ? 16 : 2);
    *width = (uint32_t)(end - start - 2) * (is_hex ? 4 : 1);
    *text = end;
    return bits;
}

static uint64_t integer_of(const Model *model, const Type *type, const char *expression) {
    const char *text = value_of(model, expression);
    if (text[0] == '#') return scalar_wrap(type, read_vector(&text, &(uint32_t){0}));
    bool is_negative = text[0] == '(';
    uint64_t magnitude = strtoull(text + (is_negative ? 2 : 0), nullptr, 10);
    return scalar_wrap(type, is_negative ? -magnitude : magnitude);
}

static const char *show_float(const Model *model, const Type *type, const char *expression) {
    const char *text = value_of(model, expression);
    if (strstr(text, "NaN")) return "NaN";
    if (strstr(text, "zero")) return strchr(text, '-') ? "-0.0" : "0.0";
    if (strstr(text, "oo")) return strchr(text, '-') ? "-Infinity" : "Infinity";
    uint64_t bits = 0;
    for (int part = 0; part < 3; part++) {
        uint32_t width;
        uint64_t next = read_vector(&text, &width);
        bits = bits << width | next;
    }
    return FORMAT("%.*g", type->data->bits == 32 ? 9 : 17, scalar_from_float_bits(type, bits));
}

static void show(const Model *model, Buffer *out, const Type *type, const char *expression, uint32_t depth);

static void show_sequence(const Model *model, Buffer *out, const Type *type, const char *expression,
                          uint32_t depth) {
    Script *script = model->script;
    Terms *terms = script->terms;
    const char *sort = script_sort(script, type);
    const Type *number = type_builtin(type) == BUILTIN_FIXED ? type->args.items[0] : nullptr;
    int64_t length = (int64_t)(number ? number->index
                                      : integer_of(model, terms->builtin->integer,
                                                   FORMAT("(%s.length %s)", sort, expression)));
    *model->has_long_sequence |= length > MAX_ELEMENTS;
    if (length > MAX_ELEMENTS || (number && number->kind != TYPE_NUMBER)) {
        buffer_string(out, number ? "[...]" : FORMAT("[... %" PRId64 " elements]", length));
        return;
    }
    buffer_byte(out, '[');
    for (int64_t i = 0; i < length; i++) {
        if (i > 0) buffer_string(out, ", ");
        const char *element =
            FORMAT("(%s.at %s %s)", sort, expression, script_constant(script, term_int(terms, i)));
        show(model, out, sequence_element(terms, type), element, depth + 1);
    }
    buffer_byte(out, ']');
}

static void show_data(const Model *model, Buffer *out, const Type *type, const char *expression,
                      uint32_t depth) {
    const DataDecl *data = type->data;
    const char *sort = script_sort(model->script, type);
    uint32_t tag = 0;
    while (tag + 1 < data->constructors.len
           && value_of(model, FORMAT("((_ is %s.%u) %s)", sort, tag, expression))[0] != 't')
        tag++;
    const Constructor *constructor = &data->constructors.items[tag];
    bool nests = data->is_tuple || (depth > 0 && !data->is_record && constructor->fields.len > 0);
    buffer_format(out, "%s%s%s", nests ? "(" : "", data->is_tuple ? "" : constructor->name->text,
                  data->is_record ? " { " : "");
    for (uint32_t i = 0; i < constructor->fields.len; i++) {
        buffer_string(out, !data->is_tuple && !data->is_record ? " " : i > 0 ? ", " : "");
        if (data->is_record) buffer_format(out, "%s = ", constructor->fields.items[i].name->text);
        const Type *field = type_field(model->script->terms->types, type, tag, i);
        show(model, out, field, FORMAT("(%s.%u.%u %s)", sort, tag, i, expression), depth + 1);
    }
    buffer_string(out, data->is_record ? " }" : nests ? ")" : "");
}

static void show(const Model *model, Buffer *out, const Type *type, const char *expression, uint32_t depth) {
    Terms *terms = model->script->terms;
    Builtin builtin = type_builtin(type);
    if (depth > MAX_DEPTH || out->len > MAX_LETTERS) {
        buffer_string(out, "...");
    } else if (type == terms->builtin->boolean) {
        buffer_string(out, value_of(model, expression)[0] == 't' ? "True" : "False");
    } else if (type_is_unbounded(type)) {
        const char *text = value_of(model, expression), *digits = text + strcspn(text, "0123456789");
        buffer_format(out, "%s%.*s", text[0] == '(' ? "-" : "", (int)strspn(digits, "0123456789"), digits);
    } else if (builtin == BUILTIN_INTEGER) {
        uint64_t bits = integer_of(model, type, expression);
        buffer_string(out,
                      type->data->is_signed ? FORMAT("%" PRId64, (int64_t)bits) : FORMAT("%" PRIu64, bits));
    } else if (builtin == BUILTIN_CHAR) {
        uint32_t code = (uint32_t)integer_of(model, terms->builtin->u32, expression);
        buffer_string(out, code < 128 && isalnum((int)code) ? FORMAT("'%c'", (int)code)
                                                            : FORMAT("Char.from %u", code));
    } else if (builtin == BUILTIN_FLOAT) {
        buffer_string(out, show_float(model, type, expression));
    } else if (sequence_element(terms, type) && !type_lane(type)) {
        show_sequence(model, out, type, expression, depth);
    } else if (script_has_constructors(model->script, type)) {
        show_data(model, out, type, expression, depth);
    } else {
        buffer_byte(out, '_');
    }
}

// Null if it rests on something that the solver was not told of.
static const char *in_model(const Model *model, Term term) {
    Script *script = model->script;
    if (!term->is_constant && !map_get(&script->names, term->id)) {
        if (term->kind == TERM_VARIABLE || term->kind == TERM_APPLY || term->kind >= TERM_ELEMENTS
            || term->size == UINT8_MAX)
            return nullptr;
        VEC_EACH (arg, term->args)
            if (!in_model(model, *arg)) return nullptr;
    }
    size_t declared = script->functions.len + script->datatypes.len;
    const char *expression = script_term(script, term);
    return script->functions.len + script->datatypes.len == declared ? expression : nullptr;
}

// The solver knows a sequence that was written to only at the positions that were read.
static const char *show_term(const Model *model, Term term) {
    Terms *terms = model->script->terms;
    Buffer out = {.arena = model->script->arena};
    bool is_made =
        sequence_element(terms, term->type) && (term->kind >= TERM_ELEMENTS || term->kind == TERM_IF);
    const char *expression = in_model(model, is_made ? term_length(terms, term) : term);
    if (!expression) return nullptr;
    if (!is_made) {
        show(model, &out, term->type, expression, 0);
        return buffer_text(&out).bytes;
    }
    int64_t length = (int64_t)integer_of(model, terms->builtin->integer, expression);
    *model->has_long_sequence |= length > MAX_ELEMENTS;
    if (length > MAX_ELEMENTS) return FORMAT("[... %" PRId64 " elements]", length);
    for (int64_t i = 0; i < length; i++) {
        const char *element = show_term(model, term_at(terms, term, term_int(terms, i)));
        buffer_format(&out, "%s%s", i > 0 ? ", " : "", element ? element : "_");
    }
    return FORMAT("[%s]", buffer_text(&out).bytes);
}

static bool is_shown(const Model *model, const Shown *value) {
    const Type *type = value->term->type;
    if (type->kind != TYPE_DATA || type_lane(type) || type_builtin(type) == BUILTIN_CAPABILITY
        || value->term->is_constant)
        return false;
    const char *condition = value->condition ? in_model(model, value->condition) : "true";
    return condition && value_of(model, condition)[0] == 't';
}

const char *model_show(const Model *model, ShownList shown) {
    Script *script = model->script;
    Buffer out = {.arena = script->arena};
    Map seen = {};
    uint32_t count = 0;
    VEC_EACH (value, shown) {
        if (count == MAX_NAMES || map_get(&seen, value->term->id) || !is_shown(model, value)) continue;
        const char *now = show_term(model, value->term),
                   *before = value->earlier ? show_term(model, value->earlier) : nullptr;
        if (!now && !before) continue;
        map_put(script->arena, &seen, value->term->id, value);
        if (value->earlier) map_put(script->arena, &seen, value->earlier->id, value);
        buffer_format(&out, "%s%s = %s", count++ ? ", " : "", value->name, before ? before : now);
        if (before && (!now || strcmp(before, now) != 0))
            buffer_string(&out, now ? FORMAT(" before and %s after", now) : " before");
    }
    return out.len ? buffer_text(&out).bytes : nullptr;
}
