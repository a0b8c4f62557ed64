#!/usr/bin/env bash
# Runs a test binary under valgrind. It runs a copy with no debug information, because Debian 12's
# valgrind cannot read the DWARF 5 in MLIR's libraries.
set -euo pipefail

copy=$(mktemp)
trap 'rm "$copy"' EXIT
objcopy --strip-debug "$1" "$copy"
chmod +x "$copy"
# tests/support/counting.rs reads this.
export UNDER_VALGRIND=1
valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite \
  --errors-for-leak-kinds=definite "$copy" "${@:2}"
