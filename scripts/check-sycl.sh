#!/usr/bin/env bash
# Runs a SYCL kernel and a `gpu` module on Intel's OpenCL device for CPUs. The compiler and the device
# take 3 GB, and are under Intel's licence. SYCL_PREFIX can name a folder that already has them.
set -euo pipefail

cd "$(dirname "$0")/.."
readonly work=$PWD/target/sycl version=2025.3.2
readonly prefix=${SYCL_PREFIX:-$work/$version}

command -v micromamba >/dev/null || {
  echo "Install micromamba, with which this script gets the SYCL compiler from conda-forge." >&2
  exit 1
}
if [[ ! -x $prefix/bin/icpx ]]; then
  echo "Installing Intel's SYCL compiler and CPU device in $prefix" >&2
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
    "dpcpp_impl_linux-64=$version" "intel-opencl-rt=$version"
fi

mkdir -p "$work"
readonly flags=(-O2 -Wall -Wextra -Werror -fPIC -shared "-Wl,-rpath,$prefix/lib")
micromamba run --prefix "$prefix" \
  icpx -fsycl -fp-model=precise "${flags[@]}" examples/kernels/attention.cpp -o "$work/libattention.so"
cc "${flags[@]}" -isystem "$prefix/include" examples/kernels/opencl_runtime.c \
  "$prefix/lib/libOpenCL.so" -o "$work/libopencl_runtime.so"

# SYCL opens its adapters by name. Only the example, and not Cargo, should see these libraries.
run_example() {
  local runner="['env', 'LD_LIBRARY_PATH=$prefix/lib', 'OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors']"
  cargo run --quiet --all-features --config "target.'cfg(unix)'.runner = $runner" --example "$1" -- "$2"
}

run_example flat_attention "$work/libattention.so"
run_example gpu_saxpy "$work/libopencl_runtime.so"
