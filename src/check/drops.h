// Makes Drop explicit: a call wherever an owner's scope ends, it is dropped, or its place is assigned.
//
// What has been moved on every path is skipped. What has been moved on only some gets a flag, tested at run
// time, so that a value is always dropped at the end of its scope and never earlier.
#pragma once

#include "check/glue.h"
#include "check/ownership.h"

// The function must have passed its check. Afterwards its Ownership is outdated.
void elaborate_drops(Glue *glue, Ownership *ownership);

// For a function that owns nothing move-only.
void remove_scope_ends(Function *function);
