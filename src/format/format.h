// The formatter. The author chooses where lines end, and it chooses all other white space.
//
// It changes no token and no comment, and it parses its own result to see that the tree is the same.
//
// Reports: the parser's codes, and cannot-format.
#pragma once

#include "base/context.h"

// False if it reported an error.
bool format_source(Context *context, const Source *source, Text *formatted);
