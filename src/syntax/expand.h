// Expanding attribute macros: from a module's tokens to tokens that use none.
//
// A silent first parse finds the declarations. A token that comes from a template keeps its place in the
// macro's file, under a source of that expansion's own (see MacroExpansion). That one fact gives provenance
// and hygiene: a name sees only the locals of its own source, and means at the top level what it does beside
// the macro. A function that is wrapped keeps its equations under a new name, so they are never in a
// template's scope, and a `return` in them comes back to the wrapper.
//
// Reports: macro-limit, and attribute-argument, misplaced-attribute, duplicate-attribute, ambiguous-name and
//          private-name for the uses of macros.
#pragma once

#include "syntax/parse.h"
#include "syntax/token.h"

enum { MACRO_MAX_DEPTH = 64, MACRO_MAX_TOKENS = 2000000 };

// Returns the same tokens if no attribute among them could be a macro. Fills in the module's `expanded` and
// `expanded_tokens`.
const Token *expand_macros(Context *context, Arena *scratch, AstModule *module, const Token *tokens,
                           MacroHost host);

typedef struct {
    // How to write a name that comes from a template; null for as it is. It is contested if another author
    // uses it in the same declaration.
    const char *(*spell)(void *user, const Token *name, bool is_contested);
    void *user;
    Buffer *preface; // Lines to go before the imports, once every name has been spelt.
} Speller;

// The module's `expanded_tokens` as text, without comments.
Text tokens_text(Context *context, const AstModule *module, Speller speller);
