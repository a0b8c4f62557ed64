/// Reshapes go by axes, and not by levels.
// FOR: E = $csc | $bsr
// OPTIONS: fast
// RUN: @f([[1, 0, 2, 0, 0, 0], [0, 0, 0, 7, 0, 0], [0, 3, 0, 0, 4, 0], [5, 0, 0, 0, 0, -6]])
//   -> [1, 0, 2, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 3, 0, 0, 4, 0, 5, 0, 0, 0, 0, -6],
//   [[1, 0, 2, 0, 0, 0, 0, 0, 0, 7, 0, 0], [0, 3, 0, 0, 4, 0, 5, 0, 0, 0, 0, -6]]
!T = tensor<4x6xf64, $E>
!U = tensor<2x12xf64, $E>
!V = tensor<24xf64, #sparse_tensor.encoding<{ map = (i) -> (i : dense) }>>
func.func @f(%a: !T) -> (!V, !U) {
  %flat = tensor.collapse_shape %a [[0, 1]] : !T into !V
  %r = tensor.expand_shape %flat [[0, 1]] output_shape [2, 12] : !V into !U
  return %flat, %r : !V, !U
}
