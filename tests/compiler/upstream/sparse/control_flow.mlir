/// Sparse tensors are chosen, and carried round loops.
// FOR: E = $csr | $csc | $coo
!T = tensor<?x?xf64, $E>

// PASS: sparse-selects
// CHECK-LABEL: func.func @choose
// CHECK-NOT: arith.select
// CHECK: scf.if
// RUN: @choose([[1, 0], [0, 2]], [[0, 3], [4, 5]]) -> [[0, 3], [4, 5]]
// RUN: @choose(zeros:2x2, [[0, 3], [4, 5]]) -> zeros:2x2
func.func @choose(%a: !T, %b: !T) -> !T {
  %n = sparse_tensor.number_of_entries %a : !T
  %c0 = arith.constant 0 : index
  %none = arith.cmpi eq, %n, %c0 : index
  %r = arith.select %none, %a, %b : !T
  return %r : !T
}

// RUN: @carry([[1, 0, 2], [0, 0, 0], [0, 3, 0]], [[0, 4, 5], [0, 0, 0], [6, 0, 0]]) -> [[1, 12, 17], [0, 0, 0], [18, 3, 0]]
func.func @carry(%a: !T, %b: !T) -> !T {
  %r = affine.for %i = 0 to 3 iter_args(%sum = %a) -> !T {
    %next = arith.addf %sum, %b : !T
    affine.yield %next : !T
  }
  return %r : !T
}

// -----

/// Each iteration gets an empty output.
// FOR: E = $csr | $dcsr
// RUN: @f([[1, 0, 2], [0, 0, 0], [0, 3, 0]], [[0, 4, 5], [0, 0, 0], [6, 0, 0]]) -> [[1, 8, 12], [0, 0, 0], [12, 3, 0]]
!T = tensor<?x?xf64, $E>
func.func @f(%a: !T, %b: !T) -> !T {
  %n = arith.constant 3 : index
  %e = bufferization.alloc_tensor(%n, %n) : !T
  %r = affine.for %i = 0 to 2 iter_args(%sum = %a) -> !T {
    %next = linalg.add ins(%sum, %b : !T, !T) outs(%e : !T) -> !T
    affine.yield %next : !T
  }
  return %r : !T
}
