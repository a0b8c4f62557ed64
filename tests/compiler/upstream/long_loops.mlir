/// A transfer in a long loop does not grow the stack, even if LLVM does nothing about it.
// OPTIONS: O0
// PASS: vectors-to-loops
// CHECK: scf.for
// CHECK: memref.alloca
// CHECK: vector.transfer_read {{.*}} vector<8xf32>
// PASS: bound-stack
// CHECK-NOT: scf.for
// CHECK: memref.alloca
// CHECK: scf.for
// CHECK-NOT: memref.alloca
// RUN: @f([1, 2, 3, 4]) -> [[1, 2], [3, 4]]
func.func @f(%x: memref<4xf32>) -> memref<2x2xf32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %square = memref.expand_shape %x [[0, 1]] output_shape [2, 2] : memref<4xf32> into memref<2x2xf32>
  %r = memref.alloc() : memref<2x2xf32>
  affine.for %i = 0 to 200000 {
    %v = vector.transfer_read %square[%c0, %c0], %pad : memref<2x2xf32>, vector<4x8xf32>
    vector.transfer_write %v, %r[%c0, %c0] : vector<4x8xf32>, memref<2x2xf32>
  }
  return %r : memref<2x2xf32>
}

// -----

/// Buffers of both kinds, and vectors of several rows.
// RUN: @f([1, 2, 3, 4]) -> [[1, 2], [3, 4]]
func.func @f(%x: memref<4xf32>) -> memref<2x2xf32> {
  %c0 = arith.constant 0 : index
  %square = memref.expand_shape %x [[0, 1]] output_shape [2, 2] : memref<4xf32> into memref<2x2xf32>
  %r = memref.alloc() : memref<2x2xf32>
  affine.for %i = 0 to 20000 {
    %heap = memref.alloc() : memref<2x2xf32>
    %stack = memref.alloca() : memref<64x2xf32>
    %v = vector.load %square[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
    %row = affine.apply affine_map<(i) -> (i mod 60)>(%i)
    vector.store %v, %stack[%row, %c0] : memref<64x2xf32>, vector<2x2xf32>
    %w = vector.load %stack[%row, %c0] : memref<64x2xf32>, vector<2x2xf32>
    vector.store %w, %heap[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
    memref.copy %heap, %r : memref<2x2xf32> to memref<2x2xf32>
  }
  return %r : memref<2x2xf32>
}
