#!/usr/bin/env bash
# Uses the crate as a new user would, outside the checkout: first from the output of `cargo package`,
# and then from a git URL, which sees only what has been committed.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
readonly checkout scratch prefix=${MLIR_SYS_220_PREFIX:-/usr/lib/llvm-22}
readonly largest_deployed_bytes=2000000 largest_bound_bytes=1000000
# Shared by the crates below, so that their dependencies are built once.
export CARGO_TARGET_DIR=$checkout/target/install

with_mlir() {
  MLIR_SYS_220_PREFIX=$prefix TABLEGEN_220_PREFIX=$prefix "$@"
}

without_mlir() {
  MLIR_SYS_220_PREFIX=/nowhere TABLEGEN_220_PREFIX=/nowhere "$@"
}

# new_crate NAME DEPENDENCY: makes the crate, and enters it.
new_crate() {
  mkdir -p "$scratch/$1/src" && cd "$scratch/$1"
  cp "$checkout/Cargo.lock" .
  cat >Cargo.toml <<MANIFEST
[package]
name = "$1"
edition = "2024"

[profile.release]
panic = "abort"
strip = true

[dependencies]
mlir-memref = { $2 }
MANIFEST
}

# check NAME SOURCE INSTALL_ARGUMENT...: SOURCE is the dependency's `path` or `git` key.
check() {
  local name=$1 source=$2 kernels=$checkout/scripts/install
  shift 2

  echo "== $name: the README's example"
  new_crate "$name-readme" "$source"
  awk '/^```rust/ && !done { inside = 1; next } inside && /^```/ { inside = 0; done = 1 } inside' \
    "$checkout/README.md" >src/main.rs
  with_mlir cargo run --quiet

  echo "== $name: cargo install"
  with_mlir cargo install --quiet --locked --debug --features cli --root "$scratch/$name" "$@"
  "$scratch/$name/bin/memref" build "$kernels/pick.mlir" --output "$scratch/$name.so"
  [[ $("$scratch/$name/bin/memref" run "$scratch/$name.so" '[5, 6]' 1) == 'result0: i32 = 6' ]]

  echo "== $name: no LLVM, with a library from memref build"
  new_crate "$name-deployed" "$source, default-features = false"
  cp "$kernels/deployed.rs" src/main.rs
  PICK_LIBRARY=$scratch/$name.so without_mlir cargo run --quiet --release
  local bytes
  bytes=$(stat --format=%s "$CARGO_TARGET_DIR/release/$name-deployed")
  echo "the stripped program has $bytes bytes"
  ((bytes < largest_deployed_bytes))
}

# The example, as its author would publish it and as a user with no LLVM would build it.
check_published_example() {
  echo "== packaged: a crate that ships prebuilt kernels"
  mkdir "$scratch/author" && cd "$scratch/author"
  cp -r "$checkout"/examples/shipped/{build.rs,examples,kernels,src} "$checkout/Cargo.lock" .
  cp "$checkout/scripts/install/bound.rs" examples
  sed 's/path = "[^"]*", //' "$checkout/examples/shipped/Cargo.toml" >Cargo.toml
  MLIR_MEMREF_PREBUILD=shipped with_mlir cargo build --quiet --features compiler
  without_mlir cargo package --quiet --no-verify --exclude-lockfile
  tar --extract --touch --directory "$scratch" --file "$CARGO_TARGET_DIR/package/shipped-0.1.0.crate"
  cd "$scratch/shipped-0.1.0" && mv "$scratch/author/Cargo.lock" . && rm -r "$scratch/author"
  without_mlir cargo run --quiet --example shipped >"$scratch/answers"
  RUSTDOCFLAGS=-Dwarnings without_mlir cargo doc --quiet --no-deps

  without_mlir cargo run --quiet --release --config 'profile.release.package.shipped.strip = true' --example bound
  local bytes
  bytes=$(stat --format=%s "$CARGO_TARGET_DIR/release/examples/bound")
  echo "a stripped program with two of its kernels has $bytes bytes"
  ((bytes < largest_bound_bytes))
}

check_installed_example() {
  echo "== git: a crate that ships kernels runs with its build folder gone"
  cd "$scratch"
  with_mlir cargo install --quiet --debug --root "$scratch/installed" --git "file://$checkout" \
    shipped --example shipped --features compiler
  rm -r "$CARGO_TARGET_DIR"/debug/build/shipped-*
  "$scratch/installed/bin/shipped" | diff - "$scratch/answers"
}

cd "$checkout"
rm -rf "$CARGO_TARGET_DIR/package"
cargo package --quiet --workspace --allow-dirty --no-verify
for archive in "$CARGO_TARGET_DIR"/package/*.crate; do
  tar --extract --touch --directory "$scratch" --file "$archive"
done
package=$(basename "$scratch"/mlir-memref-[0-9]*)

# The packages name one another by version, as they would in a registry.
mkdir "$scratch/.cargo"
{
  echo '[patch.crates-io]'
  echo "mlir-memref = { path = \"$scratch/$package\" }"
  for part in build compiler format ir; do
    echo "mlir-memref-$part = { path = \"$scratch/mlir-memref-$part-${package#mlir-memref-}\" }"
  done
} >"$scratch/.cargo/config.toml"
check packaged "path = \"$scratch/$package\"" --path "$scratch/$package"
check_published_example
rm -r "$scratch/.cargo"
check git "git = \"file://$checkout\"" --git "file://$checkout" mlir-memref
check_installed_example
echo "The crate installs."
