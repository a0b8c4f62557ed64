/// A sparse product inside a loop or a branch.
// FOR: E = $csr | $csc | $dcsr
// FOR: A = [[1, 0, 2, 0], [0, 0, 0, 0], [0, 3, 0, 1], [2, 0, 0, 0]]
// FOR: B = [[0, 4, 0, 1], [0, 0, 2, 0], [5, 1, 0, 0], [0, 0, 0, 0]]
!T = tensor<?x?xf64, $E>

// RUN: @repeated($A, $B) -> [[0, 40, 12, 10], [0, 0, 0, 0], [30, 6, 0, 0], [0, 0, 16, 0]]
func.func @repeated(%a: !T, %b: !T) -> !T {
  %r = affine.for %i = 0 to 2 iter_args(%v = %a) -> !T {
    %c0 = arith.constant 0 : index
    %n = tensor.dim %b, %c0 : !T
    %e = tensor.empty(%n, %n) : !T
    %p = linalg.matmul ins(%v, %b : !T, !T) outs(%e : !T) -> !T
    affine.yield %p : !T
  }
  return %r : !T
}

// RUN: @chosen($A, $B) -> [[10, 6, 0, 1], [0, 0, 0, 0], [0, 0, 6, 0], [0, 8, 0, 2]]
func.func @chosen(%a: !T, %b: !T) -> !T {
  %count = sparse_tensor.number_of_entries %a : !T
  %one = arith.constant 1 : index
  %many = arith.cmpi ugt, %count, %one : index
  %r = scf.if %many -> !T {
    %c0 = arith.constant 0 : index
    %n = tensor.dim %b, %c0 : !T
    %e = tensor.empty(%n, %n) : !T
    %p = linalg.matmul ins(%a, %b : !T, !T) outs(%e : !T) -> !T
    scf.yield %p : !T
  } else {
    scf.yield %a : !T
  }
  return %r : !T
}
