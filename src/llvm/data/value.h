// Values in LLVM. A small one is a few scalars, its parts, which LLVM keeps in registers; a large one is the
// address of memory that does not change while the value is in use. Neither is ever an LLVM aggregate.
//
// The parts of a type with several constructors cover the parts of them all. Those that a value's own
// constructor does not use are zero, so every part is always defined.
#pragma once

#include "llvm/ir.h"

enum { MAX_PARTS = 8 };

// The parts of an array or a slice.
enum { PART_DATA, PART_LENGTH, PART_BUFFER };

typedef struct {
    uint32_t offset, size;
    LLVMTypeRef type;
    uint64_t limit; // An integer that is always below it; or 0.
    bool never_null;
} Part;

typedef struct {
    bool in_memory; // Then its one part is its address, aligned as its type is.
    uint32_t count;
    Part parts[MAX_PARTS];
} Shape;

typedef struct {
    const Layout *layout;
    LLVMValueRef parts[MAX_PARTS];
} Value;

// Where a value is kept.
typedef struct {
    const Layout *layout;
    Address address;
} Place;

const Shape *shape_of(Generator *gen, const Layout *layout);

// Of an integer, a float or a pointer.
LLVMTypeRef scalar_type(const Generator *gen, const Layout *layout);

// Every bit is zero.
Value value_zero(Generator *gen, const Layout *layout);

Value value_of_bool(Generator *gen, LLVMValueRef condition);

void shape_push_types(Generator *gen, IrTypes *list, const Layout *layout);
void value_push_parts(Generator *gen, IrValues *list, const Value *value);

// Takes its parts from the current function's parameters, from `*next` on.
Value value_from_params(Generator *gen, const Layout *layout, unsigned *next);

Place place_new(Generator *gen, const Layout *layout); // In the frame.
Place place_at(const Layout *layout, LLVMValueRef pointer);
Place place_field(Generator *gen, Address base, const FieldLayout *field);

// The two are the same, or apart.
void place_copy(Generator *gen, Place to, Place from);
void place_copy_elements(Generator *gen, Place to, Place from, LLVMValueRef count);

Value value_load(Generator *gen, Place place);
Value value_view(Generator *gen, Place place); // Need not copy: the place outlasts the value, unchanged.
void value_store(Generator *gen, Place place, const Value *value);
Place value_spill(Generator *gen, const Value *value); // Only to be read.

// Sets bits that were zero, in a value that is not in memory.
void value_set_bits(Generator *gen, Value *value, uint64_t offset, LLVMValueRef scalar);

// Of a flat type.
Value value_construct(Generator *gen, const Layout *layout, uint32_t tag, const Value *fields);
Value value_field(Generator *gen, const Value *value, uint32_t tag, uint32_t field);

// What a flat value or a pointer holds at `tag_offset` for that constructor; null if it holds nothing.
LLVMValueRef tag_bits(const Generator *gen, const Layout *layout, uint32_t tag);

// The layout_key of its constructor, for any tagging but TAG_IN_NODE.
LLVMValueRef value_key(Generator *gen, const Value *value);

// A choice between constructors. What is written after choice_case runs for the one with that key, and
// choice_end goes on after any of them, or none.
typedef struct {
    LLVMValueRef key, dispatch;
    LLVMBasicBlockRef untested, after;
} Choice;

Choice choice_begin(Generator *gen, LLVMValueRef key);
void choice_case(Generator *gen, Choice *choice, uint32_t key);
void choice_end(Generator *gen, Choice choice);

// Writes `visit` for each field or element of a flat value or a Fixed whose layout is `wanted`.
typedef struct {
    bool (*wanted)(Generator *gen, const Layout *layout);
    void (*visit)(Generator *gen, const Value *child, LLVMValueRef extra);
    LLVMValueRef extra;
} ChildVisitor;

void value_visit_children(Generator *gen, const Value *value, ChildVisitor visitor);

// The same, for `count` values from `first` on.
void place_visit_elements(Generator *gen, Place first, LLVMValueRef count, ChildVisitor visitor);
Place place_element(Generator *gen, Place first, LLVMValueRef index);

// For the name of a helper.
const char *layout_name(Generator *gen, const char *prefix, const Layout *layout);
