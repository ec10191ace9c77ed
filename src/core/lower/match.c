// Matches: a decision tree becomes switches, and each clause's body is lowered once.
//
// A clause that one leaf leads to is lowered there. One that several share gets a block of its own, which
// takes its fields from the subjects again, so that later stages still see what each is a part of.
#include "core/lower/body.h"
#include "core/lower/weights.h"
#include "core/weight.h"

// A clause that several leaves lead to.
typedef struct {
    BlockId block; // Takes a value for each choice; then, if its guards may fail, the number of the leaf.
    const Choice *choices;
    bool is_reached;
    Vec(const Decision *) after; // By that number: where matching goes on.
} Shared;

typedef struct {
    Body *body;
    Match match;
    DecisionTree tree;
    bool is_weighted;
    Destination *destination;
    Destination *failure; // Of a MATCH_TEST.
    WeightPair odds;      // Of its matching and failing.
    bool may_fail;
    Shared *shared; // By clause.
    uint32_t epoch;
    PartList computed; // The parts whose variables dominate the current block.
} Matcher;

static VarId part_value(Matcher *matcher, Part *part) {
    if (part->var && (part->epoch == 0 || part->epoch == matcher->epoch)) return part->var;
    VarId whole = part_value(matcher, part->parent);
    part->var = build_field(&matcher->body->builder, whole, part->tag, part->field);
    part->epoch = matcher->epoch;
    VEC_PUSH(matcher->match.arena, &matcher->computed, part);
    return part->var;
}

static void forget_parts(Matcher *matcher, uint32_t kept) {
    while (matcher->computed.len > kept)
        VEC_POP(&matcher->computed)->var = NO_VAR;
}

static Operand part_place(const Matcher *matcher, const Part *part, Span span) {
    if (!part->parent) return part->place;
    Step step = {.kind = STEP_FIELD, .tag = part->tag, .field = part->field, .span = span};
    return core_extend_place(matcher->body->unit->program, part_place(matcher, part->parent, span), step);
}

static bool names_place(const Local *local) {
    return local->kind == LOCAL_INOUT || local->kind == LOCAL_ALIAS;
}

static void bind_part(Matcher *matcher, const Local *local, Part *part) {
    builder_at(matcher->body, local->span);
    body_bind_matched(matcher->body, local,
                      names_place(local) ? part_place(matcher, part, local->span)
                                         : core_operand(part_value(matcher, part), local->span));
}

// Binds all but the names within or-patterns.
static void bind_pattern(Matcher *matcher, const Pattern *pattern, Part *part) {
    if (pattern->kind == PATTERN_OR) return;
    if (pattern->kind == PATTERN_BIND) bind_part(matcher, pattern->local, part);
    for (uint32_t i = 0; i < pattern->children.len; i++) {
        const Pattern *child = pattern->children.items[i];
        if (child->kind == PATTERN_WILDCARD) continue;
        bind_pattern(matcher, child,
                     pattern->kind == PATTERN_BIND ? part
                                                   : part_field(&matcher->match, part, pattern->tag, i));
    }
}

// Gives the scope to go back to. The names of a `let` outlast its pattern.
static Span enter_clause(const Matcher *matcher, const Clause *clause) {
    Span outer = matcher->body->scope;
    if (matcher->match.kind != MATCH_BINDING && matcher->match.kind != MATCH_TEST)
        matcher->body->scope = clause->span;
    return outer;
}

// If the clause may fail, lowering goes on where it has.
static void lower_clause(Matcher *matcher, const Clause *clause, WeightPair fallback) {
    Body *body = matcher->body;
    Span outer = enter_clause(matcher, clause);
    for (uint32_t i = 0; i < clause->patterns.len; i++)
        bind_pattern(matcher, clause->patterns.items[i], matcher->match.subjects.items[i]);
    if (matcher->match.kind == MATCH_BINDING || matcher->match.kind == MATCH_TEST) {
        body_finish(body, matcher->destination, core_operand(NO_VAR, clause->span));
        return;
    }
    Destination failure = destination_new(body, DESTINATION_DISCARD);
    lower_guards(body, clause, fallback, matcher->destination);
    body->scope = outer;
    if (clause_may_fail(clause)) body_finish(body, &failure, core_operand(NO_VAR, clause->span));
    body->cleanups.len = failure.depth;
}

static VarId chosen_value(Matcher *matcher, const Choice *choices, const Local *local) {
    while (choices->local != local)
        choices = choices->next;
    return part_value(matcher, choices->part);
}

static void jump_to_shared(Matcher *matcher, const Decision *leaf) {
    Body *body = matcher->body;
    Builder *builder = &body->builder;
    Shared *shared = &matcher->shared[leaf->clause];
    if (!shared->block) *shared = (Shared){.block = build_block(builder), .choices = leaf->choices};
    shared->is_reached |= !body->reach.is_dead;

    VarList args = {};
    for (const Choice *choice = shared->choices; choice; choice = choice->next)
        VEC_PUSH(matcher->match.arena, &args, chosen_value(matcher, leaf->choices, choice->local));
    if (leaf->otherwise) {
        VEC_PUSH(matcher->match.arena, &args, build_bits(builder, builtins(body)->u32, shared->after.len));
        VEC_PUSH(matcher->match.arena, &shared->after, leaf->otherwise);
    }
    build_jump(builder, shared->block, args);
}

// A place cannot be passed to a block, so a clause that chooses among places is lowered for each.
static bool chooses_place(const Decision *leaf) {
    for (const Choice *choice = leaf->choices; choice; choice = choice->next)
        if (names_place(choice->local)) return true;
    return false;
}

static void lower_decision(Matcher *matcher, const Decision *decision);

static void lower_leaf(Matcher *matcher, const Decision *leaf) {
    if (matcher->tree.leaves[leaf->clause] > 1 && !chooses_place(leaf)) {
        jump_to_shared(matcher, leaf);
        return;
    }
    for (const Choice *choice = leaf->choices; choice; choice = choice->next)
        bind_part(matcher, choice->local, choice->part);
    WeightPair weights =
        matcher->is_weighted && leaf->otherwise ? weigh_leaf(&matcher->match, leaf) : (WeightPair){};
    lower_clause(matcher, &matcher->match.clauses.items[leaf->clause], weights);
    if (leaf->otherwise) lower_decision(matcher, leaf->otherwise);
}

static void lower_outcome(Matcher *matcher, const Outcome *outcome, const Decision *next) {
    uint32_t computed = matcher->computed.len;
    outcome_resume(matcher->body, outcome);
    lower_decision(matcher, next);
    forget_parts(matcher, computed);
}

static Span branch_span(const Matcher *matcher, const Branch *branch) {
    if (branch->heads.len > 0) return branch->heads.items[0]->span;
    if (branch->next->kind != DECISION_LEAF) return matcher->match.span;
    const Clause *clause = &matcher->match.clauses.items[branch->next->clause];
    return clause->patterns.len == 1 ? clause->patterns.items[0]->span : clause->span;
}

static void lower_switch(Matcher *matcher, const Decision *test, VarId value) {
    Body *body = matcher->body;
    Outcome *outcomes = ARENA_ARRAY(matcher->match.arena, Outcome, test->branches.len);
    build_switch(&body->builder, value);
    for (uint32_t i = 0; i < test->branches.len; i++) {
        const Branch *branch = &test->branches.items[i];
        outcomes[i] = (Outcome){.block = build_block(&body->builder), .is_reached = !body->reach.is_dead};
        Arm *arm = build_default_arm(&body->builder, outcomes[i].block);
        arm->weight = branch->weight;
        arm->span = branch_span(matcher, branch);
        VEC_EACH (head, branch->heads)
            VEC_PUSH(body->unit->arena, &arm->keys, pattern_key(*head));
    }
    for (uint32_t i = 0; i < test->branches.len; i++)
        lower_outcome(matcher, &outcomes[i], test->branches.items[i].next);
}

static Operand compare(Body *body, VarId value, const Pattern *head) {
    VarList args = CORE_VARS(value, lower_literal(body, head->type, head->literal, head->span));
    bool is_float = type_is_float(head->type);
    VarId is_equal = build_primitive(&body->builder, is_float ? PRIM_EQUAL : PRIM_BYTES_EQUAL,
                                     is_float ? head->type : nullptr, builtins(body)->boolean, args);
    return core_operand(is_equal, head->span);
}

static Operand relate(Body *body, Primitive relation, VarId left, VarId right, const Pattern *head) {
    VarId holds = build_primitive(&body->builder, relation, head->type, builtins(body)->boolean,
                                  CORE_VARS(left, right));
    return core_operand(holds, head->span);
}

static void lower_range_test(Body *body, VarId value, const Pattern *head, Outcome *yes, Outcome *no) {
    VarId first = lower_literal(body, head->type, head->literal, head->span);
    if (head->literal.bits == head->last.bits) {
        lower_branch(body, relate(body, PRIM_EQUAL, value, first, head), yes, no);
        return;
    }
    Outcome undecided = outcome_new(body, weight_sum(yes->weight, no->weight));
    lower_branch(body, relate(body, PRIM_LESS_EQUAL, first, value, head), &undecided, no);
    outcome_resume(body, &undecided);
    VarId last = lower_literal(body, head->type, head->last, head->span);
    lower_branch(body, relate(body, PRIM_LESS_EQUAL, value, last, head), yes, no);
}

// No switch takes a string, a float or a range, so those are compared in turn.
static void lower_comparisons(Matcher *matcher, const Decision *test, VarId value) {
    Body *body = matcher->body;
    uint32_t last = test->branches.len - 1;
    Weight *later = ARENA_ARRAY(matcher->match.arena, Weight, last + 1); // Of each branch and those after it.
    later[last] = test->branches.items[last].weight;
    for (uint32_t i = last; i-- > 0;)
        later[i] = weight_sum(test->branches.items[i].weight, later[i + 1]);

    for (uint32_t i = 0; i < last; i++) {
        const Branch *branch = &test->branches.items[i];
        Outcome yes = outcome_new(body, branch->weight), no = {};
        for (uint32_t h = 0; h < branch->heads.len; h++) {
            no = outcome_new(body, later[h + 1 < branch->heads.len ? i : i + 1]);
            if (test->has_ranges)
                lower_range_test(body, value, branch->heads.items[h], &yes, &no);
            else
                lower_branch(body, compare(body, value, branch->heads.items[h]), &yes, &no);
            outcome_resume(body, &no);
        }
        lower_outcome(matcher, &yes, branch->next);
        outcome_resume(body, &no);
    }
    lower_decision(matcher, test->branches.items[last].next);
}

static void lower_decision(Matcher *matcher, const Decision *decision) {
    builder_at(matcher->body, matcher->match.span);
    if (decision->kind == DECISION_LEAF) lower_leaf(matcher, decision);
    if (decision->kind == DECISION_FAIL && matcher->failure) {
        matcher->may_fail = true;
        body_finish(matcher->body, matcher->failure, core_operand(NO_VAR, matcher->match.span));
    }
    if (decision->kind != DECISION_TEST) return;
    VarId value = part_value(matcher, decision->part);
    Builtin builtin = type_builtin(decision->part->type);
    if (!decision->has_ranges
        && (builtin == BUILTIN_NONE || builtin == BUILTIN_INTEGER || builtin == BUILTIN_CHAR))
        lower_switch(matcher, decision, value);
    else
        lower_comparisons(matcher, decision, value);
}

static void resume_after_guards(Matcher *matcher, const Shared *shared, VarId leaf) {
    Body *body = matcher->body;
    Builder *builder = builder_at(body, matcher->match.span);
    BlockId first = builder->function->blocks.len;
    bool is_reached = !body->reach.is_dead;
    build_switch(builder, leaf);
    for (uint32_t i = 0; i + 1 < shared->after.len; i++)
        build_arm(builder, i, build_block(builder));
    build_default_arm(builder, build_block(builder));
    for (uint32_t i = 0; i < shared->after.len; i++)
        lower_outcome(matcher, &(Outcome){.block = first + i, .is_reached = is_reached},
                      shared->after.items[i]);
}

static void lower_shared(Matcher *matcher, const Clause *clause, const Shared *shared) {
    Body *body = matcher->body;
    Builder *builder = builder_at(body, clause->span);
    matcher->epoch++;
    body_resume(body, shared->block, !shared->is_reached);
    Span outer = enter_clause(matcher, clause);
    for (const Choice *choice = shared->choices; choice; choice = choice->next) {
        VarId param = build_block_param(builder, shared->block, choice->part->type);
        body_var(body, param)->is_view = true;
        body_bind_matched(body, choice->local, core_operand(param, choice->local->span));
    }
    body->scope = outer;
    VarId leaf = shared->after.len ? build_block_param(builder, shared->block, builtins(body)->u32) : NO_VAR;
    lower_clause(matcher, clause, (WeightPair){});
    if (leaf) resume_after_guards(matcher, shared, leaf);
}

// Matching only ever goes on to later clauses, so every way to a clause is known when its turn comes.
static bool run_match(Matcher *matcher) {
    const Match *match = &matcher->match;
    matcher->tree = decision_build(match);
    if (!matcher->tree.root) return false;
    matcher->is_weighted = weigh_decisions(match, &matcher->tree);
    if (matcher->odds.yes.origin != WEIGHT_NONE) weigh_test(matcher->tree.root, matcher->odds);
    matcher->shared = ARENA_ARRAY(match->arena, Shared, match->clauses.len);
    lower_decision(matcher, matcher->tree.root);
    for (uint32_t i = 0; i < match->clauses.len; i++)
        if (matcher->shared[i].block) lower_shared(matcher, &match->clauses.items[i], &matcher->shared[i]);
    return true;
}

static Matcher matcher_new(Body *body, MatchKind kind, ClauseList clauses, Span span,
                           Destination *destination) {
    Unit *unit = body->unit;
    Match match = {kind,         span,          {}, clauses, unit->program->source, unit->scratch,
                   unit->errors, unit->warnings};
    return (Matcher){.body = body, .match = match, .destination = destination, .epoch = 1};
}

static Part *add_subject(Matcher *matcher, const Type *type) {
    Part *subject = ARENA_NEW(matcher->match.arena, Part, .type = type);
    VEC_PUSH(matcher->match.arena, &matcher->match.subjects, subject);
    return subject;
}

static bool needs_value(ClauseList clauses, uint32_t column) {
    VEC_EACH (clause, clauses) {
        const Pattern *pattern = clause->patterns.items[column];
        if (pattern->kind == PATTERN_WILDCARD) continue;
        if (pattern->kind != PATTERN_BIND || pattern->children.len > 0 || !names_place(pattern->local))
            return true;
    }
    return false;
}

// The tests look at a place's value as it was when they began.
static void add_place(Matcher *matcher, Operand place) {
    Body *body = matcher->body;
    Builder *builder = builder_at(body, place.span);
    bool is_read = place.steps.len > 0 || needs_value(matcher->match.clauses, matcher->match.subjects.len);
    Part *subject = add_subject(matcher, core_operand_type(builder->program, builder->function, &place));
    subject->place = place;
    if (!is_read) return;
    VEC_UNSHARE(body->unit->arena, &place.steps);
    subject->var = build_read(builder, place);
    subject->place.loan = ++body->unit->loans;
    VEC_LAST(core_block(builder->function, builder->block)->instrs).tag = subject->place.loan;
}

static void add_operand(Matcher *matcher, Operand operand) {
    const Var *var = body_var(matcher->body, operand.var);
    if (var->is_slot)
        add_place(matcher, operand);
    else
        add_subject(matcher, var->type)->var = operand.var;
}

void lower_clauses(Body *body, OperandList subjects, ClauseList clauses, Span span,
                   Destination *destination) {
    Matcher matcher = matcher_new(body, MATCH_EQUATIONS, clauses, span, destination);
    VEC_EACH (subject, subjects)
        add_operand(&matcher, *subject);
    run_match(&matcher);
}

// In `case (a, b) of`, the tuple need not exist unless a pattern names it.
static bool is_only_taken_apart(const Expr *scrutinee, ClauseList clauses) {
    if (scrutinee->kind != EXPR_CONSTRUCT || !scrutinee->type->data->is_tuple) return false;
    VEC_EACH (clause, clauses) {
        PatternKind kind = clause->patterns.items[0]->kind;
        if (kind != PATTERN_WILDCARD && kind != PATTERN_CONSTRUCTOR) return false;
    }
    return true;
}

void lower_match(Body *body, const Expr *expr, Destination *destination) {
    const Expr *scrutinee = expr->as.match.scrutinee;
    Span span = {expr->span.source, expr->span.start, scrutinee->span.end};
    if (span.end <= span.start || span.end > expr->span.end) span = expr->span;
    Matcher matcher = matcher_new(body, MATCH_CASE, expr->as.match.clauses, span, destination);
    if (scrutinee->kind == EXPR_INOUT) {
        add_place(&matcher, lower_lent_place(body, scrutinee->as.operand));
    } else if (is_only_taken_apart(scrutinee, expr->as.match.clauses)) {
        Part *tuple = add_subject(&matcher, erased(body, scrutinee->type));
        VEC_EACH (field, scrutinee->as.construct.fields)
            part_field(&matcher.match, tuple, 0, field->field)->var = lower_value(body, field->value).var;
    } else {
        add_operand(&matcher, lower_value(body, scrutinee));
    }
    run_match(&matcher);
}

static void bind_undefined(Body *body, const Pattern *pattern) {
    if (pattern->kind == PATTERN_BIND)
        body_bind_matched(body, pattern->local,
                          core_operand(lower_undefined(body, pattern->type, pattern->span), pattern->span));
    VEC_EACH (child, pattern->children)
        bind_undefined(body, *child);
}

bool lower_test(Body *body, Pattern *pattern, Operand value, Destination *failure, WeightPair weights) {
    Clause clause = {.span = pattern->span, .patterns = {&pattern, 1}};
    Destination after = destination_new(body, DESTINATION_DISCARD);
    Matcher matcher = matcher_new(body, failure ? MATCH_TEST : MATCH_BINDING, (ClauseList){&clause, 1},
                                  pattern->span, &after);
    matcher.failure = failure;
    matcher.odds = weights;
    add_operand(&matcher, value);
    bool is_bound = run_match(&matcher);
    body_join(body, &after, nullptr, pattern->span);
    if (!is_bound) bind_undefined(body, pattern);
    return matcher.may_fail || !is_bound;
}

void lower_binding(Body *body, Pattern *pattern, Operand value) {
    if (pattern->kind == PATTERN_BIND && pattern->children.len == 0)
        body_bind_matched(body, pattern->local, value);
    else
        lower_test(body, pattern, value, nullptr, (WeightPair){});
}
