// Types. They are interned, so two types are equal when their pointers are.
#pragma once

#include "base/context.h"
#include "base/vec.h"
#include "target/target.h"

enum { TYPE_MAX_NODES = 10000 };

typedef struct DataDecl DataDecl;
typedef struct Type Type;
typedef struct Types Types;
typedef Vec(const Type *) TypeList;

typedef enum {
    TYPE_ERROR,    // Stands for whatever a reported error left unknown.
    TYPE_UNKNOWN,  // Being inferred; none is left in a checked tree.
    TYPE_PARAM,    // The enclosing declaration's type parameter number `index`.
    TYPE_DATA,     // `data` applied to `args`; a higher-kinded argument has too few of them.
    TYPE_APPLY,    // args[0], a parameter or an unknown, applied to the other arguments.
    TYPE_FUNCTION, // args[0] -> args[1], with the effect args[2].
    TYPE_NUMBER,   // The 4 of `Fixed 4 U8`, in `index`.
    TYPE_EFFECT,   // Pure when `index` is 0, IO when it is 1, and `IO?` when it is 2.
} TypeKind;

// How an argument is passed.
typedef enum {
    MODE_BORROW, // The default. The compiler may still choose to pass it as owned.
    MODE_REF,    // `Ref r T`: a borrow in all but that C sees its address.
    MODE_INOUT,
    MODE_SINK,
} Mode;

struct Type {
    TypeKind kind;
    Mode mode;      // Of a function's parameter.
    uint32_t id;    // Dense, from 0, in order of creation.
    uint32_t nodes; // Its size as a tree; saturates above TYPE_MAX_NODES.
    bool has_param, has_unknown, has_error;
    bool has_hidden;              // It mentions a hidden type, or a copy of one.
    bool has_opened;              // It mentions a pattern's copy of a hidden type.
    bool has_io, has_open_effect; // `IO?` has both: within its function, it may be IO.
    uint64_t index;
    const Target *target; // The highest that it mentions, or null.
    const DataDecl *data;
    TypeList args;
};

// What the compiler itself knows of a type's representation.
typedef enum {
    BUILTIN_NONE, // It is made of constructors. Bool, () and tuples are too.
    BUILTIN_INTEGER,
    BUILTIN_FLOAT,
    BUILTIN_CHAR,   // A Unicode scalar value in 32 bits.
    BUILTIN_STRING, // Represented as `Slice U8` is, and always valid UTF-8.
    BUILTIN_ARRAY,
    BUILTIN_SLICE,
    BUILTIN_FIXED, // Its arguments are the length and the element.
    BUILTIN_CELL,
    BUILTIN_RAW_PTR,
    BUILTIN_FUN_PTR,
    BUILTIN_CAPABILITY, // `VecU32Target t w`, which has no size. See core/vector.h.
    BUILTIN_LANES,      // `Lanes t a`.
    BUILTIN_MASK,       // `Mask t a`.
    BUILTIN_OPAQUE,     // Has no values and no size.
} Builtin;

// The types that exist before any module does, in scope everywhere.
typedef struct {
    const Type *error, *pure, *io, *open_effect;
    const Type *unit, *boolean, *character, *string, *bytes;
    const Type *integer, *natural; // Int and Nat, which are types apart from I64 and U64.
    const Type *i8, *i16, *i32, *i64, *u8, *u16, *u32, *u64, *isize, *usize, *f32, *f64;
    const DataDecl *array, *slice, *fixed, *cell, *raw_ptr, *fun_ptr, *capability;
    Vec(const DataDecl *) named; // All of the above that have names.
} BuiltinTypes;

enum { TAG_FALSE, TAG_TRUE };

// `pointer_size` is the target's, and gives Usize and Isize their width.
Types *types_create(Context *context, uint32_t pointer_size);
const BuiltinTypes *types_builtin(const Types *types);
Arena *types_arena(const Types *types);

// A list that lasts until the end of the enclosing block.
#define TYPE_LIST(...)                                                                                       \
    ((TypeList){(const Type *[]){__VA_ARGS__}, sizeof((const Type *[]){__VA_ARGS__}) / sizeof(const Type *), \
                0})

TypeList type_list_copy(Arena *arena, TypeList list);

// The parameters 0, 1 and so on.
TypeList type_params(Types *types, uint32_t count);

// Constructors copy the lists that they are given.
const Type *type_data(Types *types, const DataDecl *data, TypeList args);
const Type *type_data_of(Types *types, const DataDecl *data, const Type *only_arg);
const Type *type_tuple(Types *types, TypeList items); // Of no items, (); never of one.
const Type *type_function(Types *types, Mode mode, const Type *param, const Type *result, const Type *effect);
const Type *type_apply(Types *types, const Type *head, TypeList args);
const Type *type_param(Types *types, uint32_t index);
const Type *type_unknown(Types *types, uint32_t index);
const Type *type_number(Types *types, uint64_t value);

// `type` with other arguments in place of its own.
const Type *type_with_args(Types *types, const Type *type, TypeList args);

typedef const Type *TypeMapper(void *state, const Type *type);
const Type *type_map_args(Types *types, const Type *type, TypeMapper *map, void *state);

// The reverse of type_apply: `type` without its `last` arguments, `count` of them. Null if it has too few, or
// if they are not the types of values.
const Type *type_split(Types *types, const Type *type, uint32_t count, TypeList *last);

// Puts `args[i]` in place of each parameter `i`. Parameters past `args` stay.
const Type *type_substitute(Types *types, const Type *type, TypeList args);

// Puts `effect` in place of `IO?`.
const Type *type_with_effect(Types *types, const Type *type, const Type *effect);

// What stands in `instance` where `declared` has `IO?`, as it must.
const Type *type_chosen_effect(const Type *declared, const Type *instance);

// As it is written before a result, with its space.
static inline const char *effect_prefix(const Type *effect) {
    return effect->has_open_effect ? "IO? " : effect->has_io ? "IO " : "";
}

// Makes every arrow pure. Core's types are all erased.
const Type *type_erase_effects(Types *types, const Type *type);

// The type of a field of a TYPE_DATA's constructor, with its effects erased.
const Type *type_field(Types *types, const Type *type, uint32_t tag, uint32_t field);

// BUILTIN_NONE for all but a built-in TYPE_DATA.
Builtin type_builtin(const Type *type);

static inline bool type_is_float(const Type *type) {
    return type_builtin(type) == BUILTIN_FLOAT;
}

static inline bool type_is_number(const Type *type) {
    return type_builtin(type) == BUILTIN_INTEGER || type_is_float(type);
}

static inline bool type_is_discrete(const Type *type) {
    return type_builtin(type) == BUILTIN_INTEGER || type_builtin(type) == BUILTIN_CHAR;
}

// The element of an array, a slice or a fixed array; otherwise null.
const Type *type_element(const Type *type);

// The opaque type that stands for a target, as the `t` and the `w` of a capability.
const Type *type_of_target(Types *types, const Target *target);

// The `a` of `Lanes t a` or `Mask t a`; otherwise null.
const Type *type_lane(const Type *type);

// Of either of those. Where `t` is no target no capability exists, and the shape serves code that never
// runs.
VectorShape type_vector_shape(const Type *type);

// How many arguments a function takes before it runs: its arrows, up to the first that has an effect.
uint32_t type_arrows(const Type *type);

static inline const Type *function_param(const Type *function) {
    return function->args.items[0];
}

static inline const Type *function_result(const Type *function) {
    return function->args.items[1];
}

static inline const Type *function_effect(const Type *function) {
    return function->args.items[2];
}

typedef Vec(Symbol) NameList;

// As the user would write it, cut short when it is huge. Parameters past `names` are lettered.
const char *type_show(Arena *arena, const Type *type, NameList names);

// A hash of structure and qualified names, the same in every run and every program.
uint64_t type_stable_hash(const Type *type);
