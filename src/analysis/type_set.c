#include "analysis/type_set.h"

enum { TYPE_LIMIT = 100000 };

bool type_set_has(const TypeSet *set, const Type *type) {
    return map_get(&set->ids, type->id) != nullptr;
}

void type_set_add(TypeSet *set, const Type *type) {
    if (!type || type_set_has(set, type)) return;
    map_put(set->arena, &set->ids, type->id, type);
    VEC_PUSH(set->arena, &set->types, type);
}

bool type_set_add_parts(TypeSet *set) {
    for (uint32_t next = 0; next < set->types.len; next++) {
        if (next == TYPE_LIMIT) return false;
        const Type *type = set->types.items[next];
        type_set_add(set, type_builtin(type) == BUILTIN_CELL ? type->args.items[0] : type_element(type));
        if (type->kind != TYPE_DATA || type_builtin(type) != BUILTIN_NONE) continue;
        VEC_EACH (constructor, type->data->constructors)
            for (uint32_t i = 0; i < constructor->fields.len; i++)
                type_set_add(set, type_field(set->program->types, type, constructor->tag, i));
    }
    return true;
}
