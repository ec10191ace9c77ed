// Proving: refinements, loop invariants, lemmas, laws and rewrite rules.
//
// Each function that has something to prove is run on symbolic values (machine.h). What must hold at a place
// becomes an obligation: a query in standard SMT-LIB, which holds if the solver finds it unsatisfiable.
// Bounds on unfolding only limit what can be proved, so what is proved holds for all values and all sizes.
//
// Requires: STAGE_GENERIC. The program may have errors.
// Reports:  refinement, invariant, proof-failed, bad-proof and bad-rewrite.
#pragma once

#include "core/core.h"
#include "types/contract.h"

typedef enum { VERDICT_PROVED, VERDICT_ASSUMED, VERDICT_REFUTED, VERDICT_UNKNOWN } Verdict;

typedef enum {
    CLAIM_REFINEMENTS, // All that one function must show: of its result, its calls, its fields and its loops.
    CLAIM_PROOF,
    CLAIM_LAW, // An instance's proof of a signature's law.
    CLAIM_REWRITE,
    CLAIM_ASSUMPTION, // An `assume`.
    CLAIM_FOREIGN,    // A refinement that C is trusted to meet: an import's result, or an export's parameter.
} ClaimKind;

// What an obligation is about.
typedef enum {
    CONCERN_ARGUMENT, // Of a call or a constructor.
    CONCERN_ACCESS,   // The bounds of a vector's load or store, or of one of its lanes.
    CONCERN_RESULT,
    CONCERN_INVARIANT,
    CONCERN_CLAIM,
    CONCERN_ALIASING, // What the sides of a rule leave in an inout binder.
    CONCERN_TRAP,
    CONCERN_TERMINATION,
} Concern;

typedef struct {
    Span span;
    const char *what; // Such as "the result of `clamp`".
    Verdict verdict;
    Text script; // A whole SMT-LIB script, whose answer is `unsat` if it is proved. Empty if it needed no
                 // solver.
    Concern concern;
} Obligation;

typedef struct Claim {
    ClaimKind kind;
    const char *name; // Qualified by its module.
    const Definition *definition;
    Span span;
    Verdict verdict; // Unknown if something that it rests on is refuted or unknown.
    // A rule of the standard library, which is proved where its module is examined, as the compiler's tests
    // do.
    bool is_inherited;
    Vec(Obligation) obligations;
    Vec(const struct Claim *) rests_on; // The lemmas, assumptions and refined results that it uses.
    Vec(const Definition *) unfolded;   // The bodies that it looked into.
    Vec(Primitive) models;              // The vector primitives whose models it used.
    uint32_t fired;                     // Of a rewrite.
} Claim;

typedef enum { CACHED_NOTHING, CACHED_UNSAT, CACHED_UNKNOWN } CachedAnswer;

// Remembers the answers that need no model, each for its budget. Its functions may be null.
typedef struct {
    void *user;
    CachedAnswer (*find)(void *user, Text script, uint32_t steps);
    void (*add)(void *user, Text script, uint32_t steps, CachedAnswer answer);
} ProofCache;

typedef enum { ENCODING_ANY, ENCODING_INTEGERS, ENCODING_BITS } Encoding;

typedef struct {
    Rewrite rule;
    Claim *claim;
} ProvedRule;

typedef Vec(ProvedRule) ProvedRuleList;

typedef struct {
    ProofCache cache;
    // Also tries to prove bounds and overflow checks idle, in functions that state facts.
    bool removes_checks;
    bool explains_checks; // Finds an example for each of those that is kept.
    Encoding encoding;    // For the compiler's own tests: the only one that is tried.
    ProvedRuleList focus; // If there are any, the library is judged only as far as these rules rest on it.
} ProveOptions;

// A check that the solver was asked about, and could not remove.
typedef struct {
    Span span;
    const char *reason; // Such as "it fails for i = 4".
} KeptCheck;

typedef struct {
    ProvedRuleList rules;            // Proved, unless an error has been reported.
    Vec(Claim *) claims;             // Each after those that it rests on.
    Vec(const Definition *) audited; // With or without a claim: their verdicts may rest on others' bodies.
    Vec(KeptCheck) kept_checks;
    uint32_t queries; // Put to the solver, not counting those that the cache answered.
} Proofs;

// Judges every claim of the user's modules, and erases what exists only for proofs. The solver is not started
// for a program that has nothing to prove.
Proofs prove_program(CoreProgram *program, ProveOptions options);

// Adds a claim for each total function of the library that a specialised program holds, and so relies on.
void proofs_inherit_totals(Proofs *proofs, const CoreProgram *program);

// Only erases: for a program that has been judged before.
void prove_erase(CoreProgram *program);

// Such as "Z3 4.8.12". A cache belongs to one version.
const char *prove_solver_version(Arena *arena);
