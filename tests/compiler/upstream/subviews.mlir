/// Either axis of size 1 could be the one that is dropped.
// PASS: separate-steps
// CHECK: %[[STEPPED:[a-z_0-9]+]] = memref.subview %arg0[1, 2] [1, 1] [2, 3]
// CHECK-NEXT: memref.subview %[[STEPPED]][0, 0] [1, 1] [1, 1]
// RUN: @f([[1, 2, 3], [4, 5, 6]]) -> [6]
!R = memref<1xi32, strided<[6], offset: 5>>
func.func @f(%m: memref<2x3xi32>) -> !R {
  %r = memref.subview %m[1, 2] [1, 1] [2, 3] : memref<2x3xi32> to !R
  return %r : !R
}

// -----

/// The size becomes 1, and the strides static, only by folding.
// RUN: @folded([[1], [2], [3]], 1) -> [1]
// RUN: @column([[1, 2], [3, 4], [5, 6]], 2, 2) -> [2, 6]
// RUN: @column([[1, 2], [3, 4], [5, 6]], 3, 1) -> [2, 4, 6]
!Any = memref<?x1xi32, strided<[?, ?], offset: ?>>
!R = memref<?xi32, strided<[?], offset: ?>>
func.func @folded(%m: memref<?x1xi32>, %step: index) -> !R {
  %c1 = arith.constant 1 : index
  %any = memref.cast %m : memref<?x1xi32> to !Any
  %r = memref.subview %any[0, 0] [%c1, 1] [2, %step] : !Any to !R
  return %r : !R
}
func.func @column(%m: memref<?x?xi32>, %n: index, %step: index) -> !R {
  %c0 = arith.constant 0 : index
  %r = memref.subview %m[%c0, 1] [%n, 1] [%step, 1] : memref<?x?xi32> to !R
  return %r : !R
}
