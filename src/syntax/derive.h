// `deriving`: the instances that a type's shape decides, written out as Cinch for the parser to read.
#pragma once

#include "base/context.h"
#include "syntax/ast.h"

// The source of `instance signature type`. Empty, after a report, if it cannot be derived.
// Reports: cannot-derive.
Text derive_instance(Arena *arena, Diags *diags, const AstTypeDecl *type, AstName signature);
