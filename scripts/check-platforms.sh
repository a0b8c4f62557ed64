#!/usr/bin/env bash
# Checks the other platforms from x86-64 Debian, with the oldest Rust that the crate supports. The
# arguments name the parts to run: mac, windows, aarch64 and aarch64-jit. The default is all.
set -euo pipefail

cd "$(dirname "$0")/.."
rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
readonly checkout=$PWD work=$PWD/target/platforms rust_version
readonly rust=$work/rust-$rust_version mlir=${MLIR_SYS_220_PREFIX:-/usr/lib/llvm-22}
readonly arm=aarch64-unknown-linux-gnu mingw=x86_64-pc-windows-gnu msvc=x86_64-pc-windows-msvc
readonly example=$checkout/target/tmp/shipped qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu)

export QEMU_CPU=neoverse-n1 WINEPREFIX=$work/wine WINEDEBUG=-all
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=${qemu[*]}
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine

install_rust() {
  [[ -x $rust/bin/cargo ]] && return
  command -v micromamba >/dev/null || {
    echo "Install micromamba, with which this script gets Rust $rust_version from conda-forge." >&2
    exit 1
  }
  local packages=(rust rust-src rust-std-{x86_64,aarch64}-{unknown-linux-gnu,apple-darwin} "rust-std-$msvc")
  micromamba create --yes --quiet --prefix "$rust" --channel conda-forge --no-deps \
    "${packages[@]/%/=$rust_version}"
}

old_cargo() {
  PATH=$rust/bin:$PATH CARGO_TARGET_DIR=$work/build CARGO_PROFILE_DEV_DEBUG=false cargo "$@"
}

# cross_cargo TRIPLE COMMAND ARGUMENT...: conda-forge has no standard library for MinGW.
cross_cargo() {
  if [[ $1 == "$mingw" ]]; then
    RUSTC_BOOTSTRAP=1 old_cargo "$2" --target "$1" -Zbuild-std "${@:3}"
  else
    old_cargo "$2" --target "$1" "${@:3}"
  fi
}

# check TRIPLE ARGUMENT...: nothing is linked, so libffi's C need not be compiled.
check() {
  echo "== $1: cargo check"
  cross_cargo "$1" check --config "target.$1.ffi.rustc-link-lib=[]" --no-default-features \
    --features libffi/system,dlpack "${@:2}"
}

# build_libraries TRIPLE EXTENSION BETTER_CPU BEST_CPU: what tests/platforms opens.
build_libraries() (
  local folder=$work/$1 build=("$memref" build --target "$1")
  echo "== $1: memref build"
  rm -rf "$folder" && mkdir -p "$folder"
  # Their tests expect a function that cannot be called, and that `cbrt` is libm's.
  cp tests/fixtures/format_1/*.mlir "$folder" && cd "$folder"
  sed -i 's/vector<4xf32>/tuple<&>/' values.mlir
  for name in values sparse imports globals memory; do
    "${build[@]}" $name.mlir --output "$folder/$name.$2"
  done
  "${build[@]}" threads.mlir --output "$folder/threads.$2" --threads 2 --exact-arithmetic
  cd "$checkout/tests/platforms"
  "${build[@]}" kernels.mlir --output "$folder/kernels.$2"
  "${build[@]}" kernels.mlir --output "$folder/kernels_tuned.$2" --cpu "$3"
  "${build[@]}" kernels.mlir --output "$folder/kernels_best.$2" --cpu "$4"
  "${build[@]}" fast.mlir --output "$folder/fast.$2"
  "${build[@]}" fast.mlir --output "$folder/fast_tuned.$2" --cpu "$3" --threads 2
  "${build[@]}" fast.mlir --output "$folder/fast_plain.$2" --pipeline plain
  "$memref" build kernels.mlir --target aarch64-apple-darwin --output "$folder/mac.dylib"
)

# build_c COMPILER TRIPLE EXTENSION
build_c() {
  for source in tests/platforms/foreign.c tests/fixtures/format_1/imports.c; do
    "$1" -shared -fPIC -O1 "$source" -o "$work/$2/$(basename "$source").$3"
  done
}

# run_tests PROGRAM_TRIPLE LIBRARY_TRIPLE FILTER...
run_tests() {
  echo "== $1: tests, with libraries for $2"
  cp Cargo.lock tests/platforms
  PLATFORM_LIBRARIES=$work/$2 cross_cargo "$1" test --manifest-path tests/platforms/Cargo.toml -- "${@:3}"
}

# run_c COMPILER TRIPLE EXTENSION RUNNER...
run_c() (
  echo "== $2: a C program"
  cd "$work/$2"
  local build=("$memref" build --target "$2")
  "${build[@]}" "$checkout/examples/shipped/kernels/blas.mlir" --output "linked.$3" --header linked.h
  "${build[@]}" "$checkout/tests/platforms/complex.mlir" --output archived.a --header archived.h
  "$1" -I. "$checkout/tests/platforms/caller.c" "./linked.$3" archived.a -lm -o caller.exe
  "${@:4}" ./caller.exe
)

# A test prebuilds the example's kernels, so that the compiler need not be built a second time.
prebuild_example() {
  [[ -v is_prebuilt ]] || cargo test --workspace --all-features --target-dir target --test it -- \
    --ignored platforms::the_example_is_prebuilt
  is_prebuilt=1
}

run_example() {
  prebuild_example
  echo "== $1: the crate that ships kernels"
  cross_cargo "$1" run --manifest-path "$example/Cargo.toml" --example shipped | diff - "$example/answers"
}

part_mac() {
  build_libraries x86_64-apple-darwin dylib x86-64-v3 x86-64-v4
  build_libraries aarch64-apple-darwin dylib apple-m1 apple-m2
  for library in "$work"/*-apple-darwin/*.dylib; do
    "$memref" inspect "$library" >/dev/null
    [[ $("$mlir/bin/llvm-objdump" --macho --dylibs-used "$library" | awk 'NR > 2 { print $1 }') == \
      /usr/lib/libSystem.B.dylib ]]
  done
  # This is the linker that the JIT has there.
  for triple in {x86_64,aarch64}-apple-darwin; do
    "$memref" build tests/platforms/kernels.mlir --target "$triple" --output "$work/$triple/kernels.o"
    "$mlir/bin/llvm-jitlink" -noexec -phony-externals -entry _kernels_widen "$work/$triple/kernels.o"
  done
  check x86_64-apple-darwin
  # bindgen has no Mac's headers, and MLIR's C API is the same on Linux. The command is left out,
  # since its reader of .npy files would need a C compiler for the Mac.
  BINDGEN_EXTRA_CLANG_ARGS_aarch64_apple_darwin=--target=x86_64-linux-gnu \
    check aarch64-apple-darwin --features jit
}

part_windows() {
  scripts/setup.sh gcc-mingw-w64-x86-64-win32 wine wine64
  check $msvc
  mkdir -p "$work/dlls"
  x86_64-w64-mingw32-gcc -shared tests/platforms/bcryptprimitives.c -ladvapi32 \
    -o "$work/dlls/bcryptprimitives.dll"
  export WINEPATH=$work/dlls
  for triple in $mingw $msvc; do
    build_libraries "$triple" dll x86-64-v3 x86-64-v2
    build_c x86_64-w64-mingw32-gcc "$triple" dll
    run_tests $mingw "$triple"
  done
  run_c x86_64-w64-mingw32-gcc $mingw dll wine
  run_example $mingw
}

part_aarch64() {
  scripts/setup.sh g++-aarch64-linux-gnu qemu-user
  build_libraries $arm so neoverse-n1 apple-m2
  build_c aarch64-linux-gnu-gcc $arm so
  run_tests $arm $arm
  QEMU_CPU=max run_tests $arm $arm features_are_detected
  run_c aarch64-linux-gnu-gcc $arm so "${qemu[@]}"
  run_example $arm
}

# Unpacks Debian's MLIR for AArch64, with this machine's tools in place of its own.
unpack_arm_mlir() (
  local root=$1 prefix=$1$mlir libraries=$1/usr/lib/aarch64-linux-gnu
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State::Lists="$root/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$root")
  rm -rf "$root" && mkdir -p "$root"/{lists/partial,packages,cc} && cd "$root/packages"
  "${apt[@]}" update
  "${apt[@]}" download libmlir-22{,-dev} llvm-22-dev libllvm22 lib{polly,omp}-22-dev libomp5-19 \
    zlib1g{,-dev} libzstd{1,-dev} libxml2{,-dev} libz3-{4,dev} lib{ffi8,edit2,tinfo6,bsd0,md0,icu72,lzma5}
  for package in *.deb; do
    dpkg-deb --extract "$package" "$root" && rm "$package"
  done
  ln -sf "$root/lib/aarch64-linux-gnu/libz.so.1" "$libraries/libz.so"
  ln -sf ../../llvm-19/lib/libomp.so.5 "$prefix/lib"
  ln -s "$(command -v aarch64-linux-gnu-gcc)" "$root/cc/cc"
  mkdir -p "$prefix/bin" && cd "$prefix/bin"
  ln -s "$mlir"/bin/{lld,llvm-nm,llvm-objdump,llvm-readelf,llvm-readobj,mlir-opt,mlir-translate} .
  printf '#!/bin/sh\n%s\n' "exec $mlir/bin/llc -mtriple=aarch64-linux-gnu \"\$@\"" >llc
  printf '#!/bin/sh\n%s\n' "$mlir/bin/llvm-config \"\$@\" |
    sed 's#$mlir/lib#$prefix/lib#; s#/usr/lib/x86_64-linux-gnu#$libraries#'" >llvm-config
  chmod +x llc llvm-config
)

# The tests that start a child process cannot run under qemu alone.
part_aarch64-jit() {
  scripts/setup.sh g++-aarch64-linux-gnu qemu-user
  local root=$work/arm
  [[ -x $root$mlir/bin/llvm-config ]] || unpack_arm_mlir "$root"
  local libraries=$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu:$root$mlir/lib
  echo "== $arm: the JIT"
  # shellcheck disable=SC2086 # The filters are words.
  CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="env PATH=$root/cc:$PATH ${qemu[*]} -E LD_LIBRARY_PATH=$libraries" \
    MLIR_SYS_220_PREFIX=$root$mlir cross_cargo $arm test --features sprs --test it \
    -- ${JIT_TESTS:-calls:: foreign:: libraries::}
}

parts=("$@")
((${#parts[@]} > 0)) || parts=(mac windows aarch64 aarch64-jit)
install_rust
memref=${MEMREF:-$checkout/target/debug/memref}
[[ -v MEMREF ]] || cargo build --all-features --bin memref --target-dir target
for part in "${parts[@]}"; do
  "part_$part"
done
echo "These are in order: ${parts[*]}."
