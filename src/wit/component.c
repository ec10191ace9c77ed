// The binary format of the component model.
#include "wit/wit.h"

#include "wit/binary.h"
#include "wit/stubs.h"

#include <ctype.h>

enum { CUSTOM, CORE_MODULE, CORE_INSTANCE, INSTANCE = 5, ALIAS, TYPE, CANON, IMPORT = 10, EXPORT };
enum { SORT_CORE, SORT_FUNCTION, SORT_TYPE = 3, SORT_INSTANCE = 5 };

// The core modules, and their first instances, in order.
enum { STUBS, MAIN, FILLER };

// Types

// A record, a variant or an enum must have a name wherever a function shows it.
typedef enum { NAMED_BY_IMPORT, NAMED_IN_INSTANCE_TYPE, NAMED_IN_INSTANCE } Naming;

typedef struct {
    Naming naming;
    Buffer *out;      // The component, or else an instance's type.
    uint32_t *count;  // Of the types there.
    Buffer members;   // Of an instance that is being built.
    uint32_t entries; // Of that, or of an instance's type.
    Map indices, names;
    Map labels; // From a type to the name that the interface gives it.
} TypeSpace;

static uint32_t define_type(TypeSpace *space, const Buffer *definition) {
    if (space->naming == NAMED_IN_INSTANCE_TYPE) {
        BYTES(space->out, 1);
        buffer_append(space->out, buffer_text(definition));
        space->entries++;
    } else {
        put_section(space->out, TYPE, 1, definition);
    }
    return (*space->count)++;
}

// Adds it under the space's way of naming. For a type, the result is the index by which to mention it.
static uint32_t declare(TypeSpace *space, const char *name, uint8_t sort, uint32_t index) {
    Buffer entry = {space->out->arena};
    if (space->naming == NAMED_IN_INSTANCE_TYPE) BYTES(&entry, 4);
    BYTES(&entry, 0);
    put_name(&entry, name);
    BYTES(&entry, sort);
    if (sort == SORT_TYPE && space->naming != NAMED_IN_INSTANCE) BYTES(&entry, 0);
    put_number(&entry, index);
    space->entries++;
    if (space->naming == NAMED_BY_IMPORT)
        put_section(space->out, IMPORT, 1, &entry);
    else
        buffer_append(space->naming == NAMED_IN_INSTANCE ? &space->members : space->out, buffer_text(&entry));
    return sort == SORT_TYPE && space->naming != NAMED_IN_INSTANCE ? (*space->count)++ : index;
}

// Two interfaces may each have a type of one name, and a third use both. Case does not tell names apart.
static const char *fresh_name(TypeSpace *space, const char *name) {
    Arena *arena = space->out->arena;
    char *folded = arena_format(arena, "%s", name);
    for (char *letter = folded; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (map_get(&space->names, hash_string(folded)))
        return fresh_name(space, arena_format(arena, "other-%s", name));
    map_put(arena, &space->names, hash_string(folded), name);
    return name;
}

static void put_type(TypeSpace *space, Buffer *out, const WitType *type);

static bool is_nominal(const WitType *type) {
    return type->kind >= WIT_LIST && type->name;
}

static void put_members(TypeSpace *space, Buffer *out, const WitType *type) {
    bool has_labels = type->kind == WIT_RECORD || type->kind == WIT_VARIANT || type->kind == WIT_ENUM;
    if (has_labels || type->kind == WIT_TUPLE) put_number(out, type->members.len);
    VEC_EACH (member, type->members) {
        if (has_labels) put_name(out, member->name);
        if (type->kind == WIT_VARIANT || type->kind == WIT_RESULT) BYTES(out, member->type != nullptr);
        if (member->type) put_type(space, out, member->type);
        if (type->kind == WIT_VARIANT) BYTES(out, 0);
    }
}

static uint32_t type_index(TypeSpace *space, const WitType *type) {
    Arena *arena = space->out->arena;
    const uint32_t *known = map_get(&space->indices, map_key(type));
    if (known) return *known;
    Buffer definition = {arena};
    BYTES(&definition, type->code);
    put_members(space, &definition, type);
    uint32_t index = define_type(space, &definition);
    const char *label = map_get(&space->labels, map_key(type));
    if (is_nominal(type))
        index = declare(space, label ? label : fresh_name(space, type->name), SORT_TYPE, index);
    map_put(arena, &space->indices, map_key(type), ARENA_NEW(arena, uint32_t, index));
    return index;
}

static void put_type(TypeSpace *space, Buffer *out, const WitType *type) {
    if (type->kind < WIT_LIST) {
        BYTES(out, type->code);
        return;
    }
    // An index is signed, to tell it from a code.
    uint32_t rest = type_index(space, type);
    for (; rest >= 0x40; rest >>= 7)
        BYTES(out, (uint8_t)(rest | 0x80));
    BYTES(out, (uint8_t)rest);
}

static uint32_t function_type(TypeSpace *space, const WitFunction *function) {
    enum { FUNCTION_TYPE = 0x40 };
    Buffer definition = {space->out->arena};
    BYTES(&definition, FUNCTION_TYPE);
    put_members(space, &definition, function->params);
    BYTES(&definition, !function->result);
    if (function->result)
        put_type(space, &definition, function->result);
    else
        BYTES(&definition, 0);
    return define_type(space, &definition);
}

// The component

typedef struct {
    Arena *arena;
    Buffer out;
    TypeSpace own;
    uint32_t types, functions, instances, core_functions, core_instances;
    uint32_t reallocate, post_return;
    Map imported; // From the key of a symbol to the index of its function.
} Component;

// An interface has all its types, whether or not a function mentions them.
static void declare_types(TypeSpace *space, const WitItem *item) {
    VEC_EACH (function, item->functions)
        fresh_name(space, function->name);
    VEC_EACH (it, item->types) {
        fresh_name(space, it->name);
        if (is_nominal(it->type)
            && (!map_get(&space->labels, map_key(it->type)) || strcmp(it->name, it->type->name) == 0))
            map_put(space->out->arena, &space->labels, map_key(it->type), it->name);
    }
    VEC_EACH (it, item->types) {
        uint32_t index = type_index(space, it->type);
        if (map_get(&space->labels, map_key(it->type)) != it->name)
            declare(space, it->name, SORT_TYPE, index);
    }
}

static uint32_t instance_type(Component *c, const WitItem *item) {
    enum { INSTANCE_TYPE = 0x42 };
    Buffer body = {c->arena}, definition = {c->arena};
    TypeSpace inner = {NAMED_IN_INSTANCE_TYPE, &body, &(uint32_t){0}};
    declare_types(&inner, item);
    VEC_EACH (function, item->functions)
        declare(&inner, function->name, SORT_FUNCTION, function_type(&inner, function));
    BYTES(&definition, INSTANCE_TYPE);
    put_number(&definition, inner.entries);
    buffer_append(&definition, buffer_text(&body));
    return define_type(&c->own, &definition);
}

static void import_item(Component *c, const WitItem *item) {
    if (item->name) declare(&c->own, item->extern_name, SORT_INSTANCE, instance_type(c, item));
    VEC_EACH (function, item->functions) {
        Buffer alias = {c->arena};
        BYTES(&alias, SORT_FUNCTION, 0);
        put_number(&alias, c->instances);
        put_name(&alias, function->name);
        if (item->name)
            put_section(&c->out, ALIAS, 1, &alias);
        else
            declare(&c->own, function->name, SORT_FUNCTION, function_type(&c->own, function));
        map_put(c->arena, &c->imported, hash_string(wit_symbol(c->arena, item, function)),
                ARENA_NEW(c->arena, uint32_t, c->functions++));
    }
    c->instances += item->name != nullptr;
}

// The result is the index of a function.
static uint32_t alias_core(Component *c, uint8_t sort, uint32_t instance, const char *name) {
    Buffer alias = {c->arena};
    BYTES(&alias, SORT_CORE, sort, 1);
    put_number(&alias, instance);
    put_name(&alias, name);
    put_section(&c->out, ALIAS, 1, &alias);
    return sort == CORE_FUNCTION ? c->core_functions++ : 0;
}

// A core instance that is being put together: from a module and its arguments, or from functions.
typedef struct {
    Buffer entries;
    uint32_t count;
} Parts;

static void add_part(Parts *parts, const char *name, uint8_t sort, uint32_t index) {
    put_name(&parts->entries, name);
    BYTES(&parts->entries, sort);
    put_number(&parts->entries, index);
    parts->count++;
}

enum { ARGUMENT = 0x12, NO_MODULE = 0xFF };

static uint32_t instantiate(Component *c, uint8_t module, const Parts *parts) {
    Buffer instance = {c->arena};
    if (module == NO_MODULE)
        BYTES(&instance, 1);
    else
        BYTES(&instance, 0, module);
    put_number(&instance, parts->count);
    buffer_append(&instance, buffer_text(&parts->entries));
    put_section(&c->out, CORE_INSTANCE, 1, &instance);
    return c->core_instances++;
}

static uint32_t instantiate_main(Component *c, const Linked *linked, uint32_t stubs) {
    Parts world = {{c->arena}}, wasi = {{c->arena}}, arguments = {{c->arena}};
    for (uint32_t i = 0; i < linked->imports.len; i++) {
        const CoreImport *import = &linked->imports.items[i];
        add_part(is_from_world(import) ? &world : &wasi, import->name, CORE_FUNCTION,
                 alias_core(c, CORE_FUNCTION, stubs, arena_format(c->arena, "%u", i)));
    }
    add_part(&arguments, WORLD_MODULE, ARGUMENT, instantiate(c, NO_MODULE, &world));
    add_part(&arguments, "wasi_snapshot_preview1", ARGUMENT, instantiate(c, NO_MODULE, &wasi));
    return instantiate(c, MAIN, &arguments);
}

static void put_options(const Component *c, Buffer *out, bool has_post_return) {
    enum { UTF8, MEMORY = 3, REALLOCATE, POST_RETURN };
    BYTES(out, (uint8_t)(3 + has_post_return), UTF8, MEMORY, 0, REALLOCATE);
    put_number(out, c->reallocate);
    if (!has_post_return) return;
    BYTES(out, POST_RETURN);
    put_number(out, c->post_return);
}

static void fill_table(Component *c, const Linked *linked, uint32_t stubs, uint32_t main) {
    Parts lowered = {{c->arena}}, arguments = {{c->arena}};
    for (uint32_t i = 0; i < linked->imports.len; i++) {
        if (!is_from_world(&linked->imports.items[i])) continue;
        Buffer lower = {c->arena};
        BYTES(&lower, 1, 0);
        put_number(&lower,
                   *(const uint32_t *)map_get(&c->imported, hash_string(linked->imports.items[i].name)));
        put_options(c, &lower, false);
        put_section(&c->out, CANON, 1, &lower);
        add_part(&lowered, arena_format(c->arena, "%u", i), CORE_FUNCTION, c->core_functions++);
    }
    add_part(&arguments, "lowered", ARGUMENT, instantiate(c, NO_MODULE, &lowered));
    add_part(&arguments, "stubs", ARGUMENT, stubs);
    add_part(&arguments, "main", ARGUMENT, main);
    instantiate(c, FILLER, &arguments);
}

static uint32_t lift(Component *c, TypeSpace *space, const WitItem *item, const WitFunction *function,
                     uint32_t main) {
    Buffer lifted = {c->arena};
    BYTES(&lifted, 0, 0);
    put_number(&lifted,
               alias_core(c, CORE_FUNCTION, main,
                          arena_format(c->arena, WORLD_MODULE ":%s", wit_symbol(c->arena, item, function))));
    put_options(c, &lifted, wit_flatten(c->arena, function->result).len > MOST_FLAT_RESULTS);
    put_number(&lifted, function_type(space, function));
    put_section(&c->out, CANON, 1, &lifted);
    return c->functions++;
}

static uint32_t lift_interface(Component *c, const WitItem *item, uint32_t main) {
    TypeSpace inner = {NAMED_IN_INSTANCE, &c->out, &c->types, {c->arena}};
    declare_types(&inner, item);
    VEC_EACH (function, item->functions)
        declare(&inner, function->name, SORT_FUNCTION, lift(c, &inner, item, function, main));
    Buffer instance = {c->arena};
    BYTES(&instance, 1);
    put_number(&instance, inner.entries);
    buffer_append(&instance, buffer_text(&inner.members));
    put_section(&c->out, INSTANCE, 1, &instance);
    return c->instances++;
}

static void export_item(Component *c, const WitItem *item, uint32_t main) {
    uint32_t index =
        item->name ? lift_interface(c, item, main) : lift(c, &c->own, item, item->functions.items, main);
    Buffer export = {c->arena};
    BYTES(&export, 0);
    put_name(&export, item->extern_name);
    BYTES(&export, item->name ? SORT_INSTANCE : SORT_FUNCTION);
    put_number(&export, index);
    // Only a type that is stated can tell an alias from what it stands for.
    BYTES(&export, item->name != nullptr);
    if (item->name) {
        BYTES(&export, SORT_INSTANCE);
        put_number(&export, instance_type(c, item));
    }
    put_section(&c->out, EXPORT, 1, &export);
    // An export has an index of its own.
    ++*(item->name ? &c->instances : &c->functions);
}

Text wit_component(Arena *arena, const World *world, Text module, const char *section, Text manifest) {
    Component c = {arena, {arena}};
    c.own = (TypeSpace){NAMED_BY_IMPORT, &c.out, &c.types};
    BYTES(&c.out, 0, 'a', 's', 'm', 0x0D, 0, 1, 0);
    VEC_EACH (item, world->imports)
        fresh_name(&c.own, item->extern_name);
    VEC_EACH (item, world->imports)
        import_item(&c, item);

    Linked linked = read_linked(arena, module);
    Text modules[] = {
        [STUBS] = stubs_module(arena, &linked), [MAIN] = module, [FILLER] = filler_module(arena, &linked)};
    for (int i = STUBS; i <= FILLER; i++) {
        BYTES(&c.out, CORE_MODULE);
        put_sized(&c.out, modules[i]);
    }
    uint32_t stubs = instantiate(&c, STUBS, &(Parts){{arena}}), main = instantiate_main(&c, &linked, stubs);
    alias_core(&c, CORE_MEMORY, main, "memory");
    c.reallocate = alias_core(&c, CORE_FUNCTION, main, WORLD_REALLOCATE);
    c.post_return = alias_core(&c, CORE_FUNCTION, main, WORLD_POST_RETURN);
    fill_table(&c, &linked, stubs, main);
    VEC_EACH (item, world->exports)
        export_item(&c, item, main);

    Buffer custom = {arena};
    put_name(&custom, section);
    buffer_append(&custom, manifest);
    BYTES(&c.out, CUSTOM);
    put_sized(&c.out, buffer_text(&custom));
    return buffer_text(&c.out);
}
