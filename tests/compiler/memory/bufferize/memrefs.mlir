/// Writing to a tensor's buffer does not reach the memref or the global that the tensor came from.
// RUN: @argument([1, 2]) -> [9, 2]
// RUN: @global([5, 6]) -> 1
// RUN: @global([7, 8]) -> 5
// PASS: fence-buffers
// CHECK: bufferization.alloc_tensor() copy({{.*}}mlir_memref.barrier
!T = tensor<2xi32>
!M = memref<2xi32>
func.func @argument(%m: !M) -> !M {
  %nine = arith.constant 9 : i32
  %t = bufferization.to_tensor %m restrict : !M to !T
  %r = bufferization.to_buffer %t : !T to !M
  affine.store %nine, %r[0] : !M
  return %r : !M
}
ml_program.global private mutable @g(dense<1> : !T) : !T
func.func @global(%new: !T) -> i32 {
  %old = ml_program.global_load @g : !T
  %m = bufferization.to_buffer %old read_only : !T to !M
  ml_program.global_store @g = %new : !T
  %r = affine.load %m[0] : !M
  return %r : i32
}

// -----
/// A tensor is not updated in place by an operation that also reads its buffer, or another tensor of
/// the same memref.
// RUN: @reversed([1, 2, 3]) -> [6, 4, 2]
// RUN: @two_tensors([1, 2, 3]) -> [4, 4, 4]
!T = tensor<3xi32>
!M = memref<3xi32>
func.func @reversed(%x: !T) -> !T {
  %t = arith.addi %x, %x : !T
  %m = bufferization.to_buffer %t read_only : !T to !M
  %r = affine.for %i = 0 to 3 iter_args(%so_far = %t) -> !T {
    %mirrored = affine.load %m[2 - %i] : !M
    %next = tensor.insert %mirrored into %so_far[%i] : !T
    affine.yield %next : !T
  }
  return %r : !T
}
func.func @two_tensors(%x: !M) -> !T {
  %m = bufferization.clone %x : !M to !M
  %out = bufferization.to_tensor %m writable : !M to !T
  %in = bufferization.to_tensor %m : !M to !T
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%in : !T) outs(%out : !T) {
  ^bb0(%mirrored: i32, %old: i32):
    %sum = arith.addi %mirrored, %old : i32
    linalg.yield %sum : i32
  } -> !T
  return %r : !T
}

// -----
/// A buffer gets the layout that its type states.
// RUN: @f([1, 2]) -> [1, 2]
!Spaced = memref<2xi32, strided<[3], offset: 1>>
func.func @f(%t: tensor<2xi32>) -> !Spaced {
  %m = bufferization.to_buffer %t : tensor<2xi32> to !Spaced
  return %m : !Spaced
}

// -----
/// A call that writes no memref leaves a tensor of one uncopied.
// RUN: @f([1, 2]) -> 2
// PASS: bufferize
// CHECK-NOT: memref.alloc
func.func private @last(%t: tensor<2xi32>) -> i32 attributes {no_inline} {
  %c1 = arith.constant 1 : index
  %r = tensor.extract %t[%c1] : tensor<2xi32>
  return %r : i32
}
func.func @f(%m: memref<2xi32>) -> i32 {
  %t = bufferization.to_tensor %m restrict : memref<2xi32> to tensor<2xi32>
  %r = call @last(%t) : (tensor<2xi32>) -> i32
  return %r : i32
}
