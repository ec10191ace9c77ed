// Diagnostics, shown to people and to programs.
#pragma once

#include "base/context.h"

enum { DIAGNOSTICS_SHOWN = 100 };

// Sorts by place, and drops repeats (clones of a function share its faults) and the library's warnings.
void diagnostics_tidy(Context *context);

// With source excerpts. Past DIAGNOSTICS_SHOWN errors, or as many others, the rest are only counted.
void diagnostics_text(Buffer *out, const Context *context, bool colour);

// One object a line, as docs/cli.md describes.
void diagnostics_json(Buffer *out, const Context *context);

const char *severity_name(Severity severity);

// The note `unused` is advice for a check that has passed. Elsewhere it would hide what matters.
void diagnostics_forget_unused(Diags *diags);
