// What instructions do with the values that they are given: the vocabulary of every pass in this folder.
#pragma once

#include "analysis/definitions.h"
#include "analysis/place.h"
#include "core/build.h"
#include "core/cfg.h"
#include "types/layout.h"

#define NO_TAG UINT32_MAX

typedef enum {
    USE_BORROW,  // Reads it. The owner keeps it.
    USE_CONSUME, // Takes over one owner's share.
    USE_MUTATE,  // A place that may hold something else afterwards.
} Use;

// A call consumes what its callee's parameters say that they own.
Use use_of(const Instr *instr, uint32_t index);

// How a result stands to the first operand.
typedef enum {
    PART_NONE,    // It is a value of its own.
    PART_WHOLE,   // It holds the very same allocations.
    PART_INLINE,  // It holds some of them: a field of a flat value, or a cut of a buffer.
    PART_NODE,    // It lies in the operand's node.
    PART_ELEMENT, // It lies in the operand's buffer.
} Part;

Part part_of(const CoreProgram *program, const Function *function, const Instr *instr);

// Whether it is an OP_CUT of a Fixed, whose slice owns nothing.
bool cuts_fixed(const CoreProgram *program, const Function *function, const Instr *instr);

// Whether its result outlives any use that the function can make of it, and so needs no count.
bool gives_unowned(const CoreProgram *program, const Function *function, const Instr *instr);

// Whether a count on its result is the same thing as a count on its first operand.
bool passes_whole(const Function *function, const Instr *instr);

// Whether it fills its result with copies of an operand that it borrows.
bool repeats_operand(const Instr *instr);

// Whether it is an OP_WRITE of a whole slot.
static inline bool writes_whole(const Instr *instr) {
    return instr->op == OP_WRITE && instr->args.items[0].steps.len == 0;
}

static inline bool is_primitive(const Instr *instr, Primitive primitive) {
    return instr->op == OP_PRIMITIVE && instr->primitive == primitive;
}

// Whether it copies the elements of its second operand to the end of its first.
static inline bool appends_operand(const Instr *instr) {
    return is_primitive(instr, PRIM_ARRAY_APPEND) || is_primitive(instr, PRIM_SLICE_APPEND);
}

// Whether it takes over the buffer of its first operand, which it must copy if that is shared.
static inline bool takes_buffer(const Instr *instr) {
    return is_primitive(instr, PRIM_SLICE_APPEND) || is_primitive(instr, PRIM_SLICE_THAW)
           || is_primitive(instr, PRIM_SLICE_ADOPT);
}

static inline VarId first_operand(const Instr *instr) {
    return instr->args.items[0].var;
}

bool has_operand(OperandList operands, VarId var);

// An array, a slice or a string.
bool type_has_buffer(const Type *type);

const Type *buffer_element(const Types *types, const Type *type);

static inline uint32_t type_field_count(const Type *type, uint32_t tag) {
    return type->data->constructors.items[tag].fields.len;
}

// Whether it is an OP_CONSTRUCT that makes a node.
bool builds_node(const Function *function, const Instr *instr);

static inline bool builds_heap_node(const Function *function, const Instr *instr) {
    return builds_node(function, instr) && instr->home == HOME_HEAP;
}

// A bit for the size of a constructor's node. The last stands for all the large ones.
typedef uint64_t NodeSizes;
NodeSizes node_size_bit(Layouts *layouts, const Type *type, uint32_t tag);
NodeSizes node_sizes(Layouts *layouts, const Type *type); // Of all the constructors of a boxed type.

// The tag of every value of the type, if it has one constructor; otherwise NO_TAG.
uint32_t only_tag(const Type *type);

// The tag that the switch of `block`'s one predecessor has found its subject to have, or NO_TAG.
uint32_t entry_tag(const Function *function, const Cfg *cfg, BlockId block, VarId *subject);

// By VarId: whether it holds allocations. The slot of a static does not count, since it never ends.
bool *counted_variables(Arena *arena, Layouts *layouts, const Function *function);

// The reachable blocks, each before those that it dominates and with nothing else between them.
BlockList dominator_order(Arena *arena, const Cfg *cfg);

// Gives each arm a block that nothing else enters, so that there is somewhere to put code for every edge.
void split_edges(CoreProgram *program, Function *function);

// Empties the builder's block and returns what it held, for a pass to put back with additions.
InstrList builder_take_instrs(Builder *builder);

// An instruction whose result is a ().
void build_statement(Builder *builder, Instr instr, VarList args);
