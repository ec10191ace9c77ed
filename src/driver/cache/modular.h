// Whether a specialised program can be judged one module at a time.
//
// A verdict of the stages after specialising may rest on any body that the program reaches. The exception is
// a modular program: one that only computes values and calls functions, so that nothing passes between two
// functions but arguments and a result. Where those are plain data, the callee is sealed, and its body cannot
// matter to its caller's verdicts.
//
// This says what is harmless, never what is not. So whatever the language gains makes a program be judged
// whole, until it is added here. An analysis that follows a value of a modular program into a sealed body, or
// that searches every body, notes that in Program.reads, and then the program is judged whole too.
#pragma once

#include "core/core.h"
#include "core/traits.h"
#include "prove/prove.h"

bool definition_is_sealed(Traits *traits, const Definition *definition);

// It asks only about each function by itself, so a program is modular if each of its parts is.
//
// Requires: STAGE_SPECIALISED.
bool program_is_modular(Traits *traits, const CoreProgram *program, const Proofs *proofs);
