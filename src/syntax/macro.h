// Attribute macros, as they are declared.
//
// A template is ordinary Cinch, and is parsed where it is declared. It is kept as tokens, and a use of the
// macro is expanded among the module's tokens before those are parsed: see expand.h.
#pragma once

#include "syntax/ast.h"
#include "syntax/token.h"

typedef enum { PARAMETER_INT, PARAMETER_STRING, PARAMETER_NAME } MacroParameterKind;

typedef struct {
    AstName name;
    MacroParameterKind kind;
    const Token *fallback; // Its default; may be null.
} MacroParameter;

// Each side is a literal or a parameter.
typedef struct {
    Token left, op, right;
} MacroComparison;

typedef Vec(MacroComparison) MacroConjunction;

typedef enum { MACRO_REQUIRE, MACRO_ADD, MACRO_REWRITE, MACRO_WRAP, MACRO_EMIT } MacroStepKind;

// A `consume` is a rewrite to nothing.
typedef struct {
    MacroStepKind kind;
    Span span;
    TokenRun template;
    uint32_t column; // That of the template which becomes the column of the module's declarations.
    Vec(MacroConjunction) alternatives; // Of a requirement: all the comparisons of any one must hold.
    Text message;                       // Its bytes may be null.
    const char *attribute;              // What is rewritten.
    AstNameList binders;                // For its arguments. Without any, it may have any.
} MacroStep;

struct AstMacro {
    const char *name;
    Span name_span, span;
    const AstModule *home;
    Vec(MacroParameter) parameters;
    bool is_for_types;
    Symbol subject; // What the templates call the declaration; may be null.
    Vec(MacroStep) steps;
    Map introduced; // The top-level names that its templates declare.
    bool is_public, is_repeatable;
    bool broken; // It has an error, so a use of it does nothing.
};

// Null if the module declares none of that name.
const AstMacro *macro_declared(Symbols *symbols, const AstModule *module, const char *name);

const char *parameter_kind_name(MacroParameterKind kind);
bool parameter_admits(MacroParameterKind kind, const Token *value);
