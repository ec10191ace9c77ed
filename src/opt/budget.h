// The budget for specialisation: which instances of a generic definition keep code of their own.
//
// An instance is a definition at one list of types, with its lambdas and its clones for known closures. It
// counts only if something still calls it once inlining is done. The costliest instances are served first,
// and without a profile the earliest.
//
// Reports: monomorph-budget.
#pragma once

#include "core/core.h"

typedef struct Budget Budget;

Budget *budget_create(Arena *arena, CoreProgram *program, uint32_t clones);

// Whether the function's definition has more instances than the budget, before any is inlined.
bool budget_may_exceed(const Budget *budget, const Function *function);

// Settles the instances that `from` reaches and that are not settled yet. Sets `is_shared` on the functions
// of those that are past the budget, and returns them.
FunctionList budget_settle(Budget *budget, FunctionList from);

void budget_report(const Budget *budget, bool of_library_too);

// Whether it is the code of an instance.
bool function_is_instance(const Function *function);
