// Parsing: from a module's text to its syntax tree.
//
// Any bytes are acceptable input. After a syntax error the parser resumes at the next declaration,
// so one run reports the faults of every definition.
//
// Ensures: attributes are validated, equations are grouped into bindings, macros, containers and `deriving`
// are expanded,
//          and the tree is at most SYNTAX_MAX_NESTING deep, not counting operator chains.
// Reports: the codes in docs/diagnostics/syntax.md.
#pragma once

#include "base/context.h"
#include "syntax/ast.h"

enum { SYNTAX_MAX_NESTING = 1000, SYNTAX_MAX_CHAIN = 1000000 };

// Gives a module that `importer` imports, for its macros; or null. Only the header and the imports of
// `importer` can be relied on.
typedef struct {
    void *user;
    const AstModule *(*load)(void *user, const AstModule *importer, Symbol name);
} MacroHost;

// Never null.
AstModule *parse_module_with(Context *context, const Source *source, MacroHost host);

// The same for a module that imports no macro.
AstModule *parse_module(Context *context, const Source *source);

// Of a text that is one expression. Never null.
AstExpr *parse_expression(Context *context, const Source *source);

typedef AstFixity AstFixityLookup(void *state, const AstOperator *op);

// Turns an AST_EXPR_CHAIN into a tree of AST_EXPR_BINARY and AST_EXPR_NEGATE, in linear time and
// constant stack. Operands are left as they are, so one in parentheses may be another chain.
// Operators that cannot be mixed are reported (fixity-conflict), and the result is an error node.
AstExpr *ast_resolve_chain(Context *context, const AstExpr *chain, AstFixityLookup *lookup, void *state);
