/// What the sparsifier would miscompile runs on dense copies, with masks of what is present.
// RUN: @f([[1, 0], [0, 2]], zeros:2x2, [10, 20], random:2x2) -> [[10, 11], [21, 20]]
!T = tensor<?x?xf64, $csr>
!D = tensor<?x?xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: !T, %rows: tensor<?xf64>, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [#same, #same, affine_map<(i, j) -> (i)>, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b, %rows : !T, !T, tensor<?xf64>) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %v: f64, %old: f64):
    %absent = sparse_tensor.unary %x : f64 to f64 present = {} absent = { sparse_tensor.yield %one : f64 }
    %p = arith.addf %absent, %v : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

// RUN: @f([[1, 0], [3, 2]], random:2x2) -> [[0, 0], [3, 2]]
!T = tensor<?x?xf64, $csr>
!D = tensor<?x?xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%a : !T) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    %p = sparse_tensor.select %x : f64 {
    ^bb0(%e: f64):
      %keep = arith.cmpf ogt, %e, %one : f64
      sparse_tensor.yield %keep : i1
    }
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

// RUN: @f([[1, 0, 0, 0, 2, 0], [0, 0, 3, 4, 0, 0]], [10, 20], 0) -> [13, 27]
!T = tensor<?x?xf64, $bsr>
func.func @f(%a: !T, %y: tensor<?xf64>, %zero: f64) -> tensor<?xf64> {
  %r = linalg.reduce ins(%a : !T) outs(%y : tensor<?xf64>) dimensions = [1] (%x: f64, %sum: f64) {
    %next = sparse_tensor.reduce %x, %sum, %zero : f64 {
    ^bb0(%p: f64, %q: f64):
      %both = arith.addf %p, %q : f64
      sparse_tensor.yield %both : f64
    }
    linalg.yield %next : f64
  }
  return %r : tensor<?xf64>
}

// -----

/// A `binary` takes computed operands, and its result is subtracted. A zero that it gives is stored.
// FOR: E = $csr | $csc | $coo
// OPTIONS: fast
// RUN: @f([[1, 0, 2], [0, 0, 0]], [[1, 4, 0], [0, 0, 5]]) -> [[0, -4, 2], [0, 0, -5]], 4
!T = tensor<2x3xf64, $E>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: !T) -> (!T, index) {
  %out = tensor.empty() : !T
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b : !T, !T) outs(%out : !T) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %negated = arith.negf %x : f64
    %either = sparse_tensor.binary %negated, %y : f64, f64 to f64 overlap = {} left = {} right = identity
    %less = arith.subf %x, %either : f64
    %both = arith.mulf %x, %y : f64
    %p = arith.subf %less, %both : f64
    linalg.yield %p : f64
  } -> !T
  %count = sparse_tensor.number_of_entries %r : !T
  return %r, %count : !T, index
}

// -----

/// Every element of a dense operand is present.
// RUN: @f([0, 2]) -> [1, 3]
!D = tensor<2xf64>
func.func @f(%a: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : !D) {
  ^bb0(%x: f64):
    %p = sparse_tensor.unary %x : f64 to f64 present = {
    ^bb0(%u: f64):
      %more = arith.addf %u, %one : f64
      sparse_tensor.yield %more : f64
    } absent = {}
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}
