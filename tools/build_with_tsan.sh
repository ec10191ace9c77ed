#!/usr/bin/env bash
# Builds a program and its runtime under ThreadSanitizer: build_with_tsan.sh FILE OUTPUT [FLAGS OF CINCH BUILD]
set -euo pipefail
file=$1 output=$2
shift 2

instrument() { sed -E 's/^(attributes #[0-9]+ = \{)/\1 sanitize_thread/; s/musttail call/tail call/'; }

cinch build "$file" --emit llvm -o - "$@" | instrument > "$output.ll"
llvm-dis-22 "$(dirname "$0")/../build/runtime/x86-64.bc" -o - | instrument > "$output-runtime.ll"
# It cannot see the lock that the C library holds on a stream.
cat > "$output-streams.c" <<'END'
#include <sanitizer/tsan_interface.h>
#include <stdio.h>
void __real_flockfile(FILE *), __real_funlockfile(FILE *);
void __wrap_flockfile(FILE *file) { __real_flockfile(file), __tsan_acquire(file); }
void __wrap_funlockfile(FILE *file) { __tsan_release(file), __real_funlockfile(file); }
END
clang-22 -w -fsanitize=thread "$output.ll" "$output-runtime.ll" "$output-streams.c" \
    -Wl,--wrap=flockfile,--wrap=funlockfile -lm -o "$output"
