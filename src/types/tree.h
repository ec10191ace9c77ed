// The typed tree: a definition's body with every name resolved and every type known.
//
// Operators are calls, `$` and `.` are gone, and sections, interpolation and overloaded literals are spelt
// out. Types are in terms of the enclosing definition's parameters, and still have their effects.
// A tree that is handed out holds no error. Coverage and ownership are not yet checked.
#pragma once

#include "syntax/ast.h"
#include "types/decl.h"

typedef struct Expr Expr;
typedef struct Pattern Pattern;
typedef Vec(Expr *) ExprList;
typedef Vec(Pattern *) PatternList;

typedef enum {
    LOCAL_VALUE,
    LOCAL_VAR,
    LOCAL_INOUT,    // The whole pattern of an `inout` parameter.
    LOCAL_ALIAS,    // Bound by `case &place of`: it names a part of that place.
    LOCAL_FUNCTION, // Bound by STMT_FUNCTIONS.
} LocalKind;

typedef struct Local {
    LocalKind kind;
    Symbol name; // Null for one that the compiler made up.
    Span span;
    uint32_t id; // Dense within the definition.
    const Type *type;
    // A function with a signature may add type parameters. They are numbered after those of the definition
    // and of the local functions around it; `first_type_param` is their count.
    uint32_t first_type_param;
    NameList type_params;
    bool is_named;  // By more than its own body.
    bool is_action; // A LOCAL_FUNCTION without parameters, which does IO where it is named.
    bool is_ghost;
    struct Local *witness; // Bound with it, if it opens a hidden type whose witness is used: see hidden.h.
} Local;

// The expression's or the pattern's type says which member holds it.
typedef union {
    uint64_t bits; // An integer in two's complement, extended to 64 bits by its sign; or a Char.
    double real;   // An F32 is already rounded.
    Text text;     // A String or Bytes.
} Literal;

typedef enum {
    PATTERN_WILDCARD,
    PATTERN_BIND,        // `local`, and `children[0]` if it is `local@pattern`.
    PATTERN_LITERAL,     // Always of a built-in type.
    PATTERN_RANGE,       // The integers or characters from `literal` to `last`, both included.
    PATTERN_CONSTRUCTOR, // One child for each field. Tuples, lists and records are these too.
    PATTERN_OR,          // Each child binds the very same locals.
} PatternKind;

struct Pattern {
    PatternKind kind;
    Span span;
    const Type *type;
    Local *local;
    Literal literal, last;
    uint32_t tag;
    PatternList children;
};

typedef enum {
    STMT_EXPR,      // Its value is discarded.
    STMT_LET,       // The pattern may fail exactly if there is an `otherwise`.
    STMT_VAR,       // The pattern is one PATTERN_BIND.
    STMT_FUNCTIONS, // Local functions that may call each other. `let f = \x -> e` is one too.
} StmtKind;

typedef struct {
    Local *local;
    Lambda *lambda; // With no parameters it is a `where` action, which runs wherever it is named.
    AstAttributes attributes;
} LocalFunction;

typedef struct {
    StmtKind kind;
    Span span;
    Pattern *pattern;
    Expr *value;
    AstStorage storage;
    Vec(LocalFunction) functions;
    Expr *otherwise; // The `else` of a `let`, which must leave; or null.
} Stmt;

typedef Vec(Stmt) StmtList;

typedef struct {
    Expr *condition; // Null where there is no guard, or it is `otherwise` or `True`.
    AstWeight weight;
    Expr *body;
} Guarded;

typedef struct {
    Span span;
    AstWeight weight;
    PatternList patterns; // One for each parameter or scrutinee.
    StmtList where; // Run after the patterns match; a pure value waits for the guard or body that needs it.
    Vec(Guarded) bodies; // If every condition fails, matching goes on with the next clause.
    bool guards_literal; // A literal pattern of no built-in type has become a condition.
} Clause;

typedef Vec(Clause) ClauseList;

typedef struct {
    Mode mode;
    const Type *type;
    Span span;
} Parameter;

struct Lambda {
    Span span;
    Vec(Parameter) params;
    const Type *result;
    const Type *effect;
    ClauseList clauses;
    bool is_ghost;
};

typedef struct {
    uint32_t field;
    Expr *value;
} FieldValue;

// A place is a LOCAL_VAR, LOCAL_INOUT or LOCAL_ALIAS, or a static or register EXPR_GLOBAL, under any number
// of EXPR_FIELD and EXPR_INDEX; directly under EXPR_INOUT it may end in an EXPR_CUT.
typedef enum {
    EXPR_LITERAL,   // Always of a built-in type.
    EXPR_LOCAL,     // With type arguments for a local function's own parameters.
    EXPR_GLOBAL,    // A definition of any kind. One of no parameters runs here.
    EXPR_CONSTRUCT, // Every field, in the order written. A partly applied constructor becomes a lambda.
    EXPR_UPDATE,    // `base` with some fields replaced.
    EXPR_CALL,      // Any number of arguments, whatever the callee's arity; but never too few for `inout`.
    EXPR_LAMBDA,
    EXPR_MATCH, // Its scrutinee may be an EXPR_INOUT.
    EXPR_IF,    // `otherwise` is never null.
    EXPR_AND,
    EXPR_OR,
    EXPR_BLOCK,
    EXPR_FIELD,    // `field` is its position in the first constructor. Every other has one of its name.
    EXPR_INDEX,    // Of an array, a slice or a fixed array.
    EXPR_CUT,      // `base[index ..< end]` of the same: a slice.
    EXPR_ELEMENTS, // A literal List, Array, Slice or Fixed.
    EXPR_INOUT,    // `&place`, as an argument or a scrutinee; it has the place's type.
    EXPR_BORROW,   // `borrow e`.
    EXPR_SHARE,
    EXPR_DROP,   // Its operand is a local or a temporary.
    EXPR_FORGET, // Likewise.
    EXPR_ASSIGN,
    EXPR_WHILE,
    EXPR_FOR_RANGE, // Over any integer type.
    EXPR_FOR,
    EXPR_BREAK,
    EXPR_CONTINUE,
    EXPR_RETURN,
    EXPR_TRY,   // Unwraps constructor 1 of a Maybe or a Result; returns constructor 0 at the function's type.
    EXPR_NEVER, // Its operand, a call or a `while True`, does not return; this node has any type.
    EXPR_REGION,
    EXPR_ASM,
    EXPR_FUN_PTR,  // `FunPtr.of f`: `global` is a function whose type can cross to C.
    EXPR_CRITICAL, // Its operand runs with interrupts masked.
    EXPR_THREADS,
    EXPR_SPAWN, // Its operand is an EXPR_LAMBDA without parameters, for the innermost EXPR_THREADS.
} ExprKind;

struct Expr {
    ExprKind kind;
    Span span;
    const Type *type;
    bool is_ghost;
    const ExprList
        *witnesses; // Null, or an EXPR_LOCAL for each hidden type in its type arguments that needs one.
    union {
        Literal literal;
        Reference global;
        Expr *operand;
        Lambda *lambda;
        ExprList elements;
        struct {
            Text text;
            ExprList operands; // An EXPR_INOUT is written, and any other is read.
        } assembly;
        struct {
            Local *local;
            TypeList type_args;
        } local;
        struct {
            uint32_t tag;
            Expr *base;
            Vec(FieldValue) fields;
        } construct; // And EXPR_UPDATE.
        struct {
            Expr *callee;
            ExprList args;
            Span site; // Where a trap in it is reported: the operator, or the whole call.
        } call;
        struct {
            Expr *scrutinee;
            ClauseList clauses;
            // A pattern guard, under nothing but EXPR_AND: its first clause gives True, and the names that it
            // binds are in scope for the rest of the guard and its body.
            bool is_guard;
        } match;
        struct {
            Expr *condition, *then, *otherwise;
            AstWeight then_weight, else_weight; // As written: either may be absent.
        } branch;
        struct {
            Expr *left, *right;
        } logic;
        struct {
            StmtList statements;
            Expr *result;
            bool must_be_last; // A detection whose arm holds `return` or `try`, which leave only the arm.
        } block;
        struct {
            Expr *base;
            uint32_t field;
            Expr *index, *end;
        } part; // EXPR_FIELD, EXPR_INDEX and EXPR_CUT.
        struct {
            Expr *place, *value;
            Expr *
                combine; // For `+=`: the EXPR_GLOBAL of `+`. The old value is read after `value` is computed.
        } assign;
        struct {
            Pattern *pattern;   // Irrefutable; null in a `while`.
            Expr *subject;      // The condition, the range's start or the collection.
            Expr *end;          // Of the range.
            Expr *start, *next; // Iterable's methods, as EXPR_GLOBALs.
            Expr *body;         // Its value is discarded.
            AstAmount bound;    // Of a `while`, which traps beyond that many rounds.
            AstFlag forever;    // Of a `while True` that must not end.
            bool includes_end;  // Of the range: it is written `..=`.
        } loop;
        struct {
            Symbol name;
            AstAmount budget;
            Expr *body;
        } region;
        struct {
            Expr *body;
            uint32_t first_local; // The least id of those that are declared within it.
        } threads;
    } as;
};
