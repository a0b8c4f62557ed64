// PASS: check-allocations
// CHECK-LABEL: func.func @square
// CHECK: call @mlir_memref.check({{.*}}negative
// CHECK: call @mlir_memref.check({{.*}}overflows
// CHECK: memref.alloc
// RUN: @square(-1) fails: negative
// RUN: @square(4294967296) fails: overflows
// RUN: @square(2) -> [[0, 0], [0, 0]]
func.func @square(%n: index) -> memref<?x?xi32> {
  %r = memref.alloc(%n, %n) : memref<?x?xi32>
  return %r : memref<?x?xi32>
}

// RUN: @bytes(1152921504606846976) fails OutOfMemory: @bytes & 1152921504606846976 bytes
// RUN: @bytes(2) -> [1, 0]
func.func @bytes(%n: index) -> memref<?xi8> {
  %m = memref.alloc(%n) : memref<?xi8>
  %x = arith.constant 1 : i8
  affine.store %x, %m[0] : memref<?xi8>
  return %m : memref<?xi8>
}
