// RUN: @matmul([[[1, 2]]], [[[3], [4]]]) -> [[[11]]]
// RUN: @matmul([[[1, 2]]], [[[3]]]) fails: `tosa.matmul` & axis 1 of operand 1 has size 1
// RUN: @matmul([[[1]]], [[[3]], [[4]]]) fails: `tosa.matmul` & axis 0 of operand 1 has size 2
// RUN: @sum([[1, 2], [3, 4]]) -> [[3], [7]]
// RUN: @sum(zeros:2x0) -> [[0], [0]]
// RUN: @sum([[1, 2]]) fails: `tosa.reduce_sum` & size 1, but the result's type says 2
// RUN: @max([1, 5, 2]) -> [5]
// RUN: @max(zeros:0) fails: `tosa.reduce_max` & axis 0 is empty
// RUN: @argmax([[1, 5, 2]]) -> [1]
// RUN: @argmax(zeros:1x0) fails: `tosa.argmax` & axis 1 is empty
!T = tensor<?x?x?xf32>
func.func @matmul(%a: !T, %b: !T) -> !T {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %r = tosa.matmul %a, %b, %zero, %zero : (!T, !T, tensor<1xf32>, tensor<1xf32>) -> !T
  return %r : !T
}
func.func @sum(%a: tensor<?x?xf32>) -> tensor<2x1xf32> {
  %r = tosa.reduce_sum %a {axis = 1 : i32} : (tensor<?x?xf32>) -> tensor<2x1xf32>
  return %r : tensor<2x1xf32>
}
func.func @max(%a: tensor<?xf32>) -> tensor<1xf32> {
  %r = tosa.reduce_max %a {axis = 0 : i32} : (tensor<?xf32>) -> tensor<1xf32>
  return %r : tensor<1xf32>
}
func.func @argmax(%a: tensor<?x?xf32>) -> tensor<?xi32> {
  %r = tosa.argmax %a {axis = 1 : i32} : (tensor<?x?xf32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
