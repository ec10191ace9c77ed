// The shape of a function's graph, and the small edits that every pass makes to it.
#pragma once

#include "core/core.h"

typedef Vec(BlockId) BlockList;

#define NO_BLOCK UINT32_MAX

// One for each edge, so two arms with one target count twice.
uint32_t successor_count(const Terminator *end);
BlockId successor_at(const Terminator *end, uint32_t index);
void successor_set(Terminator *end, uint32_t index, BlockId target);

// A snapshot: editing a terminator outdates it. Each array is indexed by BlockId.
typedef struct {
    BlockList order;         // The reachable blocks, in reverse postorder.
    uint32_t *position;      // In `order`; NO_BLOCK for an unreachable block.
    BlockList *predecessors; // Reachable ones, in `order`, once for each edge.
    BlockId *dominator;      // The nearest; NO_BLOCK for the entry and for an unreachable block.
    BlockList *dominated;    // The children in the dominator tree, in `order`.
    uint32_t *enter, *leave; // A block's subtree is the blocks whose `enter` lies in its `enter ..< leave`.
} Cfg;

// `function` must have blocks.
Cfg cfg_build(Arena *arena, const Function *function);

// Just the `order` of cfg_build.
BlockList cfg_order(Arena *arena, const Function *function);

// Both are reachable. A block dominates itself.
bool cfg_dominates(const Cfg *cfg, BlockId above, BlockId below);

// Whether an edge from a later block, or from itself, enters it.
bool cfg_is_loop_header(const Cfg *cfg, BlockId block);

// Visits each variable that the operands read, those in the steps of places too. The visitor returns it, or
// another to stand in its place.
typedef VarId UseVisitor(void *user, VarId use);
void operands_visit(OperandList operands, UseVisitor *visit, void *user);
void function_visit_uses(const Function *function, UseVisitor *visit, void *user);

// Puts `names[v]` in place of each use of `v`, unless that is NO_VAR.
void operands_rename(OperandList operands, VarId *names);
void function_rename_uses(Function *function, VarId *names);

// Its instructions and terminators.
uint32_t function_length(const Function *function);

// How often each variable is used, by VarId.
uint32_t *function_count_uses(Arena *arena, const Function *function);

// The OP_CALL or OP_APPLY whose result the block returns at once, unless it keeps its frame; otherwise null.
Instr *block_tail_call(const Block *block);

// Empties a block that is about to be refilled, and returns what it held.
InstrList block_take_instrs(Arena *arena, Block *block);

// Deep copies: they share only types and constants with their originals.
OperandList operands_copy(Arena *arena, OperandList operands);
Instr instr_copy(Arena *arena, const Instr *instr);
Terminator terminator_copy(Arena *arena, const Terminator *end);
Block *block_copy(Arena *arena, const Block *block);

// The copy has the original's name and id, and is in no program.
Function *function_copy(Arena *arena, const Function *function);

// Removes unreachable blocks and the variables that nothing defines, and renumbers the rest, the blocks in
// reverse postorder.
void function_compact(Function *function);
