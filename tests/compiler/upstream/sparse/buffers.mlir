/// The sparsifier neither writes into the memref behind a tensor, nor reads a global after a store.
// RUN: @f([[0, 2], [3, 0]], [10, 20]) -> [12, 23]
// RUN: @f([[0, 2], [3, 0]], [10, 20]) -> [50, 50]
// PASS: sparse-operands
// CHECK-COUNT-2: bufferization.alloc_tensor() copy
// PASS: globals
// CHECK: memref.global "private" @x
// CHECK-NOT: ml_program
!V = tensor<2xf64>
ml_program.global private mutable @x(dense<1.0> : !V) : !V
func.func @f(%a: tensor<2x2xf64, $csr>, %m: memref<2xf64>) -> !V {
  %y = bufferization.to_tensor %m restrict : memref<2xf64> to !V
  %x = ml_program.global_load @x : !V
  ml_program.global_store @x = %y : !V
  %r = linalg.matvec ins(%a, %x : tensor<2x2xf64, $csr>, !V) outs(%y : !V) -> !V
  return %r : !V
}

// -----
/// The list that stands for a loop's index is never built.
// RUN: @f([0, 5, 7]) -> 19
// PASS: sparse-results
// CHECK-NOT: mlir_memref.indices
// CHECK: scf.for
func.func @f(%v: tensor<3xi64, $sparse_vector>) -> i64 {
  %zero = arith.constant dense<0> : tensor<i64>
  %sum = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%v : tensor<3xi64, $sparse_vector>) outs(%zero : tensor<i64>) {
  ^bb0(%x: i64, %total: i64):
    %i = linalg.index 0 : index
    %weight = arith.index_cast %i : index to i64
    %term = arith.muli %x, %weight : i64
    %next = arith.addi %total, %term : i64
    linalg.yield %next : i64
  } -> tensor<i64>
  %r = tensor.extract %sum[] : tensor<i64>
  return %r : i64
}
