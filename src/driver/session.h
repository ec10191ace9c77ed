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
    INPUT_STATEMENT, // It binds a value that only a `do` block could keep.
} InputKind;

typedef struct {
    InputKind kind; // Where it has a syntax error, that of the reading which gets further.
    const char *text;
    bool is_unfinished; // Its syntax calls for more lines.
} Input;

Input input_read(Arena *arena, const char *text);

typedef struct {
    SourceId input; // The newest text: the input's, or without one the file's.
    SourceId root;  // The module that the compiler wrote, whose `main` runs the expression.
} SessionSources;

// Opens the compilation's loader on the session and the input, which may be null. An expression's value is
// printed if `prints` is set. Returns an `errno` value if the file cannot be read, and otherwise 0.
int session_open(Compilation *compilation, const Session *session, const Input *input, bool prints,
                 SessionSources *sources);

// That of the expression, once types are checked.
Scheme session_expression_type(const Compilation *compilation);
