// FOR: L = strided<[1, 2]> | strided<[10, 2], offset: 3> | strided<[-3, 1], offset: 3> | affine_map<(i, j) -> (i + 4 * j + 1)>
// FOR: OP = alloc | alloca
// RUN: @f([[1, 2, 3], [4, 5, 6]]) -> [[1, 4, 9], [16, 25, 36]]
// PASS: strided-allocations
// CHECK: memref.reinterpret_cast
func.func @f(%x: memref<2x3xi32>) -> memref<2x3xi32> {
  %t = memref.$OP() : memref<2x3xi32, $L>
  %y = memref.alloc() : memref<2x3xi32>
  memref.copy %x, %t : memref<2x3xi32> to memref<2x3xi32, $L>
  linalg.mul ins(%t, %x : memref<2x3xi32, $L>, memref<2x3xi32>) outs(%y : memref<2x3xi32>)
  return %y : memref<2x3xi32>
}

// -----
// RUN: @f([1, 2, 3], 2, 5) -> [1, 2, 3]
// RUN: @f([1, 2, 3], 2, -2) fails: `memref.alloc` & -2
// RUN: @f([1, 2, 3], 2, 9223372036854775807) fails: overflows
!Any = memref<?xi32, strided<[?], offset: ?>>
func.func @f(%x: memref<?xi32>, %offset: index, %stride: index) -> !Any {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xi32>
  %t = memref.alloc(%n)[%offset, %stride] : !Any
  %y = memref.alloc(%n)[%offset, %stride] : !Any
  memref.copy %x, %t : memref<?xi32> to !Any
  memref.copy %t, %y : !Any to !Any
  memref.dealloc %t : !Any
  return %y : !Any
}

// -----
// ERROR: is not strided & --normalize-memrefs
func.func @f() {
  %t = memref.alloc() : memref<8xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
  return
}
