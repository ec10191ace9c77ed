// Each row is the list of tests that its clause has yet to pass. The first test of the first row is made
// next, and splits the rows by its outcome.
#include "core/lower/decision.h"

#include "core/lower/intervals.h"
#include "core/lower/witness.h"

// Matching can take time exponential in its patterns. These allow a fixed amount, and more for each clause.
enum { BASE_STEPS = 4000000, STEPS_PER_CLAUSE = 100, MAX_LEAVES_PER_CLAUSE = 20000 };

typedef struct Test {
    Part *part;
    const Pattern *pattern; // A literal, a range, a constructor or an or-pattern.
    bool is_choice;         // It lies within an or-pattern.
    const struct Test *next;
} Test;

typedef struct {
    const Test *tests;
    const Choice *choices;
    uint32_t clause;
} Row;

typedef Vec(Row) RowList;

typedef struct {
    const Match *match;
    Arena *arena;
    Decision **plain_leaves; // By clause: the one leaf of a clause without guards or choices.
    int64_t steps_left;
    bool reported;
} Compiler;

Part *part_field(const Match *match, Part *part, uint32_t tag, uint32_t field) {
    Part *found = map_get(&part->fields, map_key_pair(tag, field));
    if (found) return found;
    const Type *type = type_field(match->source->types, part->type, tag, field);
    found = ARENA_NEW(match->arena, Part, .type = type, .parent = part, .tag = tag, .field = field);
    map_put(match->arena, &part->fields, map_key_pair(tag, field), found);
    return found;
}

uint64_t pattern_key(const Pattern *head) {
    return head->kind == PATTERN_CONSTRUCTOR ? head->tag : head->literal.bits;
}

static bool is_text(const Type *type) {
    return type_builtin(type) == BUILTIN_STRING || type_builtin(type) == BUILTIN_SLICE;
}

// The same for two heads exactly when they match the same values.
static uint64_t identity_of(const Compiler *compiler, const Pattern *head) {
    if (is_text(head->type))
        return symbol_intern(compiler->match->source->context->symbols, head->literal.text)->id;
    if (type_is_float(head->type) && head->literal.real == 0) return 0;
    return pattern_key(head);
}

static void push_pattern(Compiler *compiler, Row *row, Part *part, const Pattern *pattern, bool is_choice);

static void push_fields(Compiler *compiler, Row *row, Part *part, const Pattern *pattern, bool is_choice) {
    for (uint32_t i = pattern->children.len; i-- > 0;) {
        const Pattern *child = pattern->children.items[i];
        if (child->kind != PATTERN_WILDCARD)
            push_pattern(compiler, row, part_field(compiler->match, part, pattern->tag, i), child, is_choice);
    }
}

// Puts the tests that `pattern` makes of `part` before the row's others.
static void push_pattern(Compiler *compiler, Row *row, Part *part, const Pattern *pattern, bool is_choice) {
    if (pattern->kind == PATTERN_WILDCARD) return;
    if (pattern->kind == PATTERN_BIND) {
        if (is_choice) row->choices = ARENA_NEW(compiler->arena, Choice, pattern->local, part, row->choices);
        if (pattern->children.len > 0)
            push_pattern(compiler, row, part, pattern->children.items[0], is_choice);
    } else if (pattern->kind == PATTERN_CONSTRUCTOR && part->type->data->constructors.len == 1) {
        push_fields(compiler, row, part, pattern, is_choice);
    } else {
        row->tests = ARENA_NEW(compiler->arena, Test, part, pattern, is_choice, row->tests);
    }
}

static const Test *find_test(Compiler *compiler, const Row *row, const Part *part) {
    const Test *test = row->tests;
    for (; test && test->part != part; test = test->next)
        compiler->steps_left--;
    return test;
}

// The row without `test`, and with what `replacement` asks of the same part in its place.
static Row replace_test(Compiler *compiler, Row row, const Test *test, const Pattern *replacement) {
    const Test *first = row.tests;
    row.tests = test->next;
    if (replacement != test->pattern)
        push_pattern(compiler, &row, test->part, replacement, true);
    else
        push_fields(compiler, &row, test->part, replacement, test->is_choice);

    const Test *rest = row.tests, **link = &row.tests;
    for (; first != test; first = first->next) {
        Test *copy = arena_copy(compiler->arena, first, sizeof *first);
        *link = copy;
        link = &copy->next;
    }
    *link = rest;
    return row;
}

// The rows of each branch of one test.
typedef struct {
    Decision *test;
    Map branches; // From a head's identity to its index, plus 1.
    Vec(RowList) rows;
    RowList others;         // Those that do not look at the part.
    IntervalList intervals; // Empty unless some row has a range for the part.
} Split;

// Nothing after a row that cannot fail matters.
static void add_row(Compiler *compiler, RowList *rows, Row row) {
    compiler->steps_left--;
    const Row *last = rows->len ? &VEC_LAST(*rows) : nullptr;
    if (last && !last->tests && !clause_may_fail(&compiler->match->clauses.items[last->clause])) return;
    VEC_PUSH(compiler->arena, rows, row);
}

static RowList *rows_of_head(Compiler *compiler, Split *split, const Pattern *head) {
    uint64_t identity = identity_of(compiler, head);
    uintptr_t number = (uintptr_t)map_get(&split->branches, identity);
    if (number > 0) return &split->rows.items[number - 1];

    Branch branch = {};
    VEC_PUSH(compiler->arena, &branch.heads, head);
    VEC_PUSH(compiler->arena, &split->test->branches, branch);
    RowList rows = split->others;
    VEC_UNSHARE(compiler->arena, &rows);
    compiler->steps_left -= rows.len;
    VEC_PUSH(compiler->arena, &split->rows, rows);
    map_put(compiler->arena, &split->branches, identity, (void *)(uintptr_t)split->rows.len);
    return &VEC_LAST(split->rows);
}

static void split_row(Compiler *compiler, Split *split, Row row) {
    if (compiler->steps_left < 0) return;
    const Test *test = find_test(compiler, &row, split->test->part);
    if (!test) {
        VEC_EACH (rows, split->rows)
            add_row(compiler, rows, row);
        add_row(compiler, &split->others, row);
    } else if (test->pattern->kind == PATTERN_OR) {
        VEC_EACH (alternative, test->pattern->children)
            split_row(compiler, split, replace_test(compiler, row, test, *alternative));
    } else if (split->intervals.len) {
        IntervalList within = intervals_within(split->intervals, test->pattern);
        VEC_EACH (interval, within) {
            if (!interval->span.source) interval->span = test->pattern->span;
            add_row(compiler, rows_of_head(compiler, split, interval),
                    replace_test(compiler, row, test, test->pattern));
        }
    } else {
        RowList *rows = rows_of_head(compiler, split, test->pattern);
        add_row(compiler, rows, replace_test(compiler, row, test, test->pattern));
    }
}

static bool covers_type(const Type *type, uint32_t heads) {
    if (type_builtin(type) == BUILTIN_INTEGER)
        return type->data->bits < 32 && heads == 1U << type->data->bits;
    return type_builtin(type) == BUILTIN_NONE && heads == type->data->constructors.len;
}

static bool find_gap(const Split *split, uint64_t *gap) {
    VEC_EACH (interval, split->intervals) {
        *gap = interval->literal.bits;
        if (!map_get(&split->branches, *gap)) return true;
    }
    return false;
}

static IntervalList intervals_of(Compiler *compiler, RowList rows, const Part *part) {
    if (type_builtin(part->type) != BUILTIN_INTEGER && type_builtin(part->type) != BUILTIN_CHAR)
        return (IntervalList){};
    PatternList patterns = {};
    VEC_EACH (row, rows) {
        const Test *test = find_test(compiler, row, part);
        if (test) VEC_PUSH(compiler->arena, &patterns, (Pattern *)test->pattern);
    }
    return intervals_divide(compiler->arena, part->type, patterns);
}

// Branches that lead to one leaf are one alternative, as `A | B` is.
static void merge_branches(Compiler *compiler, Decision *test) {
    Map first_to = {};
    uint32_t kept = 0;
    VEC_EACH (branch, test->branches) {
        Branch *same = branch->heads.len ? map_get(&first_to, map_key(branch->next)) : nullptr;
        if (same) {
            VEC_PUSH(compiler->arena, &same->heads, branch->heads.items[0]);
            continue;
        }
        test->branches.items[kept] = *branch;
        map_put(compiler->arena, &first_to, map_key(branch->next), &test->branches.items[kept++]);
    }
    test->branches.len = kept;
}

static Decision *compile_rows(Compiler *compiler, RowList rows);

static Decision *compile_test(Compiler *compiler, RowList rows, Part *part) {
    Decision *test = ARENA_NEW(compiler->arena, Decision, .kind = DECISION_TEST, .part = part);
    Split split = {.test = test, .intervals = intervals_of(compiler, rows, part)};
    test->has_ranges = split.intervals.len > 0;
    VEC_EACH (row, rows)
        split_row(compiler, &split, *row);
    if (test->branches.len == 0) return compile_rows(compiler, split.others);
    if (test->has_ranges ? find_gap(&split, &test->gap) : !covers_type(part->type, test->branches.len)) {
        VEC_PUSH(compiler->arena, &test->branches, (Branch){});
        VEC_PUSH(compiler->arena, &split.rows, split.others);
    }
    for (uint32_t i = 0; i < test->branches.len; i++) {
        part->test = test;
        part->branch = i;
        test->branches.items[i].next = compile_rows(compiler, split.rows.items[i]);
    }
    part->test = nullptr;
    merge_branches(compiler, test);
    return test;
}

static Decision *compile_leaf(Compiler *compiler, RowList rows) {
    Row row = rows.items[0];
    bool may_fail = clause_may_fail(&compiler->match->clauses.items[row.clause]);
    Decision **plain = may_fail || row.choices ? nullptr : &compiler->plain_leaves[row.clause];
    if (plain && *plain) return *plain;
    Decision *leaf = ARENA_NEW(compiler->arena, Decision, DECISION_LEAF, row.clause, row.choices);
    if (plain) *plain = leaf;
    if (!may_fail) return leaf;

    // The guards run once, though another alternative of an or-pattern might match too.
    while (rows.len > 0 && rows.items[0].clause == row.clause)
        rows = (RowList){rows.items + 1, rows.len - 1};
    leaf->otherwise = compile_rows(compiler, rows);
    return leaf;
}

static bool has_no_values(const Match *match) {
    VEC_EACH (subject, match->subjects) {
        const Type *type = (*subject)->type;
        if (type->kind == TYPE_DATA && !type->data->builtin && type->data->constructors.len == 0) return true;
    }
    return false;
}

static Decision *compile_rows(Compiler *compiler, RowList rows) {
    if (compiler->steps_left-- >= 0 && rows.len > 0) {
        const Test *first = rows.items[0].tests;
        return first ? compile_test(compiler, rows, first->part) : compile_leaf(compiler, rows);
    }
    if (compiler->steps_left >= 0 && !compiler->reported && !has_no_values(compiler->match)) {
        report_missing_value(compiler->match);
        compiler->reported = true;
    }
    return ARENA_NEW(compiler->arena, Decision, DECISION_FAIL);
}

static bool count_leaves(const Decision *decision, uint32_t *leaves) {
    for (; decision && decision->kind == DECISION_LEAF; decision = decision->otherwise)
        if (++leaves[decision->clause] > MAX_LEAVES_PER_CLAUSE && decision->otherwise) return false;
    if (!decision) return true;
    VEC_EACH (branch, decision->branches)
        if (!count_leaves(branch->next, leaves)) return false;
    return true;
}

static void report_too_complex(const Match *match) {
    Diag *diag = diag_error(match->errors, "match-too-complex", match->span,
                            "these patterns overlap in too many ways to compile");
    diag_help(diag, "match on fewer values at once, and on the rest in a `case` within each alternative");
}

static void report_unreachable(const Match *match, const Clause *clause) {
    Span span = clause->span;
    if (clause->patterns.len > 0)
        span = span_join(clause->patterns.items[0]->span, VEC_LAST(clause->patterns)->span);
    Diag *diag = diag_warning(match->warnings, "unreachable-alternative", span, "this %s is never chosen",
                              match->kind == MATCH_EQUATIONS ? "equation" : "alternative");
    diag_primary(diag, "those before it match all that it does");
    diag_help(diag, "remove it, or move it above the more general one");
    const Clause *before = clause == match->clauses.items ? nullptr : clause - 1;
    if (before && before->patterns.len == 1 && before->patterns.items[0]->kind == PATTERN_BIND
        && before->patterns.items[0]->children.len == 0)
        diag_label(diag, before->patterns.items[0]->span,
                   "a name matches anything; to compare with a constant, use a guard");
}

DecisionTree decision_build(const Match *match) {
    uint32_t count = match->clauses.len;
    Compiler compiler = {match, match->arena, ARENA_ARRAY(match->arena, Decision *, count),
                         BASE_STEPS + (int64_t)STEPS_PER_CLAUSE * count,
                         .reported = match->kind == MATCH_TEST};
    RowList rows = {};
    for (uint32_t i = 0; i < count; i++) {
        Row row = {.clause = i};
        for (uint32_t s = match->subjects.len; s-- > 0;)
            push_pattern(&compiler, &row, match->subjects.items[s], match->clauses.items[i].patterns.items[s],
                         false);
        add_row(&compiler, &rows, row);
    }
    DecisionTree tree = {compile_rows(&compiler, rows), ARENA_ARRAY(match->arena, uint32_t, count)};
    if (compiler.steps_left < 0 || !count_leaves(tree.root, tree.leaves)) {
        report_too_complex(match);
        return (DecisionTree){};
    }
    for (uint32_t i = 0; i < count; i++)
        if (tree.leaves[i] == 0) report_unreachable(match, &match->clauses.items[i]);
    return tree;
}
