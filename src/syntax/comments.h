// Doc comments: the `--` lines directly above a declaration or its attributes, and those that open a file.
#pragma once

#include "base/source.h"

// Of the declaration whose first line holds the start of `span`: Markdown without the dashes, or empty.
Text comment_above(Arena *arena, const Sources *sources, Span span);

// The same of a module. A comment that touches the first declaration is that declaration's.
Text comment_of_module(Arena *arena, const Sources *sources, SourceId source);
