// Counting: makes every retain, release, copy on write and reuse of a node an instruction of its own.
//
// The approach is Perceus's: a value is released as soon as it is dead, which keeps owners few enough for
// updates to happen in place. Parameters that are only read are borrowed, and so are the parts of a value for
// as long as the whole is alive, so code that only reads counts nothing.
//
// Requires: STAGE_FIRST_ORDER.
// Ensures:  STAGE_COUNTED, without OP_SHARE, OP_DROP, OP_FORGET or OP_PIN. Tail calls within a recursive
// group
//           are still tail calls, and a call of the group directly under a constructor has become one.
#pragma once

#include "core/core.h"

typedef enum {
    COPY_ON_WRITE,  // A write that copies its buffer or node first, if that is shared.
    COPY_HANDED_ON, // An append, a call or a new variable that copies what it is given, if that is shared.
    COPY_CUT,       // A cut that is copied, so that a write to its array need not copy that.
    COPY_REBUILD,   // A node built anew, though the function has taken apart one of its type.
} CopyKind;

// A place where the program may copy without saying so.
typedef struct {
    CopyKind kind;
    Span span;
    const Type *type;
    bool is_certain;
    uint64_t size; // In bytes: of an element of a buffer, or of the largest node.
} SilentCopy;

typedef Vec(SilentCopy) SilentCopies;

SilentCopies memory_count(CoreProgram *program);
