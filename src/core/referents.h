// What the variables of a counted function refer to, for the verifier of counts.
//
// Two variables that must hold the same allocations have the same referent: a value and its copy, two reads
// of a field, a slot and what is read from it. A slot has a new referent each time that it changes.
//
// Requires: STAGE_COUNTED.
#pragma once

#include "core/cfg.h"
#include "types/layout.h"

#define UNKNOWN_TAG UINT32_MAX

typedef struct Referent Referent;
typedef Vec(Referent *) ReferentList;

typedef struct {
    BlockId block; // In all that it dominates,
    uint32_t tag;  // the constructor is this.
} KnownTag;

// Null stands for a value that holds no allocation, or only static ones.
struct Referent {
    const Layout *layout;
    uint32_t id;
    VarId var;            // For messages: the variable that it comes from.
    Referent *root;       // The outermost that it is a field of, or itself.
    Referent *whole;      // What it is a field of,
    uint32_t whole_tag;   // under this constructor.
    ReferentList within;  // Of a root: itself and its fields, at any depth.
    ReferentList holders; // It lives as long as one of these does.
    bool is_borrowed;     // Something that the function does not own keeps it alive.
    Vec(KnownTag) tags;
    uint32_t built_tag; // Unless that is UNKNOWN_TAG, the function has built it, and knows its fields.
    Referent **built_fields;
    Referent *same_as; // Of a slot at a join, where every edge brings the same.
};

// An operand that changes a slot. `before` is null if the slot is written whole.
typedef struct {
    Referent *before, *after;
} SlotChange;

typedef struct {
    Arena *arena;
    const CoreProgram *program;
    Layouts *layouts;
    const Function *function;
    const Cfg *cfg;
    uint32_t count;
    Referent **of_var;    // A slot's is what it first holds.
    VarList slots;        // Those that hold allocations, except statics.
    uint32_t *slot_index; // By VarId, from 1.
    Referent ***joined; // By block and slot: a referent that stands for those that the edges bring, or null.
    Referent ***at_end; // By block and slot.
    Map changes, fields;
} Referents;

Referents referents_find(Arena *arena, const CoreProgram *program, Layouts *layouts, const Function *function,
                         const Cfg *cfg);

// Of a value; or of all that a place's slot holds when the instruction starts.
Referent *referent_of(const Referents *all, const Operand *operand);

// Null unless the operand changes a slot that holds allocations.
const SlotChange *referent_change(const Referents *all, const Operand *operand);

Referent *referent_field(Referents *all, Referent *whole, uint32_t tag, uint32_t field);
uint32_t referent_field_count(const Referent *whole, uint32_t tag);
uint32_t referent_tag(const Referents *all, const Referent *referent, BlockId block);

// Whether it has a count of its own. A flat value's are those of its fields.
bool referent_is_allocation(const Referent *referent);

// Whether the result of the instruction comes with a count.
bool instr_gives_count(const Instr *instr);

// The one constructor that an arm stands for, or UNKNOWN_TAG.
uint32_t arm_tag(const Terminator *end, const Arm *arm, const Referent *subject);
