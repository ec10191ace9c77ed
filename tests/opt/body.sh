#!/bin/bash
# Prints one function of Main.cinch as LLVM receives it. Further arguments go to `cinch build`.
set -euo pipefail
cinch build Main.cinch --emit llvm -o - "${@:2}" | sed -n "/^define .*Main\.$1\"\?(/,/^}/p" | grep .
