!M = memref<?xi32>

// RUN: @subview([1, 2, 3, 4], 3) fails: index 4
// RUN: @subview([1, 2, 3, 4], -1) fails: index -1
// RUN: @subview([1, 2, 3, 4], 2) -> 3
func.func @subview(%m: !M, %n: index) -> i32 {
  %s = memref.subview %m[%n] [2] [1] : !M to memref<2xi32, strided<[1], offset: ?>>
  %r = affine.load %s[0] : memref<2xi32, strided<[1], offset: ?>>
  return %r : i32
}

// RUN: @copy([1, 2, 3, 4], 3) fails: size 3
// RUN: @copy([1, 2, 3, 4], 4) -> [1, 2, 3, 4]
func.func @copy(%m: !M, %n: index) -> !M {
  %r = memref.alloc(%n) : !M
  memref.copy %m, %r : !M to !M
  return %r : !M
}

// RUN: @cast_to_identity([1, 2, 3, 4], 2) fails: stride 2
// RUN: @cast_to_identity([1, 2, 3, 4], 1) -> [1, 2]
func.func @cast_to_identity(%m: !M, %n: index) -> memref<2xi32> {
  %s = memref.subview %m[0] [2] [%n] : !M to memref<2xi32, strided<[?]>>
  %r = memref.cast %s : memref<2xi32, strided<[?]>> to memref<2xi32>
  return %r : memref<2xi32>
}

/// This copy has strides, so it calls the runtime's helper.
// RUN: @unranked_copy([[1, 2], [3, 4]], [0]) fails CheckFailed: @unranked_copy & size 1
// RUN: @unranked_copy([[1, 2], [3, 4]], [0, 0]) -> arg1 = [2, 4]
func.func @unranked_copy(%m: memref<2x2xi16>, %out: memref<*xi16>) {
  %column = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x2xi16> to memref<2xi16, strided<[2], offset: 1>>
  %any = memref.cast %column : memref<2xi16, strided<[2], offset: 1>> to memref<*xi16>
  memref.copy %any, %out : memref<*xi16> to memref<*xi16>
  return
}
