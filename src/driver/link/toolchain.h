// The programs that compile C, link and run for a target.
//
// For this machine's own architecture they are the system's `cc` and `ar`. For another they are clang and
// lld, with Debian's cross libraries, which CINCH_SYSROOT may place under another root.
//
// Reports: missing-toolchain.
#pragma once

#include "driver/options.h"

// The start of a command that compiles C, or that links.
StringList toolchain_compiler(Arena *arena, const Target *target);
StringList toolchain_linker(Arena *arena, const Target *target, Artifact artifact);
const char *toolchain_archiver(const Target *target);

// What runs an executable, given its path and its arguments. Empty where it runs by itself. One for a
// board takes the arguments into itself.
StringList toolchain_launcher(Arena *arena, const Target *target, StringList *arguments);

// For a bare target: the archive of gcc's helpers, such as long division; and the folder of the C library,
// which only a program that calls it needs. Each is null if it is not installed.
const char *toolchain_helpers(Arena *arena, const Target *target);
const char *toolchain_bare_libc(Arena *arena, const Target *target);
const char *toolchain_bare_libc_package(const Target *target);

// Each is false if it reported packages that are missing.
bool toolchain_can_link(Diags *diags, const Target *target);
bool toolchain_can_launch(Diags *diags, const Target *target);

// The script that runs the best of a Wasm program's modules, which lie beside it. Either name may be null.
Text toolchain_loader(Arena *arena, const char *baseline, const char *simd);
