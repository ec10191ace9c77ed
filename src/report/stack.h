// The most stack that each entry point can take, from the frames of its machine code, and what that leaves
// out.
//
// A trap never returns, and what it takes to report one is not counted.
#pragma once

#include "safety/safety.h"
#include "llvm/emit.h"

typedef struct {
    const CoreProgram *program;
    FrameList frames;
    FactList facts; // A recursion that has a number of frames among them is counted that often.
    bool json;
} StackRequest;

void stack_report(Buffer *out, StackRequest request);
