// What the logic must not look into, if it is to stay consistent.
//
// A quantifier turns a body that fails, or never ends, into False. So a statement that reaches itself through
// one could say "I am false". Recursion cannot do that, since it is unfolded only where it ends. These are
// the other two ways for a statement to reach itself.
#pragma once

#include "prove/callable.h"

// Whether the predicate of a parameter or a field holds a quantifier, and its own truth is among what decides
// it.
bool predicate_is_circular(Callables *all, Callable *predicate);

// Whether the field may hold a function that takes the field's own data type, and so can be given itself.
bool field_applies_itself(Callables *all, const Type *type, uint32_t tag, uint32_t field);
