/// An output that has entries keeps them.
// FOR: E = $csr | $dcsr
!T = tensor<?x?xf64, $E>
!D = tensor<?x?xf64>
#pointwise = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}

// AGREES: @accumulate(sparse:MxN, sparse:MxN) with @sum for M = 0..8, N = 0..8
func.func @accumulate(%a: !T, %b: !T) -> !T {
  %r = linalg.generic #pointwise ins(%a : !T) outs(%b : !T) {
  ^bb0(%x: f64, %y: f64):
    %sum = arith.addf %x, %y : f64
    linalg.yield %sum : f64
  } -> !T
  return %r : !T
}

func.func @sum(%a: !D, %b: !D) -> !D {
  %r = arith.addf %a, %b : !D
  return %r : !D
}

// -----

!T = tensor<?x?xf64, $csr>
!D = tensor<?x?xf64>

// AGREES: @product(sparse:NxN, sparse:NxN) with @dense_product for N = 0..8
func.func @product(%a: !T, %b: !T) -> !T {
  %r = linalg.matmul ins(%a, %a : !T, !T) outs(%b : !T) -> !T
  return %r : !T
}

func.func @dense_product(%a: !D, %b: !D) -> !D {
  %r = linalg.matmul ins(%a, %a : !D, !D) outs(%b : !D) -> !D
  return %r : !D
}

// RUN: @changes_nothing(sparse:6x6, sparse:6x6) -> zeros:6x6
func.func @changes_nothing(%a: !T, %b: !T) -> !T {
  %zero = arith.constant 0.0 : f64
  %zeros = linalg.fill ins(%zero : f64) outs(%b : !T) -> !T
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%zeros : !T) { ^bb0(%x: f64, %old: f64): linalg.yield %old : f64 } -> !T
  return %r : !T
}
