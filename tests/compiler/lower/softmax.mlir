// RUN: @tensors([3, -inf, 3]) -> [0.5, 0, 0.5]
func.func @tensors(%x: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.softmax dimension(0) ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// RUN: @mixed([7, 7]) -> [0.5, 0.5]
func.func @mixed(%x: memref<2xf32>) -> tensor<?xf32> {
  %c2 = arith.constant 2 : index
  %empty = tensor.empty(%c2) : tensor<?xf32>
  %t = linalg.softmax dimension(0) ins(%x : memref<2xf32>) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %m = memref.alloc() : memref<2xf32>
  linalg.softmax dimension(0) ins(%t : tensor<?xf32>) outs(%m : memref<2xf32>)
  %r = linalg.softmax dimension(0) ins(%m : memref<2xf32>) outs(%t : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

/// Each sees the writes before it.
!M = memref<?xf32, strided<[?], offset: ?>>
func.func @memrefs(%x: !M, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %least = arith.constant 0xFF800000 : f32
  linalg.softmax dimension(0) ins(%x : !M) outs(%y : memref<?xf32>)
  memref.store %least, %x[%c0] : !M
  linalg.softmax dimension(0) ins(%x : !M) outs(%x : !M)
  return
}

// RUN: @every_other([3, 9, 3], [0, 0]) -> arg0 = [0, 9, 1], arg1 = [0.5, 0.5]
func.func @every_other(%x: memref<3xf32>, %y: memref<?xf32>) {
  %ends = memref.subview %x[0] [2] [2] : memref<3xf32> to memref<2xf32, strided<[2]>>
  %any = memref.cast %ends : memref<2xf32, strided<[2]>> to !M
  call @memrefs(%any, %y) : (!M, memref<?xf32>) -> ()
  return
}
