/// Only a memref that the signature says is written is lent mutably, so this call needs the
/// write to be found through a callee and a view.
// PASS: interface
// RUN: @f([1, 2], [3, 4]) -> arg1 = [3, 1]
func.func @f(%from: memref<2xi32>, %to: memref<2xi32>) {
  %x = affine.load %from[0] : memref<2xi32>
  %view = memref.cast %to : memref<2xi32> to memref<?xi32>
  call @store(%x, %view) : (i32, memref<?xi32>) -> ()
  return
}

func.func private @store(%x: i32, %m: memref<?xi32>) {
  affine.store %x, %m[1] : memref<?xi32>
  return
}

// -----
// FOR: GLOBAL = ml_program.global private @w(#ml_program.extern) : tensor<?xf32> | memref.global "private" constant @w : memref<4xvector<4xf32>>
// ERROR: @w has no value & static shape
$GLOBAL
