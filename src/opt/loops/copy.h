// Copies of a loop's blocks, in the same function.
#pragma once

#include "opt/loops/counted.h"

// Appends what stands for an instruction of the loop, or nothing if `names` has its result already.
typedef void InstrCopier(void *user, Builder *builder, const Instr *instr);

// One round, from the header's instructions to the jumps back. The header's test is taken to pass.
typedef struct {
    BlockId next;  // Where the jumps back go.
    BlockId leave; // Where a way out goes, unless it only traps. It has no parameters.
    InstrCopier *copy;
    void *user;
} Round;

// Goes on in the builder's block, and ends it. The header's parameters must have their `names`.
void copy_round(CountedLoop *loop, Builder *builder, Round round);

// The copy has the nest's `names` for its operands, and no result yet.
Instr copy_renamed(const CountedLoop *loop, const Instr *instr);

// Appends it, and makes its result the name of the original's.
void copy_append(const CountedLoop *loop, Builder *builder, const Instr *original, Instr copy);

VarId copy_name(const CountedLoop *loop, VarId var);

// A new block with parameters like the header's.
BlockId copy_header(const CountedLoop *loop, Builder *builder);

// Names the header's parameters for those of such a block.
void copy_bind(const CountedLoop *loop, BlockId block);

// Sends the jumps that enter the loop to such a block.
void copy_redirect_entries(const CountedLoop *loop, BlockId block);

void copy_forget_names(const CountedLoop *loop);
