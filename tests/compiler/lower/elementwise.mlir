/// The operand is not made the destination, which would write into the memref.
// PASS: elementwise-to-linalg
// CHECK: %[[EMPTY:.*]] = tensor.empty()
// CHECK: linalg.generic {{.*}} outs(%[[EMPTY]] :
// CHECK: arith.addi {{.*}} : i32
// RUN: @f([1, 2]) -> [2, 4]
func.func @f(%m: memref<2xi32>) -> tensor<2xi32> {
  %t = bufferization.to_tensor %m restrict writable : memref<2xi32> to tensor<2xi32>
  %r = arith.addi %t, %t : tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----
/// No fold meets a tensor, beside TOSA either, and no pattern fixes the size of one that grows.
// RUN: @f([3, 5], 2) -> [0, 0], [6, 10], [7, 7, 7]
// PASS: elementwise-before-tosa
// CHECK: arith.xori {{.*}} : i32
// CHECK: tosa.add
!T = tensor<?xi32>
func.func @f(%t: !T, %n: index) -> (!T, !T, !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.xori %t, %t : !T
  %twice = tosa.add %t, %t : (!T, !T) -> !T
  %one = arith.constant dense<7> : tensor<1xi32>
  %start = tensor.cast %one : tensor<1xi32> to !T
  %grown = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %start) -> !T {
    %longer = tensor.concat dim(0) %so_far, %one : (!T, tensor<1xi32>) -> !T
    scf.yield %longer : !T
  }
  return %zeros, %twice, %grown : !T, !T, !T
}

// -----
/// A sparse result of another element type stays sparse, and an operation may have two results.
// RUN: @narrow([0, 1.5, 0]) -> [0, 1.5, 0]
// RUN: @carry([-1, 1]) -> [-2, 2], [true, false]
func.func @narrow(%v: tensor<?xf64, $sparse_vector>) -> tensor<?xf32, $sparse_vector> {
  %r = arith.truncf %v : tensor<?xf64, $sparse_vector> to tensor<?xf32, $sparse_vector>
  return %r : tensor<?xf32, $sparse_vector>
}
func.func @carry(%t: tensor<?xi8>) -> (tensor<?xi8>, tensor<?xi1>) {
  %sum, %carry = arith.addui_extended %t, %t : tensor<?xi8>, tensor<?xi1>
  return %sum, %carry : tensor<?xi8>, tensor<?xi1>
}
