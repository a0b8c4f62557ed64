/// A sum of two matrices is merged, unless a format is one that only the sparsifier knows.
// OPTIONS: O1
// RUN: @f([[1, 0], [0, 2]], [[0, 3], [0, 4]], [[5, 0], [0, 0]]) -> [[1, 3], [0, 6]], [[6, 0], [0, 2]]
// PASS: select
// CHECK: kernel = "merge"
// CHECK: reason = "a format cannot be merged"
// PASS: emit-sparse
// CHECK: scf.while
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
// PASS: sparse-destinations
// CHECK: tensor.empty
// CHECK-NEXT: linalg.generic
// PASS: sparsify
// CHECK-NOT: sparse_tensor.encoding
// CHECK: "Emitted from" = "linalg.generic"
!A = tensor<2x2xf64, $csr>
!B = tensor<2x2xf64, $all_dense>
func.func @f(%a: !A, %b: !A, %c: !B) -> (!A, !A) {
  %e = tensor.empty() : !A
  %merged = linalg.add ins(%a, %b : !A, !A) outs(%e : !A) -> !A
  %mixed = linalg.add ins(%a, %c : !A, !B) outs(%e : !A) -> !A
  return %merged, %mixed : !A, !A
}

// -----
/// A dense product that a sparse matrix samples is computed only there.
// OPTIONS: O1
// RUN: @f([[1, 2], [3, 4]], [[0, 2], [0, 0]]) -> [[0, 20], [0, 0]]
// PASS: sample-products
// CHECK: arith.mulf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
!S = tensor<2x2xf64, $csr>
!D = tensor<2x2xf64>
func.func @f(%a: !D, %s: !S) -> !D {
  %zeros = arith.constant dense<0.0> : !D
  %product = linalg.matmul ins(%a, %a : !D, !D) outs(%zeros : !D) -> !D
  %e = tensor.empty() : !D
  %r = linalg.mul ins(%product, %s : !D, !S) outs(%e : !D) -> !D
  return %r : !D
}

// -----
/// The body of a sampled operation may hold a linalg operation of its own.
// RUN: @f([[0, 2], [3, 0]], [1, 2, 3]) -> [[0, 12], [18, 0]]
// PASS: select
// CHECK: kernel = "sampled"
!S = tensor<2x2xf64, $csr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%s: !S, %weights: tensor<3xf64>) -> !S {
  %e = tensor.empty() : !S
  %zero = arith.constant dense<0.0> : tensor<f64>
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%s : !S) outs(%e : !S) {
  ^bb0(%x: f64, %unused: f64):
    %sum = linalg.reduce { arith.addf } ins(%weights : tensor<3xf64>) outs(%zero : tensor<f64>) dimensions = [0]
    %factor = tensor.extract %sum[] : tensor<f64>
    %y = arith.mulf %x, %factor : f64
    linalg.yield %y : f64
  } -> !S
  return %r : !S
}
