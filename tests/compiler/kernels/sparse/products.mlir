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

// -----
/// With no dense level, memory follows the entries. That holds for conversions and merges too.
// FOR: A, B, R = $dcsr, $dcsr, $dcsr | $coo, $soa, $coo
// OPTIONS: fast threads=1,3
// RUN: @f(1099511627776) -> [[7, 7, 12], [1099511627775, 7, 8], [1099511627775, 1099511627775, 70]]
// RUN: @f(9) -> [[7, 7, 12], [8, 7, 8], [8, 8, 70]]
!A = tensor<?x?xi64, $A>
!B = tensor<?x?xi64, $B>
!R = tensor<?x?xi64, $R>
!S = tensor<?x?xi64, $dcsr>
!ByColumns = tensor<?x?xi64, #sparse_tensor.encoding<{ map = (i, j) -> (j : compressed, i : compressed) }>>
func.func @f(%n: index) -> tensor<3x3xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %last = arith.subi %n, %c1 : index
  %two = arith.constant 2 : i64
  %three = arith.constant 3 : i64
  %five = arith.constant 5 : i64
  %seven = arith.constant 7 : i64
  %a0 = tensor.empty(%n, %n) : !S
  %a1 = tensor.insert %five into %a0[%c1, %c2] : !S
  %a2 = tensor.insert %three into %a1[%c7, %c7] : !S
  %a3 = tensor.insert %two into %a2[%last, %c7] : !S
  %a4 = tensor.insert %seven into %a3[%last, %last] : !S
  %a5 = sparse_tensor.load %a4 hasInserts : !S
  %b0 = tensor.empty(%n, %n) : !S
  %b1 = tensor.insert %two into %b0[%c7, %c7] : !S
  %b2 = tensor.insert %five into %b1[%last, %last] : !S
  %b3 = sparse_tensor.load %b2 hasInserts : !S
  %a = sparse_tensor.convert %a5 : !S to !A
  %b = sparse_tensor.convert %b3 : !S to !B
  %e = tensor.empty(%n, %n) : !R
  %p = linalg.matmul ins(%a, %b : !A, !B) outs(%e : !R) -> !R
  %q = sparse_tensor.convert %p : !R to !ByColumns
  %e2 = tensor.empty(%n, %n) : !S
  %r = linalg.add ins(%p, %q : !R, !ByColumns) outs(%e2 : !S) -> !S
  %none = arith.constant dense<0> : tensor<3x3xi64>
  %all:2 = sparse_tensor.foreach in %r init(%none, %c0) : !S, tensor<3x3xi64>, index -> tensor<3x3xi64>, index do {
  ^bb0(%i: index, %j: index, %x: i64, %t: tensor<3x3xi64>, %k: index):
    %row = arith.index_cast %i : index to i64
    %column = arith.index_cast %j : index to i64
    %t1 = tensor.insert %row into %t[%k, %c0] : tensor<3x3xi64>
    %t2 = tensor.insert %column into %t1[%k, %c1] : tensor<3x3xi64>
    %t3 = tensor.insert %x into %t2[%k, %c2] : tensor<3x3xi64>
    %next = arith.addi %k, %c1 : index
    sparse_tensor.yield %t3, %next : tensor<3x3xi64>, index
  }
  return %all#0 : tensor<3x3xi64>
}

// -----
/// Most indices of some axes are not in use, and the body still sees the true ones.
// FOR: A, B, R = $dcsr, $coo, $soa | $csr, $dcsr, $csr | $coo, $dcsr, $csc | $coo_unordered, $bsr, $dcsr
// OPTIONS: fast threads=1,3
// AGREES: @f(sparse:Mx2K, sparse:2Kx3N, random:Mx2Kx3N) with @dense for M = 0..3, K = 0..30, N = 0..1
// AGREES: @f(sparse:Mx2K, sparse:2Kx3N, random:Mx2Kx3N) with @dense for M = 0..90, K = 1..1, N = 0..30
// AGREES: @f([[0, 0, 0, 2, 0, 0, 0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]],
//   [[0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [1, 0, 4], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 7], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0]], random:1x32x3) with @dense
// AGREES: @f([[0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 2], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [3, 0], [0, 0], [0, 0], [0, 0]],
//   [[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4], [0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]], random:24x2x24) with @dense
// PASS: select
// CHECK: kernel = "sparse_product"
!A = tensor<?x?xi32, $A>
!B = tensor<?x?xi32, $B>
!R = tensor<?x?xi32, $R>
!D = tensor<?x?xi32>
!W = tensor<?x?x?xi32>
#product = {
  indexing_maps = [affine_map<(i, k, j) -> (i, k)>, affine_map<(i, k, j) -> (k, j)>, affine_map<(i, k, j) -> (i, k, j)>, affine_map<(i, k, j) -> (i, j)>],
  iterator_types = ["parallel", "reduction", "parallel"]
}
func.func @f(%a: !A, %b: !B, %w: !W) -> !R {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !A
  %n = tensor.dim %b, %c1 : !B
  %e = tensor.empty(%m, %n) : !R
  %r = linalg.generic #product ins(%a, %b, %w : !A, !B, !W) outs(%e : !R) {
  ^bb0(%x: i32, %y: i32, %z: i32, %sum: i32):
    %xy = arith.muli %x, %y : i32
    %term = arith.muli %xy, %z : i32
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  } -> !R
  return %r : !R
}
func.func @dense(%a: !D, %b: !D, %w: !W) -> !D {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !D
  %n = tensor.dim %b, %c1 : !D
  %e = tensor.empty(%m, %n) : !D
  %r = linalg.generic #product ins(%a, %b, %w : !D, !D, !W) outs(%e : !D) {
  ^bb0(%x: i32, %y: i32, %z: i32, %sum: i32):
    %xy = arith.muli %x, %y : i32
    %term = arith.muli %xy, %z : i32
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  } -> !D
  return %r : !D
}
