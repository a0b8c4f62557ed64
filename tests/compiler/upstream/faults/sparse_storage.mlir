/// `sparse/destinations`: a dense output keeps its old elements, where it should get zeros.
// OPTIONS: custom=sparsifier{enable-runtime-library=false}
// RUN: @f([[1, 0], [0, 2]], [[9, 9], [9, 9]]) -> [[9, 9], [9, 18]]
!T = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: !D) -> !D {
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    %p = arith.mulf %x, %old : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse/destinations`: an output with entries is appended to, as if it had none.
// UPSTREAM: sparse-reinterpret-map, sparsification
// CHECK: %[[OUT:.*]] = bufferization.alloc_tensor() copy(%arg1)
// CHECK: iter_args(%{{.*}} = %[[OUT]])
// CHECK: tensor.insert
!T = tensor<2x2xf64, $csr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: !T) -> !T {
  %out = bufferization.alloc_tensor() copy(%b) : !T
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%out : !T) {
  ^bb0(%x: f64, %old: f64):
    linalg.yield %x : f64
  } -> !T
  return %r : !T
}

// -----

/// `sparse/destinations`: a reduction changes nothing.
// UPSTREAM: pre-sparsification-rewrite, sparsifier{enable-runtime-library=false}
// CHECK: mlir-opt crashed
!T = tensor<2x2xf64, $csr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: tensor<2xf64>) -> tensor<2xf64> {
  %r = linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
    ins(%a : !T) outs(%out : tensor<2xf64>) {
  ^bb0(%x: f64, %old: f64):
    linalg.yield %old : f64
  } -> tensor<2xf64>
  return %r : tensor<2xf64>
}

// -----

/// `sparse/insertions`: an insertion writes into the buffers of an argument that is read-only.
// UPSTREAM: sparse-tensor-codegen
// CHECK: func.func @f
// CHECK-NOT: memref.alloc
// CHECK: call @_insert_{{.*}}(%arg0, %arg1, %arg2,
!V = tensor<3xf64, $sparse_vector>
func.func @f(%a: !V {bufferization.writable = false}, %x: f64, %i: index) -> (!V, !V) {
  %b = tensor.insert %x into %a[%i] : !V
  %r = sparse_tensor.load %b hasInserts : !V
  return %a, %r : !V, !V
}

// -----

/// `sparse::copy_before_sorting`: a conversion sorts the buffers of its argument.
// UPSTREAM: sparse-tensor-codegen
// CHECK: func.func @f
// CHECK-NOT: memref.alloc
// CHECK: sparse_tensor.sort {{.*}} %arg1 jointly %arg2
!U = tensor<2x2xf64, $coo_unordered>
!T = tensor<2x2xf64, $coo>
func.func @f(%a: !U) -> !T {
  %r = sparse_tensor.reorder_coo quick_sort %a : !U to !T
  return %r : !T
}

// -----

/// `sparse::select_by_branching`: nothing lowers a `select` between whole tensors.
// UPSTREAM: sparsifier{enable-runtime-library=false}
// CHECK: error: failed to legalize
// CHECK: mlir-opt failed
!V = tensor<3xf64, $sparse_vector>
func.func @f(%c: i1, %a: !V, %b: !V) -> !V {
  %r = arith.select %c, %a, %b : !V
  return %r : !V
}

// -----

/// `sparse/widths`: a coordinate is narrowed with no check.
// UPSTREAM: sparse-tensor-codegen
// CHECK-NOT: cf.assert
// CHECK: arith.index_cast %{{.*}} : index to i8
// CHECK-NOT: cf.assert
// CHECK: mlir-opt succeeded
!V = tensor<300xf64, #sparse_tensor.encoding<{map = (i) -> (i : compressed), crdWidth = 8}>>
func.func @f(%x: f64, %i: index) -> !V {
  %empty = tensor.empty() : !V
  %r = tensor.insert %x into %empty[%i] : !V
  return %r : !V
}

// -----

/// `sparse/copies`: the copy of a CSC matrix loses its source.
// UPSTREAM: sparse-reinterpret-map
// CHECK: operand count (0) does not match
// CHECK: mlir-opt failed
!T = tensor<2x2xf64, $csc>
func.func @f(%a: !T) -> !T {
  %r = bufferization.alloc_tensor() copy(%a) : !T
  return %r : !T
}

// -----

/// `sparse/reshapes`: a reshape of levels that are not the axes fails.
// UPSTREAM: sparsifier{enable-runtime-library=false}
// CHECK: ConvertOp not staged
// CHECK: mlir-opt failed
!T = tensor<2x2xf64, $csc>
!V = tensor<4xf64, $sparse_vector>
func.func @f(%a: !T) -> !V {
  %r = tensor.collapse_shape %a [[0, 1]] : !T into !V
  return %r : !V
}

// -----

/// `sparse/shapes`: a conversion is folded into a `tensor.empty` that lacks its sizes.
// UPSTREAM: pre-sparsification-rewrite
// CHECK: incorrect number of dynamic sizes
// CHECK: mlir-opt failed
!T = tensor<2x2xf64, $csr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T) -> tensor<?x?xf64, $dcsr> {
  %out = tensor.empty() : !T
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%out : !T) {
  ^bb0(%x: f64, %old: f64):
    %p = arith.negf %x : f64
    linalg.yield %p : f64
  } -> !T
  %c = sparse_tensor.convert %r : !T to tensor<?x?xf64, $dcsr>
  return %c : tensor<?x?xf64, $dcsr>
}

// -----

/// `sparse/shapes`: a static shape has a single block along an axis.
// UPSTREAM: sparse-reinterpret-map, sparsification
// CHECK: indexing maps are non-invertible
// CHECK: mlir-opt failed
!T = tensor<2x6xf64, $bsr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: !T) -> !T {
  %out = tensor.empty() : !T
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b : !T, !T) outs(%out : !T) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %p = arith.addf %x, %y : f64
    linalg.yield %p : f64
  } -> !T
  return %r : !T
}

// -----

/// `sparse/scratch`: scratch rows are made inside a loop, and freed after it.
// UPSTREAM: linalg-generalize-named-ops, func.func(empty-tensor-to-alloc-tensor), sparse-reinterpret-map, sparsification, sparse-tensor-codegen
// CHECK: does not dominate this use
// CHECK: mlir-opt failed
!T = tensor<2x2xf64, $csr>
func.func @f(%a: !T, %n: index) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%power = %a) -> !T {
    %empty = tensor.empty() : !T
    %next = linalg.matmul ins(%power, %a : !T, !T) outs(%empty : !T) -> !T
    scf.yield %next : !T
  }
  return %r : !T
}

// -----

/// `sparse/buffers`: the loops write into the memref behind a read-only tensor.
// UPSTREAM: sparse-reinterpret-map, sparsification, canonicalize
// CHECK-NOT: memref.alloc
// CHECK: memref.store %{{.*}}, %arg1[
!T = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %m: memref<2x2xf64>) -> !D {
  %out = bufferization.to_tensor %m restrict : memref<2x2xf64> to !D
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a : !T) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    %p = arith.addf %x, %old : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// `sparse::TO_LOOPS`: the whole pipeline hoists a read out of a loop that may never run.
// UPSTREAM: sparsification-and-bufferization
// CHECK: memref.load
// CHECK: scf.for
!V = tensor<3xf64, $sparse_vector>
func.func @f(%a: !V, %x: tensor<?xf64>, %at: index, %n: index, %start: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%total = %start) -> f64 {
    %picked = tensor.extract %x[%at] : tensor<?xf64>
    %sum = arith.addf %total, %picked : f64
    scf.yield %sum : f64
  }
  return %r : f64
}

// -----

/// `sparse/others`: a jump cannot carry a sparse tensor.
// UPSTREAM: sparsifier{enable-runtime-library=false}
// CHECK: error: failed to legalize
// CHECK: mlir-opt failed
!V = tensor<3xf64, $sparse_vector>
func.func @f(%c: i1, %a: !V, %b: !V) -> !V {
  cf.cond_br %c, ^end(%a : !V), ^other
^other:
  %sum = arith.addf %a, %b : !V
  cf.br ^end(%sum : !V)
^end(%r: !V):
  return %r : !V
}

// -----

/// `sparse/others`: nothing lowers the read of one element, or a slice, a pad or a concatenation.
// UPSTREAM: sparsifier{enable-runtime-library=false}
// CHECK: error: failed to legalize
// CHECK: mlir-opt failed
!V = tensor<3xf64, $sparse_vector>
func.func @f(%a: !V, %i: index) -> f64 {
  %r = tensor.extract %a[%i] : !V
  return %r : f64
}
