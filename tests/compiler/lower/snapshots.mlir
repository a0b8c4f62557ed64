/// A tensor of a memref sees the writes before each of its uses, and none after.
// RUN: @filled_later(5) -> [5, 5]
// RUN: @read_before_a_write([1, 2]) -> [2, 8], arg0 = [0, 0]
// RUN: @writable([1, 2]) -> [9, 2], [1, 9], arg0 = [1, 9]
// ALONE: snapshots
// CHECK-LABEL: @filled_later
// CHECK: linalg.fill
// CHECK-NEXT: bufferization.to_tensor
!M = memref<2xi32>
!T = tensor<2xi32>
func.func @filled_later(%x: i32) -> !T {
  %m = memref.alloc() : !M
  %t = bufferization.to_tensor %m : !M to !T
  linalg.fill ins(%x : i32) outs(%m : !M)
  return %t : !T
}
func.func @read_before_a_write(%m: !M) -> !T {
  %zero = arith.constant 0 : i32
  %t = bufferization.to_tensor %m restrict : !M to !T
  %square = arith.muli %t, %t : !T
  linalg.fill ins(%zero : i32) outs(%m : !M)
  %r = arith.addi %square, %square : !T
  return %r : !T
}
func.func @writable(%m: !M) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %t = bufferization.to_tensor %m restrict writable : !M to !T
  %a = tensor.insert %nine into %t[%c0] : !T
  %b = tensor.insert %nine into %t[%c1] : !T
  return %a, %b : !T, !T
}
