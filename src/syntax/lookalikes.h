// Text that is legal, but that its writer may well read otherwise than the lexer does.
//
// Reports: tab-width and leading-zero.
#pragma once

#include "syntax/token.h"

void lookalikes_check(Diags *diags, Arena *scratch, const Source *source, const Token *tokens);
