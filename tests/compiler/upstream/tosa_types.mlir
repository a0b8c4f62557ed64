// RUN: @swap([5, 6]) -> [1, 2]
// RUN: @swap([7]) fails: `tosa.variable_write` & size 1
// RUN: @swap([7, 8]) -> [5, 6]
// PASS: tosa-types
// CHECK: tosa.variable_read @kept : tensor<2xi32>
// CHECK: tosa.variable_write @kept, %{{.*}} : tensor<2xi32>
tosa.variable @kept = dense<[1, 2]> : tensor<2xi32>
func.func @swap(%new: tensor<?xi32>) -> tensor<?xi32> {
  %old = tosa.variable_read @kept : tensor<?xi32>
  tosa.variable_write @kept, %new : tensor<?xi32>
  return %old : tensor<?xi32>
}

// -----
// RUN: @choose([true], [1, 2], [3]) -> [4, 5]
// RUN: @choose([false], [1, 2], [3, 4, 5]) -> [1, 2]
// RUN: @choose([true], [1, 2], [3, 4, 5]) fails: `tosa.add` & size 2 and size 3
// RUN: @choose([true, false], [1], [3]) fails: `tosa.cond_if` & size 2
// RUN: @grow([1], [5]) -> [8]
// RUN: @grow([1], [5, 5]) fails: `tosa.while_loop` & size 2
!T = tensor<?xi32>
func.func @choose(%c: tensor<?xi1>, %a: !T, %b: !T) -> !T {
  %r = tosa.cond_if %c : tensor<?xi1> -> !T {
    %sum = tosa.add %a, %b : (!T, !T) -> !T
    tosa.yield %sum : !T
  } else {
    tosa.yield %a : !T
  }
  return %r : !T
}
func.func @grow(%start: !T, %limit: !T) -> !T {
  %r = tosa.while_loop (%x = %start) : (!T) -> !T {
    %goes_on = tosa.greater %limit, %x : (!T, !T) -> tensor<?xi1>
    tosa.yield %goes_on : tensor<?xi1>
  } do {
  ^bb0(%x: !T):
    %twice = tosa.add %x, %x : (!T, !T) -> !T
    tosa.yield %twice : !T
  }
  return %r : !T
}

// -----
/// A constant that changes no element still broadcasts.
// FOR: OPERATION, NEUTRAL = add, 0 | sub, 0 | intdiv, 1
// RUN: @f([7]) -> [7, 7, 7]
// RUN: @times([7]) -> [7, 7, 7], [0, 0, 0]
!T = tensor<?xi32>
func.func @f(%a: !T) -> !T {
  %neutral = "tosa.const"() <{values = dense<$NEUTRAL> : tensor<3xi32>}> : () -> tensor<3xi32>
  %r = tosa.$OPERATION %a, %neutral : (!T, tensor<3xi32>) -> !T
  return %r : !T
}
func.func @times(%a: !T) -> (!T, !T) {
  %ones = "tosa.const"() <{values = dense<1> : tensor<3xi32>}> : () -> tensor<3xi32>
  %zeros = "tosa.const"() <{values = dense<0> : tensor<3xi32>}> : () -> tensor<3xi32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %same = tosa.mul %ones, %a, %shift : (tensor<3xi32>, !T, tensor<1xi8>) -> !T
  %none = tosa.mul %a, %zeros, %shift : (!T, tensor<3xi32>, tensor<1xi8>) -> !T
  return %same, %none : !T, !T
}

// -----
// RUN: @f([[1, 2], [4, 3]]) -> [[1, 4], [2, 3]], [1, 0], [[1, 2], [4, 3]]
// RUN: @f([[1], [4]]) fails: `tosa.transpose` & size 1
// RUN: @f([[1, 2]]) fails: `tosa.argmax` & size 1
!T = tensor<?x?xf32>
func.func @f(%a: !T) -> (tensor<2x?xf32>, tensor<2xi32>, tensor<2x2xf32>) {
  %turned = tosa.transpose %a {perms = array<i32: 1, 0>} : (!T) -> tensor<2x?xf32>
  %places = tosa.argmax %a {axis = 1 : i32} : (!T) -> tensor<2xi32>
  %same = tosa.identity %a : (!T) -> tensor<2x2xf32>
  return %turned, %places, %same : tensor<2x?xf32>, tensor<2xi32>, tensor<2x2xf32>
}
