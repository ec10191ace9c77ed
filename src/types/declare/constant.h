// The whole numbers that a declaration needs before anything can be evaluated: a register's address and a
// loop's bound. Each is made of literals, named constants of the same kind, and the prelude's operators.
//
// Reports: not-constant.
#pragma once

#include "types/names.h"

// False after a report. `what` is such as "a register's address".
bool constant_number(Checker *checker, const Module *module, const AstExpr *written, const char *what,
                     uint64_t *value);
