// The verifier: checks all that core.h promises of a program at its stage.
//
// Definitions dominate uses, types agree, places stand only where they may, switches cover their values and
// have all weights or none, and no instruction or type outlives its stage. Unreachable blocks are ignored.
// Then verify_ownership.h checks arenas and counts.
#pragma once

#include "core/core.h"

// Ends the compiler with an internal error, which names `pass` and prints the function, at the first fault.
void core_verify(const CoreProgram *program, const char *pass);
