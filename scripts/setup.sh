#!/usr/bin/env bash
# Installs MLIR 22 if it is missing. Any arguments are more programs to install, by Debian package name.
set -euo pipefail

readonly default_prefix=/usr/lib/llvm-22
readonly prefix=${MLIR_SYS_220_PREFIX:-$default_prefix}
readonly mlir_packages=(build-essential libclang-22-dev libmlir-22-dev libomp-22-dev libpolly-22-dev
  libzstd-dev lld-22 llvm-22-dev mlir-22-tools zlib1g-dev)

give_up() {
  cat >&2 <<MESSAGE
$1
Install MLIR and LLVM 22 with their static libraries, headers and tools, and libclang, libomp,
zlib, zstd, make and a C++ compiler. On Debian these packages are:
  ${mlir_packages[*]}
Then, unless MLIR is in $default_prefix, set both of these to the folder that has bin/llvm-config:
  MLIR_SYS_220_PREFIX  TABLEGEN_220_PREFIX
MESSAGE
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

has_mlir() {
  [[ $("$prefix/bin/llvm-config" --version 2>/dev/null) == 22.* && -f $prefix/include/mlir-c/IR.h ]]
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

missing=()
if [[ $prefix == "$default_prefix" ]] && has dpkg-query; then
  for package in "${mlir_packages[@]}"; do
    is_installed "$package" || missing+=("$package")
  done
elif ! has_mlir; then
  give_up "MLIR 22 is not in $prefix."
fi
for program in "$@"; do
  has "$program" || is_installed "$program" || missing+=("$program")
done
if ((${#missing[@]} == 0)); then
  exit 0
fi

has apt-get || give_up "There is no apt-get to install ${missing[*]} with."
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
if ((EUID != 0)); then
  has sudo || give_up "Installing ${missing[*]} needs root, and there is no sudo."
  apt=(sudo "${apt[@]}")
fi
echo "Installing with apt-get: ${missing[*]}" >&2
"${apt[@]}" update || echo "apt-get update failed, so the package lists may be out of date." >&2
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null ||
  give_up "apt-get could not install them."
