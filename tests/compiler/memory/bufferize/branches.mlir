/// A branch yields an argument without a copy, and its result is freed only if it is new.
// RUN: @f([1, 2], true) -> 4
// RUN: @f([1, 2], false) -> 2
// PASS: bufferize
// CHECK-NOT: memref.copy
// CHECK: %[[R:.*]]:2 = scf.if
// CHECK-NOT: memref.copy
// CHECK: scf.if %[[R]]#1
// CHECK-NEXT: memref.dealloc %[[R]]#0
!T = tensor<?xi32>
func.func @f(%t: !T, %doubles: i1) -> i32 {
  %c1 = arith.constant 1 : index
  %chosen = scf.if %doubles -> !T {
    %twice = arith.addi %t, %t : !T
    scf.yield %twice : !T
  } else {
    scf.yield %t : !T
  }
  %r = tensor.extract %chosen[%c1] : !T
  return %r : i32
}

// -----
/// A tensor that may be another is not changed by an update of that other, nor changes it.
// RUN: @f([1, 2], true) -> [2, 7], [9, 4]
// RUN: @f([1, 2], false) -> [1, 7], [9, 4]
!T = tensor<2xi32>
func.func @f(%x: !T, %c: i1) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %nine = arith.constant 9 : i32
  %t = arith.addi %x, %x : !T
  %chosen = arith.select %c, %t, %x : !T
  %edited = tensor.insert %nine into %t[%c0] : !T
  %r = tensor.insert %seven into %chosen[%c1] : !T
  return %r, %edited : !T, !T
}
