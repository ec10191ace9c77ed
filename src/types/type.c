#include "types/type.h"

#include "types/decl.h"

#include <assert.h>

typedef struct Interned {
    Type type;
    struct Interned *same_hash;
    const Type *erased;
} Interned;

struct Types {
    Context *context;
    Map by_hash;
    Map targets;       // From a Target to its type.
    Map tuples;        // From a length to its DataDecl.
    TypeList unknowns; // By index, since they are asked for so often.
    uint32_t count;
    BuiltinTypes builtin;
};

static uint64_t shape_hash(const Type *shape) {
    uint64_t hash = hash_combine(map_key_pair(shape->kind, shape->mode), shape->index ^ map_key(shape->data));
    VEC_EACH (arg, shape->args)
        hash = hash_combine(hash, (*arg)->id);
    return hash;
}

static bool same_shape(const Type *left, const Type *right) {
    if (left->kind != right->kind || left->mode != right->mode || left->index != right->index
        || left->data != right->data || left->args.len != right->args.len)
        return false;
    for (uint32_t i = 0; i < left->args.len; i++)
        if (left->args.items[i] != right->args.items[i]) return false;
    return true;
}

static void summarise(Type *type) {
    type->has_param = type->kind == TYPE_PARAM;
    type->has_unknown = type->kind == TYPE_UNKNOWN;
    type->has_error = type->kind == TYPE_ERROR;
    type->has_io = type->kind == TYPE_EFFECT && type->index > 0;
    type->has_open_effect = type->kind == TYPE_EFFECT && type->index == 2;
    type->has_hidden = type->data && type->data->hider;
    type->has_opened = type->data && type->data->opened;
    type->nodes = type->kind != TYPE_EFFECT;
    type->target = type->data ? type->data->target : nullptr;
    VEC_EACH (arg, type->args) {
        if (!type->target || ((*arg)->target && (*arg)->target->level > type->target->level))
            type->target = (*arg)->target;
        type->has_param |= (*arg)->has_param;
        type->has_unknown |= (*arg)->has_unknown;
        type->has_error |= (*arg)->has_error;
        type->has_hidden |= (*arg)->has_hidden;
        type->has_opened |= (*arg)->has_opened;
        type->has_io |= (*arg)->has_io;
        type->has_open_effect |= (*arg)->has_open_effect;
        type->nodes += (*arg)->nodes;
        if (type->nodes > TYPE_MAX_NODES) type->nodes = TYPE_MAX_NODES + 1;
    }
}

static Type completed(Types *types, Type shape) {
    shape.id = types->count++;
    shape.args = type_list_copy(types->context->arena, shape.args);
    summarise(&shape);
    return shape;
}

static const Type *intern(Types *types, Type shape) {
    uint64_t hash = shape_hash(&shape);
    Interned *first = map_get(&types->by_hash, hash);
    for (Interned *known = first; known; known = known->same_hash)
        if (same_shape(&known->type, &shape)) return &known->type;

    Arena *arena = types->context->arena;
    Interned *added = ARENA_NEW(arena, Interned, .type = completed(types, shape), .same_hash = first);
    map_put(arena, &types->by_hash, hash, added);
    return &added->type;
}

TypeList type_list_copy(Arena *arena, TypeList list) {
    if (list.len == 0) return (TypeList){};
    return (TypeList){arena_copy(arena, list.items, list.len * sizeof *list.items), list.len, list.len};
}

TypeList type_params(Types *types, uint32_t count) {
    TypeList params = {};
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(types->context->arena, &params, type_param(types, i));
    return params;
}

const Type *type_data(Types *types, const DataDecl *data, TypeList args) {
    return intern(types, (Type){.kind = TYPE_DATA, .data = data, .args = args});
}

const Type *type_data_of(Types *types, const DataDecl *data, const Type *only_arg) {
    return type_data(types, data, TYPE_LIST(only_arg));
}

const Type *type_function(Types *types, Mode mode, const Type *param, const Type *result,
                          const Type *effect) {
    return intern(types,
                  (Type){.kind = TYPE_FUNCTION, .mode = mode, .args = TYPE_LIST(param, result, effect)});
}

const Type *type_apply(Types *types, const Type *head, TypeList args) {
    if (args.len == 0 || head->kind == TYPE_ERROR) return head;
    bool extends = head->kind == TYPE_DATA || head->kind == TYPE_APPLY;
    TypeList before = extends ? head->args : TYPE_LIST(head);
    TypeList all = type_list_copy(types->context->arena, before);
    VEC_EACH (arg, args)
        VEC_PUSH(types->context->arena, &all, *arg);
    return intern(types, (Type){.kind = extends ? head->kind : TYPE_APPLY, .data = head->data, .args = all});
}

const Type *type_param(Types *types, uint32_t index) {
    return intern(types, (Type){.kind = TYPE_PARAM, .index = index});
}

const Type *type_unknown(Types *types, uint32_t index) {
    TypeList *known = &types->unknowns;
    while (known->len <= index) {
        Type next = completed(types, (Type){.kind = TYPE_UNKNOWN, .index = known->len});
        VEC_PUSH(types->context->arena, known, arena_copy(types->context->arena, &next, sizeof next));
    }
    return known->items[index];
}

const Type *type_number(Types *types, uint64_t value) {
    return intern(types, (Type){.kind = TYPE_NUMBER, .index = value});
}

const Type *type_with_args(Types *types, const Type *type, TypeList args) {
    if (type->kind == TYPE_APPLY) {
        assert(args.len > 0);
        return type_apply(types, args.items[0], (TypeList){args.items + 1, args.len - 1, 0});
    }
    Type shape = *type;
    shape.args = args;
    return intern(types, shape);
}

const Type *type_map_args(Types *types, const Type *type, TypeMapper *map, void *state) {
    enum { FEW = 8 };
    const Type *few[FEW];
    uint32_t count = type->args.len;
    const Type **mapped = count <= FEW ? few : ARENA_ARRAY(types->context->arena, const Type *, count);
    bool changed = false;
    for (uint32_t i = 0; i < count; i++) {
        mapped[i] = map(state, type->args.items[i]);
        changed |= mapped[i] != type->args.items[i];
    }
    return changed ? type_with_args(types, type, (TypeList){mapped, count, 0}) : type;
}

const Type *type_split(Types *types, const Type *type, uint32_t count, TypeList *last) {
    bool fits = (type->kind == TYPE_DATA && type->args.len >= count)
                || (type->kind == TYPE_APPLY && type->args.len > count);
    if (!fits) return nullptr;
    uint32_t kept = type->args.len - count;
    for (uint32_t i = kept; type->data && i < type->args.len; i++)
        if (type->data->arities.items[i] != 0) return nullptr;
    *last = (TypeList){type->args.items + kept, count, 0};
    return type_with_args(types, type, (TypeList){type->args.items, kept, 0});
}

typedef struct {
    Types *types;
    TypeList args;
} Substitution;

static const Type *substitute(void *state, const Type *type) {
    Substitution *substitution = state;
    if (!type->has_param) return type;
    if (type->kind != TYPE_PARAM) return type_map_args(substitution->types, type, substitute, state);
    return type->index < substitution->args.len ? substitution->args.items[type->index] : type;
}

const Type *type_substitute(Types *types, const Type *type, TypeList args) {
    return substitute(&(Substitution){types, args}, type);
}

static const Type *choose_effect(void *state, const Type *type) {
    const Substitution *choice = state;
    if (!type->has_open_effect) return type;
    return type->kind == TYPE_EFFECT ? choice->args.items[0]
                                     : type_map_args(choice->types, type, choose_effect, state);
}

const Type *type_with_effect(Types *types, const Type *type, const Type *effect) {
    return choose_effect(&(Substitution){types, TYPE_LIST(effect)}, type);
}

const Type *type_chosen_effect(const Type *declared, const Type *instance) {
    for (uint32_t i = 0; i < declared->args.len; i++)
        if (declared->args.items[i]->has_open_effect)
            return type_chosen_effect(declared->args.items[i], instance->args.items[i]);
    return instance;
}

static const Type *erase(void *types, const Type *type) {
    if (!type->has_io) return type;
    if (type->kind == TYPE_EFFECT) return types_builtin(types)->pure;
    Interned *interned = (Interned *)type;
    if (!interned->erased) interned->erased = type_map_args(types, type, erase, types);
    return interned->erased;
}

const Type *type_erase_effects(Types *types, const Type *type) {
    return erase(types, type);
}

const Type *type_field(Types *types, const Type *type, uint32_t tag, uint32_t field) {
    const Type *declared = type->data->constructors.items[tag].fields.items[field].type;
    return type_erase_effects(types, type_substitute(types, declared, type->args));
}

Builtin type_builtin(const Type *type) {
    return type->kind == TYPE_DATA ? type->data->builtin : BUILTIN_NONE;
}

const Type *type_element(const Type *type) {
    Builtin builtin = type_builtin(type);
    bool has_elements = builtin == BUILTIN_ARRAY || builtin == BUILTIN_SLICE || builtin == BUILTIN_FIXED;
    return has_elements ? VEC_LAST(type->args) : nullptr;
}

const Type *type_lane(const Type *type) {
    Builtin builtin = type_builtin(type);
    return builtin == BUILTIN_LANES || builtin == BUILTIN_MASK ? VEC_LAST(type->args) : nullptr;
}

VectorShape type_vector_shape(const Type *type) {
    const DataDecl *marker = type->args.items[0]->data;
    return marker && marker->target ? marker->target->vectors : (VectorShape){VECTOR_GRANULE};
}

uint32_t type_arrows(const Type *type) {
    uint32_t count = 0;
    for (; type->kind == TYPE_FUNCTION; type = function_result(type)) {
        count++;
        if (function_effect(type)->has_io) break;
    }
    return count;
}

// The built-in types

static DataDecl *new_data(Types *types, const char *name, Builtin builtin, uint32_t param_count) {
    Context *context = types->context;
    DataDecl *data = ARENA_NEW(context->arena, DataDecl, .name = symbol_of(context->symbols, name),
                               .builtin = builtin, .is_public = true);
    for (uint32_t i = 0; i < param_count; i++) {
        VEC_PUSH(context->arena, &data->params,
                 symbol_of(context->symbols, arena_format(context->arena, "t%u", i)));
        VEC_PUSH(context->arena, &data->arities, 0);
    }
    return data;
}

static Constructor *add_constructor(Types *types, DataDecl *data, Symbol name) {
    VEC_PUSH(types->context->arena, &data->constructors,
             (Constructor){.name = name, .data = data, .tag = data->constructors.len});
    return &VEC_LAST(data->constructors);
}

static const DataDecl *tuple_data(Types *types, uint32_t length) {
    DataDecl *data = map_get(&types->tuples, length);
    if (data) return data;
    Arena *arena = types->context->arena;
    Buffer name = {.arena = arena};
    buffer_byte(&name, '(');
    buffer_repeat(&name, ',', length > 0 ? length - 1 : 0);
    buffer_byte(&name, ')');
    data = new_data(types, buffer_text(&name).bytes, BUILTIN_NONE, length);
    data->is_tuple = true;
    Constructor *constructor = add_constructor(types, data, data->name);
    for (uint32_t i = 0; i < length; i++)
        VEC_PUSH(arena, &constructor->fields, (Field){.type = type_param(types, i)});
    map_put(arena, &types->tuples, length, data);
    return data;
}

const Type *type_tuple(Types *types, TypeList items) {
    assert(items.len != 1);
    return type_data(types, tuple_data(types, items.len), items);
}

const Type *type_of_target(Types *types, const Target *target) {
    const Type *type = map_get(&types->targets, map_key(target));
    if (type) return type;
    DataDecl *data = new_data(types, target->name, BUILTIN_OPAQUE, 0);
    data->target = target;
    type = type_data(types, data, (TypeList){});
    map_put(types->context->arena, &types->targets, map_key(target), type);
    return type;
}

static DataDecl *named_data(Types *types, const char *name, Builtin builtin, uint32_t param_count) {
    DataDecl *data = new_data(types, name, builtin, param_count);
    VEC_PUSH(types->context->arena, &types->builtin.named, data);
    return data;
}

static const Type *scalar(Types *types, const char *name, Builtin builtin, uint32_t bits, bool is_signed) {
    DataDecl *data = named_data(types, name, builtin, 0);
    data->bits = bits;
    data->is_signed = is_signed;
    return type_data(types, data, (TypeList){});
}

static void create_scalars(Types *types, uint32_t pointer_size) {
    BuiltinTypes *builtin = &types->builtin;
    builtin->integer = scalar(types, "Int", BUILTIN_INTEGER, 64, true);
    builtin->natural = scalar(types, "Nat", BUILTIN_INTEGER, 64, false);
    builtin->i8 = scalar(types, "I8", BUILTIN_INTEGER, 8, true);
    builtin->i16 = scalar(types, "I16", BUILTIN_INTEGER, 16, true);
    builtin->i32 = scalar(types, "I32", BUILTIN_INTEGER, 32, true);
    builtin->i64 = scalar(types, "I64", BUILTIN_INTEGER, 64, true);
    builtin->u8 = scalar(types, "U8", BUILTIN_INTEGER, 8, false);
    builtin->u16 = scalar(types, "U16", BUILTIN_INTEGER, 16, false);
    builtin->u32 = scalar(types, "U32", BUILTIN_INTEGER, 32, false);
    builtin->u64 = scalar(types, "U64", BUILTIN_INTEGER, 64, false);
    builtin->isize = scalar(types, "Isize", BUILTIN_INTEGER, pointer_size * 8, true);
    builtin->usize = scalar(types, "Usize", BUILTIN_INTEGER, pointer_size * 8, false);
    builtin->f32 = scalar(types, "F32", BUILTIN_FLOAT, 32, true);
    builtin->f64 = scalar(types, "F64", BUILTIN_FLOAT, 64, true);
    builtin->character = scalar(types, "Char", BUILTIN_CHAR, 32, false);
}

static const Type *create_boolean(Types *types) {
    DataDecl *data = named_data(types, "Bool", BUILTIN_NONE, 0);
    add_constructor(types, data, symbol_of(types->context->symbols, "False"));
    add_constructor(types, data, symbol_of(types->context->symbols, "True"));
    return type_data(types, data, (TypeList){});
}

Types *types_create(Context *context, uint32_t pointer_size) {
    Types *types = ARENA_NEW(context->arena, Types, .context = context);
    BuiltinTypes *builtin = &types->builtin;
    builtin->error = intern(types, (Type){.kind = TYPE_ERROR});
    builtin->pure = intern(types, (Type){.kind = TYPE_EFFECT, .index = 0});
    builtin->io = intern(types, (Type){.kind = TYPE_EFFECT, .index = 1});
    builtin->open_effect = intern(types, (Type){.kind = TYPE_EFFECT, .index = 2});
    builtin->unit = type_tuple(types, (TypeList){});
    builtin->boolean = create_boolean(types);
    create_scalars(types, pointer_size);
    builtin->string = type_data(types, named_data(types, "String", BUILTIN_STRING, 0), (TypeList){});
    builtin->array = named_data(types, "Array", BUILTIN_ARRAY, 1);
    builtin->slice = named_data(types, "Slice", BUILTIN_SLICE, 1);
    DataDecl *fixed = named_data(types, "Fixed", BUILTIN_FIXED, 2);
    fixed->arities.items[0] = ARITY_NUMBER;
    builtin->fixed = fixed;
    builtin->cell = named_data(types, "Cell", BUILTIN_CELL, 1);
    named_data(types, "SynchronisedCell", BUILTIN_CELL, 1)->is_synchronised = true;
    builtin->raw_ptr = named_data(types, "RawPtr", BUILTIN_RAW_PTR, 1);
    builtin->fun_ptr = named_data(types, "FunPtr", BUILTIN_FUN_PTR, 1);
    builtin->capability = named_data(types, "VecU32Target", BUILTIN_CAPABILITY, 2);
    named_data(types, "Lanes", BUILTIN_LANES, 2);
    named_data(types, "Mask", BUILTIN_MASK, 2);
    builtin->bytes = type_data_of(types, builtin->slice, builtin->u8);
    return types;
}

const BuiltinTypes *types_builtin(const Types *types) {
    return &types->builtin;
}

Arena *types_arena(const Types *types) {
    return types->context->arena;
}
