// Tail calls, as the optimiser must see them.
#pragma once

#include "core/core.h"

// Sets `keeps_frame` on the calls that may be passed an address in the function's frame: inlining and
// simplifying must not make tail calls of them.
void tail_guard_frame(Function *function);

// Turns the function's tail calls of itself into a loop, which can then be inlined. Returns whether there was
// any, and leaves the function compact.
bool tail_make_loop(CoreProgram *program, Function *function);
