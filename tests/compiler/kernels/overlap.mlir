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
