/// A window may stop before the end of a sparse operand, whose later entries then play no part.
// RUN: @dynamic([1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5], [1, 10], [0, 0, 0]) -> [21, 2, 0]
// RUN: @dynamic([0, 0, 0, 7], [1], zeros:0) -> zeros:0
// RUN: @static([[1, 0, 0, 2], [0, 0, 0, 0], [0, 3, 0, 0], [0, 0, 0, 4]], [[1, 1], [1, 1]], [[0, 0], [0, 0]]) -> [[1, 0], [3, 3]]
!V = tensor<?xf32>
func.func @dynamic(%a: tensor<?xf32, $sparse_vector>, %f: !V, %o: !V) -> !V {
  %r = linalg.conv_1d ins(%a, %f : tensor<?xf32, $sparse_vector>, !V) outs(%o : !V) -> !V
  return %r : !V
}
!M = tensor<2x2xf32>
func.func @static(%a: tensor<4x4xf32, $dcsr>, %f: !M, %o: !M) -> !M {
  %r = linalg.conv_2d ins(%a, %f : tensor<4x4xf32, $dcsr>, !M) outs(%o : !M) -> !M
  return %r : !M
}
