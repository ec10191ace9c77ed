#include "wit/stubs.h"

#include "wit/binary.h"

#include <string.h>

enum {
    CORE_TYPES = 1,
    CORE_IMPORTS,
    CORE_FUNCTIONS,
    CORE_TABLES,
    CORE_EXPORTS = 7,
    CORE_START,
    CORE_ELEMENTS,
    CORE_CODE
};

static uint32_t take_number(const char **at) {
    uint32_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (byte & 0x7FU) << shift;
        if (byte < 0x80) return number;
    }
}

static uint32_t skip_bytes(const char **at) {
    uint32_t length = take_number(at);
    *at += length;
    return length;
}

static const char *take_name(Arena *arena, const char **at) {
    uint32_t length = skip_bytes(at);
    return arena_format(arena, "%.*s", (int)length, *at - length);
}

Linked read_linked(Arena *arena, Text module) {
    enum { PREAMBLE = 8 };
    Linked linked = {};
    for (const char *next = module.bytes + PREAMBLE; next < module.bytes + module.len;) {
        const char *section = next++;
        uint32_t size = skip_bytes(&next);
        const char *at = next - size;
        if (*section == CORE_TYPES) linked.type_section = (Text){section, (size_t)(next - section)};
        if (*section != CORE_TYPES && *section != CORE_IMPORTS) continue;
        for (uint32_t left = take_number(&at); left > 0; left--) {
            if (*section == CORE_TYPES) {
                at++;
                uint32_t params = skip_bytes(&at), results = skip_bytes(&at);
                VEC_PUSH(arena, &linked.types, (CoreType){params, results});
                continue;
            }
            const char *from = take_name(arena, &at), *name = take_name(arena, &at);
            at++;
            uint32_t type = take_number(&at);
            VEC_PUSH(arena, &linked.imports, (CoreImport){from, name, type});
        }
    }
    return linked;
}

bool is_from_world(const CoreImport *import) {
    return strcmp(import->module, WORLD_MODULE) == 0;
}

static Buffer begin_module(Arena *arena, const Linked *linked) {
    Buffer out = {.arena = arena};
    BYTES(&out, 0, 'a', 's', 'm', 1, 0, 0, 0);
    buffer_append(&out, linked->type_section);
    return out;
}

static void put_table_type(Buffer *out, const Linked *linked) {
    enum { FUNCTION_REFERENCE = 0x70 };
    BYTES(out, FUNCTION_REFERENCE, 0);
    put_number(out, linked->imports.len);
}

// A WASI function says that it has no such file, or traps if it cannot return.
static Text stub_code(Arena *arena, const Linked *linked, uint32_t index) {
    enum { UNREACHABLE, END = 0x0B, CALL_INDIRECT = 0x11, LOCAL_GET = 0x20, I32_CONST = 0x41, BAD_FILE = 8 };
    const CoreImport *import = &linked->imports.items[index];
    CoreType type = linked->types.items[import->type];
    Buffer code = {.arena = arena};
    BYTES(&code, 0);
    if (is_from_world(import)) {
        for (uint32_t i = 0; i < type.params; i++)
            BYTES(&code, LOCAL_GET, (uint8_t)i);
        // The constant is signed, so it takes three bytes whatever it is.
        BYTES(&code, I32_CONST, (uint8_t)(index | 0x80), (uint8_t)(index >> 7 | 0x80), (uint8_t)(index >> 14),
              CALL_INDIRECT);
        put_number(&code, import->type);
        BYTES(&code, 0);
    } else if (type.results) {
        BYTES(&code, I32_CONST, BAD_FILE);
    } else {
        BYTES(&code, UNREACHABLE);
    }
    BYTES(&code, END);
    return buffer_text(&code);
}

// No name of WIT's or WASI's has a space.
static const char TABLE[] = "the table";

Text stubs_module(Arena *arena, const Linked *linked) {
    Buffer out = begin_module(arena, linked), types = {arena}, table = {arena}, exports = {arena},
           code = {arena};
    uint32_t count = linked->imports.len;
    for (uint32_t i = 0; i < count; i++) {
        const CoreImport *import = &linked->imports.items[i];
        put_number(&types, import->type);
        put_name(&exports, arena_format(arena, "%u", i));
        BYTES(&exports, CORE_FUNCTION);
        put_number(&exports, i);
        put_sized(&code, stub_code(arena, linked, i));
    }
    put_table_type(&table, linked);
    put_name(&exports, TABLE);
    BYTES(&exports, CORE_TABLE, 0);
    put_section(&out, CORE_FUNCTIONS, count, &types);
    put_section(&out, CORE_TABLES, 1, &table);
    put_section(&out, CORE_EXPORTS, count + 1, &exports);
    put_section(&out, CORE_CODE, count, &code);
    return buffer_text(&out);
}

static void put_function_import(Buffer *out, const char *module, const char *name, uint32_t type) {
    put_name(out, module);
    put_name(out, name);
    BYTES(out, CORE_FUNCTION);
    put_number(out, type);
}

Text filler_module(Arena *arena, const Linked *linked) {
    Buffer out = begin_module(arena, linked), imports = {arena}, elements = {arena};
    uint32_t count = linked->imports.len, procedure = 0;
    while (linked->types.items[procedure].params || linked->types.items[procedure].results)
        procedure++;
    BYTES(&elements, 0, 0x41, 0, 0x0B);
    put_number(&elements, count);
    for (uint32_t i = 0; i < count; i++) {
        const CoreImport *import = &linked->imports.items[i];
        put_function_import(&imports, is_from_world(import) ? "lowered" : "stubs",
                            arena_format(arena, "%u", i), import->type);
        put_number(&elements, i);
    }
    put_function_import(&imports, "main", "_initialize", procedure);
    put_name(&imports, "stubs");
    put_name(&imports, TABLE);
    BYTES(&imports, CORE_TABLE);
    put_table_type(&imports, linked);
    put_section(&out, CORE_IMPORTS, count + 2, &imports);
    put_section(&out, CORE_START, count, &(Buffer){arena});
    put_section(&out, CORE_ELEMENTS, 1, &elements);
    return buffer_text(&out);
}
