// What an editor asks about one place in a module: what the name there means, and what else could stand
// there.
//
// The checker is run with the place in mind, and notes what it meets there. So the answers hold for a program
// with errors too, and a check without a probe pays nothing.
#pragma once

#include "types/program.h"

typedef enum {
    MEANING_NONE,
    MEANING_FUNCTION,
    MEANING_LOCAL,
    MEANING_CONSTRUCTOR,
    MEANING_FIELD,
    MEANING_TYPE,
    MEANING_SIGNATURE,
    MEANING_MODULE,
} MeaningKind;

typedef struct {
    MeaningKind kind;
    const char *name;
    const char *declaration; // As Cinch, such as `length :: List a -> Int`. May be null.
    Span declared;           // Nowhere for what is built in.
    const DataDecl *data;    // Of a type; otherwise null.
} Meaning;

typedef Vec(Meaning) MeaningList;
typedef struct Probe Probe;

// Declares the program, and checks as much as it takes to know about `token`, which is in the root.
Probe *probe_run(Context *context, const Target *target, const AstModule *root, ModuleLoader loader,
                 AstName token);

Program *probe_program(const Probe *probe);
Meaning probe_meaning(const Probe *probe);

// The type of the smallest expression or pattern around the token, and its span. Null if there is none.
const char *probe_type(const Probe *probe, Span *span);

// The fields that could stand in place of the token. Empty unless it is a field of a known record.
MeaningList probe_fields(const Probe *probe);

// The names that could, with its qualifier. Locals are among them only if the token is an unknown name.
MeaningList probe_names(const Probe *probe);
