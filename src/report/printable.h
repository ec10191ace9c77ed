// Users' text, made safe to show on a terminal.
//
// A tab becomes spaces. A control character, a change of writing direction or a byte that is not UTF-8
// becomes a visible sign, so that no text can move the cursor or hide what stands beside it.
#pragma once

#include "base/text.h"

// Returns the columns that it takes. With a null `out` it only measures.
size_t printable_append(Buffer *out, Text text);

const char *printable(Arena *arena, const char *text);
