// Firing proved rewrite rules, in the user's functions as they were lowered.
//
// A pattern is the tree of instructions that its function returns. It matches a tree within one block,
// between whose instructions nothing stands that could print or loop; so the only thing that can change is
// which trap comes first.
//
// Requires: STAGE_GENERIC, with no error reported.
#pragma once

#include "prove/prove.h"

// Counts each firing in its rule's claim.
void rewrite_program(CoreProgram *program, ProvedRuleList rules);

// What to clone for these types: the function as it was written, if a rule that fired does not hold at them.
Function *rewrite_version_at(CoreProgram *program, Function *generic, TypeList types);
