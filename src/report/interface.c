#include "report/interface.h"

#include "analysis/escape.h"
#include "base/digest.h"
#include "core/build.h"
#include "core/lower.h"
#include "report/json.h"
#include "report/printable.h"

#include <string.h>

static const char HASH_LINE[] = "iface_hash ";

// A closed function declares what it takes over, with `sink`. For the others it is inferred.
static void add_kept_arguments(Surface *surface, CoreProgram *program) {
    Arena *arena = surface->arena;
    Escapes *escapes = escapes_create_generic(arena, program);
    VEC_EACH (definition, surface->functions) {
        if (definition_is_closed(*definition)) continue;
        Function *function = lower_declare(program, *definition);
        for (uint32_t i = 0; i < function->params.len; i++) {
            const Var *param = core_param(function, i);
            bool may_be_lent = param->type->has_param || param->type->kind == TYPE_FUNCTION
                               || type_builtin(param->type) == BUILTIN_SLICE;
            if (may_be_lent && param->mode != MODE_SINK && parameter_is_kept(escapes, function, i))
                VEC_PUSH(arena, &surface->rows,
                         (SurfaceRow){"ownership", (*definition)->name->text,
                                      arena_format(arena, "keeps argument %u", i + 1)});
        }
    }
}

Interface interface_of(Arena *arena, CoreProgram *program, const Module *module) {
    Interface interface = {module->name->text, program->target->name,
                           .surface = surface_of(arena, program->source, module)};
    add_kept_arguments(&interface.surface, program);
    const char *hashed = arena_format(arena, "%s\n%s\n%s", interface.module, interface.target,
                                      surface_text(&interface.surface, false).bytes);
    interface.hash = digest_of(arena, text_of(hashed));
    return interface;
}

Text interface_text(Interface *interface) {
    return text_of(arena_format(interface->surface.arena, "module %s\ntarget %s\n%s%s\n%s", interface->module,
                                interface->target, HASH_LINE, interface->hash,
                                surface_text(&interface->surface, false).bytes));
}

void interface_report_json(Buffer *out, Interface *interface) {
    json_t *rows = json_array();
    VEC_EACH (row, interface->surface.rows)
        json_array_append_new(rows, json_pack("{s:s, s:o, s:o}", "kind", row->kind, "name",
                                              json_text(row->name), "text", json_text(row->text)));
    json_write(out,
               json_pack("{s:i, s:o, s:s, s:s, s:o}", "version", 1, "module", json_text(interface->module),
                         "target", interface->target, "iface_hash", interface->hash, "rows", rows),
               JSON_INDENT(2));
}

Text interface_find(Text file) {
    const char *start = strstr(file.bytes, "\nmodule ");
    start = has_prefix(file.bytes, "module ") ? file.bytes : start ? start + 1 : nullptr;
    return start && strstr(start, "\niface_hash ") ? text_of(start) : text_of("");
}

typedef Vec(Text) LineList;

// The hash is left out: it differs whenever another line does.
static LineList lines_of(Arena *arena, Text text) {
    LineList lines = {};
    for (const char *at = text.bytes; *at; at += strspn(at, "\r\n")) {
        Text line = {at, strcspn(at, "\r\n")};
        if (!has_prefix(at, HASH_LINE)) VEC_PUSH(arena, &lines, line);
        at += line.len;
    }
    return lines;
}

static LineList lines_only_in(Arena *arena, Text text, Text other) {
    Symbols *symbols = symbols_create(arena);
    Map present = {};
    LineList others = lines_of(arena, other), lines = lines_of(arena, text), only = {};
    VEC_EACH (line, others)
        map_put(arena, &present, symbol_intern(symbols, *line)->id, line);
    VEC_EACH (line, lines)
        if (!map_get(&present, symbol_intern(symbols, *line)->id)) VEC_PUSH(arena, &only, *line);
    return only;
}

static json_t *lines_json(Arena *arena, LineList lines) {
    json_t *array = json_array();
    VEC_EACH (line, lines)
        json_array_append_new(array, json_text(arena_format(arena, "%.*s", (int)line->len, line->bytes)));
    return array;
}

static void print_lines(Buffer *out, const char *sign, LineList lines) {
    VEC_EACH (line, lines) {
        buffer_string(out, sign);
        printable_append(out, *line);
        buffer_byte(out, '\n');
    }
}

void interface_compare(Buffer *out, Text old, Text new, bool json) {
    Arena *arena = out->arena;
    LineList removed = lines_only_in(arena, old, new), added = lines_only_in(arena, new, old);
    if (json) {
        json_write(out,
                   json_pack("{s:i, s:o, s:o}", "version", 1, "removed", lines_json(arena, removed), "added",
                             lines_json(arena, added)),
                   JSON_INDENT(2));
        return;
    }
    print_lines(out, "- ", removed);
    print_lines(out, "+ ", added);
    if (removed.len || added.len)
        buffer_format(out, "%u removed, %u added\n", removed.len, added.len);
    else
        buffer_string(out, "the interfaces are the same\n");
}
