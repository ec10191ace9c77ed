// The note `unused`: a variable, an import or a private definition that nothing names.
#pragma once

#include "types/infer/infer.h"

// Records that `name`, in `module`, means `entity`, which it found in `source`.
void unused_see_name(Checker *checker, const Module *module, const AstName *name, const Entity *entity,
                     const Module *source);

void unused_report_locals(const Infer *infer);

// Requires that all of the module has been checked.
void unused_report_module(Checker *checker, const Module *module);
