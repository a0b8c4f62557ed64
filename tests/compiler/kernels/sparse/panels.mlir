/// A dense matrix times a sparse one, with rows for wide panels, narrow ones and parts of both.
// FOR: E, T = $csr, f64 | $csc, f32 | $coo, i32 | $bsr, f64 | $dcsr, complex<f64> | $soa_unordered, i8
// OPTIONS: fast threads=1,3
// AGREES: @f(random:Mx2K, sparse:2Kx3N, random:Mx3N) with @dense for M = 0..70, K = 0..5, N = 0..4
// PASS: select
// CHECK: kernel = "sparse_panels"
!S = tensor<?x?x$T, $E>
!D = tensor<?x?x$T>
func.func @f(%a: !D, %s: !S, %c: !D) -> !D {
  %r = linalg.matmul ins(%a, %s : !D, !S) outs(%c : !D) -> !D
  return %r : !D
}
func.func @dense(%a: !D, %s: !D, %c: !D) -> !D {
  %r = linalg.matmul ins(%a, %s : !D, !D) outs(%c : !D) -> !D
  return %r : !D
}

// -----
/// A batch through a pruned layer, whose sums are wider than its weights. Exact arithmetic gives the
/// sparsifier's bits.
// OPTIONS: fast exact threads=1,3
// AGREES: @f(fractions:BxMx70, sparse:9x70, fractions:BxMx9) with plain for B = 0..3, M = 0..25
// PASS: select
// CHECK: kernel = "sparse_panels"
!X = tensor<?x?x70xf32>
!W = tensor<9x70xf16, $csr>
!Y = tensor<?x?x9xf32>
func.func @f(%x: !X, %w: !W, %y: !Y) -> !Y {
  %r = linalg.generic {
      indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (n, k)>,
                       affine_map<(b, m, n, k) -> (b, m, n)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%x, %w : !X, !W) outs(%y : !Y) {
  ^bb0(%input: f32, %weight: f16, %sum: f32):
    %wide = arith.extf %weight : f16 to f32
    %product = arith.mulf %input, %wide : f32
    %next = arith.subf %sum, %product : f32
    linalg.yield %next : f32
  } -> !Y
  return %r : !Y
}
