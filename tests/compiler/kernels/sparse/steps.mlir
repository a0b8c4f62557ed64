/// The loop along a row prefetches its coordinates and its values, and four elements of the vector.
// PASS: prefetch
// CHECK-COUNT-6: memref.prefetch
// CHECK-NOT: memref.prefetch
// OPTIONS: threads=3
// AGREES: @f(sparse:NxN, random:N, 2) with plain for N = 0..40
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
