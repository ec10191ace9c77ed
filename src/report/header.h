// The C header of a library: its exported functions, the types that they use and the root module's `pub`
// types that have a C layout. Static assertions make the C compiler check each size, alignment and offset.
//
// A name that C or C++ reserves, or that is taken, gains an underscore.
//
// Requires: a program without errors.
#pragma once

#include "types/program.h"

void header_write(Buffer *out, const Program *program);
