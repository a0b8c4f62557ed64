/// The sparsifier keeps a sum in a register for rows, and in memory for columns. The numbers are
/// those of multiply_add.mlir.
// FOR: FORMAT = $csr | $csc | $dcsr | $coo
// TARGETS: x86-64-v3
// OPTIONS: fast
// PASS: mark-sparse-sums
// CHECK: linalg.generic
// PASS: relax-arithmetic
// CHECK: arith.mulf {{.*}} fastmath<contract>
// CHECK: arith.addf {{.*}} fastmath<contract>
// RUN: @times([[1.0000000009313226]], [1.0000000009313226], [-1.0000000018626451])
//   -> [8.673617379884035e-19]
!A = tensor<?x?xf64, $FORMAT>
!V = tensor<?xf64>
func.func @times(%a: !A, %x: !V, %y: !V) -> !V {
  %r = linalg.matvec ins(%a, %x : !A, !V) outs(%y : !V) -> !V
  return %r : !V
}

// -----
// TARGETS: x86-64-v3
#each = affine_map<(i) -> (i)>
#all = affine_map<(i) -> ()>
!A = tensor<?xf64, $sparse_vector>
!V = tensor<?xf64>

// RUN: @update([1.0000000009313226], [-1.0000000018626451]) -> [0]
func.func @update(%a: !A, %c: !V) -> !V {
  %r = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%a : !A) outs(%c : !V) {
  ^bb0(%x: f64, %old: f64):
    %p = arith.mulf %x, %x : f64
    %new = arith.addf %old, %p : f64
    linalg.yield %new : f64
  } -> !V
  return %r : !V
}

// RUN: @inner([1.0000000009313226], [1.0000000018626451], 0) -> 0
func.func @inner(%a: !A, %b: !V, %c: tensor<f64>) -> tensor<f64> {
  %r = linalg.generic {indexing_maps = [#each, #each, #all], iterator_types = ["reduction"]}
      ins(%a, %b : !A, !V) outs(%c : tensor<f64>) {
  ^bb0(%x: f64, %y: f64, %sum: f64):
    %p = arith.mulf %x, %x : f64
    %d = arith.subf %p, %y : f64
    %new = arith.addf %sum, %d : f64
    linalg.yield %new : f64
  } -> tensor<f64>
  return %r : tensor<f64>
}

// -----
/// The kernel for sampled products fuses its sums too.
// OPTIONS: fast
// PASS: emit-sparse
// CHECK-NOT: linalg.generic
// CHECK: arith.mulf %{{[^ ]+}}, %{{[^ ]+}} : f64
// CHECK-NEXT: arith.mulf {{.*}} fastmath<contract>
// CHECK-NEXT: arith.addf {{.*}} fastmath<reassoc,contract>
!S = tensor<4x4xf64, $csr>
!M = tensor<4x8xf64>
func.func @sampled(%s: !S, %a: !M, %b: !M) -> !S {
  %empty = tensor.empty() : !S
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, k)>,
                       affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%s, %a, %b : !S, !M, !M) outs(%empty : !S) {
  ^bb0(%w: f64, %x: f64, %y: f64, %sum: f64):
    %p = arith.mulf %x, %y : f64
    %q = arith.mulf %w, %p : f64
    %new = arith.addf %sum, %q : f64
    linalg.yield %new : f64
  } -> !S
  return %r : !S
}
