// What the files of lowering share: the state of one function's body as it is being lowered.
#pragma once

#include "core/build.h"
#include "core/cfg.h"
#include "core/lower/weights.h"
#include "core/traits.h"

// The constructors of the prelude that the language itself uses: of a List, and of a Maybe or a Result.
enum { TAG_NIL, TAG_CONS };
enum { TAG_FAILURE, TAG_SUCCESS };

typedef Vec(const Local *) LocalList;

// One top-level definition, with the functions that are lifted out of it.
typedef struct {
    CoreProgram *program;
    const Definition *definition;
    Arena *arena, *scratch;
    Diags *errors, *warnings; // The warnings about derived code go nowhere.
    Traits *traits;           // Null where the program has no move-only type.
    Map lifted;               // From a LOCAL_FUNCTION to its Lifted.
    uint32_t loans;
} Unit;

typedef struct {
    Function *function;
    LocalList captures;        // Its first parameters.
    uint32_t inherited_params; // The type parameters that it has from the function around it.
} Lifted;

// A way that control takes to a join point, left open until all of them are known.
typedef struct {
    BlockId block;
    Operand value;
} Arrival;

typedef enum { DESTINATION_RETURN, DESTINATION_VALUE, DESTINATION_DISCARD } DestinationKind;

// Where the value of an expression goes.
typedef struct {
    DestinationKind kind;
    uint32_t depth;    // The cleanups that outlive it.
    VarId first_inner; // The variables from here on are made on the way to it.
    Vec(Arrival) arrivals;
} Destination;

typedef struct {
    Destination exit, next;
} Loop;

typedef struct {
    const Local *local;
    Span span;
} Mention;

// A `threads` block that is being lowered.
typedef struct {
    uint32_t first_local;
    Vec(Mention) borrowed; // By its threads so far.
    Function *join;
    BlockList spawners; // Where its threads start.
} ThreadsBlock;

// What must happen however control leaves a scope.
typedef struct {
    Op op;     // OP_PRIMITIVE ends a `critical`, and OP_CALL leaves `threads` early.
    VarId var; // For those two, the variables that are made within them come after it.
    ThreadsBlock *threads;
} Cleanup;

// How control last left for good. What is lowered after that goes to blocks that nothing reaches.
typedef struct {
    bool is_dead;
    Span cause; // Nowhere, if what follows deserves no warning.
} Reach;

typedef struct {
    Unit *unit;
    Builder builder;
    Reach reach;
    Span scope;    // Of a name that is bound now.
    Map bindings;  // From a Local to its Operand.
    Map constants; // From a variable to its Constant.
    Vec(Cleanup) cleanups;
    Loop *loop;
    VarId common_field; // The latest result of lower_common_field.
} Body;

static inline const Type *erased(const Body *body, const Type *type) {
    return type_erase_effects(body->unit->program->types, type);
}

static inline const BuiltinTypes *builtins(const Body *body) {
    return types_builtin(body->unit->program->types);
}

static inline Var *body_var(const Body *body, VarId var) {
    return core_var(body->builder.function, var);
}

static inline Builder *builder_at(Body *body, Span span) {
    body->builder.span = span;
    return &body->builder;
}

// definition.c

// `base`, numbered if a function has that name already.
Symbol lower_unique_name(CoreProgram *program, const char *base);

// Fills the blocks of `function`, whose parameters are `captures` and then those of `lambda`.
void lower_function(Unit *unit, Function *function, LocalList captures, const Lambda *lambda);

// lift.c

Lifted lift_lambda(Body *body, const Lambda *lambda);
void lift_functions(Body *body, const Stmt *statement);
LocalList lambda_captures(const Body *body, const Lambda *lambda);

// Of the function's first parameters, which are `captures`, marks those that only ghost code names.
void mark_ghost_captures(const Body *outer, const Lambda *lambda, Function *function, LocalList captures);
Var captured_param(const Body *outer, const Local *local);

// A function within the one being lowered, without parameters so far.
Function *lift_declare(Body *outer, const char *name, const Type *result, Span span);

// threads.c

void lower_threads(Body *body, const Expr *expr, Destination *destination);
VarId lower_spawn(Body *body, const Expr *expr);
void lower_join(Body *body, const ThreadsBlock *block, bool is_early);

// flow.c

void body_bind(Body *body, const Local *local, Operand operand);
void body_bind_matched(Body *body, const Local *local, Operand operand); // Its witness too.
Operand body_lookup(const Body *body, const Local *local, Span span);

// Goes on in `block`, which control reaches unless `is_dead`.
void body_resume(Body *body, BlockId block, bool is_dead);

// Control does not come back from what ended the current block.
void body_diverge(Body *body, Span cause);

Destination destination_new(const Body *body, DestinationKind kind);

// Leaves the scopes within the destination, and ends the current block by going there.
void body_finish(Body *body, Destination *destination, Operand value);

// Goes on where everything that was sent to the destination meets, and returns its value.
Operand body_join(Body *body, Destination *destination, const Type *type, Span span);

// Starts the scope of a variable that may own something, unless it has just been started.
void body_declare(Body *body, VarId var);

// Ends the scopes that began since there were `depth` cleanups, but for that of `kept`.
void body_end_scopes(Body *body, uint32_t depth, VarId kept);

// value.c

Operand lower_value(Body *body, const Expr *expr);
Operand lower_place(Body *body, const Expr *expr);
VarId lower_literal(Body *body, const Type *type, Literal literal, Span span);
VarId lower_op(Body *body, Op op, const Type *type, Operand operand);
VarId lower_undefined(Body *body, const Type *type, Span span);

// Whether the variable was defined just now, as a part of something else.
bool is_projection(const Body *body, VarId var);

// hardware.c

// Traps unless the value fits that field of `record`, if it is a bit-field. Refuses a constant that does not.
void lower_check_fit(Body *body, const Type *record, uint32_t index, Operand value);
void lower_check_assigned(Body *body, Operand place, Operand value);

// As lower_place, but it reports a bit-field, or a part of a union.
Operand lower_lent_place(Body *body, const Expr *place);

VarId lower_asm(Body *body, const Expr *expr);

// fields.c

// An EXPR_FIELD and an EXPR_UPDATE of a type with several constructors.
VarId lower_common_field(Body *body, const Expr *expr);
VarId lower_common_update(Body *body, const Expr *expr);

// call.c

// Applies any expression to arguments that are already lowered.
VarId lower_application(Body *body, const Expr *callee, OperandList args, const Type *result, Span site);
VarId lower_call(Body *body, const Expr *expr);
TypeList lower_type_args(const Body *body, TypeList type_args);

// control.c

// Ends the current block: the caller must resume another.
void lower_to(Body *body, const Expr *expr, Destination *destination);
void lower_statements(Body *body, StmtList statements);
void lower_trap_unless(Body *body, VarId condition, const char *cause, Span span);

// One way out of a condition.
typedef struct {
    BlockId block;
    Weight weight;
    bool is_reached;
} Outcome;

Outcome outcome_new(Body *body, Weight weight);
void outcome_resume(Body *body, const Outcome *outcome);
void lower_branch(Body *body, Operand condition, Outcome *yes, Outcome *no);
void lower_condition(Body *body, const Expr *condition, Outcome *yes, Outcome *no);

// loop.c

void lower_loop(Body *body, const Expr *expr);

// match.c

// Each subject is a value or a place.
void lower_clauses(Body *body, OperandList subjects, ClauseList clauses, Span span, Destination *destination);
void lower_match(Body *body, const Expr *expr, Destination *destination);

// Binds the names of a pattern that must not fail. The value's own name is the pattern's, if it has one.
void lower_binding(Body *body, Pattern *pattern, Operand value);

// The same for a pattern that may fail: control then goes to `failure`, which is null if it must not. Whether
// it can.
bool lower_test(Body *body, Pattern *pattern, Operand value, Destination *failure, WeightPair weights);

// guards.c

// A clause's `where` and guards. `fallback` weighs a lone guard that has no weight of its own. If every guard
// may fail, lowering goes on where they have.
void lower_guards(Body *body, const Clause *clause, WeightPair fallback, Destination *destination);

// unions.c

VarId lower_union(Body *body, const Expr *expr); // Of a construction or an update.
VarId lower_union_field(Body *body, const Expr *expr);
bool lies_in_union(const Expr *place);

// The place may pass through a union, as no operand of an instruction may.
VarId lower_read_place(Body *body, Operand place);
VarId lower_write_place(Body *body, Operand place, Operand value);
