// The syntax tree of one module, as written: no name is resolved and no fixity is applied.
//
// Every node has a span and lives in the context's arena. Where the source could not be parsed the
// tree holds an error node, which has already been reported: later stages accept it in silence.
// A pointer is non-null unless its comment says otherwise.
#pragma once

#include "base/map.h"
#include "base/symbol.h"
#include "base/vec.h"
#include "syntax/attribute.h"

typedef struct AstType AstType;
typedef struct AstPattern AstPattern;
typedef struct AstExpr AstExpr;
typedef struct AstBinding AstBinding;
typedef struct AstContainer AstContainer; // See container.h.
typedef struct AstMacro AstMacro;         // See macro.h.

typedef Vec(AstType *) AstTypeList;
typedef Vec(AstPattern *) AstPatternList;
typedef Vec(AstExpr *) AstExprList;
typedef Vec(AstBinding *) AstBindingList;

// An identifier or an operator. `Net.Packet.parse` has the qualifier `Net.Packet`.
typedef struct {
    Symbol qualifier; // May be null, and always is where a name is being defined.
    Symbol symbol;
    Span span;
    bool generated; // Written by the compiler: `Prelude.x` then reaches private names too.
} AstName;

typedef Vec(AstName) AstNameList;

typedef enum { AST_LITERAL_INTEGER, AST_LITERAL_FLOAT, AST_LITERAL_CHAR, AST_LITERAL_STRING } AstLiteralKind;

typedef struct {
    AstLiteralKind kind;
    bool negative;  // Numbers only.
    bool is_binary; // A string with a `\x` escape past 7F, which only Bytes can hold.
    union {
        uint64_t magnitude;
        const char *digits; // A float without its sign or underscores, as `strtod` reads it.
        uint32_t code_point;
        Text string; // Escapes decoded. Valid UTF-8 unless it is binary; it may hold NUL.
    } as;
} AstLiteral;

// Types

typedef enum {
    AST_MODE_INOUT,
    AST_MODE_SINK,
    AST_MODE_UNIQUE,
    // The contracts, which are parsed only in foreign declarations.
    AST_MODE_BORROW,
    AST_MODE_CONSUME,
    AST_MODE_RETAIN,
    AST_MODE_ALIAS,
    AST_MODE_PRODUCE,
} AstMode;

typedef enum {
    AST_TYPE_ERROR,
    AST_TYPE_VARIABLE, // a
    AST_TYPE_NAME,     // Maybe
    AST_TYPE_NUMBER,   // 16
    AST_TYPE_APPLY,    // Result e a, f a. The head is never itself an application.
    AST_TYPE_FUNCTION, // a -> b
    AST_TYPE_TUPLE,    // (), (a, b). Never of one item.
    AST_TYPE_LIST,     // [a]
    AST_TYPE_MODE,     // inout T. The parser does not check where it stands.
    AST_TYPE_ELLIPSIS, // `...`, a foreign parameter that marks the ones after it as variadic.
    AST_TYPE_REFINED,  // {x :: T | x > 0}
    AST_TYPE_NAMED,    // (x :: T). The parser does not check where this or a refinement stands.
} AstTypeKind;

struct AstType {
    AstTypeKind kind;
    Span span;
    union {
        AstName name; // VARIABLE, NAME
        uint64_t number;
        struct {
            AstType *head;
            AstTypeList arguments;
        } apply;
        struct {
            AstType *parameter, *result;
        } function;
        AstTypeList tuple;
        AstType *element;
        struct {
            AstMode mode;
            AstType *type;
            AstName release; // The function in `produce(release)`.
        } mode;
        struct {
            AstName name;
            AstType *type;
            AstExpr *predicate; // Null in a NAMED.
        } refined;
    } as;
};

// Ord a
typedef struct {
    AstName signature;
    AstTypeList arguments;
    Span span;
} AstConstraint;

typedef Vec(AstConstraint) AstContext;

// forall a b. (Ord a, Show b) => T
typedef struct {
    bool has_forall;
    AstNameList variables;
    AstContext context;
    // The binder after `using`, or null. It is also the first parameter of `type`, and every equation of the
    // binding has been given its name as a first pattern.
    AstType *capability;
    AstType *type;
    Span span;
    struct AstExpr *decreasing; // May be null.
} AstScheme;

// Patterns

// `name = pattern`. A pun arrives with its variable filled in.
typedef struct {
    AstName name;
    AstPattern *pattern;
} AstFieldPattern;

typedef enum {
    AST_PATTERN_ERROR,
    AST_PATTERN_WILDCARD,
    AST_PATTERN_VARIABLE,
    AST_PATTERN_LITERAL,
    AST_PATTERN_RANGE,       // 1 ..= 9. `1 ..< 10` arrives as the same.
    AST_PATTERN_CONSTRUCTOR, // Just x. `x : xs` is the constructor named ":" with two arguments.
    AST_PATTERN_RECORD,      // Point { x = 0, y }. Fields may be left out.
    AST_PATTERN_TUPLE,       // (), (a, b)
    AST_PATTERN_LIST,        // [], [a, b]
    AST_PATTERN_AS,          // x@p
    AST_PATTERN_OR,          // (A | B)
    AST_PATTERN_ANNOTATED,   // (p :: T)
    AST_PATTERN_MODE,        // (inout v), (sink v), (unique v): only a whole parameter of a lambda.
} AstPatternKind;

struct AstPattern {
    AstPatternKind kind;
    Span span;
    union {
        AstName variable;
        AstLiteral literal;
        struct {
            AstLiteral first, last; // Two integers or two characters, in order.
        } range;
        struct {
            AstName name;
            AstPatternList arguments;
        } constructor;
        struct {
            AstName name;
            Vec(AstFieldPattern) fields;
        } record;
        AstPatternList items; // TUPLE, LIST, OR
        struct {
            AstName name;
            AstPattern *pattern;
        } named; // AS
        struct {
            AstPattern *pattern;
            AstType *type;
        } annotated;
        struct {
            AstMode mode;
            AstPattern *pattern;
        } mode;
    } as;
};

// Bindings

// `| condition = body`. The conditions of `| a, b` arrive joined by `&&`.
typedef struct {
    AstExpr *condition; // Null for a body without guards, which is then the clause's only one.
    AstExpr *body;
    AstWeight weight; // Of passing, against 1 for falling through.
    Span span;
} AstGuard;

// One equation of a function, or one alternative of a `case`, which has one pattern.
typedef struct {
    AstPatternList patterns;
    Vec(AstGuard) guards; // At least one.
    AstBindingList where;
    AstWeight weight;
    Span span;
} AstClause;

typedef Vec(AstClause) AstClauseList;

typedef enum {
    AST_PIN_NONE,
    AST_PIN_T0,
    AST_PIN_T1,
    AST_PIN_T2,
    AST_PIN_T3,
    AST_PIN_T4A,
    AST_PIN_T4B
} AstPin;

// The words that may follow `let` or `var`.
typedef struct {
    AstFlag unique;
    AstPin pin;
    Span pin_span;
} AstStorage;

// What makes a binding a `proof` or an `assume`. Its signature takes the claim's parameters, each NAMED or
// REFINED, and gives `()`. Where no equations are written, it has one that ignores them and gives `()`.
typedef struct {
    bool assumed;
    AstExpr *
        claim; // Null in an instance that writes only the equations of a law, and may be in a broken binding.
    AstExpr *decreasing, *trigger; // May be null.
} AstProof;

// A name with its signature and its equations, which all have the same number of patterns.
// No two bindings of one list share a name.
struct AstBinding {
    AstName name;          // Its symbol is null where `pattern` is set.
    AstPattern *pattern;   // Null, except in a local `(a, b) = e` or `_ = e`: one clause, no patterns.
    AstScheme *signature;  // May be null.
    AstClauseList clauses; // Empty only for a method of a `signature` that has no default.
    AstProof *proof;       // May be null.
    AstStorage storage;
    AstAttributes attributes;
    bool is_public;
    bool is_upgrade;   // `upgrade Old to New`, as a function of a name that the parser made up.
    bool is_skimmed;   // Its equations may be stand-ins: see skim.h.
    bool broken;       // It did not parse. Its one clause has no patterns and an error for a body.
    Span span;         // Of the equations, or of the signature if there are none.
    Vec(Span) repeats; // Of its name, on each of its later lines.
};

// Expressions

typedef struct {
    AstName name; // `+`, or the `div` in backticks.
    bool is_constructor;
} AstOperator;

// One operand of a chain, with what stands before it.
typedef struct {
    AstOperator op; // Unset in the first link.
    AstFlag minus;
    AstExpr *operand;
} AstLink;

// `name = value`. A pun arrives with its variable filled in.
typedef struct {
    AstName name;
    AstExpr *value;
} AstFieldValue;

typedef Vec(AstFieldValue) AstFieldValueList;

typedef enum {
    AST_STATEMENT_EXPR,
    AST_STATEMENT_LET,       // let bindings
    AST_STATEMENT_BIND,      // pattern <- value
    AST_STATEMENT_VAR,       // var name [:: type] = value
    AST_STATEMENT_LET_ELSE,  // let pattern = value else otherwise
    AST_STATEMENT_GHOST_LET, // Uses `bind`.
    AST_STATEMENT_GHOST_VAR, // Uses `var`.
} AstStatementKind;

typedef struct {
    AstStatementKind kind;
    Span span;
    union {
        AstExpr *expr;
        AstBindingList let;
        struct {
            AstPattern *pattern;
            AstExpr *value;
            AstExpr *otherwise; // Null in a BIND.
        } bind;                 // And LET_ELSE.
        struct {
            AstName name;
            AstType *type; // May be null.
            AstExpr *value;
            AstStorage storage;
        } var;
    } as;
} AstStatement;

typedef enum {
    AST_EXPR_ERROR,
    AST_EXPR_LITERAL,
    AST_EXPR_INTERPOLATION, // "a \{b}": the items are string literals and any other expressions.
    AST_EXPR_VARIABLE,      // x, (+)
    AST_EXPR_CONSTRUCTOR,   // Just, (:)
    AST_EXPR_APPLY,         // f a b
    AST_EXPR_CHAIN,         // a + -b * c, which `ast_resolve_chain` turns into the next two kinds.
    AST_EXPR_BINARY,
    AST_EXPR_NEGATE,
    AST_EXPR_LEFT_SECTION,  // (a +)
    AST_EXPR_RIGHT_SECTION, // (+ b)
    AST_EXPR_LAMBDA,
    AST_EXPR_LET,
    AST_EXPR_IF,
    AST_EXPR_CASE,
    AST_EXPR_DO,
    AST_EXPR_TUPLE,     // (), (a, b)
    AST_EXPR_LIST,      // [], [a, b]
    AST_EXPR_RECORD,    // Point { x = 1 }
    AST_EXPR_UPDATE,    // p { x = 1 }
    AST_EXPR_FIELD,     // p.x
    AST_EXPR_INDEX,     // xs[i]
    AST_EXPR_SLICE,     // xs[a ..< b]
    AST_EXPR_ANNOTATED, // e :: T
    AST_EXPR_INOUT,     // &operand. The parser does not check that this or any other place is one.
    AST_EXPR_BORROW,    // borrow operand
    AST_EXPR_ASSIGN,    // place := value, place += value
    AST_EXPR_WHILE,
    AST_EXPR_FOR,
    AST_EXPR_BREAK,
    AST_EXPR_CONTINUE,
    AST_EXPR_RETURN, // A bare `return` arrives as `return ()`.
    AST_EXPR_TRY,
    AST_EXPR_REGION,
    AST_EXPR_ASM,
    AST_EXPR_INVARIANT, // invariant operand: only among the first statements of a loop.
    AST_EXPR_MATCHES,   // pattern <- value: only among the conditions of a guard.
    AST_EXPR_CRITICAL,  // critical operand, which is a `do` block.
    AST_EXPR_THREADS,   // threads operand, likewise.
    AST_EXPR_SPAWN,     // spawn operand, likewise.
} AstExprKind;

struct AstExpr {
    AstExprKind kind;
    Span span;
    union {
        AstLiteral literal;
        AstName name;      // VARIABLE, CONSTRUCTOR
        AstExprList items; // INTERPOLATION, TUPLE, LIST
        AstExpr *operand;  // NEGATE, INOUT, BORROW, RETURN, TRY, INVARIANT
        struct {
            AstExpr *function;
            AstExprList arguments;
        } apply;
        Vec(AstLink) chain;
        struct {
            AstOperator op;
            AstExpr *left, *right;
        } binary;
        struct {
            AstOperator op;
            AstExpr *operand;
        } section;
        struct {
            AstPatternList parameters;
            AstExpr *body;
        } lambda;
        struct {
            AstBindingList bindings;
            AstExpr *body;
        } let;
        struct {
            AstExpr *condition, *yes;
            AstExpr *no; // May be null.
            // `if #[w] c` arrives as the pair w : 1. Otherwise either weight may be absent.
            AstWeight yes_weight, no_weight;
        } branch; // IF
        struct {
            AstExpr *scrutinee;
            AstClauseList alternatives;
        } match; // CASE
        struct {
            AstPattern *pattern;
            AstExpr *value;
        } matches;
        Vec(AstStatement) statements; // DO. At least one; the last may be of any kind.
        struct {
            AstName name;
            AstFieldValueList fields;
        } record;
        struct {
            AstExpr *record;
            AstFieldValueList fields;
        } update;
        struct {
            AstExpr *record;
            AstName name;
        } field;
        struct {
            AstExpr *collection, *index;
        } index;
        struct {
            AstExpr *collection, *from, *to;
        } slice;
        struct {
            AstExpr *expr;
            AstType *type;
        } annotated;
        struct {
            AstExpr *place, *value;
            AstName op; // The `+` of `+=`. Its symbol is null for `:=`.
        } assign;
        struct {
            AstExpr *condition, *body;
            AstAmount bound;
            AstName bound_name; // Its symbol is null unless a constant gives the bound.
            AstFlag forever;
        } while_loop;
        struct {
            AstPattern *pattern;
            AstExpr *collection, *body;
        } for_loop;
        struct {
            AstName name;
            AstAmount budget;
            AstExpr *body;
        } region;
        struct {
            Text text;
            AstExprList operands;
        } assembly;
    } as;
};

// Declarations

typedef struct {
    AstName name; // Its symbol is null for a positional field.
    AstType *type;
    AstAttributes attributes;
    Span span;
} AstField;

typedef struct {
    AstName name;
    Vec(AstField) fields;
    // Null, except in `Node :: a -> Tree a`. It then is the declared type applied to distinct variables,
    // and the fields have been renamed to use the declaration's own parameters.
    AstType *result;
    Span span;
    AstNameList hidden; // After `forall`.
    AstContext context;
    AstAmount value; // What stands for it in memory; present only if some constructor has `#[value(n)]`.
} AstConstructor;

typedef enum { AST_DATA, AST_RECORD, AST_OPAQUE, AST_ALIAS } AstTypeDeclKind;

typedef struct {
    AstTypeDeclKind kind;
    AstName name;
    AstNameList parameters;
    Vec(AstConstructor) constructors; // A record has one, of its own name.
    AstType *aliased;                 // Null except in an alias.
    AstNameList deriving;             // Already expanded into the module's instances.
    AstAttributes attributes;
    bool is_public, is_unique, is_abstract;
    bool broken; // It did not parse, so constructors or fields may be missing.
    Span span;
} AstTypeDecl;

// a b -> c
typedef struct {
    AstNameList from, to;
} AstDependency;

// signature Eq a => Ord a where ...
typedef struct {
    AstName name;
    AstNameList parameters;
    AstContext context;
    Vec(AstDependency) dependencies;
    AstBindingList methods; // Each has a signature. Its clauses, if any, are the default.
    bool is_public;
    bool broken; // Methods may be missing.
    Span span;
} AstSignatureDecl;

typedef struct {
    AstContext context;
    AstConstraint head;
    AstBindingList methods;
    bool derived; // Its context then constrains every parameter that a field mentions, whatever its kind.
    bool broken;  // Methods may be missing.
    Span span;
} AstInstance;

// foreign import ccall "puts" puts :: T
//
// The definition that an export names is among the module's bindings. It has taken the export's
// attributes, and also its type if it has no signature of its own.
typedef struct {
    AstName convention; // Any word.
    Text symbol;        // The name itself, where no string is written.
    Span symbol_span;
    AstName name;
    AstScheme *signature;
    AstAttributes attributes;
    bool is_public;
    Span span;
} AstForeign;

typedef enum { AST_GLOBAL_REGISTER, AST_GLOBAL_STATIC } AstGlobalKind;

// `register name :: T at address`, or `static var name :: T = value`
typedef struct {
    AstGlobalKind kind;
    AstName name;
    AstType *type;
    AstExpr *value; // A static's first value; a register's address, or the name of a linker's symbol.
    AstAttributes attributes;
    bool is_public;
    Span span;
} AstGlobal;

// rewrite name forall a (x :: T). Ord a => where { match e; replace e; justify e }
//
// A `target rewrite` has a `using` in its head, and the line `require e`.
typedef struct {
    AstName name;
    AstScheme *signature; // As a proof's, without `forall`.
    AstExpr *match, *replace, *justify;
    AstExpr *require; // Null unless it is a `target rewrite`.
    AstAttributes attributes;
    Span span;
} AstRewrite;

typedef enum { AST_INFIX_LEFT, AST_INFIX_RIGHT, AST_INFIX_NONE } AstAssociativity;

typedef struct {
    AstAssociativity associativity;
    uint8_t precedence; // 0 to 9.
} AstFixity;

typedef struct {
    AstName name;
    AstFixity fixity;
} AstFixityDecl;

typedef struct {
    Symbol owner;
    AstName name;
} AstMember;

// import [replaceable] [qualified] A.B [as C] [[hiding] (x, T, (+))]
//
// A list's `T(..)` and `T(A, B)` arrive as `T`: a type brings its constructors, a signature its methods.
typedef struct {
    AstName module; // The whole dotted name is its symbol.
    AstName alias;  // Its symbol may be null.
    bool replaceable, qualified, has_list, hiding;
    AstNameList names;
    Span span;
    bool is_public;         // The module offers what it brings, as if it were its own.
    Vec(AstMember) members; // The `A` and `B` of each `T(A, B)`.
} AstImport;

typedef struct {
    SourceId source;
    AstName name; // The whole dotted name. Its symbol is null where there is no header.
    AstAttributes attributes;
    Vec(AstImport) imports;
    Vec(AstFixityDecl) fixities;
    Vec(AstTypeDecl *) types;
    Vec(AstSignatureDecl *) signatures;
    Vec(AstInstance *) instances;
    Vec(AstForeign *) foreign_imports, foreign_exports;
    Vec(AstGlobal *) globals;
    Vec(AstRewrite *) rewrites;
    Vec(AstContainer *) containers;
    Vec(AstMacro *) macros;
    Map containers_by_name, macros_by_name;
    Map expanded; // To an MacroExpansion, from the source and the offset of the name that the macro stood on.
    const struct Token *expanded_tokens; // Null unless a macro was used.
    bool uses_imported_macros;
    AstBindingList bindings;
    Vec(Span) comments;
    // Something unidentifiable did not parse, so a name that seems undefined, `main` too, may not be.
    bool incomplete;
} AstModule;
