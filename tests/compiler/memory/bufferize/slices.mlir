/// A tile that is cut out, updated and put back is updated where it lies, and so is the loop's tensor.
// RUN: @f([[1, 2], [3, 4]]) -> [[2, 4], [6, 8]]
// PASS: bufferize
// CHECK: scf.for {{[^(]*$}}
// CHECK-NOT: memref.alloc
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
!M = tensor<2x2xi32>
!Row = tensor<2xi32>
func.func @f(%m: !M) -> !M {
  %r = affine.for %i = 0 to 2 iter_args(%t = %m) -> !M {
    %row = tensor.extract_slice %t[%i, 0] [1, 2] [1, 1] : !M to !Row
    %twice = linalg.add ins(%row, %row : !Row, !Row) outs(%row : !Row) -> !Row
    %next = tensor.insert_slice %twice into %t[%i, 0] [1, 2] [1, 1] : !Row into !M
    affine.yield %next : !M
  }
  return %r : !M
}

// -----
/// A slice keeps its elements when the whole is updated. It is the slices that are copied.
// RUN: @f([[1, 2], [3, 4], [5, 6]], 0, 2) -> [[10, 12], [6, 8], [2, 4]]
// RUN: @f([[1, 2], [3, 4], [5, 6]], 1, 1) -> [[2, 4], [6, 8], [10, 12]]
// PASS: bufferize
// CHECK: memref.alloc() {{.*}} memref<3x2xi32>
// CHECK-NOT: memref.alloc() {{.*}} memref<3x2xi32>
!M = tensor<3x2xi32>
!Row = tensor<2xi32>
func.func @f(%m: !M, %i: index, %j: index) -> !M {
  %t = arith.addi %m, %m : !M
  %a = tensor.extract_slice %t[%i, 0] [1, 2] [1, 1] : !M to !Row
  %b = tensor.extract_slice %t[%j, 0] [1, 2] [1, 1] : !M to !Row
  %u = tensor.insert_slice %b into %t[%i, 0] [1, 2] [1, 1] : !Row into !M
  %r = tensor.insert_slice %a into %u[%j, 0] [1, 2] [1, 1] : !Row into !M
  return %r : !M
}

// -----
/// Reshapes of slices, with and without gaps, and through an unranked tensor.
// RUN: @f([[1, 2, 3], [4, 5, 6], [7, 8, 9]]) -> [4, 5, 6, 7, 8, 9], [2, 3, 5, 6], [[2], [5], [8]], [[2, 3], [5, 6]]
!M = tensor<3x3xi32>
func.func @f(%m: !M) -> (tensor<6xi32>, tensor<4xi32>, tensor<3x1xi32>, tensor<?x?xi32>) {
  %rows = tensor.extract_slice %m[1, 0] [2, 3] [1, 1] : !M to tensor<2x3xi32>
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
  %corner = tensor.extract_slice %m[0, 1] [2, 2] [1, 1] : !M to tensor<2x2xi32>
  %packed = tensor.collapse_shape %corner [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %column = tensor.extract_slice %m[0, 1] [3, 1] [1, 1] : !M to tensor<3xi32>
  %tall = tensor.expand_shape %column [[0, 1]] output_shape [3, 1] : tensor<3xi32> into tensor<3x1xi32>
  %any = tensor.cast %corner : tensor<2x2xi32> to tensor<*xi32>
  %same = call @identity(%any) : (tensor<*xi32>) -> tensor<*xi32>
  %ranked = tensor.cast %same : tensor<*xi32> to tensor<?x?xi32>
  return %flat, %packed, %tall, %ranked : tensor<6xi32>, tensor<4xi32>, tensor<3x1xi32>, tensor<?x?xi32>
}
func.func private @identity(%t: tensor<*xi32>) -> tensor<*xi32> attributes {no_inline} {
  return %t : tensor<*xi32>
}
