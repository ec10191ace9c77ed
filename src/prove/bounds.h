// What an audit finds out for later verdicts: which `while` loops end, for jpl; and how often a counted loop
// runs and how large a parameter is, for the budgets of regions. What it cannot prove, it leaves unsaid.
#pragma once

#include "prove/machine.h"

// Whether the function is worth an audit for these alone.
bool bounds_are_wanted(const CoreProgram *program, const Function *function);

// As the audited frame starts, enters a loop, and goes round one.
void bounds_note_params(Frame *frame, TermList args);
void bounds_note_entry(Frame *frame, const NaturalLoop *loop, Term start);
void bounds_note_round(Frame *frame, const NaturalLoop *loop, Descent round);

// Once all that the attempt assumed is proved.
void bounds_settle(Attempt *attempt);
