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

// -----

/// The first axis is kept, though its size turns out to be 1.
// PASS: settle-dropped-axes
// CHECK-NOT: = memref.subview
// CHECK: memref.reinterpret_cast
// RUN: @f([[[1, 2], [3, 4]], [[5, 6], [7, 8]]], 2) -> [[6, 8]]
!Any = memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>
!R = memref<?x?xi32, strided<[?, ?], offset: ?>>
func.func @f(%m: !Any, %n: index) -> !R {
  %c1 = arith.constant 1 : index
  %one = arith.muli %c1, %c1 : index
  %r = memref.subview %m[1, 0, 1] [%one, %n, 1] [1, 1, 1] : !Any to !R
  return %r : !R
}

// -----

/// A store goes through such a view, whose last stride is static.
// RUN: @f([[[1, 2], [3, 4]], [[5, 6], [7, 8]]], 2) -> [[[1, 2], [3, 4]], [[5, 0], [7, 8]]]
!M = memref<2x2x2xi32>
!R = memref<?x2xi32, strided<[4, 1]>>
func.func @f(%given: !M, %n: index) -> !M {
  %m = memref.alloc() : !M
  memref.copy %given, %m : !M to !M
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %r = memref.subview %m[0, 0, 0] [%n, 1, 2] [1, 1, 1] : !M to !R
  memref.store %zero, %r[%c1, %c1] : !R
  return %m : !M
}

// -----
/// An empty one that steps and drops an axis.
// RUN: @f([[1, 2]], 1) -> zeros:0
!Any = memref<1x2xf32, strided<[?, ?], offset: ?>>
!Empty = memref<0xf32, strided<[?], offset: ?>>
func.func @f(%m: !Any, %step: index) -> !Empty {
  %none = memref.subview %m[0, 0] [1, 0] [%step, 1] : !Any to !Empty
  return %none : !Empty
}
