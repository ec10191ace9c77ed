// The nodes of boxed types and of cells. A value of such a type has one part: a pointer to its node, or a
// small number that stands for a constructor without fields.
#pragma once

#include "llvm/data/value.h"

bool node_has_count(const Generator *gen, const Layout *layout);
const Variant *node_variant(Generator *gen, const Layout *layout, uint32_t tag);
Address node_count(Generator *gen, LLVMValueRef node);

// Whether the value points to a node.
LLVMValueRef node_exists(Generator *gen, const Value *value);

// The layout_key of the constructor, of a value that is flat or boxed.
LLVMValueRef constructor_key(Generator *gen, const Value *value);

// The same, of a value that points to a node.
LLVMValueRef node_key(Generator *gen, const Value *node);

Place node_field(Generator *gen, const Value *node, uint32_t tag, uint32_t field);

// With one owner, and fields yet to be written.
Value node_allocate(Generator *gen, const Layout *layout, uint32_t tag, Home home);

// A field without a layout is a hole, and is not written.
Value node_construct(Generator *gen, const Layout *layout, uint32_t tag, const Value *fields, Home home);
Value node_reuse(Generator *gen, const Layout *layout, const Instr *instr, LLVMValueRef token,
                 const Value *fields);

// Gives up the memory of a node that is on the heap; or of one with a single owner, wherever it is.
void node_free_from_heap(Generator *gen, const Value *node, uint32_t tag);
void node_free(Generator *gen, const Value *node, uint32_t tag);

// Under --verify, checks that the node has not ended.
void node_check_alive(Generator *gen, const Value *node);
