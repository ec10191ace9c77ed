// Range patterns may overlap. Cut at each of their ends, a type's values fall into intervals that do not.
#pragma once

#include "types/tree.h"

typedef Vec(Pattern) IntervalList; // Each is a PATTERN_RANGE without a span, in ascending order.

// Intervals that hold all the values of an integer type or of Char, so that each of `patterns` matches the
// whole of one or none of it. Empty if no pattern holds a range.
IntervalList intervals_divide(Arena *arena, const Type *type, PatternList patterns);

// Those that a literal or a range among the patterns matches.
IntervalList intervals_within(IntervalList intervals, const Pattern *head);
