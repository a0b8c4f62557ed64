// OPTIONS: profile threads=1,3 library
// AGREES: @f(random:MxK, random:KxN, random:MxN) with plain for M = 0..70, K = 0..70, N = 0..70
// PASS: note-kernels
// PASS: profile
// CHECK-LABEL: func.func @f
// CHECK: call @mlir_memref.enter
// CHECK: call @mlir_memref.leave
// CHECK: return
!M = tensor<?x?xf32>
func.func @f(%a: !M, %b: !M, %c: !M) -> !M {
  %p = linalg.matmul ins(%a, %b : !M, !M) outs(%c : !M) -> !M
  return %p : !M
}

// -----

/// Scalar code has nothing to mark.
// OPTIONS: profile
// RUN: @f(3) -> 6
// PASS: profile
// CHECK-NOT: mlir_memref.enter
func.func @f(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
