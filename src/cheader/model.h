// What a C header declares, as clang reads it for one target. libclang is loaded at the first need, so a
// compiler that reads no header runs without it.
//
// Reports: missing-toolchain, c-header.
#pragma once

#include "base/diag.h"

typedef struct CDecl CDecl;
typedef struct CRecord CRecord;
typedef struct CType CType;

typedef Vec(const char *) CWords;

// C_OTHER is what Cinch has no type for, such as `long double`.
typedef enum { C_OTHER, C_VOID, C_BOOL, C_INTEGER, C_FLOAT, C_POINTER, C_ARRAY, C_RECORD, C_FUNCTION } CKind;

struct CType {
    CKind kind;
    const char *spelling;
    const CDecl *alias;   // The typedef by which it is named here, or null.
    uint64_t size, align; // 0 where it is incomplete. What a typedef adds to the alignment is left out.
    bool is_const, is_signed;
    bool is_char, is_long, is_enum; // A plain `char`; a `long`, which is as wide as a pointer; an `enum`.
    bool is_va_list;
    const CType *target; // What it points to, holds or returns.
    uint64_t length;
    CRecord *record;
    Vec(const CType *) params; // Arrays and functions have become pointers.
    bool is_variadic, lacks_prototype;
};

typedef struct {
    const char *name, *comment; // The name may be empty, and the comment null.
    const CType *type;
    uint64_t first_bit, bit_count;
    bool is_bit_field;
} CField;

struct CRecord {
    const char *tag;     // Empty if it has none.
    const char *comment; // May be null.
    const CDecl *alias;  // The first typedef that names it, or null.
    bool is_union;
    uint64_t size, align;
    Vec(CField) fields;
};

typedef enum { C_DECL_FUNCTION, C_DECL_VARIABLE, C_DECL_TYPEDEF, C_DECL_TAG, C_DECL_CONSTANT } CDeclKind;

struct CDecl {
    CDeclKind kind;
    const char *name;
    const char *symbol;   // What the linker calls a function or a variable.
    const char *place;    // `file:line`.
    const char *comment;  // Without its markers; may be null.
    const char *obstacle; // Why it has no symbol or value, as in "it is static"; or null.
    const CType *type;    // May be null if there is an obstacle.
    bool is_own;          // It stands in the header, or in a part of it, and not in another that it uses.
    bool is_macro;
    uint64_t bits; // The value of a constant, by its type.
    double real;
    const char *text;
};

typedef struct {
    Vec(CDecl *) decls; // The macros, and then the rest, in the order written.
    CWords files;       // Each that was read.
} CHeader;

typedef struct {
    const char *name;   // As in `#include "name"`.
    const char *folder; // Where that looks first. It is empty, or ends in a slash.
    CWords flags;       // For clang.
    uint32_t pointer_size;
    bool in_full; // Comments and the values of macros are wanted too.
    Span span;    // Where errors are reported.
} CHeaderRequest;

// Null if it reported an error.
const CHeader *cheader_read(Arena *arena, Diags *diags, CHeaderRequest request);
