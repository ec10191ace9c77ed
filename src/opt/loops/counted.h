// Counted loops: innermost loops whose header tests a counter against a limit, and what does not change in
// them.
#pragma once

#include "analysis/definitions.h"
#include "analysis/loops.h"
#include "analysis/place.h"
#include "analysis/ranges.h"
#include "core/build.h"
#include "types/layout.h"

// The loops of one compact function. It stays good while blocks and variables are only added.
typedef struct {
    Arena *arena;
    CoreProgram *program;
    Layouts *layouts;
    Function *function;
    Cfg cfg;
    Loops loops;
    Definitions definitions;
    VarId var_count;
    BlockList headers;  // Of the innermost loops.
    BlockList *members; // By header, in order.
    VarId *names;       // By variable: what stands for it in the copy that is being made.
} Nest;

Nest nest_find(Arena *arena, CoreProgram *program, Layouts *layouts, Function *function);

typedef Vec(const Instr *) InstrRefList;

typedef struct {
    Nest *nest;
    BlockId header;
    BlockList blocks, latches;
    InstrRefList instrs; // In order.
    BlockId body, exit;  // Where the header's test leads.
    Paths paths;
    Vec(Path *) written;
    Map invariants;    // By variable.
    InstrRefList held; // Reads that count as invariant, though they are so only for a time: see overlap.h.
    // It goes on while `counter + offset` is below `limit`, or above it if it descends.
    VarId counter, step, offset, limit; // `offset` may be NO_VAR.
    bool descends, subtracts_offset, includes_limit;
    // As in `a ..= b`, a round ends by asking whether it was the last. That round is not counted, and is left
    // to the original loop.
    bool asks_if_last;
    bool has_lazy_value, has_side_exit;
} CountedLoop;

// Null unless the loop is counted, and does nothing but compute, trap, allocate, and read and write places.
CountedLoop *counted_loop_find(Nest *nest, BlockId header);

// Finds the invariants anew, after reads have been added to `held`.
void loop_find_invariants(CountedLoop *loop);

bool loop_holds(const CountedLoop *loop, const Instr *read);

bool loop_has_block(const CountedLoop *loop, BlockId block);
bool loop_defines(const CountedLoop *loop, VarId var);

// Whether the variable's instruction runs in every round that is completed.
bool loop_always_runs(const CountedLoop *loop, VarId var);

// Whether it is the same in every round, and can be computed before the first once its checks are made.
bool loop_is_invariant(const CountedLoop *loop, VarId var);

// Whether it reads a sequence whose elements change, only for its length, which does not.
bool loop_reads_length(const CountedLoop *loop, VarId var);

// The first `depth` steps of a place.
Path *loop_path(CountedLoop *loop, const Operand *place, uint32_t depth);

// Whether those steps lead to the same place in every round, and nothing replaces what is there.
bool loop_is_steady(CountedLoop *loop, const Operand *place, uint32_t depth);

// Whether the loop writes to anything that overlaps it.
bool loop_writes(const CountedLoop *loop, const Path *path);

// The integer constant that the variable is, if it is one.
bool loop_constant(const CountedLoop *loop, VarId var, Whole *value);

// By how much the variable grows in each round, if that is a constant. Without `by_any`, it must follow from
// the counter alone.
bool loop_stride(const CountedLoop *loop, VarId var, bool by_any, Whole *stride);

// What the blocks that jump to a block's parameter give it.
VarList loop_arrivals(const CountedLoop *loop, VarId param);

static inline const Instr *loop_definition(const CountedLoop *loop, VarId var) {
    return loop->nest->definitions.instr[var];
}

static inline const Type *loop_type(const CountedLoop *loop, VarId var) {
    return core_var_type(loop->nest->function, var);
}

// If the block asks whether this round was the last, where it goes if not; otherwise NO_BLOCK.
BlockId loop_way_unless_last(const CountedLoop *loop, BlockId block);

// Whether a way out of the loop only traps, within one block.
bool is_trap_block(const Block *block);
