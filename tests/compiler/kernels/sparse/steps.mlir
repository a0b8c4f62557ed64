/// The loop along a row prefetches its coordinates and its values.
// PASS: prefetch
// CHECK-COUNT-2: memref.prefetch
// CHECK-NOT: memref.prefetch
// OPTIONS: threads=3
// RUN: @f([[0, 0, 1], [1, 0, 0], [0, 1, 0]], [1, 2, 4], 2) -> [7, 7, 7]
!A = tensor<?x?xf64, $csr>
!V = tensor<?xf64>
func.func @f(%a: !A, %b: !V, %steps: index) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %step = %c0 to %steps step %c1 iter_args(%x = %b) -> !V {
    %next = linalg.matvec ins(%a, %x : !A, !V) outs(%b : !V) -> !V
    scf.yield %next : !V
  }
  return %r : !V
}
