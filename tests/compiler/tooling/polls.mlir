/// A walk through memory ends soon, and a poll would keep it from being vectorised.
// OPTIONS: stoppable
// RUN: @f([1, 2]) -> [1, 4]
// PASS: polls
// CHECK-LABEL: llvm.func @mlir_memref.nest
// CHECK-NOT: llvm.call @mlir_memref.poll
func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.mulf %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

/// A loop that only counts may run for ever. The short one within it needs no poll of its own.
// OPTIONS: stoppable
// RUN: @f(3) -> 18
// PASS: polls
// CHECK-COUNT-1: llvm.call @mlir_memref.poll
// CHECK-NOT: llvm.call @mlir_memref.poll
func.func @f(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %c0) -> index {
    %s = scf.for %j = %c0 to %c4 step %c1 iter_args(%inner = %outer) -> index {
      %next = arith.addi %inner, %j : index
      scf.yield %next : index
    }
    scf.yield %s : index
  }
  return %r : index
}

// -----

/// Polls change no answer.
// OPTIONS: stoppable threads=1,3 library
// AGREES: @f(random:MxK, random:KxN, random:MxN) with plain for M = 0..70, K = 0..70, N = 0..70
!M = tensor<?x?xf32>
func.func @f(%a: !M, %b: !M, %c: !M) -> !M {
  %p = linalg.matmul ins(%a, %b : !M, !M) outs(%c : !M) -> !M
  return %p : !M
}
