/// Upstream cannot translate a resource of booleans or of complex numbers, which a global keeps.
// PASS: constants
// CHECK: llvm.mlir.global {{.*}}("\00\01{{(\\00)+}}\80?\00\00\00@") {{.*}}alignment = 64
// RUN: @f([5+6i, 5+6i]) -> [5+6i, 1+2i]
!T = tensor<2xcomplex<f32>>
memref.global "private" constant @mask : memref<2xi1> = dense_resource<mask>
memref.global "private" constant @other : memref<2xcomplex<f32>> = dense_resource<other>
func.func @f(%x: !T) -> !T {
  %flags = memref.get_global @mask : memref<2xi1>
  %numbers = memref.get_global @other : memref<2xcomplex<f32>>
  %mask = bufferization.to_tensor %flags restrict : memref<2xi1> to tensor<2xi1>
  %other = bufferization.to_tensor %numbers restrict : memref<2xcomplex<f32>> to !T
  %r = arith.select %mask, %other, %x : tensor<2xi1>, !T
  return %r : !T
}
{-# dialect_resources: { builtin: {
  mask: "0x010000000001", other: "0x0400000000000000000000000000803F00000040"
} } #-}

// -----
// RUN: @f([5+6i, 5+6i]) -> [5+6i, 1+2i]
!T = tensor<2xcomplex<f32>>
func.func @f(%x: !T) -> !T {
  %mask = arith.constant dense_resource<mask> : tensor<2xi1>
  %other = arith.constant dense_resource<other> : !T
  %r = arith.select %mask, %other, %x : tensor<2xi1>, !T
  return %r : !T
}
{-# dialect_resources: { builtin: {
  mask: "0x010000000001", other: "0x0400000000000000000000000000803F00000040"
} } #-}
