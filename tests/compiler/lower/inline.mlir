/// Functions on arrays are inlined, unless they ask not to be. The rest are left to LLVM.
// RUN: @f([1, 2], 3) -> [8, 16], 6
// ALONE: inline
// CHECK-NOT: @twice
// CHECK-LABEL: func.func @f
// CHECK-COUNT-2: arith.addi
// CHECK: call @kept
// CHECK: call @scalar
!T = tensor<2xi32>
func.func private @twice(%t: !T) -> !T {
  %r = arith.addi %t, %t : !T
  return %r : !T
}
func.func private @kept(%t: !T) -> !T attributes {no_inline} {
  %r = call @twice(%t) : (!T) -> !T
  return %r : !T
}
func.func private @scalar(%x: i32) -> i32 {
  %r = arith.addi %x, %x : i32
  return %r : i32
}
func.func @f(%t: !T, %x: i32) -> (!T, i32) {
  %a = call @twice(%t) : (!T) -> !T
  %b = call @twice(%a) : (!T) -> !T
  %c = call @kept(%b) : (!T) -> !T
  %y = call @scalar(%x) : (i32) -> i32
  return %c, %y : !T, i32
}
