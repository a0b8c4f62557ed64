// OPTIONS: threads=1,3
// RUN: @f([[1, 2], [3, 4]], [[5, 6], [7, 8]], [[0, 2], [1, 0]]) -> [[0, 44], [43, 0]]
// AGREES: @f(random:MxK, random:KxN, sparse:MxN) with @dense for M = 0..8, N = 0..12, K = 0..39
// AGREES: @f(random:2x1, random:1x252, sparse:2x252) with @dense
// AGREES: @f(random:2000x39, random:39x12, sparse:2000x12) with @dense
!D = tensor<?x?xf64>
!S = tensor<?x?xf64, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32 }>>
#sampled = {
  indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
func.func @f(%a: !D, %b: !D, %s: !S) -> !S {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %s, %c0 : !S
  %columns = tensor.dim %s, %c1 : !S
  %empty = tensor.empty(%rows, %columns) : !S
  %r = linalg.generic #sampled ins(%s, %a, %b : !S, !D, !D) outs(%empty : !S) {
  ^bb0(%weight: f64, %left: f64, %right: f64, %sum: f64):
    %product = arith.mulf %left, %right : f64
    %term = arith.mulf %weight, %product : f64
    %next = arith.addf %sum, %term : f64
    linalg.yield %next : f64
  } -> !S
  return %r : !S
}

func.func @dense(%a: !D, %b: !D, %s: !D) -> !D {
  %zero = arith.constant 0.0 : f64
  %zeros = linalg.fill ins(%zero : f64) outs(%s : !D) -> !D
  %product = linalg.matmul ins(%a, %b : !D, !D) outs(%zeros : !D) -> !D
  %r = arith.mulf %product, %s : !D
  return %r : !D
}

// -----

/// A `binary` may stand for the product with the sample, and then no pipeline makes a dense copy.
// FOR: TERM = arith.mulf %left, %right | arith.addf %left, %right | arith.maximumf %left, %right | math.absf %left | arith.constant 2.0
// FOR: X, Y = %dense, %weight | %weight, %dense
// AGREES: @f(random:MxK, random:KxN, sparse:MxN) with @dense for M = 0..8, N = 0..12, K = 0..9
// PASS: sparse-prepare
// CHECK-NOT: sparse_tensor.convert
// PASS: select
// CHECK: kernel = "sampled"
!D = tensor<?x?xf64>
!S = tensor<?x?xf64, $csr>
#sampled = {
  indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
func.func @f(%a: !D, %b: !D, %s: !S) -> !S {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %s, %c0 : !S
  %columns = tensor.dim %s, %c1 : !S
  %empty = tensor.empty(%rows, %columns) : !S
  %r = linalg.generic #sampled ins(%s, %a, %b : !S, !D, !D) outs(%empty : !S) {
  ^bb0(%weight: f64, %left: f64, %right: f64, %sum: f64):
    %dense = $TERM : f64
    %term = sparse_tensor.binary $X, $Y : f64, f64 to f64 overlap = {
    ^bb0(%x: f64, %y: f64):
      %product = arith.mulf %x, %y : f64
      sparse_tensor.yield %product : f64
    } left = {} right = {}
    %next = arith.addf %sum, %term : f64
    linalg.yield %next : f64
  } -> !S
  return %r : !S
}

func.func @dense(%a: !D, %b: !D, %s: !D) -> !D {
  %zero = arith.constant 0.0 : f64
  %zeros = linalg.fill ins(%zero : f64) outs(%s : !D) -> !D
  %r = linalg.generic #sampled ins(%s, %a, %b : !D, !D, !D) outs(%zeros : !D) {
  ^bb0(%weight: f64, %left: f64, %right: f64, %sum: f64):
    %dense = $TERM : f64
    %term = arith.mulf %dense, %weight : f64
    %next = arith.addf %sum, %term : f64
    linalg.yield %next : f64
  } -> !D
  return %r : !D
}
