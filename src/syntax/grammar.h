// The rules that the parts of the parser call in one another. Each is written above its definition.
#pragma once

#include "syntax/attribute_table.h"
#include "syntax/parser.h"

// parse_attribute.c
const char *parse_attribute_name(Parser *p);
WrittenAttributes parse_attributes(Parser *p);

// The same where they start an item of a block, and so may have a line to themselves.
WrittenAttributes parse_leading_attributes(Parser *p);
AstAttributes decode_attributes(Parser *p, WrittenAttributes written, AttributePlace place);

// The token after any attributes that start at `token`.
const Token *skip_attributes(const Token *token);

// parse_type.c
AstType *parse_type(Parser *p);
AstType *parse_type_atom(Parser *p);
bool at_type_atom(const Parser *p);
bool at_binder(const Parser *p);
bool at_using(const Parser *p);
void parse_using(Parser *p, AstScheme *scheme);
AstScheme *parse_scheme(Parser *p);

// The start of a scheme, which the caller completes.
AstScheme *parse_forall(Parser *p);

// Adds the type that stood before a `=>`.
void add_constraints(Parser *p, AstContext *context, AstType *type);

// [context "=>"] constraint
AstConstraint parse_head(Parser *p, AstContext *context);

// parse_pattern.c
AstPattern *parse_pattern(Parser *p);
AstPattern *parse_pattern_atom(Parser *p);
AstPattern *parse_lambda_parameter(Parser *p);
bool at_pattern_atom(const Parser *p);
AstPattern *variable_pattern(Parser *p, AstName name);

// The pattern, with its type if ":: type" follows.
AstPattern *parse_pattern_annotation(Parser *p, AstPattern *pattern);

// parse_expr.c
AstExpr *parse_expr(Parser *p);
AstExpr *parse_application(Parser *p);
AstExprList parse_call_arguments(Parser *p);
bool starts_atom(TokenKind kind);
bool at_expr(const Parser *p);
bool at_operator(const Parser *p);
AstOperator parse_operator(Parser *p);
AstExpr *ast_expr_new(Parser *p, AstExprKind kind, const Token *start);
AstExpr *name_expr(Parser *p, AstName name, bool is_constructor);

// A variable that no source can spell, for a form that is written out as others. `word` starts with a digit.
AstName made_up_variable(Parser *p, const char *word, Span span);

// Stretches the expression's span to the last token taken.
AstExpr *ast_expr_finish(Parser *p, AstExpr *expr);

// parse_control.c
// An operand that starts with a keyword, or null if there is none here.
AstExpr *parse_keyword_expr(Parser *p);
AstExpr *parse_lambda(Parser *p);

// A weight that stands against an implicit 1, as in a condition or a guard. `remedy` ends the warning
// about one that changes nothing; null where the 1 is overridden.
AstWeight decode_pair_weight(Parser *p, WrittenAttributes written, const char *remedy);

// parse_statement.c
AstExpr *parse_do(Parser *p);
AstExpr *parse_loop_body(Parser *p);

// Whether `pattern <-` starts at `token`.
bool starts_bind(const Parser *p, const Token *token);

// parse_binding.c
typedef enum { SCOPE_MODULE, SCOPE_SIGNATURE, SCOPE_INSTANCE, SCOPE_LET, SCOPE_WHERE } BindingScope;
typedef enum { PART_SIGNATURE, PART_EQUATION, PART_PATTERN, PART_EXPORT, PART_BROKEN } BindingPartKind;

// One line's contribution to a binding.
typedef struct {
    BindingPartKind kind;
    AstName name;        // Unset in a PART_PATTERN, and in a PART_BROKEN that failed before it.
    AstPattern *pattern; // PART_PATTERN
    AstScheme *signature;
    AstProof *proof; // Null unless the line starts with `proof` or `assume`.
    AstClause clause;
    WrittenAttributes attributes;        // Before the line.
    WrittenAttributes clause_attributes; // Between the name and the patterns.
    AstStorage storage;
    bool is_public, is_upgrade;
} BindingPart;

typedef Vec(BindingPart) BindingParts;

// What may stand before any declaration.
typedef struct {
    const Token *start;
    WrittenAttributes attributes;
    AstFlag public;
} Preamble;

Preamble parse_preamble(Parser *p);
void refuse_public(Parser *p, const Preamble *preamble, const char *what, const char *help);

// Appends a signature or an equation. In a block that recovers, one that fails is PART_BROKEN.
void parse_binding_part(Parser *p, const Block *block, BindingScope scope, const Preamble *preamble,
                        BindingParts *parts);
AstBindingList parse_local_bindings(Parser *p, BindingScope scope);
AstClause parse_alternative(Parser *p);
AstStorage parse_storage(Parser *p);
bool at_storage(const Parser *p, uint32_t distance);

// group.c
AstBindingList group_bindings(Parser *p, BindingParts parts, BindingScope scope);

// parse_data.c
void parse_type_declaration(Parser *p, const Block *block, const Preamble *preamble);

// parse_proof.c
AstScheme *parse_claim(Parser *p, AstProof *proof);
bool at_proof_option(const Parser *p);
void parse_rewrite(Parser *p, const Block *block, const Preamble *preamble);

// parse_container.c
bool at_container(const Parser *p);
void parse_container(Parser *p, const Block *block, const Preamble *preamble);

// parse_macro.c
bool at_macro(const Parser *p);
void parse_macro(Parser *p, const Block *block, const Preamble *preamble);

// parse_declaration.c
typedef enum {
    DECLARATION_OTHER,
    DECLARATION_SIGNATURE,
    DECLARATION_EQUATION,
    DECLARATION_TYPE
} DeclarationKind;

// One item of a module, as macros see it.
typedef struct {
    DeclarationKind kind;
    const Token *start, *body, *end; // `body` follows the attributes.
    WrittenAttributes attributes;
    AstName name;
    bool is_public;
    const AstScheme *signature;
    AstPatternList patterns;
} Declaration;

struct Declarations {
    Vec(Declaration) list;
};

void parse_declaration(Parser *p, const Block *block, BindingParts *parts);
void parse_declarations(Parser *p);

// parse_quantifier.c

bool at_quantifier(const Parser *p);
AstExpr *parse_quantifier(Parser *p);
