// OPTIONS: fast plain custom=func.func(tosa-to-linalg-named,tosa-to-scf,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts
// RUN: @concat([[1], [2]], [[3], [4]], [[5, 6], [7, 8]]) -> [[1, 3, 5, 6], [2, 4, 7, 8]]
// RUN: @concat([[1], [2]], [[3], [4]], [[5]]) fails: `tosa.concat` & operand 2 has size 1
// RUN: @pad([1, 2]) -> [0, 1, 2, 0, 0]
// RUN: @pad([1]) fails: `tosa.pad` & size 4, but the result's type says 5
// RUN: @rows([[1, 2], [3, 4], [5, 6]]) -> [[1, 2, 3], [4, 5, 6]]
// RUN: @rows([[1, 2], [3, 4]]) fails: `tosa.reshape` & 4 elements & multiple of 3
// RUN: @square([[1, 2, 3, 4]]) -> [[1, 2], [3, 4]]
// RUN: @square([[1, 2]]) fails: `tosa.reshape` & 2 elements & new shape has 4
// RUN: @slice([[1, 2, 3], [4, 5, 6]]) -> [[5, 6]]
// RUN: @slice([[1, 2], [4, 5]]) fails: `tosa.slice` & needs size 3 along axis 1
// RUN: @slice(zeros:0x3) fails: `tosa.slice` & needs size 1 along axis 0
// RUN: @tile([1, 2]) -> [1, 2, 1, 2]
// RUN: @tile([1, 2, 3]) fails: `tosa.tile` & size 6, but the result's type says 4
// RUN: @turn([[1, 2, 3], [4, 5, 6]], [[1, 1], [1, 1], [1, 1]]) -> [[5, 2], [6, 3], [7, 4]]
// RUN: @turn([[1, 2, 3], [4, 5, 6]], [[1, 1, 1], [1, 1, 1]]) fails: `tosa.add` & size 3 and size 2
!V = tensor<?xi32>
!T = tensor<?x?xi32>
func.func @concat(%a: !T, %b: !T, %c: !T) -> !T {
  %r = tosa.concat %a, %b, %c {axis = 1 : i32} : (!T, !T, !T) -> !T
  return %r : !T
}
func.func @pad(%a: !V) -> tensor<5xi32> {
  %amounts = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = tosa.pad %a, %amounts, %zero : (!V, !tosa.shape<2>, tensor<1xi32>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}
func.func @rows(%a: !T) -> tensor<?x3xi32> {
  %shape = tosa.const_shape {values = dense<[-1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.reshape %a, %shape : (!T, !tosa.shape<2>) -> tensor<?x3xi32>
  return %r : tensor<?x3xi32>
}
func.func @square(%a: !T) -> tensor<2x2xi32> {
  %shape = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.reshape %a, %shape : (!T, !tosa.shape<2>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
func.func @slice(%a: !T) -> tensor<?x2xi32> {
  %start = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.slice %a, %start, %size : (!T, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}
func.func @tile(%a: !V) -> tensor<4xi32> {
  %twice = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %r = tosa.tile %a, %twice : (!V, !tosa.shape<1>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
func.func @turn(%a: !T, %b: !T) -> !T {
  %0 = tosa.transpose %a {perms = array<i32: 1, 0>} : (!T) -> !T
  %1 = tosa.reverse %0 {axis = 1 : i32} : (!T) -> !T
  %2 = tosa.add %1, %b : (!T, !T) -> !T
  return %2 : !T
}
