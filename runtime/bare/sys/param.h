// The macros of this header that the runtime uses.
#pragma once

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define roundup(size, step) (((size) + (step) - 1) / (step) * (step))
