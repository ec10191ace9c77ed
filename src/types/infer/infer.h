// Inferring one definition's body: from its syntax to its typed tree.
//
// Every `check_` function is given the type that its context expects, which may be unknown, so a mismatch is
// reported at the innermost expression at fault. None returns null: after an error the tree is still whole,
// and is thrown away at the end.
//
// Reports: the codes in docs/diagnostics/types.md.
#pragma once

#include "base/components.h"
#include "types/declare/written.h"
#include "types/solver/solver.h"

typedef struct Loop {
    bool has_break;
    bool has_measure;
} Loop;

// What `return`, `break` and an effect refer to.
typedef struct Frame {
    const Type *result, *effect;
    Symbol name; // Null for a lambda.
    Span span;
    Loop *loop;       // The innermost one, if any.
    Loop *outer_loop; // Of a `where` value: the loop that it stands in.
    bool is_left;     // By `return` or `try`, or by leaving `outer_loop`.
    bool is_arm;      // Of a detection.
    uint32_t threads; // How many `threads` blocks are open.
} Frame;

// The bindings of one `let` or `where`, while their right-hand sides are checked.
typedef struct {
    NodeList *uses;   // For each binding, those that it names.
    uint32_t current; // Past the last once they are all done.
} BindingGroup;

typedef struct Binding {
    Symbol name;
    Local *local;
    struct Binding *shadowed;
    BindingGroup *group; // May be null.
    uint32_t node;
    bool hidden_from_itself; // In `let x = x + 1`, the second `x` is an earlier one.
    bool no_return;
    bool inherits_effect; // Its `IO?` is that of a function around it, so a use does not choose one.
    uint32_t uses;        // By all but itself.
    const Scheme *scheme; // Of a function with a signature, or one that has been generalised.
    const Type *effect;   // Of naming it; may be null.
} Binding;

// A literal, which has a value only once it has a type. One of `expr` and `pattern` is set.
typedef struct {
    AstLiteral literal;
    Expr *expr;
    Pattern *pattern;
    Clause *clause; // The one that the pattern is in, unless a guard cannot stand for it.
    Literal *bound; // The end of a range pattern that it is, or null.
} PendingLiteral;

// A `where` binding with no parameters and no signature: an action if it has an effect, and otherwise a
// value.
typedef struct {
    Stmt *stmt;
    LocalFunction as_action;
    bool cyclic, is_left;
} PendingAction;

typedef struct {
    const Expr *value;
    bool is_explicit; // Written `let _ =`.
    bool lacks_else;  // It is the only branch of an `if`.
} Discard;

struct Infer {
    Checker *checker;
    Arena *arena;
    Types *types;
    const BuiltinTypes *builtin;
    const LanguageItems *items;
    const Module *module;
    Definition *definition; // Null while an instance's superclasses are checked.

    const Generics *generics;
    Frame *frame;
    Map bindings; // From a name to the innermost Binding.
    Vec(Binding *) in_scope;
    uint32_t made_up_names;

    // Without a signature: its type so far, and the outermost open definition that it names.
    const Type *type, *effect;
    uint32_t depth, reaches;
    ExprList group_references;

    WantedList wanted, missing;
    Lambda *body;
    ExprList exprs;
    PatternList patterns;
    Vec(Local *) locals;
    Vec(Lambda *) lambdas;
    Vec(PendingLiteral) literals;
    Vec(PendingAction) actions;
    Vec(Discard) discards;

    // Local functions without signatures have one type each. Only if that fails is the definition inferred
    // again, with them generalised: a literal in one then keeps the type that its uses give it, if it can.
    Map *orders; // From a group's first AstBinding to its ComponentList, as the first attempt found it.
    bool may_need_generalising;
    Vec(Span) template_errors; // Where its errors lie in a macro's template, and so outside its body's span.
    uint32_t reserved_params;  // For each local function. With none, they are not generalised.
    bool lacks_params;         // One of them could have used more.
    bool defaults_shapes;      // A `[...]`, an index or a `try` in one of them takes its default at once.
    bool could_default;        // Without that, such a shape has kept one of them to one type.
    uint32_t oldest_var;       // The least id of a `var` or an `inout` that the function being checked names.

    uint32_t ghost_depth; // How many pieces of ghost code are open.

    uint32_t first_diag; // How many diagnostics there were before it.
    bool failed;
    bool gave_up; // A type grew too large, so nothing more is compared.
    Map reported_lines;
};

// infer/infer.c

Infer *infer_create(Checker *checker, const Module *module, Definition *definition);

// Where an error at `span` goes. One mistake upsets several types, so all but a line's first are dropped.
Diags *errors_at(Infer *infer, Span span);
#define INFER_ERROR(infer, code, span, ...) \
    diag_error(errors_at((infer), (span)), (code), (span), __VA_ARGS__)

Expr *expr_new(Infer *infer, ExprKind kind, Span span, const Type *type);
Expr *expr_failed(Infer *infer, Span span);
Expr *expr_unit(Infer *infer, Span span);
Expr *expr_local(Infer *infer, Local *local, Span span);
Expr *expr_block(Infer *infer, StmtList statements, Expr *result, Span span);
Pattern *pattern_new(Infer *infer, PatternKind kind, Span span, const Type *type);
Pattern *pattern_bind(Infer *infer, Local *local);
Local *local_new(Infer *infer, LocalKind kind, Symbol name, Span span, const Type *type);

// A function of one clause without guards.
Lambda *lambda_of(Infer *infer, PatternList patterns, Expr *body, const Type *effect);

// expect_type, for an expression.
Expr *fit(Infer *infer, Expr *expr, const Type *expected);

// Notes that the code being checked has an effect. `cause` may be null.
void perform(Infer *infer, const Type *effect, Span span, Symbol cause);

TypeScope infer_type_scope(const Infer *infer);
const Type *infer_written(Infer *infer, const AstType *written);
Binding *scope_add(Infer *infer, Symbol name, Local *local);
void scope_leave(Infer *infer, uint32_t earlier_len);

// infer/name.c

Binding *find_local(const Infer *infer, const AstName *name);

// What a name means where no local has it; null for a local and for an unknown name.
const Entity *find_global(Infer *infer, const AstName *name);

// Null with a report unless the name is a constructor's.
const Constructor *find_constructor(Infer *infer, const AstName *name);

// A local or a definition, at fresh types.
Expr *infer_variable(Infer *infer, const AstName *name);
Expr *infer_definition(Infer *infer, const Definition *definition, Span span);

const Type *fresh_data(Infer *infer, const DataDecl *data);
const Type *constructor_field(Infer *infer, const Constructor *constructor, const Type *type, uint32_t field);

// The same, with a type for each one that the constructor hides.
const Type *constructor_field_at(Infer *infer, const Constructor *constructor, const Type *type,
                                 uint32_t field, TypeList hidden);

// Such types for a value that is being made, with what the constructor asks of them.
TypeList fresh_packed(Infer *infer, const Constructor *constructor, const Type *type, Span span);

// infer/expr.c

Expr *check_expr(Infer *infer, const AstExpr *written, const Type *expected);
Expr *infer_expr(Infer *infer, const AstExpr *written);

// `written`, with its operators grouped if it is a chain.
const AstExpr *group_operators(Infer *infer, const AstExpr *written);

// `&place`, as an argument or a scrutinee.
Expr *infer_inout(Infer *infer, const AstExpr *written);

// infer/call.c

// A name, an application, an operator or a section.
Expr *check_call(Infer *infer, const AstExpr *written, const Type *expected);

// A call of the language's own making, whose arguments are checked already.
Expr *call_checked(Infer *infer, const Definition *callee, ExprList args, Span span);
#define EXPR_LIST(...) \
    ((ExprList){(Expr *[]){__VA_ARGS__}, sizeof((Expr *[]){__VA_ARGS__}) / sizeof(Expr *), 0})

// infer/capability.c

// Whether a call of `count` arguments passes the `using` one in place. `first` may be null.
bool passes_capability(Infer *infer, const AstExpr *first, uint32_t count, const Type *callee);

// The innermost one. Null, with a report, if there is none.
Local *capability_in_scope(Infer *infer, Symbol callee, Span span);

// Whether it is `Target.detectVecU32 ()`.
bool is_detection(Infer *infer, const AstExpr *written);
Expr *check_detection(Infer *infer, const AstExpr *written, const Type *expected); // A `case` on that.
Expr *report_misplaced_detection(Infer *infer, Span span);

// infer/control.c

// `if`, `case`, the loops, and what leaves them.
Expr *check_control(Infer *infer, const AstExpr *written, const Type *expected);

// An expression whose value is thrown away.
Expr *infer_discarded(Infer *infer, const AstExpr *written);

// infer/function.c

// A function's type, with as much as its patterns say.
const Type *function_outline(Infer *infer, AstPatternList patterns);

// `effect` is that of a function without parameters; `name` is null for a lambda.
Lambda *check_function(Infer *infer, AstClauseList clauses, const Type *type, const Type *effect, Symbol name,
                       Span span);

// The one clause of a lambda, or of a value.
AstClauseList clause_of(Infer *infer, AstPatternList patterns, const AstExpr *body);

// `columns` has a type and a mode for each pattern.
ClauseList check_clauses(Infer *infer, AstClauseList written, const Parameter *columns, LocalKind inout_kind,
                         const Type *result);

// `pattern <- value`. Its names stay in scope until the guard's body has been checked.
Expr *check_pattern_guard(Infer *infer, const AstExpr *written, const Type *expected);

// infer/pattern.c

// The variables that the patterns of one clause or one binding bind.
typedef struct {
    LocalKind kind;
    Clause *clause; // May be null.
    Vec(Local *) locals;
    Map by_name;
    const Map *shared; // In a later alternative of an or-pattern: the locals of the first.
} Binder;

Pattern *check_pattern(Infer *infer, Binder *binder, const AstPattern *written, const Type *type);
void binder_enter_scope(Infer *infer, const Binder *binder);

// infer/ghost.c

bool is_ghost_context(const Infer *infer);

// Reports it where it stands in code. The name of a quantifier is null.
void note_ghost_name(Infer *infer, Symbol name, Span span);

// `old x`, `prove p`, `decreasing e`, or a change to a ghost variable. Null if it is none of them.
Expr *check_ghost_expr(Infer *infer, const AstExpr *written, const Type *expected);

Expr *check_invariant(Infer *infer, const AstExpr *written, const Type *expected);
Expr *check_cited_argument(Infer *infer, const AstExpr *written, const Type *expected);
Stmt check_ghost_binding(Infer *infer, const AstStatement *written);

// The name under which a parameter's first value is bound, and whether some text may ask for that.
Symbol old_name(Checker *checker, Symbol name);
bool mentions_old(const Checker *checker, Span span, Symbol name);
void keep_entry_values(Infer *infer, const Binder *binder, Clause *clause);

void finish_ghost_code(Infer *infer);

// infer/block.c

Expr *check_do(Infer *infer, const AstExpr *written, const Type *expected);

// infer/bindings.c

// Adds the statements that make the bindings, in an order in which each finds those that it needs. They stay
// in scope.
void check_bindings(Infer *infer, AstBindingList written, bool is_where, StmtList *statements);

// Decides which `where` bindings are actions, once effects are known.
void finish_actions(Infer *infer);

// infer/literal.c

Expr *check_literal(Infer *infer, AstLiteral literal, Span span, const Type *expected);
Pattern *check_literal_pattern(Infer *infer, AstLiteral literal, Span span, const Type *type, Clause *clause);
Pattern *check_range_pattern(Infer *infer, const AstPattern *written, const Type *type);

// Whether a literal pattern may have any number type, since a guard can stand for it.
bool literal_may_be_guard(const PendingLiteral *pending);

// Gives each literal its value, once its type is known.
void finish_literals(Infer *infer);

// advice/misreadings.c

// Requires: the body has failed, and its types are filled in.
void advise_on_misreadings(Infer *infer);

// infer/finish.c

// Fills in every type and makes the checks that need them. `generalised` is how many parameters the
// definition has gained.
void infer_finish(Infer *infer, uint32_t generalised);
const Type *finish_type(Infer *infer, const Type *type, uint32_t generalised, Span span);
