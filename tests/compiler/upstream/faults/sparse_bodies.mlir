/// `sparse/hazards`: a broadcast term counts where the sparse operand is absent.
// UPSTREAM: sparse-reinterpret-map, sparsification
// CHECK: mlir-opt crashed
!T = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: tensor<2xf64>, %out: !D) -> !D {
  %r = linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (i)>, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b : !T, tensor<2xf64>) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %p = arith.addf %x, %y : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/hazards`: absent elements are equal, so every element should be 1.
// OPTIONS: custom=sparsifier{enable-runtime-library=false}
// RUN: @f([[1, 0], [0, 2]], [[1, 0], [0, 2]], zeros:2x2) -> [[1, 0], [0, 1]]
!T = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: !T, %out: !D) -> !D {
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b : !T, !T) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %same = arith.cmpf oeq, %x, %y : f64
    %p = arith.uitofp %same : i1 to f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/hazards`: a sparse operand decides an `arith.select`.
// UPSTREAM: pre-sparsification-rewrite, sparse-reinterpret-map, sparsification
// CHECK: mlir-opt crashed
!T = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: !D, %c: !D, %out: !D) -> !D {
  %zero = arith.constant 0.0 : f64
  %r = linalg.generic {indexing_maps = [#same, #same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b, %c : !T, !D, !D) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %z: f64, %old: f64):
    %is_set = arith.cmpf ogt, %x, %zero : f64
    %p = arith.select %is_set, %y, %z : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/hazards`: absent elements multiply the total.
// UPSTREAM: sparsifier{enable-runtime-library=false}
// CHECK: mlir-opt crashed
!T = tensor<2x2xf64, $csr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: tensor<2xf64>) -> tensor<2xf64> {
  %r = linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
    ins(%a : !T) outs(%out : tensor<2xf64>) {
  ^bb0(%x: f64, %old: f64):
    %n = arith.mulf %x, %old : f64
    %p = arith.addf %n, %old : f64
    linalg.yield %p : f64
  } -> tensor<2xf64>
  return %r : tensor<2xf64>
}

// -----

/// `sparse/hazards`: a term is added where the dense levels below a compressed one are absent.
// UPSTREAM: sparsifier{enable-runtime-library=false}
// CHECK: mlir-opt crashed
!T = tensor<4x6xf64, $bsr>
!D = tensor<4x6xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: !D, %out: !D) -> !D {
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b : !T, !D) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %p = arith.addf %x, %y : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/hazards`: a sparse operand is read at an offset.
// UPSTREAM: sparse-reinterpret-map, sparsification
// CHECK: mlir-opt crashed
func.func @f(%a: tensor<3xf64, $sparse_vector>, %out: tensor<2xf64>) -> tensor<2xf64> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    ins(%a : tensor<3xf64, $sparse_vector>) outs(%out : tensor<2xf64>) {
  ^bb0(%x: f64, %old: f64):
    linalg.yield %x : f64
  } -> tensor<2xf64>
  return %r : tensor<2xf64>
}

// -----

/// `sparse/indices`: the loops are swapped, but not their indices. It should be [[0, 0], [3, 0]].
// OPTIONS: custom=sparsifier{enable-runtime-library=false}
// RUN: @f([[0, 2], [3, 0]], zeros:2x2) -> [[0, 2], [0, 0]]
!T = tensor<2x2xf64, $csc>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: !D) -> !D {
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    %i = linalg.index 0 : index
    %whole = arith.index_cast %i : index to i64
    %row = arith.sitofp %whole : i64 to f64
    %p = arith.mulf %x, %row : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/semirings`: `reduce` ignores the output, and should give [10, 40].
// OPTIONS: custom=sparsifier{enable-runtime-library=false}
// RUN: @f([[1, 0], [0, 2]], [10, 20]) -> [1, 2]
!T = tensor<2x2xf64, $csr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: tensor<2xf64>) -> tensor<2xf64> {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
    ins(%a : !T) outs(%out : tensor<2xf64>) {
  ^bb0(%x: f64, %old: f64):
    %p = sparse_tensor.reduce %x, %old, %one : f64 {
    ^bb0(%u: f64, %v: f64):
      %w = arith.mulf %u, %v : f64
      sparse_tensor.yield %w : f64
    }
    linalg.yield %p : f64
  } -> tensor<2xf64>
  return %r : tensor<2xf64>
}

// -----

/// `sparse/semirings`: `reduce` starts again in each block. The first product should be 8.
// OPTIONS: custom=sparsifier{enable-runtime-library=false}
// RUN: @f([[2, 2, 2, 1, 1, 1], [1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1]], [1, 1, 1, 1]) -> [1, 1, 1, 1]
!T = tensor<4x6xf64, $bsr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: tensor<4xf64>) -> tensor<4xf64> {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
    ins(%a : !T) outs(%out : tensor<4xf64>) {
  ^bb0(%x: f64, %old: f64):
    %p = sparse_tensor.reduce %x, %old, %one : f64 {
    ^bb0(%u: f64, %v: f64):
      %w = arith.mulf %u, %v : f64
      sparse_tensor.yield %w : f64
    }
    linalg.yield %p : f64
  } -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// -----

/// `sparse/semirings`: the result of a `binary` is subtracted.
// UPSTREAM: sparse-reinterpret-map, sparsification
// CHECK: mlir-opt crashed
!T = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: !T, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b : !T, !T) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %either = sparse_tensor.binary %x, %y : f64, f64 to f64 overlap = {} left = identity right = identity
    %p = arith.subf %one, %either : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/semirings`: a `select` into a dense output stores its condition.
// UPSTREAM: sparse-reinterpret-map, sparsification
// CHECK: type of 'value' matches element type
// CHECK: mlir-opt failed
!T = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    %p = sparse_tensor.select %x : f64 {
    ^bb0(%u: f64):
      %keep = arith.cmpf ogt, %u, %one : f64
      sparse_tensor.yield %keep : i1
    }
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/hazards`: a store in the body is dropped.
// UPSTREAM: sparse-reinterpret-map, sparsification
// CHECK: func.func @f
// CHECK-NOT: memref<f64>{{$}}
// CHECK: mlir-opt succeeded
!T = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: !D, %last: memref<f64>) -> !D {
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    memref.store %x, %last[] : memref<f64>
    linalg.yield %x : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/orders`: an unordered list is merged as if it were sorted.
// UPSTREAM: sparsifier{enable-runtime-library=false}
// CHECK-NOT: sort
// CHECK: mlir-opt succeeded
!T = tensor<2x2xf64, $coo_unordered>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: tensor<2x2xf64, $csr>, %out: !D) -> !D {
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b : !T, tensor<2x2xf64, $csr>) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %p = arith.addf %x, %y : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/hazards`: a constant is added to the product of two formats.
// UPSTREAM: sparse-reinterpret-map, sparsification
// CHECK: mlir-opt crashed
!T = tensor<2x2xf64, $dcsr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: tensor<2x2xf64, $csr>, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b : !T, tensor<2x2xf64, $csr>) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %product = arith.mulf %y, %x : f64
    %p = arith.addf %one, %product : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/sampling`: a sampled product starts from a constant.
// UPSTREAM: linalg-generalize-named-ops, pre-sparsification-rewrite
// CHECK: mlir-opt crashed
!S = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
func.func @f(%a: !D, %s: !S) -> !D {
  %zeros = arith.constant dense<0.0> : !D
  %product = linalg.matmul ins(%a, %a : !D, !D) outs(%zeros : !D) -> !D
  %empty = tensor.empty() : !D
  %r = linalg.mul ins(%product, %s : !D, !S) outs(%empty : !D) -> !D
  return %r : !D
}

// -----

/// `sparse/declined`: an operation is declined in silence, and the error is about a cast.
// UPSTREAM: sparsifier{enable-runtime-library=false}
// CHECK: error: failed to legalize unresolved materialization
// CHECK: mlir-opt failed
!T = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: !D) -> !D {
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    %p = math.exp %x : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}
