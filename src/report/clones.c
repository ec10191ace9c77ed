#include "report/clones.h"

#include "opt/budget.h"
#include "report/json.h"
#include "report/printable.h"
#include "llvm/backend/share.h"
#include "llvm/backend/symbols.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    uint64_t bytes;
    uint32_t bodies;
} Extent;

typedef struct {
    const char *name;
    FunctionList clones;
    Extent shared;
    uint64_t bytes; // In all.
} Generic;

typedef struct {
    Arena *arena;
    Symbols *names;
    Map extents; // By name.
    Vec(Generic *) generics;
} Census;

static Extent *extent_of(Census *census, Text name) {
    uint32_t id = symbol_intern(census->names, name)->id;
    if (!map_get(&census->extents, id))
        map_put(census->arena, &census->extents, id, ARENA_NEW(census->arena, Extent));
    return map_get(&census->extents, id);
}

static bool remove_suffix(Text *name, const char *suffix) {
    size_t length = strlen(suffix);
    if (name->len < length || memcmp(name->bytes + name->len - length, suffix, length) != 0) return false;
    name->len -= length;
    return true;
}

// LLVM names a function's cold part `NAME.cold`, and a second function of one name `NAME.1`.
static void add_symbol(Census *census, ObjectSymbol symbol) {
    Text name = text_of(symbol.name);
    bool is_part = remove_suffix(&name, ".cold");
    Text stem = name;
    while (stem.len > 0 && stem.bytes[stem.len - 1] >= '0' && stem.bytes[stem.len - 1] <= '9')
        stem.len--;
    Extent *extent = extent_of(census, remove_suffix(&stem, ".") ? stem : name);
    extent->bytes += symbol.size;
    extent->bodies += !is_part;
}

static uint64_t bytes_of(Census *census, const Function *clone) {
    return extent_of(census, text_of(clone->name->text))->bytes;
}

static int compare_generics(const void *left, const void *right) {
    const Generic *first = *(Generic *const *)left;
    const Generic *second = *(Generic *const *)right;
    if (first->bytes != second->bytes) return first->bytes > second->bytes ? -1 : 1;
    return strcmp(first->name, second->name);
}

static Generic *add_generic(Census *census, const Definition *definition) {
    Extent shared = *extent_of(census, text_of(share_stem(census->arena, definition)));
    const char *name = definition_qualified_name(census->arena, definition);
    VEC_PUSH(census->arena, &census->generics,
             ARENA_NEW(census->arena, Generic, name, .shared = shared, .bytes = shared.bytes));
    return VEC_LAST(census->generics);
}

static Census take_census(Arena *arena, const CoreProgram *program, Text object) {
    Census census = {arena, symbols_create(arena)};
    ObjectSymbols symbols = object_symbols(arena, object);
    VEC_EACH (symbol, symbols)
        add_symbol(&census, *symbol);
    Map by_definition = {};
    VEC_EACH (function, program->functions) {
        if (!function_is_instance(*function)) continue;
        const Definition *definition = (*function)->definition;
        if (!map_get(&by_definition, definition->id))
            map_put(arena, &by_definition, definition->id, add_generic(&census, definition));
        Generic *generic = map_get(&by_definition, definition->id);
        VEC_PUSH(arena, &generic->clones, *function);
        generic->bytes += bytes_of(&census, *function);
    }
    VEC_SORT(census.generics, compare_generics);
    return census;
}

static const char *types_of(Arena *arena, const Function *clone) {
    Buffer types = {.arena = arena};
    VEC_EACH (type, clone->type_args)
        buffer_format(&types, "%s%s", types.len ? ", " : "", type_show(arena, *type, (NameList){}));
    return buffer_text(&types).bytes;
}

static void print_generic(Buffer *out, Census *census, const Generic *generic) {
    Arena *arena = census->arena;
    buffer_format(out, "%s: %" PRIu64 " bytes\n", printable(arena, generic->name), generic->bytes);
    uint32_t sharers = 0;
    VEC_EACH (clone, generic->clones) {
        const char *types = printable(arena, types_of(arena, *clone));
        uint64_t bytes = bytes_of(census, *clone);
        sharers += (*clone)->is_shared;
        if ((*clone)->is_shared)
            buffer_format(out, "  %7s  at %s\n", "shared", types);
        else
            buffer_format(out, "  %7s  %s at %s\n",
                          bytes ? arena_format(arena, "%" PRIu64, bytes) : "inlined",
                          printable(arena, (*clone)->name->text), types);
    }
    if (sharers > 0)
        buffer_format(out, "  %7" PRIu64 "  %u shared %s\n", generic->shared.bytes, generic->shared.bodies,
                      generic->shared.bodies == 1 ? "body" : "bodies");
}

void clones_report(Buffer *out, const CoreProgram *program, Text object) {
    Census census = take_census(arena_create(), program, object);
    if (census.generics.len == 0) buffer_string(out, "No clone is left after inlining.\n");
    VEC_EACH (generic, census.generics)
        print_generic(out, &census, *generic);
    arena_destroy(census.arena);
}

static json_t *clone_json(Census *census, const Function *clone) {
    json_t *types = json_array();
    VEC_EACH (type, clone->type_args)
        json_array_append_new(types, json_text(type_show(census->arena, *type, (NameList){})));
    return json_pack("{so so sb sI}", "name", json_text(clone->is_shared ? nullptr : clone->name->text),
                     "types", types, "shared", clone->is_shared, "bytes",
                     (json_int_t)bytes_of(census, clone));
}

void clones_report_json(Buffer *out, const CoreProgram *program, Text object) {
    Census census = take_census(arena_create(), program, object);
    json_t *rows = json_array();
    VEC_EACH (it, census.generics) {
        const Generic *generic = *it;
        json_t *clones = json_array();
        VEC_EACH (clone, generic->clones)
            json_array_append_new(clones, clone_json(&census, *clone));
        json_array_append_new(rows, json_pack("{so sI so si sI}", "name", json_text(generic->name), "bytes",
                                              (json_int_t)generic->bytes, "clones", clones, "shared_bodies",
                                              (int)generic->shared.bodies, "shared_bytes",
                                              (json_int_t)generic->shared.bytes));
    }
    json_write(out, json_pack("{so}", "functions", rows), JSON_INDENT(2));
    arena_destroy(census.arena);
}
