// The writes that are sure to find their buffer shared, because the same function has read it from that place
// and still holds it. It works at any stage before counting.
#pragma once

#include "analysis/definitions.h"
#include "analysis/loops.h"

typedef struct {
    const Instr *read;   // Of the place.
    const Instr *holder; // The read, or what is made of it, which is the second owner.
    const Instr
        *keeper; // What uses the holder at or after the write, or has stored it. Null for a terminator.
    const Instr *write;
    bool is_stored;
    bool repeats; // One loop holds the read and the write.
    bool follows; // The write comes whenever the holder is made, or in each round of a loop that starts then.
} SharedWrite;

typedef Vec(SharedWrite) SharedWriteList;

// At most one for each use of a holder.
SharedWriteList shared_writes_find(Arena *arena, CoreProgram *program, const Function *function);

// A call that returns a part of a slice counts as one.
static inline bool holder_is_cut(const Instr *holder) {
    return holder->op == OP_CUT || holder->op == OP_CALL;
}

// Whether counting copies the cut that holds the buffer, which is never more work, and so spares the write.
static inline bool shared_write_is_spared(const SharedWrite *shared) {
    return holder_is_cut(shared->holder) && shared->follows;
}
