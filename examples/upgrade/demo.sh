#!/usr/bin/env bash
# Upgrades a running counter service without losing its count, and shows bad upgrades being refused.
set -euo pipefail

sources=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cinch build "$sources/Main.cinch" -o service
coproc service { ./service; }

# Sends a request, and stops unless the answer holds the expected text.
ask() {
  local answer
  echo "$1" >&"${service[1]}"
  read -r -t 60 answer <&"${service[0]}"
  printf '%-18s %s\n' "$1" "$answer"
  [[ $answer == *"$2"* ]]
}

ask "hit ada" 1
ask "hit brian" 2
ask report "version 1: 2 hits"

cinch build "$sources/v2/Counter.cinch" --emit module -o v2.so
head -c 4096 v2.so > cut.so
ask "upgrade cut.so" "damaged or cut short"
ask "upgrade v2.so" upgraded
ask "hit guest" 3
ask report "version 2: 3 hits, 1 by guests"

cinch build "$sources/bad/Counter.cinch" --emit module -o bad.so
ask "upgrade bad.so" "refused: the type of"
ask "hit ken" 4
ask report "version 2: 4 hits, 1 by guests"
