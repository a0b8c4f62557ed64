// PASS: shape-to-arith
// CHECK-NOT: shape.
// CHECK: arith.muli
// CHECK-NOT: shape.
// RUN: @count(zeros:3x5) -> 15
func.func @count(%t: tensor<?x?xf32>) -> index {
  %shape = shape.shape_of %t : tensor<?x?xf32> -> tensor<2xindex>
  %count = shape.num_elements %shape : tensor<2xindex> -> index
  return %count : index
}
