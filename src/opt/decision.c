#include "opt/decision.h"

#include "core/weight.h"

ArmIndex arm_index(Arena *arena, const Terminator *decision) {
    ArmIndex index = {};
    VEC_EACH (arm, decision->arms) {
        if (arm->keys.len == 0) index.otherwise = arm;
        VEC_EACH (key, arm->keys)
            map_put(arena, &index.by_key, *key, arm);
    }
    return index;
}

Arm *arm_index_find(const ArmIndex *index, uint64_t key) {
    Arm *arm = map_get(&index->by_key, key);
    return arm ? arm : index->otherwise;
}

void decision_resolve(Terminator *decision, const Arm *arm) {
    *decision = arm ? (Terminator){END_JUMP, decision->span, .target = arm->target}
                    : (Terminator){END_UNREACHABLE, decision->span};
}

// How many keys a value can still have; UINT64_MAX where they are too many to list.
static uint64_t count_possible(const Type *type, Knowledge known) {
    if (known.only.len > 0) return known.only.len;
    return type_builtin(type) == BUILTIN_NONE ? type->data->constructors.len - known.excluded : UINT64_MAX;
}

bool decision_condition(Arena *scratch, Terminator *decision, const Type *type, Knowledge known,
                        KeyTest *is_excluded, void *user) {
    Map allowed = {};
    VEC_EACH (key, known.only)
        map_put(scratch, &allowed, *key, key);

    bool changed = false;
    uint64_t unlisted = count_possible(type, known);
    uint32_t kept = 0;
    VEC_EACH (arm, decision->arms) {
        KeyList keys = arm->keys;
        arm->keys.len = 0;
        VEC_EACH (key, keys)
            if (known.only.len > 0 ? map_get(&allowed, *key) != nullptr : !is_excluded(user, *key))
                arm->keys.items[arm->keys.len++] = *key;
        unlisted -= arm->keys.len;
        bool possible = keys.len > 0 ? arm->keys.len > 0 : unlisted > 0;
        changed |= !possible || arm->keys.len < keys.len;
        if (possible) decision->arms.items[kept++] = *arm;
    }
    decision->arms.len = kept;
    if (kept > 1) return changed;
    decision_resolve(decision, kept == 1 ? &decision->arms.items[0] : nullptr);
    return true;
}

// Under an arm with keys, a default means those of them that no other arm takes.
static void spell_out_default(Arena *arena, Terminator *inner, KeyList keys) {
    ArmIndex index = arm_index(arena, inner);
    if (!index.otherwise) return;
    VEC_EACH (key, keys)
        if (!map_get(&index.by_key, *key)) VEC_PUSH(arena, &index.otherwise->keys, *key);
}

void decision_merge(Arena *arena, Terminator *outer, uint32_t through, Terminator *inner) {
    spell_out_default(arena, inner, outer->arms.items[through].keys);
    weights_merge(outer, through, inner);
    typeof(outer->arms) arms = {};
    for (uint32_t i = 0; i < outer->arms.len; i++) {
        if (i != through)
            VEC_PUSH(arena, &arms, outer->arms.items[i]);
        else
            VEC_EACH (arm, inner->arms)
                VEC_PUSH(arena, &arms, *arm);
    }
    outer->arms = arms;
}
