/// An operand that is broadcast along two axes, in a dense operation that a conversion would be folded
/// into, and beside a sparse operand.
// RUN: @converted([[-3, 1], [2, -2]], [[0]]) -> [[-3, 0], [0, -2]]
// RUN: @scaled([[0, 1], [2, 0]], [[3]]) -> [[0, 3], [6, 0]]
!M = tensor<2x2xi32>
!S = tensor<2x2xi32, $csr>
!One = tensor<1x1xi32>
func.func @converted(%a: !M, %most: !One) -> !S {
  %is_over = tosa.greater %a, %most : (!M, !One) -> tensor<2x2xi1>
  %least = tosa.select %is_over, %most, %a : (tensor<2x2xi1>, !One, !M) -> !M
  %r = sparse_tensor.convert %least : !M to !S
  return %r : !S
}
#each = affine_map<(i, j) -> (i, j)>
func.func @scaled(%a: !S, %scale: !One) -> !S {
  %empty = tensor.empty() : !S
  %r = linalg.generic {indexing_maps = [#each, affine_map<(i, j) -> (0, 0)>, #each], iterator_types = ["parallel", "parallel"]}
      ins(%a, %scale : !S, !One) outs(%empty : !S) {
  ^bb0(%x: i32, %y: i32, %old: i32):
    %product = arith.muli %x, %y : i32
    linalg.yield %product : i32
  } -> !S
  return %r : !S
}

// -----
// RUN: @f([[0, 1], [2, 0]], [[[9, 9], [9, 9]], [[9, 9], [3, 4]]]) -> [[0, 4], [6, 0]]
!S = tensor<?x?xi32, $csr>
#each = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !S, %scale: tensor<?x2x?xi32>) -> tensor<2x2xi32> {
  %zeros = arith.constant dense<0> : tensor<2x2xi32>
  %r = linalg.generic {indexing_maps = [#each, affine_map<(i, j) -> (1, 1, j)>, #each], iterator_types = ["parallel", "parallel"]}
      ins(%a, %scale : !S, tensor<?x2x?xi32>) outs(%zeros : tensor<2x2xi32>) {
  ^bb0(%x: i32, %y: i32, %old: i32):
    %product = arith.muli %x, %y : i32
    linalg.yield %product : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
