// WIT, the interface language of WebAssembly components: one world, and the types that it mentions.
//
// Reports: wit-syntax, world-type, world-import, world-export-missing.
#pragma once

#include "types/program.h"

typedef enum {
    WIT_BOOL,
    WIT_INTEGER,
    WIT_FLOAT,
    WIT_CHAR,
    WIT_STRING,
    WIT_LIST, // One member.
    WIT_RECORD,
    WIT_TUPLE,
    // The members of these are cases.
    WIT_VARIANT,
    WIT_ENUM,
    WIT_OPTION,
    WIT_RESULT,
} WitKind;

typedef struct WitType WitType;

typedef struct {
    const char *name;    // May be null in a list or a tuple.
    const WitType *type; // Null for a case without a value.
} WitMember;

struct WitType {
    WitKind kind;
    const char *name; // Of a primitive, a record, a variant or an enum; otherwise null.
    uint8_t code;     // In the binary format.
    uint32_t bytes;   // Of a scalar.
    bool is_signed;
    uint32_t nodes;
    Vec(WitMember) members;
};

typedef struct {
    const char *name;
    Span span;
    const WitType *params; // A record.
    const WitType *result; // May be null.
} WitFunction;

// An interface that the world names, or one function of the world's own.
typedef struct {
    const char *name;        // Of an interface, as written; null for a function.
    const char *extern_name; // With its package, if it has one.
    Vec(WitFunction) functions;
    Vec(WitMember) types; // All that an interface declares or uses, under their names there.
} WitItem;

typedef Vec(WitItem) WitItemList;

// A function of the world, and the definition that stands for it.
typedef struct {
    const WitFunction *function;
    const char *symbol; // In the core module: `function` or `interface#function`.
    const Definition *definition;
} WitBinding;

typedef struct World {
    const char *name;
    WitItemList imports, exports;
    Vec(WitBinding) imported, implemented; // From wit_bind.
} World;

// The core module takes the world's imports from a module of this name.
#define WORLD_MODULE "world"
#define WORLD_REALLOCATE "cabi_realloc"
#define WORLD_POST_RETURN "cabi_post"

// parse.c

// Null if it reported an error.
World *wit_parse(Context *context, const Source *source);

// types.c

const char *wit_symbol(Arena *arena, const WitItem *item, const WitFunction *function);

// With every name spelt out, so that two functions have one type exactly when these are equal.
const char *wit_signature(Arena *arena, const WitFunction *function);

static inline bool wit_has_cases(const WitType *type) {
    return type->kind >= WIT_VARIANT;
}

// The canonical ABI passes a value as a few core values, or else in memory.
typedef enum { FLAT_I32, FLAT_I64, FLAT_F32, FLAT_F64 } FlatType;
enum { MOST_FLAT_PARAMS = 16, MOST_FLAT_RESULTS = 1 };
typedef Vec(FlatType) FlatList;

// `type` may be null.
FlatList wit_flatten(Arena *arena, const WitType *type);

// bind.c

// Finds the definition of each export and the function of each `foreign import wit`, and compares their
// types. An export with no definition is an error only where the program is to be `admitted`.
void wit_bind(World *world, Program *program, bool admitted);

// The field, or the constructor, of the Cinch `type` that stands for that member. The two have been bound.
uint32_t wit_position(const WitType *wit, uint32_t member, const Type *type);

// component.c

// Wraps a linked core module, whose manifest is repeated on the outside.
Text wit_component(Arena *arena, const World *world, Text module, const char *section, Text manifest);
