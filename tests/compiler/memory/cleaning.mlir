/// What bufferization made and nothing needs is gone, and a clone is an allocation.
// RUN: @f([1, 2]) -> [1, 2]
// PASS: clean-buffers
// CHECK-NOT: bufferization.clone
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
func.func @f(%m: memref<2xi32>) -> memref<2xi32> {
  %unused = memref.alloc() : memref<2xi32>
  %r = bufferization.clone %m : memref<2xi32> to memref<2xi32>
  return %r : memref<2xi32>
}
