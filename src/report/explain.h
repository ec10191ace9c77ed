// The long explanation of each diagnostic code: its entry in docs/diagnostics, which is embedded.
//
// An entry is headed by its codes, each in backquotes. Its last example is right, and those before it wrong.
#pragma once

#include "base/text.h"
#include "base/vec.h"

typedef struct {
    const char *code;
    const char *topic; // The title of its page.
    Text entry;        // Markdown, without the heading.
} Explained;

typedef Vec(Explained) ExplainedList;

// In the order of the pages.
ExplainedList explanations_list(Arena *arena);

// As plain text, without what only the tests need.
void explanation_write(Buffer *out, const Explained *explained);
