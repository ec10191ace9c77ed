// The symbolic machine, which runs Core on terms.
//
// A function's blocks are run once each, in order, and the states that meet at a block are merged, so the
// work is linear and no path is enumerated. A loop's header forgets what the loop assigns and assumes its
// invariants.
//
// The logic knows two outcomes: a value, or failure, which is a trap or a run without end. Outside the
// function that is being audited, to break a contract is to fail too; so every value that exists meets its
// type's refinements, even in a claim that nothing checks. A type may have no values, so what is learned of a
// term holds only where a run really has that value: see frame_suppose.
#pragma once

#include "prove/callable.h"
#include "prove/solver.h"

typedef struct Attempt Attempt;
typedef struct Prover Prover;

// An audit is given up beyond this many instructions and merged slots.
enum { MAX_STEPS = 4000000 };

// A conjunct of a predicate: if control reaches it and it is false, so is the whole.
typedef struct {
    Span span;
    Term reach, value;
} Conjunct;

typedef Vec(Conjunct) ConjunctList;

// What a call does, if it is reached.
typedef struct {
    Term value, fails;
    Term facts;   // True of the real call, such as the equation that unfolds it.
    Term *leaves; // By argument: what an inout parameter ends as. Null, or null for the others.
    ConjunctList conjuncts;
} Outcome;

typedef enum {
    OBLIGATION_ARGUMENT,
    OBLIGATION_RESULT,
    OBLIGATION_FIELD,
    OBLIGATION_ENTRY,
    OBLIGATION_ROUND,
    OBLIGATION_CLAIM,
    OBLIGATION_STEP,
    OBLIGATION_BINDER,
    OBLIGATION_LEFT, // The sides of a rule leave the same in an inout binder.
    OBLIGATION_TRAP,
    OBLIGATION_PROVE,
    OBLIGATION_GHOST,
} ObligationKind;

// Something that must hold. It does if `violation` cannot.
typedef struct {
    ObligationKind kind;
    Span span, stated; // Where it must hold, and where it is written; the second may be nowhere.
    Symbol subject;
    bool is_access; // The subject is a primitive.
    Term violation;
    bool *unchecked;     // Only of a run-time check, which need not hold: set if it does.
    Outcome predicate;   // Of what is stated; it has no value if nothing is.
    ShownList variables; // The `var`s and inout parameters, as they are there.
} PendingObligation;

typedef Vec(PendingObligation) PendingObligationList;

// A call within a recursion, or a round of a loop, by which something must decrease.
typedef struct {
    const void *from, *to;
    Span span;
    Term condition;
    TermList before, after; // The stated measure, which may be null, and then the arguments.
    Claim *claim;           // Unless it is null, what shows the fall becomes one of its obligations.
    Attempt *attempt;       // Which knows the quantifiers of its condition.
    bool is_stated;         // Only the stated measure may serve.
    Term measure_fails;     // Before the call or the round; null if that is ruled out.
    bool is_brief;          // Each measure gets only a brief try.
} Descent;

typedef Vec(Descent) DescentList;

// A callee that is being audited for traps, at these arguments.
typedef struct {
    Callable *callee;
    TermList args;
} GenericCall;

typedef struct {
    bool is_total;           // No check may fail, and each loop must end.
    bool unrolls;            // It repeats the loops that have constant bounds.
    bool has_pure_callbacks; // Each is a function of its arguments alone.
    uint32_t fuel;
} Strategy;

// One run of one function from the top.
struct Attempt {
    Prover *prover;
    Callable *root;
    Claim *claim; // Null where only descents are sought: nothing is then assumed, and nothing is owed.
    Strategy strategy;
    PendingObligationList pending, checks;
    DescentList descents, rounds;
    struct Bounds *bounds; // See bounds.h.
    ShownList shown;
    TermList measures;
    Term measure_fails;
    CallableList auditing; // The local functions that are being audited within it.
    Map outcomes, stateful, trusted, noted;
    uint32_t triggered;
    int64_t steps;
    bool ran_out_of_fuel, is_abandoned;
    bool seeks_descents; // It has no claim, but may assume what does not lead back to its root.
    TermList args;
    Map quantifiers; // By atom.
    Map unopened; // From the value of a call that was not looked into, and from its failure, to the reason.
    bool may_unroll;        // It met a loop that has constant bounds.
    bool skipped_callbacks; // What is stated of a callback waits for a run in which callbacks are pure.
    Map comparisons;        // From the value of a call, and from its failure, to its Comparison.
    Vec(GenericCall) generic_calls;
};

// How calls are treated at some depth.
typedef struct {
    bool is_ghost; // In a claim or a predicate, where no call really happens.
    bool is_pure;  // A function value that is applied has neither an effect nor a state.
    uint32_t fuel; // How many more times recursion is unfolded.
    uint32_t depth, contract_depth, generation;
    int64_t *budget; // Of instructions that may still be unfolded; null at the top.
} RunContext;

typedef struct {
    Term reach;
    Term *slots;
    TermList values, defined; // For the parameters of a block; or the result.
} Arrival;

typedef Vec(Arrival) ArrivalList;

typedef struct {
    Attempt *attempt;
    Terms *terms;
    Callable *callable;
    RunContext run_context;
    bool calls_pure_instance; // As the instruction that is running says.
    bool is_audited;          // Its pending are collected. Otherwise it is only being unfolded.
    Term context;             // What holds where an audited local function is entered.
    TermList args;

    Term reach; // Whether control gets here.
    Term facts;
    Term *values, *slots;
    // Only in a proof, which is never run and so goes on past a failure: whether each variable has a value.
    Term *defined;
    ArrivalList *arrivals, returns;
    Map round_starts; // From a loop's header to the slots as its round starts.
    VarList captured; // The slots that a closure holds.
    Map unrolled;     // The headers of the loops that are being repeated.
    bool is_stuck;    // It is being unfolded, and met a loop that cannot be repeated.
    ConjunctList conjuncts;
    Term *earlier; // The slots with which an example compares the present ones; may be null.
    Span caller;   // Set where it is audited only for the traps that this call may meet.
} Frame;

// Whether `IO?` is pure in the call that it is making.
static inline bool frame_calls_pure_instance(const Frame *frame) {
    return frame->run_context.is_pure || frame->calls_pure_instance;
}

// A lemma that applies by itself.
typedef struct {
    const Claim *claim;
    Callable *lemma;
    TermList variables;
    Term pattern;
} Trigger;

struct Prover {
    CoreProgram *program;
    Arena *arena;
    Diags *diags;
    Terms *terms;
    Callables callables;
    Oracle oracle;
    Proofs proofs;
    Map claims;   // From a Definition.
    Map finished; // The definitions that have been audited.
    Vec(Trigger) triggers, waiting_triggers;
    DescentList citations; // Between definitions.
    // What showed that recursions end, since the last audit. The claim that first needed it takes it.
    Vec(Obligation) foundations;
    Vec(bool *) idle_checks;
    bool has_function_instances;
    Finding has_budgets;
    Map focus; // The definitions that the rules of ProveOptions.focus reach.
};

// run.c

Frame frame_open(Attempt *attempt, Callable *callable, RunContext run_context);

// A copy in which to ask about invented values. Its pending count, but what it learns is thrown away with it.
Frame frame_suppose(const Frame *frame);

// The outcome has no value if the frame is stuck.
// Runs the frame's function. With `is_audited` and a claim, each return must meet its contract.
Outcome frame_run(Frame *frame, TermList args);

const Type *frame_type(const Frame *frame, const Type *type);
Term frame_known(const Frame *frame); // All that holds here.
void frame_assume(Frame *frame, Term fact);

// Control goes on only where `fails` is false. `unchecked` is the flag that would remove the check, or null.
void frame_guard(Frame *frame, Term fails, Span span, bool *unchecked);

// A obligation if the frame is audited; otherwise a failure where `holds` is false.
void frame_require(Frame *frame, Term holds, PendingObligation obligation);

void frame_name(Frame *frame, VarId var, Term value);

// loop.c

// Whether its rounds are few and known as control enters it, and nothing is stated of it.
bool loop_can_unroll(const Frame *frame, const NaturalLoop *loop, Term start);

void loop_enter(Frame *frame, const NaturalLoop *loop);
void loop_repeat(Frame *frame, const NaturalLoop *loop, TermList values);

// instruction.c

Term run_instruction(Frame *frame, Instr *instr);
Term read_operand(Frame *frame, Operand operand);

// primitive.c

Outcome run_primitive(Frame *frame, const Instr *instr, const Type *result, TermList args);

// call.c

// Any number of arguments. Contracts are required and assumed in `frame`.
Outcome run_call(Frame *frame, Callable *callee, TermList args, const Type *result, Span span);
Outcome run_apply(Frame *frame, Term function, TermList args, const Type *result, Span span);
Term run_closure(Frame *frame, Callable *callee, TermList args, const Type *type, Span span);

// Of which nothing is known.
Outcome outcome_unknown(Frame *frame, TermList args, const Type *result);
Term outcomes_agree(Terms *terms, Outcome left, Outcome right);

static inline Term outcome_holds(Terms *terms, Outcome outcome) {
    return term_and(terms, term_not(terms, outcome.fails), outcome.value);
}

// ghost.c

// Whether its last argument is a lambda that is never run, and so writes nothing that it captures.
static inline bool form_takes_lambda(ProverForm form) {
    return form >= FORM_INVARIANT && form <= FORM_EXISTS;
}

Outcome run_form(Frame *frame, const Callable *callee, TermList args, Span span);

// What is true of a call, if its function is an order.
typedef struct {
    Term is_order, facts;
} Comparison;

// Keeps that for the queries that speak of the order.
void note_comparison(const Frame *frame, Term less, TermList args, Outcome compared);

// A call that never happens, and owes nothing. Its facts are assumed in `frame`.
Outcome ghost_evaluate(Frame *frame, Callable *body, TermList args);
Outcome ghost_apply(Frame *frame, Term closure, Term argument);

Term unbounded_less(Terms *terms, Term left, Term right);
Term unbounded_is_natural(Terms *terms, Term number);

// Whether it is an `==` that loops or recurses, and means that its operands are the same.
bool callable_tests_sameness(Prover *prover, Callable *callee);

// Whether it is left to the run in which callbacks are pure, since the closure names one.
bool ghost_is_skipped(Frame *frame, TermList captured);

// lent.c

typedef enum {
    KEPT_LENGTH, // Of a sequence, only the elements are written.
    KEPT_VALUE,  // It is only read.
} Kept;

bool callable_keeps(Callables *all, Kept kept, Callable *callable, uint32_t param);
bool instr_keeps(Callables *all, Kept kept, const Callable *caller, const Instr *instr, uint32_t index);

// generic.c

// In a total function: has the callee audited for traps at this call, if it could not promise that by itself.
// True if the call may then be taken to return.
bool generic_call_returns(Frame *frame, Callable *callee, TermList args, Span span);

// quantifier.c

// `range` is null for a quantifier over a type.
Term quantify(Frame *frame, Term range, Term closure, bool is_universal);

// instantiate.c

enum { USUAL_DEPTH = 1, INSTANTIATION_DEPTHS = 4 };

// The formula, whose last conjunct is its goal, with true statements about its quantifiers, counts and
// sequences: more at each depth. Adds the goal's witnesses to `shown`, if that is given.
Term instantiate_query(Attempt *attempt, Term formula, uint32_t depth, ShownList *shown);

// unfold.c

// A call with all of its arguments, apart from its contract.
Outcome unfold_call(Frame *frame, Callable *callee, TermList args);
bool is_stateless(const Frame *frame, Term value);

// contract.c

// A contract at some types and values. After the call, `after` has what it left and then its result.
typedef struct {
    const Contract *contract;
    TypeList types;
    TermList before, after;
    bool *is_inout;
    bool has_impure_callback; // One may do IO or have state, so what the result says of it is not known.
} ContractUse;

// The outcome of one condition's function; its facts are assumed in `frame`.
Outcome condition_evaluate(Frame *frame, ContractUse use, const Condition *condition);

// Of the conditions on the arguments, or with `after` on what comes back.
Term contract_holds(Frame *frame, ContractUse use);
void contract_require(Frame *frame, ContractUse use, PendingObligation obligation);

ContractUse contract_of_call(Frame *frame, const Callable *callee, TermList args, const Outcome *outcome);
void constructor_assume(Frame *frame, Term value, uint32_t tag);
void constructor_require(Frame *frame, const Type *type, uint32_t tag, TermList fields, Span span);

// trust.c

// The claim that stands for all that a definition promises; null for a method or a primitive.
Claim *claim_of(Prover *prover, const Definition *definition);

// Assumes a callee's refined result, and that it returns if it is total, unless that would be circular.
void trust_result(Frame *frame, Callable *callee, TermList args, const Outcome *outcome);
void trust_citation(Frame *frame, Callable *lemma, TermList args, Span span);

// A generic lemma was proved with no thought of Drop, so it says nothing at a type that has one.
bool lemma_serves(Prover *prover, TypeList types);

void attempt_rest_on(Attempt *attempt, const Claim *claim);
void attempt_note_unfolded(Attempt *attempt, const Definition *definition);
void attempt_note_model(Attempt *attempt, Primitive primitive);

// As a Descent has them. `fails` may be null.
TermList measures_of(Frame *frame, const Callable *callable, TermList args, Term *fails);

// trigger.c

void trigger_add(Prover *prover, Claim *claim, Callable *lemma);

// Lets those apply that rest on nothing unfinished.
void triggers_release(Prover *prover);

// The claims of the lemmas whose patterns `call` matches.
Term triggers_fire(Frame *frame, Term call);

// termination.c

bool recursion_is_founded(Prover *prover, CallableGroup *group);
bool group_terminates(Prover *prover, CallableGroup *group);
void claim_take_foundations(Prover *prover, Claim *claim);

// Those that lie on a cycle along which nothing is shown to decrease.
DescentList descents_unfounded(Prover *prover, DescentList descents);

// Reports what may keep a function from ending, if it is total or ghost or states a measure.
bool attempt_terminates(Attempt *attempt);

// audit.c

// `rule` is null unless the definition justifies it.
void audit(Prover *prover, const Definition *definition, const Rewrite *rule);

// Whether a recursion of ghost functions is shown to end and never to trap.
bool ghost_group_is_total(Prover *prover, CallableGroup *group);

// explain.c

// Why a predicate does not hold, as far as that is known.
typedef struct {
    Span conjunct; // The part that may be false, or nowhere.
    bool only_traps;
} Blame;

// Whether the solver may have chosen a value that no program can make.
bool example_may_not_exist(const Attempt *attempt, const PendingObligation *obligation);

void report_obligation(const Attempt *attempt, const PendingObligation *obligation, const Answer *answer,
                       Blame blame);
const char *obligation_describe(Arena *arena, const PendingObligation *obligation);
Concern obligation_concern(const PendingObligation *obligation);

// pattern.c

// Reports a rule whose pattern cannot be looked for.
bool rewrite_is_sound_pattern(Prover *prover, const Rewrite *rule);
