// What the files that expand macros share.
#pragma once

#include "syntax/expand.h"
#include "syntax/grammar.h"
#include "syntax/macro.h"

typedef Vec(Token) TokenList;

typedef struct {
    Context *context;
    Arena *arena; // Ends with the parse.
    MacroHost host;
    AstModule *module;
    const AstModule *draft; // The first parse of the module.
    Map macros;             // From the source of an expansion to its macro.
    uint32_t column;        // Of the module's declarations.
    uint32_t marks;         // How many numbers have been taken to make names unique.
    int64_t tokens_left;
    bool has_given_up;
} Expander;

typedef struct {
    Token name;     // Made up, until the wrapper is written.
    Symbol written; // What the first equation calls it. May be null.
    AstMode mode;   // AST_MODE_INOUT, or AST_MODE_BORROW for a `Ref`; anything else is passed plainly.
} WrapperParameter;

// The function or the type that macros stand on.
typedef struct {
    Token name;
    WrittenAttributes attributes; // Those about the whole of it.
    const Declaration *head;      // The signature, or the type. May be null.
    Vec(const Declaration *) equations;
    Vec(WrapperParameter) parameters;
    Vec(TokenList) wrappers; // Their bodies, the innermost first.
    Vec(Symbol) inner_names; // Of the equations, and then of each wrapper but the last.
    TokenList emitted;
    Map written;  // The names of the attributes that it has had.
    Map applied;  // From a macro to the attribute that first used it.
    Map consumed; // From the name of an attribute to the macro that took it.
} MacroSubject;

typedef struct {
    Symbol name;
    TokenRun value;
} MacroArgument;

// One use of a macro.
typedef struct {
    Expander *expander;
    const AstMacro *macro;
    WrittenAttribute attribute;
    MacroSubject *subject;
    Vec(MacroArgument) arguments;
    SourceId source; // For the tokens of its templates.
    uint32_t mark;
} MacroUse;

// expand_use.c

// Null if the name is no macro's. Where it is ambiguous or private, that is reported and the macro is broken.
const AstMacro *find_macro(Expander *expander, const char *name, Span span);

// Each reports what is wrong, and returns false.
bool bind_arguments(MacroUse *use);
bool meets_requirement(const MacroUse *use, const MacroStep *step);

const MacroArgument *find_argument(const MacroUse *use, Symbol name);

// expand_template.c

// `name'N`.
Symbol marked_name(const Expander *expander, Symbol name, uint32_t mark);

// A token without text of its own, at the place of `near`.
Token token_near(Token near, TokenKind kind, Symbol symbol);

// The name as an expression or before `::`, where an operator needs parentheses.
void append_name(const Expander *expander, TokenList *out, Token name);

void instantiate(const MacroUse *use, const MacroStep *step, TokenList *out);

// expand_subject.c

// Takes the declarations that belong with `first`. Returns the one after them.
const Declaration *subject_gather(Expander *expander, MacroSubject *subject, const Declaration *first,
                                  const Declaration *end);

// Adds a layer around the function. Its body is then the caller's to fill in. Null after a report.
TokenList *subject_wrap(const MacroUse *use, const MacroStep *step);

void subject_write(const Expander *expander, const MacroSubject *subject, TokenList *out);
void append_run(const Expander *expander, TokenList *out, TokenRun run);
