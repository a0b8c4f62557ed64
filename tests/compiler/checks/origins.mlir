/// An error names the operation that was written, not what it has become.
// RUN: @divide([6, 8], [2, 4]) -> [3, 2]
// RUN: @divide([6, 8], [2, 0]) fails: `tosa.intdiv`: division by zero
// RUN: @add([1], [2]) -> [3]
// RUN: @add([1], [2, 3]) fails: `arith.addi` & size 2
// RUN: @gather([4, 5], [[1]]) -> [5]
// RUN: @gather([4, 5], [[2]]) fails: `tensor.gather`: index 2
// PASS: origins
// PASS: check-scalars
// CHECK: `tosa.intdiv`: division by zero
!T = tensor<?xi32>
func.func @divide(%a: !T, %b: !T) -> !T {
  %r = tosa.intdiv %a, %b : (!T, !T) -> !T
  return %r : !T
}
func.func @add(%a: !T, %b: !T) -> !T {
  %r = arith.addi %a, %b : !T
  return %r : !T
}
func.func @gather(%a: !T, %indices: tensor<1x1xindex>) -> tensor<1xi32> {
  %r = tensor.gather %a[%indices] gather_dims([0]) : (!T, tensor<1x1xindex>) -> tensor<1xi32>
  return %r : tensor<1xi32>
}
