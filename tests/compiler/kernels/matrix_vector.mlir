/// Rows are taken several at a time, or swept, whichever way the matrix lies.
// FOR: T, SUM = f32, f32 | f16, f32 | i8, i32
// OPTIONS: fast threads=2
// AGREES: @rows(random:MxN, random:N, random:M) with plain for M = 0..40, N = 0..70
// AGREES: @columns(random:MxN, random:M, random:N) with plain for M = 0..40, N = 0..2100
// PASS: select
// CHECK: by_rows, kernel = "matrix_vector"
// CHECK: {kernel = "matrix_vector"
!M = tensor<?x?x$T>
!V = tensor<?x$T>
!Sums = tensor<?x$SUM>
func.func @rows(%a: !M, %x: !V, %y: !Sums) -> !Sums {
  %r = linalg.matvec ins(%a, %x : !M, !V) outs(%y : !Sums) -> !Sums
  return %r : !Sums
}
func.func @columns(%a: !M, %x: !V, %y: !Sums) -> !Sums {
  %r = linalg.vecmat ins(%x, %a : !V, !M) outs(%y : !Sums) -> !Sums
  return %r : !Sums
}

// -----
/// Exact arithmetic keeps the order of each sum.
// OPTIONS: fast exact
// AGREES: @f(fractions:21x50, fractions:50, fractions:21) with plain
!V = tensor<?xf32>
func.func @f(%a: tensor<?x?xf32>, %x: !V, %y: !V) -> !V {
  %r = linalg.matvec ins(%a, %x : tensor<?x?xf32>, !V) outs(%y : !V) -> !V
  %s = linalg.vecmat ins(%r, %a : !V, tensor<?x?xf32>) outs(%x : !V) -> !V
  return %s : !V
}

// -----
/// One row and many share the packed weights.
// OPTIONS: fast
// AGREES: @f(random:Mx2) with plain for M = 0..15
// PASS: emit
// CHECK: mlir_memref.packed.0
// CHECK-NOT: mlir_memref.packed.1
// CHECK: gemm.lines
func.func @f(%x: tensor<?x2xf32>) -> tensor<?x18xf32> {
  %w = arith.constant dense<[[1., 2., 3., 4., 5., 6., 7., 8., 9., 1., 2., 3., 4., 5., 6., 7., 8., 9.],
                             [0., -1., 2., -3., 4., -5., 6., -7., 8., 9., 8., 7., 6., 5., 4., 3., 2., 1.]]> : tensor<2x18xf32>
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x2xf32>
  %ones = tensor.splat %one[%rows] : tensor<?x18xf32>
  %r = linalg.matmul ins(%x, %w : tensor<?x2xf32>, tensor<2x18xf32>) outs(%ones : tensor<?x18xf32>) -> tensor<?x18xf32>
  %s = linalg.matmul ins(%x, %w : tensor<?x2xf32>, tensor<2x18xf32>) outs(%r : tensor<?x18xf32>) -> tensor<?x18xf32>
  return %s : tensor<?x18xf32>
}

// -----
/// A product that turns out to have one column takes dot products, and keeps its epilogue.
// FOR: T, SUM = f32, f32 | i8, i32
// OPTIONS: fast threads=2
// AGREES: @f(random:BxMxK, random:BxKxN, random:BxMxN, random:N) with plain for B = 1..3, M = 0..40, K = 0..70, N = 0..3
// PASS: emit
// CHECK: memref.cast {{.*}} to memref<?x?x1x$SUM>
!M = tensor<?x?x?x$T>
!Sums = tensor<?x?x?x$SUM>
func.func @f(%a: !M, %b: !M, %c: !Sums, %scales: tensor<?x$SUM>) -> !Sums {
  %sums = linalg.batch_matmul ins(%a, %b : !M, !M) outs(%c : !Sums) -> !Sums
  %wide = linalg.broadcast ins(%scales : tensor<?x$SUM>) outs(%c : !Sums) dimensions = [0, 1]
  %r = linalg.mul ins(%sums, %wide : !Sums, !Sums) outs(%c : !Sums) -> !Sums
  return %r : !Sums
}
