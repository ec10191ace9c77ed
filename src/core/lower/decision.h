// Decision trees: the order in which a match tests the parts of its subjects, and what it covers.
//
// Each path tests a part at most once. A clause's body is not copied, but several leaves may lead to it.
//
// Reports: non-exhaustive, unreachable-alternative, match-too-complex.
#pragma once

#include "core/core.h"

typedef struct Decision Decision;
typedef struct Part Part;

// A subject, or a field within one.
struct Part {
    const Type *type;
    Part *parent; // Null for a subject.
    uint32_t tag, field;
    Map fields; // By tag and field.

    // While a tree is built: the test of it that is under way, and which of its branches.
    const Decision *test;
    uint32_t branch;

    // While a tree is lowered.
    VarId var;
    uint32_t epoch; // In which `var` was computed; 0 if it serves in all.
    Operand place;  // Of a subject that is one.
};

typedef Vec(Part *) PartList;

// A name bound within an or-pattern, whose part differs from leaf to leaf.
typedef struct Choice {
    const Local *local;
    Part *part;
    const struct Choice *next;
} Choice;

typedef struct {
    Vec(const Pattern *) heads; // The constructors, literals or ranges that lead here; none for the default.
    Decision *next;
    Weight weight;
} Branch;

typedef enum { DECISION_FAIL, DECISION_LEAF, DECISION_TEST } DecisionKind;

struct Decision {
    DecisionKind kind;

    uint32_t clause; // Of a leaf, as are the next two.
    const Choice *choices;
    Decision *otherwise; // Where matching goes on if the clause's guards fail; null if they cannot.

    Part *part; // Of a test.
    Vec(Branch) branches;
    bool has_ranges; // Then every head is a range, and no two overlap.
    uint64_t gap;    // With ranges: a value that takes the default.
};

typedef struct {
    Decision *root;
    uint32_t *leaves; // For each clause, the number of ways to it.
} DecisionTree;

// A MATCH_TEST is a binding that may fail.
typedef enum { MATCH_EQUATIONS, MATCH_CASE, MATCH_BINDING, MATCH_TEST } MatchKind;

typedef struct {
    MatchKind kind;
    Span span;
    PartList subjects;
    ClauseList clauses;
    const Program *source;
    Arena *arena; // For the tree.
    Diags *errors, *warnings;
} Match;

// Its root is null if the match is too complex.
DecisionTree decision_build(const Match *match);

Part *part_field(const Match *match, Part *part, uint32_t tag, uint32_t field);

// The key of a switch for a constructor, an integer or a Char.
uint64_t pattern_key(const Pattern *head);

static inline bool clause_may_fail(const Clause *clause) {
    VEC_EACH (guarded, clause->bodies)
        if (!guarded->condition) return false;
    return clause->bodies.len > 0;
}
