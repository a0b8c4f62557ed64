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
