/// Buffers that overlap keep the order of plain loops.
// OPTIONS: threads=1,3
// RUN: @f([1, -2, 3, 4]) -> [1, 1, 2, 6]
// AGREES: @f(random:300000) with plain
!Window = memref<?xf32, strided<[1], offset: ?>>
func.func @f(%start: tensor<?xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = bufferization.to_buffer %start : tensor<?xf32> to memref<?xf32>
  %length = memref.dim %m, %c0 : memref<?xf32>
  %n = arith.subi %length, %c1 : index
  %before = memref.subview %m[%c0] [%n] [1] : memref<?xf32> to !Window
  %after = memref.subview %m[%c1] [%n] [1] : memref<?xf32> to !Window
  linalg.add ins(%before, %after : !Window, !Window) outs(%after : !Window)
  scf.for %i = %c1 to %length step %c1 {
    %j = arith.subi %i, %c1 : index
    %x = memref.load %m[%j] : memref<?xf32>
    %y = memref.load %m[%i] : memref<?xf32>
    %larger = arith.maximumf %x, %y : f32
    memref.store %larger, %m[%i] : memref<?xf32>
  }
  return %m : memref<?xf32>
}

// -----
/// A product in a called function keeps its kernel if its operands turn out to be apart.
// OPTIONS: O1
// AGREES: @f(random:60x20, 0, 20, 40) with plain
// AGREES: @f(random:60x20, 40, 20, 0) with plain
// AGREES: @f(random:60x20, 0, 20, 39) with plain
// AGREES: @f(random:60x20, 19, 40, 0) with plain
// AGREES: @f(random:60x20, 0, 20, 0) with plain
// PASS: test-overlap
// CHECK: scf.if
// PASS: select
// CHECK: kernel = "product"
// CHECK: reason = "its output may overlap itself or an input"
!Part = memref<20x20xi32, strided<[20, 1], offset: ?>>
func.func private @multiply(%a: !Part, %b: !Part, %c: !Part) attributes {no_inline} {
  linalg.matmul ins(%a, %b : !Part, !Part) outs(%c : !Part)
  return
}
func.func @f(%m: memref<60x20xi32>, %i: index, %j: index, %k: index) {
  %a = memref.subview %m[%i, 0] [20, 20] [1, 1] : memref<60x20xi32> to !Part
  %b = memref.subview %m[%j, 0] [20, 20] [1, 1] : memref<60x20xi32> to !Part
  %c = memref.subview %m[%k, 0] [20, 20] [1, 1] : memref<60x20xi32> to !Part
  call @multiply(%a, %b, %c) : (!Part, !Part, !Part) -> ()
  return
}
