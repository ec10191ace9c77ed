#include "memory/shapes.h"

// It holds wherever its block dominates.
typedef struct {
    bool present;
    BlockId block;
    uint32_t tag;
    VarId *fields;
} Sighting;

typedef struct {
    VarId subject;
    uint32_t tag;
} Entry;

struct Shapes {
    Arena *arena;
    const Lives *lives;
    BlockId block;
    Entry *entries;      // By BlockId.
    Sighting *sightings; // By VarId.
    Map taken_apart;     // From a type to a Sighting.
};

Shapes *shapes_create(Arena *arena, const Lives *lives) {
    const Function *function = lives->function;
    Entry *entries = ARENA_ARRAY(arena, Entry, function->blocks.len);
    VEC_EACH (id, lives->cfg.order)
        entries[*id].tag = entry_tag(function, &lives->cfg, *id, &entries[*id].subject);
    return ARENA_NEW(arena, Shapes, .arena = arena, .lives = lives, .entries = entries,
                     .sightings = ARENA_ARRAY(arena, Sighting, function->vars.len));
}

static bool holds(const Shapes *shapes, const Sighting *sighting) {
    return sighting && sighting->present
           && cfg_dominates(&shapes->lives->cfg, sighting->block, shapes->block);
}

static Sighting *see_tag(Shapes *shapes, VarId var, uint32_t tag) {
    Sighting *sighting = &shapes->sightings[var];
    if (!holds(shapes, sighting) || sighting->tag != tag)
        *sighting = (Sighting){.present = true, .block = shapes->block, .tag = tag};
    return sighting;
}

void shapes_enter(Shapes *shapes, BlockId block) {
    shapes->block = block;
    Entry entry = shapes->entries[block];
    if (entry.tag != NO_TAG) see_tag(shapes, entry.subject, entry.tag);
}

void shapes_step(Shapes *shapes, const Instr *instr) {
    if (instr->op != OP_FIELD || !shapes->lives->counted[first_operand(instr)]) return;
    const Type *type = core_var_type(shapes->lives->function, first_operand(instr));
    Sighting *sighting = see_tag(shapes, first_operand(instr), instr->tag);
    if (!sighting->fields)
        sighting->fields = ARENA_ARRAY(shapes->arena, VarId, type_field_count(type, instr->tag));
    sighting->fields[instr->field] = instr->result;
    if (type_is_boxed(type) && !shapes_took_apart(shapes, type))
        map_put(shapes->arena, &shapes->taken_apart, type->id,
                ARENA_NEW(shapes->arena, Sighting, .present = true, .block = shapes->block));
}

Shape shape_known(const Shapes *shapes, VarId var) {
    const Lives *lives = shapes->lives;
    const Type *type = core_var_type(lives->function, var);
    const Sighting *sighting = &shapes->sightings[var];
    if (!holds(shapes, sighting)) return (Shape){.tag = only_tag(type)};
    // A read on another branch is of no use here, nor on any branch that is still to come.
    for (uint32_t i = 0; sighting->fields && i < type_field_count(type, sighting->tag); i++) {
        if (!cfg_dominates(&lives->cfg, lives->definitions.block[sighting->fields[i]], shapes->block))
            sighting->fields[i] = NO_VAR;
    }
    return (Shape){sighting->tag, sighting->fields};
}

bool shapes_took_apart(const Shapes *shapes, const Type *type) {
    return holds(shapes, map_get(&shapes->taken_apart, type->id));
}
