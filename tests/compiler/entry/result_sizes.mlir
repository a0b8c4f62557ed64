/// The manifest has each size that follows from the arguments. The loop changes its tensor's.
// RUN: @f([[1, 2]], 1) -> [1, 2, 0], [1, 2, 0]
// PASS: result-sizes
// PASS: entries
// CHECK: shape\090\090\09$0.0 $0.1 * $1 +\0Aend
!V = tensor<?xi32>
func.func @f(%m: tensor<?x?xi32>, %n: index) -> (!V, !V) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %flat = tensor.collapse_shape %m [[0, 1]] : tensor<?x?xi32> into !V
  %more = tensor.splat %zero[%n] : !V
  %both = tensor.concat dim(0) %flat, %more : (!V, !V) -> !V
  %grown = scf.for %i = %c0 to %n step %c1 iter_args(%t = %flat) -> !V {
    %next = tensor.concat dim(0) %t, %more : (!V, !V) -> !V
    scf.yield %next : !V
  }
  return %both, %grown : !V, !V
}
