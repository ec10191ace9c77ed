// Quantifiers, in queries that have none.
//
// `forall` is an unknown truth value, a function of its range and of what its body captures, and `exists` is
// the denial of one. Before a query is asked, it gains true statements about each: where one may be false,
// that its body fails at a witness; and where it may be true, that its body holds at the values that the
// query mentions in the same way as the body mentions its variable. That is done for a fixed number of
// rounds.
#pragma once

#include "prove/machine.h"

// What a quantifier's atom stands for.
typedef struct {
    Term range; // Null if it is over a type.
    Term closure;
    bool denies; // The body holds where the closure's does not.
    Term live;   // Whether a run really has the values that it captures.
    Callable *caller;
    RunContext run_context;
    bool is_closed; // Its range includes its end.
    Term probe;
    TermList patterns; // The parts of its body, at `probe`, by which values are found.
    TermList reads;    // What its body reads at every value of the variable.
} Quantifier;

static inline const Type *quantifier_type(const Quantifier *quantifier) {
    return function_param(quantifier->closure->type);
}

// Another symbol of the atom's own arguments.
Term quantifier_symbol(Terms *terms, SymbolKind kind, Term atom, const Type *type);

Term quantifier_has(Terms *terms, const Quantifier *quantifier, Term value);

// Its `value` is whether the body holds. Its facts are true only where the value is in range.
Outcome quantifier_body(Attempt *attempt, const Quantifier *quantifier, Term value);

TermList quantifier_patterns(Attempt *attempt, Quantifier *quantifier);

// The value of the variable at which the pattern would be `found`, which has its head; or null. With
// `is_loose`, the rest of the two need not be alike.
Term quantifier_match(Terms *terms, const Quantifier *quantifier, Term pattern, Term found, bool is_loose);
