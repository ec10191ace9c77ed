// Code generation: counted Core to LLVM IR, and from there to machine code.
//
// An object is whole in itself. It holds the parts of the runtime that it uses, as local symbols, and needs
// only libc and libm; a freestanding one needs only `cinch_trap` and C's four `mem` functions. Its global
// symbols are `main`, if the program has one, and each function's `export_symbol`. It is
// position-independent.
//
// Requires: STAGE_COUNTED, and check_freestanding where it applies.
// Ensures:  the same program and options give the same bytes.
// Reports:  type-too-large, opaque-value, invalid-asm, unsupported-target.
#pragma once

#include "base/timings.h"
#include "core/core.h"

typedef enum {
    EMIT_OBJECT,
    EMIT_ASSEMBLY,
    EMIT_LLVM, // As LLVM receives it: before its optimiser, and without the runtime.
} EmitFormat;

// A C function that `produce` names and that returns something. Wasm lets it be called only as what it is.
typedef struct {
    Symbol name;
    bool is_float;
    uint32_t bits;
} FreerResult;

typedef Vec(FreerResult) FreerResults;

// Objects by the keys of their units. The zero value keeps nothing.
typedef struct {
    void *user;
    bool (*find)(const void *user, Arena *arena, const char *key, Text *code); // Called on any thread.
    void (*keep)(void *user, const char *key, Text code,
                 bool is_new); // For each unit in turn, on the caller's.
} UnitCache;

typedef struct {
    EmitFormat format;
    bool optimise;
    bool debug_info;
    bool verify; // Keep a ledger of allocations, and poison what is freed.
    bool freestanding;
    bool is_image;    // For a board: it gets a vector table, and the start-up code of the runtime.
    bool semihosting; // Of an image.
    bool has_no_heap; // It is freestanding, or its board has none.
    bool for_size;
    bool check_ir;       // Run LLVM's verifier.
    bool shared_library; // It may be linked into one even though it has a `main`.
    // The result is to be linked at once, so a large program may become several objects with hidden symbols.
    bool may_split;
    bool links_runtime; // With `may_split`: the last object is the whole runtime, ready compiled.
    Text manifest;      // Unless it is empty, it becomes MANIFEST_SECTION, which is not loaded into memory.
    FreerResults freer_results;
    UnitCache cache;  // Only for objects.
    Timings *timings; // May be null.
} EmitOptions;

#define MANIFEST_SECTION ".cinch.manifest"

typedef Vec(Text) TextList;

// Appends one output, or under `may_split` perhaps several, in the context's arena. False if it reported an
// error.
bool emit_program(const CoreProgram *program, EmitOptions options, TextList *outputs);

// The last object under `links_runtime`; or, for a bare target, the one that an image needs beside its own.
Text emit_runtime_object(const Target *target, bool verify);

// Beside that, on Linux, it makes a trap print a backtrace.
Text emit_backtrace_object(const Target *target);

typedef struct {
    uint32_t callee; // An index of the FrameList.
    bool is_tail;    // The caller's frame is gone by then.
} FrameCall;

// A function of the machine code: one of the program's that was not wholly inlined, a helper, or the
// runtime's.
typedef struct {
    const char
        *name; // Its symbol. An export's leads to the function of its Core name, unless that is inlined.
    uint64_t
        bytes; // The most that it takes itself, with its return address and what it uses of the red zone.
    bool is_external; // Its code is not the compiler's, so nothing else is known of it.
    bool is_dynamic;  // It holds assembly, which may take more.
    bool calls_indirectly;
    bool is_trap; // It reports a trap, and never returns.
    Vec(FrameCall) calls;
} Frame;

typedef Vec(Frame) FrameList;

// The frames of the code that emit_program would make, whatever the format. False if it reported an error.
bool emit_frames(const CoreProgram *program, EmitOptions options, FrameList *frames);

// Equal where compiled code can share one runtime.
uint64_t emit_runtime_identity(const Target *target, bool verify);
