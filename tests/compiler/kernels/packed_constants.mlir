/// A constant is widened and packed by the compiler, as it would be in each call.
// FOR: T, SUM, EXTEND = i8, i32, extsi | i8, i16, extui | i32, i64, extsi
// TARGETS: x86-64 native
// AGREES: @f(random:Mx2x3) with plain for M = 1..20
// PASS: emit
// CHECK: mlir_memref.packings
!W = tensor<5x2x3x$T>
func.func @f(%x: tensor<?x2x3x$T>) -> tensor<?x5x$SUM> {
  %w = arith.constant dense<[[[1, -2, 3], [4, 5, -6]], [[7, 8, 9], [-1, 0, 2]], [[3, 3, -3], [5, 1, 1]],
                             [[-9, 2, 4], [6, 8, 0]], [[1, 3, 5], [-7, 9, -128]]]> : !W
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : $SUM
  %rows = tensor.dim %x, %c0 : tensor<?x2x3x$T>
  %ones = tensor.splat %one[%rows] : tensor<?x5x$SUM>
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction", "reduction"], indexing_maps = [
      affine_map<(i, j, k, l) -> (i, k, l)>, affine_map<(i, j, k, l) -> (j, k, l)>, affine_map<(i, j, k, l) -> (i, j)>]}
      ins(%x, %w : tensor<?x2x3x$T>, !W) outs(%ones : tensor<?x5x$SUM>) {
  ^bb0(%a: $T, %b: $T, %c: $SUM):
    %wide_a = arith.$EXTEND %a : $T to $SUM
    %wide_b = arith.$EXTEND %b : $T to $SUM
    %product = arith.muli %wide_a, %wide_b : $SUM
    %sum = arith.addi %c, %product : $SUM
    linalg.yield %sum : $SUM
  } -> tensor<?x5x$SUM>
  return %r : tensor<?x5x$SUM>
}

// -----
// FOR: T, SUM = f16, f32 | bf16, f32 | f16, f64 | f32, f64
// AGREES: @f(random:Mx2) with plain for M = 1..20
// PASS: emit
// CHECK: mlir_memref.packings
func.func @f(%x: tensor<?x2x$T>) -> tensor<?x4x$SUM> {
  %all = arith.constant dense<[[9.0, 1.5, -2.0, 0.25, 3.0], [9.0, -0.5, 4.0, 6.0, -7.0]]> : tensor<2x5x$T>
  %w = tensor.extract_slice %all[0, 1] [2, 4] [1, 1] : tensor<2x5x$T> to tensor<2x4x$T>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : $SUM
  %rows = tensor.dim %x, %c0 : tensor<?x2x$T>
  %zeros = tensor.splat %zero[%rows] : tensor<?x4x$SUM>
  %r = linalg.matmul ins(%x, %w : tensor<?x2x$T>, tensor<2x4x$T>) outs(%zeros : tensor<?x4x$SUM>) -> tensor<?x4x$SUM>
  return %r : tensor<?x4x$SUM>
}

// -----

/// Layers that differ only in their weights share their code.
// OPTIONS: fast
// AGREES: @f(random:Mx2, random:Mx4, random:Mx4) with plain for M = 1..9
// PASS: emit
// CHECK: %[[FIRST:.*]] = memref.get_global @mlir_memref.packed.0
// CHECK: call @[[NEST:mlir_memref.nest.[0-9]+]]({{.*}}%[[FIRST]]
// CHECK: %[[SECOND:.*]] = memref.get_global @mlir_memref.packed.1
// CHECK: call @[[NEST]]({{.*}}%[[SECOND]]
!Y = tensor<?x4xf32>
func.func @f(%x: tensor<?x2xf32>, %y: !Y, %z: !Y) -> (!Y, !Y) {
  %first = arith.constant dense<[[1., 2., 3., 4.], [5., 6., 7., 8.]]> : tensor<2x4xf32>
  %second = arith.constant dense<[[8., 7., 6., 5.], [4., 3., 2., 1.]]> : tensor<2x4xf32>
  %r = linalg.matmul ins(%x, %first : tensor<?x2xf32>, tensor<2x4xf32>) outs(%y : !Y) -> !Y
  %s = linalg.matmul ins(%x, %second : tensor<?x2xf32>, tensor<2x4xf32>) outs(%z : !Y) -> !Y
  return %r, %s : !Y, !Y
}
