// RUN: @word([0, 0, 0, 0, 1, 1, 0, 0], 4) -> 257
// RUN: @word([0, 0, 0, 0, 1, 1, 0, 0], 1) fails: `memref.view` & not aligned to 4 bytes
// RUN: @word([0, 0, 0, 0, 1, 1, 0, 0], 8) fails: `memref.view` & ends at byte 12
// RUN: @word([0, 0, 0, 0, 1, 1, 0, 0], 9223372036854775804) fails: `memref.view` & overflows
/// Each row of five bytes is padded to eight.
// RUN: @rows(zeros:24) -> 0
// RUN: @rows(zeros:16) fails: `memref.view` & ends at byte 24
func.func @word(%bytes: memref<8xi8>, %shift: index) -> i32 {
  %aligned = memref.alloc() {alignment = 8} : memref<8xi8>
  memref.copy %bytes, %aligned : memref<8xi8> to memref<8xi8>
  %view = memref.view %aligned[%shift][] : memref<8xi8> to memref<i32>
  %r = memref.load %view[] : memref<i32>
  return %r : i32
}
func.func @rows(%bytes: memref<?xi8>) -> i8 {
  %c0 = arith.constant 0 : index
  %view = memref.view %bytes[%c0][] : memref<?xi8> to memref<vector<3x5xi8>>
  %v = memref.load %view[] : memref<vector<3x5xi8>>
  %r = vector.extract %v[2, 4] : i8 from vector<3x5xi8>
  return %r : i8
}

// -----
// FOR: SHAPE = 3x3xf32 | 8xi1 | 2xi4
// ERROR: `vector.type_cast` & padded or packed
func.func @whole(%m: memref<$SHAPE>) {
  %cast = vector.type_cast %m : memref<$SHAPE> to memref<vector<$SHAPE>>
  return
}

// -----
/// An offset or a stride that addresses nothing may be any number.
// VERDICT: verified
// RUN: @f([1, 2, 3], 1, 1, 4611686018427387904) -> [2]
// RUN: @f([1, 2, 3], 4611686018427387904, 0, 1) -> zeros:0
!View = memref<?xi32, strided<[?], offset: ?>>
func.func @f(%m: memref<?xi32>, %offset: index, %size: index, %stride: index) -> memref<?xi32> {
  %view = memref.subview %m[%offset] [%size] [%stride] : memref<?xi32> to !View
  %copy = memref.alloc(%size) : memref<?xi32>
  %from = memref.cast %view : !View to memref<*xi32>
  %to = memref.cast %copy : memref<?xi32> to memref<*xi32>
  memref.copy %from, %to : memref<*xi32> to memref<*xi32>
  return %copy : memref<?xi32>
}
