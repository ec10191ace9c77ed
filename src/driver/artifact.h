// From a root file to the bytes of an output.
//
// Reports: no-main, unsupported-target, not-replaceable.
#pragma once

#include "driver/pipeline.h"
#include "llvm/emit.h"

typedef struct {
    Artifact kind; // Never the default.
    Text bytes;
    Text simd;           // From artifact_add_simd, or empty.
    StringList headers;  // What its C inputs included, but for the system's.
    const char *summary; // Of an image: the flash, RAM and stack that it uses. Otherwise null.
} Product;

// Compiles as far as the artifact that the options name needs. False if it reported an error.
bool artifact_make(Compilation *compilation, Product *product);

// The same, taking what it can from the code cache and adding to it. If nothing has changed, an executable
// for Linux is only linked, and the compilation is left without a program.
bool artifact_make_cached(Compilation *compilation, Product *product);

// Only the assembler can judge `asm`, so a program with its verdicts that has any is compiled, and the code
// discarded. False if it reported an error.
bool artifact_check_assembly(const Compilation *compilation);

// Compiles a baseline Wasm program that dispatches once more, with SIMD. False if it reported an error.
bool artifact_add_simd(const Compilation *compilation, Product *product);

// Compiles to one object, without the user's C inputs. False if it reported an error.
bool artifact_make_object(Compilation *compilation, Text *object);

// How the code of that artifact is generated.
EmitOptions artifact_emit_options(const Compilation *compilation);

// The frames of its machine code. Requires GOAL_COUNTED. False if it reported an error.
bool artifact_frames(const Compilation *compilation, FrameList *frames);

// False if it reported that there is none.
bool require_main(const Compilation *compilation);

// The name that `--emit` takes; null past the last.
const char *artifact_name(Artifact artifact);

// Such as `libSTEM.a`.
const char *artifact_file_name(const Compilation *compilation, Artifact kind, const char *stem);
