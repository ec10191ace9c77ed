#include "memory/tiers/kinds.h"

#include "base/components.h"
#include "base/map.h"
#include "memory/uses.h"

// A type such as `data Nest a = Nest a (Nest (List a))` holds ever more types. Those past the limit are taken
// to hold every kind.
enum { KIND_COUNT = 64, SPARE_TYPES = 10000 };

typedef struct {
    const Type *type;
    uint32_t index;
    Kinds own, direct, within;
    const Type *cell;
} Entry;

struct KindTable {
    Arena *arena;
    Types *types;
    Map by_type, buffers; // To an Entry: from a type's id, and from the id of a buffer's element.
    Vec(Entry *) entries;
    Vec(NodeList) parts; // By Entry.index.
    uint32_t next_bit;
};

static Entry *intern(KindTable *table, const Type *type) {
    Entry *entry = map_get(&table->by_type, type->id);
    if (entry) return entry;
    entry = ARENA_NEW(table->arena, Entry, .type = type, .index = table->entries.len);
    map_put(table->arena, &table->by_type, type->id, entry);
    VEC_PUSH(table->arena, &table->entries, entry);
    VEC_PUSH(table->arena, &table->parts, (NodeList){});
    return entry;
}

static void add_part(KindTable *table, const Entry *whole, const Type *part) {
    uint32_t index = intern(table, part)->index;
    VEC_PUSH(table->arena, &table->parts.items[whole->index], index);
}

static void find_parts(KindTable *table, const Entry *entry) {
    const Type *type = entry->type;
    if (type_element(type)) add_part(table, entry, type_element(type));
    if (type_builtin(type) == BUILTIN_CELL) add_part(table, entry, type->args.items[0]);
    if (type->kind != TYPE_DATA || type_builtin(type) != BUILTIN_NONE) return;
    for (uint32_t tag = 0; tag < type->data->constructors.len; tag++)
        for (uint32_t field = 0; field < type_field_count(type, tag); field++)
            add_part(table, entry, type_field(table->types, type, tag, field));
}

static Kinds new_kind(KindTable *table, Kinds taken) {
    Kinds kind;
    do
        kind = (Kinds)1 << table->next_bit++ % KIND_COUNT;
    while (kind & taken && taken != ALL_KINDS);
    return kind;
}

static Kinds choose_kind(KindTable *table, Entry *entry, Kinds taken) {
    const Type *type = entry->type;
    if (type_is_boxed(type) || type_builtin(type) == BUILTIN_CELL) return new_kind(table, taken);
    if (!type_has_buffer(type)) return 0;
    const Type *element = buffer_element(table->types, type);
    const Entry *first = map_get(&table->buffers, element->id);
    if (first) return first->own;
    map_put(table->arena, &table->buffers, element->id, entry);
    return new_kind(table, taken);
}

static void settle(KindTable *table, const Component *component) {
    Kinds within = 0;
    const Type *cell = nullptr;
    VEC_EACH (index, component->nodes) {
        within |= table->entries.items[*index]->within;
        VEC_EACH (part, table->parts.items[*index])
            within |= table->entries.items[*part]->within;
    }
    VEC_EACH (index, component->nodes) {
        Entry *entry = table->entries.items[*index];
        within |= entry->direct = entry->own = choose_kind(table, entry, within);
        if (component->cyclic && type_builtin(entry->type) == BUILTIN_CELL
            && !entry->type->data->is_synchronised)
            cell = entry->type;
    }
    VEC_EACH (index, component->nodes) {
        table->entries.items[*index]->within = within;
        table->entries.items[*index]->cell = cell;
    }
}

// Flat types hold one another without cycles, so the order of their own graph serves.
static void find_direct(KindTable *table) {
    VEC_EACH (entry, table->entries) {
        if ((*entry)->own) table->parts.items[(*entry)->index].len = 0;
    }
    ComponentList components = components_find(table->arena, table->parts.items, table->entries.len);
    VEC_EACH (component, components) {
        Entry *entry = table->entries.items[component->nodes.items[0]];
        VEC_EACH (part, table->parts.items[entry->index])
            entry->direct |= table->entries.items[*part]->direct;
    }
}

KindTable *kinds_create(Arena *arena, const CoreProgram *program) {
    KindTable *table = ARENA_NEW(arena, KindTable, .arena = arena, .types = program->types);
    VEC_EACH (function, program->functions) {
        for (VarId var = 1; var < (*function)->vars.len; var++)
            intern(table, core_var_type(*function, var));
    }
    uint32_t limit = 2 * table->entries.len + SPARE_TYPES;
    for (uint32_t i = 0; i < table->entries.len; i++) {
        if (i < limit)
            find_parts(table, table->entries.items[i]);
        else
            table->entries.items[i]->within = ALL_KINDS;
    }
    ComponentList components = components_find(arena, table->parts.items, table->entries.len);
    VEC_EACH (component, components)
        settle(table, component);
    find_direct(table);
    return table;
}

static const Entry *entry_of(const KindTable *table, const Type *type) {
    static const Entry UNKNOWN = {.own = ALL_KINDS, .direct = ALL_KINDS, .within = ALL_KINDS};
    const Entry *entry = map_get(&table->by_type, type->id);
    return entry ? entry : &UNKNOWN;
}

Kinds kind_of(const KindTable *table, const Type *type) {
    return entry_of(table, type)->own;
}

Kinds kinds_direct(const KindTable *table, const Type *type) {
    return entry_of(table, type)->direct;
}

Kinds kinds_within(const KindTable *table, const Type *type) {
    return entry_of(table, type)->within;
}

bool lies_directly_in(const KindTable *table, const Type *part, const Type *whole) {
    const Entry *entry = entry_of(table, whole);
    if (!(entry->direct & kind_of(table, part))) return false;
    if (entry->own) return whole == part || (type_has_buffer(whole) && type_has_buffer(part));
    VEC_EACH (index, table->parts.items[entry->index])
        if (lies_directly_in(table, part, table->entries.items[*index]->type)) return true;
    return false;
}

const Type *cycle_through(const KindTable *table, const Type *type) {
    return entry_of(table, type)->cell;
}
