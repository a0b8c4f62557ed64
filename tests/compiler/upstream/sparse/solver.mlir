/// A loop carries new dense tensors, each step in the place of the one before last.
// RUN: @f([[1, 0, 2], [0, -1, 0], [3, 1, 0]], [1, 2, 3]) -> [87, -2, 85]
!T = tensor<?x?xf64, $csr>
!V = tensor<?xf64>
func.func @f(%a: !T, %start: !V) -> !V {
  %r:2 = affine.for %i = 0 to 3 iter_args(%x = %start, %before = %start) -> (!V, !V) {
    %next = linalg.matvec ins(%a, %x : !T, !V) outs(%before : !V) -> !V
    affine.yield %next, %x : !V, !V
  }
  return %r#0 : !V
}
