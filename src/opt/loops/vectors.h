// Which loops LLVM is likely to vectorise once their checks are gone, and the scan of their data that lets
// the checks on that go too.
#pragma once

#include "opt/loops/guards.h"

// It has one way out, and only computes with numbers that lie side by side. A wrong guess costs only code.
bool loop_suits_vectors(CountedLoop *loop);

// In bytes, among those that it loads and stores.
uint64_t loop_widest_element(const CountedLoop *loop);

// Whether the variable is an element that can be read ahead of its round, with the value that it will have.
bool may_scan(CountedLoop *loop, VarId var);

// Guards the index of such an element, for all rounds.
Guard guard_scan(Bounds *bounds, VarId var);

// Writes a loop over the counter's range that finds a range for each of `scans`, and gives it to `bounds`.
void build_scan(Bounds *bounds, VarList scans);
