#include "types/instance.h"

#include "types/hidden.h"

static bool is_plain_record(Types *types, const Type *type) {
    const DataDecl *data = type->data;
    AstRepr repr = data->attributes.repr;
    bool has_exact_layout = repr.c || repr.transparent || repr.packed;
    if (!has_exact_layout || data->constructors.len != 1 || data->boxed || data->is_unique || data->is_refined
        || data->broken)
        return false;
    for (uint32_t i = 0; i < data->constructors.items[0].fields.len; i++)
        if (!closed_admits(types, CLOSED_PLAIN, type_field(types, type, 0, i))) return false;
    return true;
}

bool closed_admits(Types *types, Closed closed, const Type *type) {
    if (type->kind != TYPE_DATA) return false;
    switch (type->data->builtin) {
    case BUILTIN_INTEGER:
        return closed_within(CLOSED_INTEGRAL, closed);
    case BUILTIN_FLOAT:
        return closed_within(CLOSED_FLOATING, closed);
    case BUILTIN_CHAR:
        return closed == CLOSED_SCALAR;
    case BUILTIN_FIXED:
        return closed == CLOSED_PLAIN && closed_admits(types, closed, type_element(type));
    default:
        return closed == CLOSED_PLAIN && is_plain_record(types, type);
    }
}

bool closed_within(Closed narrow, Closed wide) {
    if (narrow == CLOSED_NOT || wide == CLOSED_NOT) return false;
    bool only_numbers = narrow == CLOSED_INTEGRAL || narrow == CLOSED_FLOATING || narrow == CLOSED_NUMERIC;
    bool all_numbers = wide == CLOSED_NUMERIC || wide == CLOSED_SCALAR || wide == CLOSED_PLAIN;
    return narrow == wide || (only_numbers && all_numbers);
}

uint32_t class_deciding_param(const Class *class) {
    return (uint32_t)__builtin_ctzll(~class->determined);
}

InstanceList class_instances(const Class *class, const DataDecl *data) {
    const InstanceList *instances = map_get(&class->instances, map_key(data));
    return instances ? *instances : (InstanceList){};
}

Constraint constraint_substitute(Types *types, Constraint constraint, TypeList args) {
    constraint.args = type_list_copy(types_arena(types), constraint.args);
    VEC_EACH (arg, constraint.args)
        *arg = type_substitute(types, *arg, args);
    return constraint;
}

static bool match_each(Types *types, const Type **patterns, TypeList list, const Type **bound) {
    for (uint32_t i = 0; i < list.len; i++)
        if (!type_match(types, patterns[i], list.items[i], bound)) return false;
    return true;
}

bool type_match(Types *types, const Type *pattern, const Type *type, const Type **bound) {
    if (!pattern->has_param) return pattern == type;
    if (pattern->kind == TYPE_PARAM) {
        if (!bound[pattern->index]) bound[pattern->index] = type;
        return bound[pattern->index] == type;
    }
    return pattern->kind == type->kind && pattern->data == type->data && pattern->mode == type->mode
           && pattern->args.len == type->args.len
           && match_each(types, pattern->args.items, type->args, bound);
}

// Core has erased the effects of the types that it asks about, so they decide nothing.
static bool head_matches(Types *types, const Instance *instance, TypeList args, TypeList *instance_args) {
    if (instance->blanket && !closed_admits(types, instance->blanket, args.items[0])) return false;
    uint32_t count = instance->params.len;
    *instance_args = (TypeList){ARENA_ARRAY(types_arena(types), const Type *, count), count, count};
    for (uint32_t i = 0; i < args.len; i++) {
        const Type *pattern = type_erase_effects(types, instance->head.args.items[i]);
        if (!type_match(types, pattern, type_erase_effects(types, args.items[i]), instance_args->items))
            return false;
    }
    return true;
}

static const Instance *first_match(Types *types, InstanceList instances, TypeList args,
                                   TypeList *instance_args) {
    VEC_EACH (instance, instances)
        if (head_matches(types, *instance, args, instance_args)) return *instance;
    return nullptr;
}

const Instance *instance_find(Types *types, const Class *class, TypeList args, TypeList *instance_args) {
    const DataDecl *data = args.items[class_deciding_param(class)]->data;
    const Instance *found = first_match(types, class_instances(class, data), args, instance_args);
    return found || !data ? found : first_match(types, class_instances(class, nullptr), args, instance_args);
}

const Type *method_hidden_type(Types *types, Reference method) {
    const Class *class = method.definition->class;
    return hidden_provider(types, (Constraint){class, {method.type_args.items, class->params.len, 0}});
}

Reference instance_resolve(Types *types, Reference method) {
    const Definition *declared = method.definition;
    uint32_t class_params = declared->class->params.len;
    TypeList args = {};
    const Instance *instance =
        instance_find(types, declared->class, (TypeList){method.type_args.items, class_params, 0}, &args);
    if (!instance || method_hidden_type(types, method)) return (Reference){};

    const Definition *own = instance->methods.items[declared->method_index];
    if (!own) return (Reference){declared->default_method, method.type_args};
    for (uint32_t i = class_params; i < method.type_args.len; i++)
        VEC_PUSH(types_arena(types), &args, method.type_args.items[i]);
    return (Reference){own, args};
}

static bool follows_from(Types *types, Constraint given, Constraint wanted) {
    bool same = given.class == wanted.class || closed_within(given.class->closed, wanted.class->closed);
    for (uint32_t i = 0; i < wanted.args.len && same; i++)
        same =
            type_erase_effects(types, given.args.items[i]) == type_erase_effects(types, wanted.args.items[i]);
    VEC_EACH (super, given.class->supers)
        same = same || follows_from(types, constraint_substitute(types, *super, given.args), wanted);
    return same;
}

static bool holds_within(Types *types, Constraint constraint, ConstraintList givens, int32_t *budget) {
    VEC_EACH (given, givens)
        if (follows_from(types, *given, constraint)) return true;
    if (hidden_provider(types, constraint)) return true;
    if (constraint.class->closed)
        return closed_admits(types, constraint.class->closed, constraint.args.items[0]);
    TypeList args;
    const Instance *instance =
        --*budget > 0 ? instance_find(types, constraint.class, constraint.args, &args) : nullptr;
    if (!instance) return false;
    VEC_EACH (needed, instance->context)
        if (!holds_within(types, constraint_substitute(types, *needed, args), givens, budget)) return false;
    return true;
}

bool constraint_holds(Types *types, Constraint constraint, ConstraintList givens) {
    enum { MAX_INSTANCES = 200 };
    return holds_within(types, constraint, givens, &(int32_t){MAX_INSTANCES});
}
