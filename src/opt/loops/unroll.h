// Writes out a loop of a few constant rounds that stands within another, so that the outer one is innermost.
#pragma once

#include "opt/loops/counted.h"

// Returns whether it did. The function is then no longer compact.
bool unroll_loop(CountedLoop *loop);
