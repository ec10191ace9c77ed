// Functions that never return: those that say so must not, and those that could say so are told.
//
// Reports: no-return, propagate-no-return.
#pragma once

#include "core/core.h"

void check_no_return(const CoreProgram *program, const Function *function);
