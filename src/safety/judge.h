// What the files that judge assertions share.
#pragma once

#include "analysis/escape.h"
#include "analysis/graph.h"
#include "analysis/loops.h"
#include "safety/safety.h"

// Why a function breaks a rule: an instruction that does so itself, or that names a function which does.
typedef struct Violation {
    const Function *function;
    const Instr *instr;
    const char *what; // Completes "this ...". Null unless it is the last of its chain.
    const struct Violation *next;
} Violation;

// The functions of one program, and what has been worked out about them so far.
typedef struct {
    Arena *arena;
    CoreProgram *program;
    CallGraph graph;
    Traits *traits;
    bool **doomed; // By function and block: every path from it ends in a trap.
    Map traces;    // From a Rule to a Violation for each function.
    struct Allocations *allocations;
    struct Ladder *ladder;
} Calls;

// One assertion of one definition.
typedef struct {
    Arena *arena;
    Program *source;
    Diags *diags;
    Fact fact;
    const Lambda *body;
    Calls *generic, *calls;
    const Function *function; // In `calls`.
} Judge;

// failure.c

// Starts the report that the assertion does not hold. The text completes "`f` is not ...: ".
DIAG_FORMAT(3) Diag *judge_fail(const Judge *judge, Span span, const char *format, ...);

// Reports the chain, at its last place within the definition.
Diag *judge_fail_by(const Judge *judge, const Violation *violation);

void note_chain(const Judge *judge, Diag *diag, const Violation *violation);

// As the user would name it.
const char *function_name(Arena *arena, const Function *function);

// trace.c

Calls *calls_create(Arena *arena, CoreProgram *program);

typedef struct {
    // What is wrong with the instruction itself, or null.
    const char *(*fault)(Calls *calls, const Function *function, const Instr *instr);
    bool spares_traps;
    bool stays_in_module;
} Rule;

// A violation of the function or of one that it reaches, or null.
const Violation *trace(Calls *calls, const Rule *rule, const Function *function);

// The function that the instruction runs or lets others run; null for a value that the compiler has computed.
const Function *instr_target(const Calls *calls, const Instr *instr);

// What is wrong with an instruction that takes a function from mutable state, or null.
const char *unknown_function(Calls *calls, const Function *function, const Instr *instr);

// Each of these returns whether the assertion holds, and fills in the fact's basis.

bool judge_measures(Judge *judge); // text.c
bool judge_no_macros(Judge *judge);
bool judge_checked_params(Judge *judge); // params.c
bool judge_other_modules(Judge *judge);  // reach.c
bool judge_no_raw_ptr(Judge *judge);
bool judge_allocation(Judge *judge); // allocation.c
bool judge_recursion(Judge *judge);  // recursion.c
bool judge_stack(Judge *judge);

// text.c

// The condition, if the expression is a call of `assert` or `decide`.
const Expr *checked_condition(const Program *source, const Expr *expr);
bool has_local_assertions(const Lambda *body);
