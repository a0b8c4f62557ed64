/// A private function takes over the argument that it updates, and a caller that still needs that copies it.
// RUN: @f([1, 2, 3]) -> [0, 2, 3], [0, 0, 3]
// ALONE: bufferize
// CHECK: func.func private @clear
// CHECK-NOT: memref.alloc
// CHECK-LABEL: @f
// CHECK-COUNT-2: memref.copy
// CHECK-NOT: memref.copy
!T = tensor<3xi32>
func.func private @clear(%t: !T, %i: index) -> !T attributes {no_inline} {
  %zero = arith.constant 0 : i32
  %r = tensor.insert %zero into %t[%i] : !T
  return %r : !T
}
func.func @f(%t: !T) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = call @clear(%t, %c0) : (!T, index) -> !T
  %b = call @clear(%a, %c1) : (!T, index) -> !T
  %c = call @clear(%b, %c1) : (!T, index) -> !T
  return %a, %c : !T, !T
}

// -----
/// Recursion, and a call through a value.
// RUN: @power([1, 2], 3) -> [8, 16]
// RUN: @indirect([1, 2]) -> [4, 8]
// PASS: bufferize
// CHECK: %[[FIRST:.*]] = call_indirect
// CHECK: memref.dealloc %[[FIRST]]
!T = tensor<?xi32>
func.func @power(%t: !T, %n: index) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %is_done = arith.cmpi eq, %n, %c0 : index
  %r = scf.if %is_done -> !T {
    scf.yield %t : !T
  } else {
    %twice = arith.addi %t, %t : !T
    %less = arith.subi %n, %c1 : index
    %rest = func.call @power(%twice, %less) : (!T, index) -> !T
    scf.yield %rest : !T
  }
  return %r : !T
}
func.func @indirect(%t: !T) -> !T {
  %c1 = arith.constant 1 : index
  %callee = func.constant @power : (!T, index) -> !T
  %first = func.call_indirect %callee(%t, %c1) : (!T, index) -> !T
  %r = func.call_indirect %callee(%first, %c1) : (!T, index) -> !T
  return %r : !T
}

// -----
/// Recursion updates one buffer all the way down.
// RUN: @f([1, 2, 3], 2) -> [0, 0, 3]
// ALONE: bufferize
// CHECK-NOT: memref.alloc
// CHECK-LABEL: func.func @f
!T = tensor<?xi32>
func.func private @clear(%t: !T, %n: index) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %is_done = arith.cmpi eq, %n, %c0 : index
  %r = scf.if %is_done -> !T {
    scf.yield %t : !T
  } else {
    %less = arith.subi %n, %c1 : index
    %cleared = tensor.insert %zero into %t[%less] : !T
    %rest = func.call @clear(%cleared, %less) : (!T, index) -> !T
    scf.yield %rest : !T
  }
  return %r : !T
}
func.func @f(%t: !T, %n: index) -> !T {
  %r = call @clear(%t, %n) : (!T, index) -> !T
  return %r : !T
}
