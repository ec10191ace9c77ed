// Asking Z3 whether a formula can hold.
//
// The budget is in Z3's own steps, so an answer does not depend on the machine or its load.
#pragma once

#include "prove/script.h"

typedef enum { ANSWER_NEVER, ANSWER_POSSIBLE, ANSWER_UNKNOWN } AnswerKind;

// A value that a counterexample should show.
typedef struct {
    const char *name;
    Term term;
    Term condition; // Unless it is null, the value means something only where this holds.
    Term earlier;   // Of a variable: what it was on entry, or as the round began. May be null.
    bool is_variable;
} Shown;

typedef Vec(Shown) ShownList;

typedef enum {
    EFFORT_FULL,
    EFFORT_PROVISIONAL, // A loose example will only lead to another query, so none is needed.
    EFFORT_OPTIONAL,    // No verdict depends on it.
} Effort;

typedef struct {
    Term formula;
    ShownList shown;
    uint32_t steps;
    Effort effort;
    ConstraintList givens; // As in Script.
    Heat heat;             // Of the code, if it is optional.
    bool is_excerpt;       // It is worth only a brief try, and no example of it counts.
    bool has_instances;    // As in Script.
} Query;

typedef struct {
    AnswerKind kind;
    Text script;         // The one that gave the answer; empty if none was needed.
    const char *example; // Such as "n = 101"; may be null.
    uint64_t steps;      // That the solver took to find an example.
    bool is_costly;      // To ask again for an example, or for the part to blame, would take seconds.
    bool is_loose;       // The example may be none, since the solver was not told everything.
    bool is_skipped;     // It was not asked, since its claim had failed already.
} Answer;

typedef struct {
    Terms *terms;
    Arena *arena; // For answers.
    ProveOptions options;
    uint32_t asked, queries; // The second leaves out what the cache answered.
    uint64_t steps;          // What those took.
    Map failures; // By script: the answers that proved nothing, which another attempt may want again.
    void *shared; // The context of optional queries, until oracle_close.
} Oracle;

Answer oracle_ask(Oracle *oracle, Query query);
void oracle_close(Oracle *oracle);

// example.c

// The model of a script that was just found satisfiable. `run` gives the solver's reply to a command.
typedef struct {
    Script *script;
    const char *(*run)(void *user, const char *command);
    void *user;
    bool *has_long_sequence; // Set when one is too long to show.
} Model;

// The values of those terms that the script names, as the user would write them; null if there are none.
const char *model_show(const Model *model, ShownList shown);
