// Linking: the program's objects and the user's C files, objects and libraries, put together by the
// toolchain.
//
// Reports: c-error, c-warning, undefined-symbol, duplicate-symbol, missing-library, link-error.
#pragma once

#include "driver/pipeline.h"
#include "llvm/emit.h"

// `artifact` is an executable, an object or a library. False if it reported an error, or if it added to
// `learnt`: then the objects must be made again with that. `headers` gains the files that the C inputs
// included.
bool link_program(const Compilation *compilation, Artifact artifact, TextList objects, FreerResults *learnt,
                  Text *linked, StringList *headers);

// Links an executable for Linux when nothing has been compiled. A failure then cannot be put in the program's
// terms: it returns false, perhaps without an error.
bool link_cached(const Compilation *compilation, TextList objects, Text *linked, StringList *headers);

// Links an image by `script`, unless the user has given one. With `guards_stack`, it makes the memory below
// its stack read-only as it starts. Nothing is measured.
bool link_image(const Compilation *compilation, TextList objects, Text script, bool guards_stack,
                Text *linked, StringList *headers);

bool is_c_source(const char *path);

// Says in the program's terms why the linker, which printed `log`, failed. Always reports an error.
void link_explain(const Compilation *compilation, const char *log);

// Adds what the linker's `log` says that functions named by `produce` return. False if it says nothing new.
bool link_learn_results(const Compilation *compilation, const char *log, FreerResults *learnt);
