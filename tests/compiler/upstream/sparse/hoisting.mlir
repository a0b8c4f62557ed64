/// Nothing is hoisted out of a loop, which may never run.
// FOR: LEVEL = O0 | O3
// FOR: A = [[1, 0, 2], [0, -1, 0], [3, 1, 0]]
// OPTIONS: $LEVEL
// RUN: @f($A, [1, 2, 3], 0, 3) -> [55, -2, 53], 3
// RUN: @f($A, [1, 2, 3], 17592186044416, 1) fails: index
// RUN: @f($A, [1, 2, 3], 17592186044416, 0) -> [1, 2, 3], 0
!T = tensor<?x?xf64, $csr>
!V = tensor<?xf64>
func.func @f(%a: !T, %start: !V, %at: index, %steps: index) -> (!V, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = tensor.dim %start, %c0 : !V
  %empty = tensor.empty(%n) : !V
  %r:2 = scf.for %i = %c0 to %steps step %c1 iter_args(%x = %start, %total = %zero) -> (!V, f64) {
    %zeros = linalg.fill ins(%zero : f64) outs(%empty : !V) -> !V
    %next = linalg.matvec ins(%a, %x : !T, !V) outs(%zeros : !V) -> !V
    %picked = tensor.extract %start[%at] : !V
    %sum = arith.addf %total, %picked : f64
    scf.yield %next, %sum : !V, f64
  }
  return %r#0, %r#1 : !V, f64
}
