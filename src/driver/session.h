// A session of the REPL: a loaded file, and the definitions that have been entered since.
//
// It holds text alone. Each input is compiled afresh, with all of that merged into one module in which a
// later definition replaces an earlier one. So a file's private names are in scope, and a saved file takes
// effect at once.
#pragma once

#include "driver/pipeline.h"

typedef struct {
    const char *file; // May be null.
    StringList definitions;
} Session;

typedef enum {
    INPUT_DEFINITIONS,
    INPUT_EXPRESSION,
    INPUT_STATEMENT, // It binds a pattern or a variable, which only a `do` block could keep.
} InputKind;

typedef struct {
    InputKind kind; // Where it has a syntax error, that of the reading which gets further.
    const char *text;
    bool is_unfinished; // Its syntax calls for more lines.
    const char *bound;  // The `x` of `x <- expression`, which is blanked in `text`; or null.
} Input;

Input input_read(Arena *arena, const char *text);

// Whether a `"""` is still open, so that the next line belongs to it whatever it holds.
bool input_ends_within_text(const char *text);

typedef struct {
    SourceId input; // The newest text: the input's, or without one the file's.
    SourceId root;  // The module that the compiler wrote, whose `main` runs the expression.
    const AstModule *merged;
} SessionSources;

// Opens the compilation's loader on the session and the input, which may be null. An expression's value is
// given to `sink`, which is the text of a function. Returns an `errno` value if the file cannot be read.
int session_open(Compilation *compilation, const Session *session, const Input *input, const char *sink,
                 SessionSources *sources);

// That of the expression, once types are checked.
Scheme session_expression_type(const Compilation *compilation);

// Null if what `show` gives for this type can be entered again, as the same value. Otherwise the part for
// which it cannot.
const Type *session_unwritable_part(const Program *program, const Type *type);
