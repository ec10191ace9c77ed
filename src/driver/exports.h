// The C symbols of a root module's `pub` functions.
//
// Reports: libc-name.
#pragma once

#include "core/core.h"
#include "driver/options.h"

// Warns of each symbol that would take the place of one of libc's.
void exports_check(const Program *program, const Options *options);

// Takes the symbols away where no C code could call them: in an executable made of Cinch alone.
void exports_settle(CoreProgram *core, const Options *options);

// Whether `pub` gives it a symbol that the C library has too.
bool export_shadows_libc(const Function *function);

// Refuses a `pub` function that would take the place of one that compiled code calls in the C library.
void exports_check_needed(const CoreProgram *core, const Options *options);
