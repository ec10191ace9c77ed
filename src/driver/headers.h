// The imports that name a C header. They are checked in every run, so no cache can hide a changed header.
#pragma once

#include "cheader/model.h"
#include "driver/pipeline.h"

// What clang needs to read a header as the target's C compiler would, with those `-I` and `-D` flags.
CHeaderRequest header_request(Arena *arena, const Target *target, StringList c_flags, const char *name);

// An import takes the symbol that its header gives it, which may differ from its name in C.
void headers_check(Compilation *compilation);
