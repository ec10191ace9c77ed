// Destination passing: makes a recursive call under a constructor a tail call.
//
// In `Cons (f x) (map f xs)` the node is built first, with a hole. A twin of `map`, which takes the address
// of the hole and writes its result there, makes the call. The twin's own calls of this kind are then tail
// calls, and so are those that were tail calls already, since every function that they reach in the group
// gets a twin.
//
// Requires: functions as unpack_fields leaves them.
#pragma once

#include "core/core.h"

void pass_destinations(CoreProgram *program);
