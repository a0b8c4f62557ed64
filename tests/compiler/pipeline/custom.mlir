/// The passes may come with their anchor or without.
// FOR: OPTIONS = O0 custom=convert-linalg-to-loops,convert-scf-to-cf,convert-to-llvm
//   | O1 custom=builtin.module(convert-linalg-to-loops,convert-scf-to-cf,convert-to-llvm)
// OPTIONS: $OPTIONS
// PASS: custom
// CHECK-NOT: linalg.add
// CHECK: llvm.func @f(
// CHECK-NOT: linalg.add
// RUN: @f([1, 2, 3, 4]) -> arg0 = [2, 4, 6, 8]
func.func @f(%m: memref<4xi32>) {
  linalg.add ins(%m, %m : memref<4xi32>, memref<4xi32>) outs(%m : memref<4xi32>)
  return
}

// -----

/// OpenMP finds its runtime.
// OPTIONS: custom=convert-linalg-to-parallel-loops,convert-scf-to-openmp,canonicalize,
//   convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts
// PASS: custom
// CHECK: omp.parallel
// RUN: @f([1, 2, 3, 4, 5, 6, 7, 8]) -> arg0 = [2, 4, 6, 8, 10, 12, 14, 16]
func.func @f(%m: memref<8xi32>) {
  linalg.add ins(%m, %m : memref<8xi32>, memref<8xi32>) outs(%m : memref<8xi32>)
  return
}

// -----

// OPTIONS: custom=no-such-pass
// PASS: custom
// ERROR: `custom pipeline` & no-such-pass
func.func @f() { return }
