// What the user asked of a compilation.
#pragma once

#include "base/vec.h"
#include "prove/prove.h"
#include "target/board.h"

typedef Vec(const char *) StringList;

// Each kind of output: its name after `--emit`, and what surrounds the source's name in its default file
// name.
#define ARTIFACTS(X)                             \
    X(EXECUTABLE, "exe", "", "")                 \
    X(OBJECT, "obj", "", ".o")                   \
    X(STATIC_LIBRARY, "staticlib", "lib", ".a")  \
    X(SHARED_LIBRARY, "sharedlib", "lib", ".so") \
    X(MODULE, "module", "", ".so")               \
    X(HEADER, "header", "", ".h")                \
    X(CORE, "core", "", ".core")                 \
    X(LLVM, "llvm", "", ".ll")                   \
    X(ASSEMBLY, "asm", "", ".s")                 \
    X(BINARY, "bin", "", ".bin")                 \
    X(HEX, "hex", "", ".hex")

typedef enum {
    ARTIFACT_DEFAULT, // An executable if there is a `main`, and otherwise a library.
#define X(NAME, name, prefix, suffix) ARTIFACT_##NAME,
    ARTIFACTS(X)
#undef X
} Artifact;

typedef struct {
    const char *path;      // The root file.
    bool is_whole_project; // The root was not named, but is the project's.
    const Target *target;
    bool names_target;
    Board board;               // Its target is null unless the output is an image.
    const char *linker_script; // Null for the board's own.
    bool semihosting;
    const char *world; // The WIT file of a component, or null.
    Artifact artifact;
    const char *output, *depfile; // Either may be null.
    StringList link_inputs;       // C files, objects, libraries and `-l` and `-L` flags, in order.
    StringList libraries;         // A project's `-l` and `-L` flags, which only a final link takes.
    StringList c_flags;           // `-I` and `-D`, from the command line.
    int optimisation;             // 0 or 2.
    bool for_size;                // Beside an `optimisation` of 2.
    bool debug_info, verify, freestanding, warn_could_pack;
    bool keeps_no_cache;
    bool is_tried;          // It is built only to be run or tested, so its traps print a backtrace.
    bool examines_standard; // Every standard module is checked and proved, as if it were the user's.

    bool has_monomorph_budget, no_monomorphise;
    uint32_t monomorph_budget;
    bool record_profile, pgo;
    double hot_threshold; // The share of a profile's cost that its hot functions hold.

    // For the compiler's own tests.
    bool verify_core;      // Run Core's verifier after every pass.
    Encoding encoding;     // The only one that the prover tries.
    const char *hint_seed; // Unless it is null, the number that scramble_hints is given.
} Options;

static inline bool options_have_no_heap(const Options *options) {
    return options->freestanding || (options->board.target && !options->board.heap);
}
