#!/usr/bin/env bash
# Runs the fuzz targets that are named, or all of them, for FUZZ_SECONDS each.
# An input that fails is saved in fuzz/artifacts.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! cargo fuzz --version >/dev/null 2>&1; then
  echo "Installing with cargo: cargo-fuzz" >&2
  cargo install --locked cargo-fuzz
fi
# The parsers are fuzzed with the dependencies that the crate is tested with.
cp --update Cargo.lock fuzz

targets=("$@")
((${#targets[@]})) || mapfile -t targets < <(cargo fuzz list)
for target in "${targets[@]}"; do
  mkdir -p "fuzz/corpus/$target"
  # Sanitizers need a nightly compiler, and the parsers have no `unsafe` for them to watch.
  cargo fuzz run --dev --sanitizer none --target-dir target/fuzz \
    "$target" "fuzz/corpus/$target" "fuzz/seeds/$target" \
    -- -max_total_time="${FUZZ_SECONDS:-60}" -timeout=10 -verbosity=0 -print_funcs=0 -print_final_stats=1
done
