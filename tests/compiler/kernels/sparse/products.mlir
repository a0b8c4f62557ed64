/// Two sparse matrices, in any formats.
// FOR: A, B, R, T = $csr, $csr, $csr, f64 | $csc, $csc, $csc, i8 | $csr, $csc, $dcsr, complex<f32>
//   | $coo, $bsr, $soa, f32
// OPTIONS: fast threads=1,3
// AGREES: @f(sparse:Mx2K, sparse:2Kx3N) with @dense for M = 0..70, K = 0..3, N = 0..5
// PASS: select
// CHECK: kernel = "sparse_product"
!A = tensor<?x?x$T, $A>
!B = tensor<?x?x$T, $B>
!R = tensor<?x?x$T, $R>
!D = tensor<?x?x$T>
func.func @f(%a: !A, %b: !B) -> !R {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !A
  %n = tensor.dim %b, %c1 : !B
  %e = tensor.empty(%m, %n) : !R
  %r = linalg.matmul ins(%a, %b : !A, !B) outs(%e : !R) -> !R
  return %r : !R
}
func.func @dense(%a: !D, %b: !D) -> !D {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !D
  %n = tensor.dim %b, %c1 : !D
  %e = tensor.empty(%m, %n) : !D
  %r = linalg.matmul ins(%a, %b : !D, !D) outs(%e : !D) -> !D
  return %r : !D
}

// -----
/// Sums that cancel are stored, rows may span several words at the top of the tree, and exact
/// arithmetic gives the sparsifier's bits.
// OPTIONS: fast exact threads=1,3
// RUN: @f([[1, 1]], [[2, 0, 3], [-2, 0, 0]]) -> [[0, 0, 3]], 2
// AGREES: @f(fractions:200x9, fractions:9x70) with plain
// AGREES: @f([[2]], sparse:1x270000) with plain
!A = tensor<?x?xf32, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32 }>>
!B = !A
!R = !A
func.func @f(%a: !A, %b: !B) -> (!R, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !A
  %n = tensor.dim %b, %c1 : !B
  %e = tensor.empty(%m, %n) : !R
  %r = linalg.matmul ins(%a, %b : !A, !B) outs(%e : !R) -> !R
  %count = sparse_tensor.number_of_entries %r : !R
  return %r, %count : !R, index
}
