// The causes of traps. The evaluator and compiled code both print `trap: CAUSE at FILE:LINE:COLUMN`, without
// the place where there is none, and exit with TRAP_STATUS. The cause of a `panic` is its message.
//
// The runtime may include this header too: it depends on nothing.
#pragma once

enum { TRAP_STATUS = 70 };

// The line that follows, but on a microcontroller.
#define TRAP_INDEX_DETAIL "  the index is %lld, and the length is %lld\n"
#define TRAP_CUT_DETAIL "  the range is %lld ..< %lld, and the length is %lld\n"

// The system keeps a status's low byte, which must not turn a failure into success.
static inline int exit_status(long long status) {
    return status != 0 && (status & 255) == 0 ? 1 : (int)(status & 255);
}

#define TRAP_CAUSES(X)                                                  \
    X(OVERFLOW, "integer overflow")                                     \
    X(DIVISION, "division by zero")                                     \
    X(SHIFT, "shift count out of range")                                \
    X(CONVERSION, "conversion out of range")                            \
    X(INDEX, "index out of bounds")                                     \
    X(CUT, "slice out of bounds")                                       \
    X(CUT_LENGTH, "a lent slice changed its length")                    \
    X(NEGATIVE_LENGTH, "negative length")                               \
    X(EMPTY, "pop from an empty array")                                 \
    X(CYCLIC_CONSTANT, "a constant depends on itself")                  \
    X(DEAD_LOAN, "what was borrowed has changed, or outlived its loan") \
    X(FOREIGN_VALUE, "C gave a value that its type does not have")      \
    X(FOREIGN_NUL, "a string passed to C holds a NUL")                  \
    X(UNSAVED, "cannot finish writing an open file")                    \
    X(OUTPUT, "cannot write to standard output")                        \
    X(ERROR_OUTPUT, "cannot write to standard error")                   \
    X(THREAD, "cannot start a thread")                                  \
    X(STACK, "stack overflow")                                          \
    X(MEMORY, "out of memory")                                          \
    X(NULL_FUNCTION, "call of a null function pointer")

typedef enum {
#define X(NAME, text) TRAP_##NAME,
    TRAP_CAUSES(X)
#undef X
} Trap;

static inline const char *trap_text(Trap trap) {
    static const char *const TEXTS[] = {
#define X(NAME, text) text,
        TRAP_CAUSES(X)
#undef X
    };
    return TEXTS[trap];
}
