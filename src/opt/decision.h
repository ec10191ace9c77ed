// Edits to one decision, each of which reconciles its weights.
#pragma once

#include "base/map.h"
#include "core/core.h"

typedef typeof((Arm){}.keys) KeyList;

// What the decisions above a point have shown of a value.
typedef struct {
    KeyList only;      // The keys that it can have; empty where they are not listed.
    uint32_t excluded; // Where they are not: how many keys it cannot have.
} Knowledge;

// Finds the arm that a key takes, in constant time.
typedef struct {
    Map by_key;
    Arm *otherwise;
} ArmIndex;

ArmIndex arm_index(Arena *arena, const Terminator *decision);
Arm *arm_index_find(const ArmIndex *index, uint64_t key); // Null if the key is known to be impossible.

// Known scrutinee: the decision, and its weights, give way to a jump. A null `arm` is never reached.
void decision_resolve(Terminator *decision, const Arm *arm);

// Dead alternatives: drops each key that is not in `known.only` or for which `is_excluded` holds, and each
// arm that is left with none. The other arms keep their weights, which is conditioning on what is known.
// Returns whether it dropped anything.
typedef bool KeyTest(void *user, uint64_t key);
bool decision_condition(Arena *scratch, Terminator *decision, const Type *type, Knowledge known,
                        KeyTest *is_excluded, void *user);

// Merging: puts the arms of `inner` in place of arm `through` of `outer`. `inner` decides on the same value,
// and has been conditioned on that arm.
void decision_merge(Arena *arena, Terminator *outer, uint32_t through, Terminator *inner);
