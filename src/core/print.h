// Core as text, for `--emit core` and for tests. The form is for people, and nothing reads it back.
#pragma once

#include "core/core.h"

// Every function that has been given a body, and every foreign one.
void core_print_program(Buffer *out, const CoreProgram *program);
void core_print_function(Buffer *out, const CoreProgram *program, const Function *function);

const char *op_name(Op op);
