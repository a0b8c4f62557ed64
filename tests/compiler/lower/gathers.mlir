/// With their unit axes, and without.
// FOR: SLICES, GATHERED = ?x1x?x1, [[[[15], [18], [21], [24]]], [[[2], [5], [8], [11]]]]
//   | ?x?, [[15, 18, 21, 24], [2, 5, 8, 11]]
// PASS: gathers
// CHECK-NOT: tensor.{{gather|scatter}} %
// CHECK: tensor.extract
// CHECK-NOT: tensor.{{gather|scatter}} %
// RUN: @f([[[1, 2, 3], [4, 5, 6], [7, 8, 9], [10, 11, 12]], [[13, 14, 15], [16, 17, 18], [19, 20, 21], [22, 23, 24]]],
//   [[[-1, -2, -3], [-4, -5, -6], [-7, -8, -9], [-1, -2, -3]], [[-4, -5, -6], [-7, -8, -9], [-1, -2, -3], [-4, -5, -6]]],
//   [[1, 2], [0, 1]]) -> $GATHERED,
//   [[[-1, 2, -3], [-4, 5, -6], [-7, 8, -9], [-1, 11, -3]], [[-4, -5, 15], [-7, -8, 18], [-1, -2, 21], [-4, -5, 24]]]
!Whole = tensor<?x?x3xf32>
!Slices = tensor<$SLICESxf32>
!Indices = tensor<?x2xi32>
func.func @f(%from: !Whole, %into: !Whole, %i: !Indices) -> (!Slices, !Whole) {
  %g = tensor.gather %from[%i] gather_dims([0, 2]) : (!Whole, !Indices) -> !Slices
  %s = tensor.scatter %g into %into[%i] scatter_dims([0, 2]) unique : (!Slices, !Whole, !Indices) -> !Whole
  return %g, %s : !Slices, !Whole
}
