// How the checker tells a probe, or a search for mentions, what it meets. Each function does nothing without
// one.
#pragma once

#include "types/editor/mentions.h"
#include "types/editor/probe.h"
#include "types/infer/infer.h"

struct Probe {
    Checker *checker;
    AstName token;
    const Entity *entity;
    const Local *local;
    const Constructor *record;
    Vec(const Local *) in_scope;
    const Infer *infer; // Of the definition around the token.
    const Type *type;   // Of the smallest thing around it, which has the span `typed`.
    Span typed;
};

// program_declare, for either. Both may be null.
Program *program_declare_probed(Context *context, const Target *target, const AstModule *root,
                                ModuleLoader loader, Probe *probe, Mentions *mentions);

void probe_see_entity(const Checker *checker, const AstName *name, const Entity *entity);
void probe_see_local(const Infer *infer, Span span, const Local *local);
void probe_see_field(const Infer *infer, Span span, const Constructor *record);
void probe_see_scope(const Infer *infer, Span span);

// Once the body's types are filled in.
void probe_see_body(const Infer *infer);

void mention_entity(const Checker *checker, const AstName *name, const Entity *entity);
void mention_local(const Infer *infer, Span span, const Local *local);
void mention_field(const Checker *checker, const DataDecl *data, const AstName *name);
void mention_binding(const Checker *checker, MentionKind kind, const AstBinding *binding, Span declared);
void mention_body(const Infer *infer);
