/// The stack is zeroed here, and the heap by the allocator.
// ALONE: zero
// CHECK-LABEL: func.func @unwritten
// CHECK: %[[STACK:.*]] = memref.alloca
// CHECK: linalg.generic {{.*}} outs(%[[STACK]] :
// RUN: @unwritten(2) -> 0
func.func @unwritten(%i: index) -> i32 {
  %stack = memref.alloca() : memref<4xi32>
  %x = memref.load %stack[%i] : memref<4xi32>
  return %x : i32
}

// CHECK-LABEL: func.func @overwritten
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: memref.copy
// RUN: @overwritten([1, 2, 3, 4], 2) -> 3
func.func @overwritten(%m: memref<4xi32>, %i: index) -> i32 {
  %stack = memref.alloca() : memref<4xi32>
  memref.copy %m, %stack : memref<4xi32> to memref<4xi32>
  %x = memref.load %stack[%i] : memref<4xi32>
  return %x : i32
}
