/// A private function updates its argument in place, and a caller that still needs that copies it.
// RUN: @f([1, 2, 3]) -> [0, 2, 3], [0, 0, 3]
// ALONE: bufferize
// CHECK: func.func private @clear(%{{.*}}: memref<3xi32>, %{{.*}}: index) attributes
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
  %c2 = arith.constant 2 : index
  %callee = func.constant @power : (!T, index) -> !T
  %r = func.call_indirect %callee(%t, %c2) : (!T, index) -> !T
  return %r : !T
}
