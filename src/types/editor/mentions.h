// What an editor asks about a whole program: where a name stands, and what it means there.
//
// The checker notes each name that it resolves or binds, so no second set of scoping rules can disagree with
// it. A check that nobody asked this of pays nothing.
#pragma once

#include "types/program.h"

typedef enum { MENTION_GLOBAL, MENTION_LOCAL, MENTION_FIELD } MentionKind;

typedef struct {
    MentionKind kind;
    Symbol symbol;
    Span span;     // Of the name alone if it is written; otherwise of what the compiler made it for.
    Span declared; // Its start tells one meaning from another. Nowhere for what is built in.
    bool is_written;
    bool is_declaring;   // In a signature, an equation or a binding.
    const char *fixture; // Null, or why this meaning cannot do without its name.
} Mention;

typedef Vec(Mention) MentionList;

typedef struct {
    Span name;
    const char *type;
} Inferred;

typedef Vec(Inferred) InferredList;

typedef struct Mentions {
    Program *program;
    Symbol symbols[2];     // Only these are noted. The second may be null.
    MentionList found;     // In no order, and with repeats.
    InferredList inferred; // Noted instead, if there are no symbols.
} Mentions;

Mentions *mentions_declare(Context *context, const Target *target, const AstModule *root, ModuleLoader loader,
                           Symbol first, Symbol second);

// Checks those parts of a module that overlap `within` and may hold one of the symbols.
void mentions_check(Mentions *mentions, const Module *module, Span within);

// Checks the definitions that overlap `within`, and gives the variables there whose types are not written.
InferredList mentions_infer(Mentions *mentions, Span within);
