/// A loop's index is right whatever order the levels run in. Each entry is multiplied by ten times
/// its row plus its column.
// FOR: E = $csr | $csc | $coo | $soa | $dcsr | $bsr | $all_dense | $coo_unordered | $soa_unordered
// OPTIONS: fast
// RUN: @f([[1, 0, 2, 0, 0, 0], [0, 0, 0, 0, 0, 0], [0, 3, 0, 0, 4, 0], [5, 0, 0, 0, 0, -6]], zeros:4)
//   -> [4, 0, 159, -60]
!T = tensor<?x?xf64, $E>
func.func @f(%a: !T, %y: tensor<?xf64>) -> tensor<?xf64> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
    ins(%a : !T) outs(%y : tensor<?xf64>) {
  ^bb0(%x: f64, %sum: f64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %ten = arith.constant 10 : index
    %tens = arith.muli %i, %ten : index
    %place = arith.addi %tens, %j : index
    %whole = arith.index_cast %place : index to i64
    %weight = arith.sitofp %whole : i64 to f64
    %p = arith.mulf %x, %weight : f64
    %next = arith.addf %sum, %p : f64
    linalg.yield %next : f64
  } -> tensor<?xf64>
  return %r : tensor<?xf64>
}

// -----

/// The sparsifier folds the conversion into the dense operation.
// FOR: E = $csr | $csc
// RUN: @f([[1, 0, 2], [0, 0, 0], [3, 4, 0]]) -> [[0, 0, 4], [0, 0, 0], [60, 84, 0]]
!T = tensor<?x?xf64, $E>
!D = tensor<3x3xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T) -> !T {
  %dense = sparse_tensor.convert %a : !T to tensor<?x?xf64>
  %d = tensor.cast %dense : tensor<?x?xf64> to !D
  %e = tensor.empty() : !D
  %w = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%d : !D) outs(%e : !D) {
  ^bb0(%x: f64, %unused: f64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %ten = arith.constant 10 : index
    %tens = arith.muli %i, %ten : index
    %place = arith.addi %tens, %j : index
    %whole = arith.index_cast %place : index to i64
    %weight = arith.sitofp %whole : i64 to f64
    %p = arith.mulf %x, %weight : f64
    linalg.yield %p : f64
  } -> !D
  %r = sparse_tensor.convert %w : !D to !T
  return %r : !T
}

// -----

/// A selection keeps the upper triangle.
// FOR: E = $csr | $csc | $dcsr
// RUN: @f([[1, 2, 0, 3], [4, 0, 0, 5], [0, 6, 7, 0], [8, 0, 0, 9]]) -> [[0, 2, 0, 3], [0, 0, 0, 5], [0, 0, 0, 0], [0, 0, 0, 0]]
!T = tensor<?x?xf64, $E>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T) -> !T {
  %n = arith.constant 4 : index
  %e = tensor.empty(%n, %n) : !T
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%a : !T) outs(%e : !T) {
  ^bb0(%x: f64, %unused: f64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %p = sparse_tensor.select %x : f64 {
    ^bb0(%v: f64):
      %keep = arith.cmpi ugt, %j, %i : index
      sparse_tensor.yield %keep : i1
    }
    linalg.yield %p : f64
  } -> !T
  return %r : !T
}

// -----

/// An operand is read at an offset.
// FOR: E = $csr | $coo
// RUN: @f([[1, 2, 0, 3], [4, 0, 0, 0], [0, 6, 7, 0], [8, 0, 0, 9]]) -> [[-2, 0, -3], [0, 0, 0], [-6, -7, 0], [0, 0, -9]]
!T = tensor<?x?xf64, $E>
func.func @f(%a: !T) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c0 : !T
  %m = arith.subi %n, %c1 : index
  %e = tensor.empty(%n, %m) : !T
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j + 1)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%e : !T) {
  ^bb0(%x: f64, %unused: f64):
    %p = arith.negf %x : f64
    linalg.yield %p : f64
  } -> !T
  return %r : !T
}

// -----

/// A dense level is read at an offset.
// RUN: @rows([[0, 1], [3, 0], [0, 5]]) -> [[3, 0], [0, 5]]
!T = tensor<3x2xf64, $csr>
func.func @rows(%a: !T) -> tensor<2x2xf64> {
  %zeros = arith.constant dense<0.0> : tensor<2x2xf64>
  %r = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i + 1, j)>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]
  } ins(%a : !T) outs(%zeros : tensor<2x2xf64>) {
  ^bb0(%x: f64, %old: f64):
    linalg.yield %x : f64
  } -> tensor<2x2xf64>
  return %r : tensor<2x2xf64>
}

// -----

/// A dense level is read backwards.
// RUN: @rows([[0, 1], [3, 0], [0, 5]]) -> [[3, 0], [0, 1]]
!T = tensor<3x2xf64, $csr>
func.func @rows(%a: !T) -> tensor<2x2xf64> {
  %zeros = arith.constant dense<0.0> : tensor<2x2xf64>
  %r = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (1 - i, j)>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]
  } ins(%a : !T) outs(%zeros : tensor<2x2xf64>) {
  ^bb0(%x: f64, %old: f64):
    linalg.yield %x : f64
  } -> tensor<2x2xf64>
  return %r : tensor<2x2xf64>
}

// -----

/// A dense level is read in steps.
// RUN: @rows([[0, 1], [3, 0], [0, 5]]) -> [[0, 1], [0, 5]]
!T = tensor<3x2xf64, $csr>
func.func @rows(%a: !T) -> tensor<2x2xf64> {
  %zeros = arith.constant dense<0.0> : tensor<2x2xf64>
  %r = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (2 * i, j)>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]
  } ins(%a : !T) outs(%zeros : tensor<2x2xf64>) {
  ^bb0(%x: f64, %old: f64):
    linalg.yield %x : f64
  } -> tensor<2x2xf64>
  return %r : tensor<2x2xf64>
}
