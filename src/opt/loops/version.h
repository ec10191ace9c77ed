// Gives one counted loop its copy without checks: see opt/loops.h.
#pragma once

#include "opt/loops/counted.h"

// The blocks `first ..< end`, which are entered at the first and left only for `exit`. Both have parameters
// like the loop's header.
typedef struct {
    BlockId first, end, exit;
    VarId is_long;     // Whether there are enough rounds for wider vectors.
    uint64_t measured; // How many rounds a profile saw.
} Kernel;

typedef Vec(Kernel) KernelList;

// Returns whether it was worth it, and then the function is no longer compact. If the copy should vectorise,
// and `kernels` is not null, it is added there.
bool version_loop(CountedLoop *loop, const Interval *intervals, KernelList *kernels);
