/// A batch norm becomes part of the weights and the bias, unless that would make one infinite.
// FOR: SCALE, LEFT = 0.3, CHECK-NOT | 3.0e38, CHECK
// OPTIONS: fast O1
// AGREES: @f(fractions:7x2) with plain within 1e-5
// PASS: fold-scales
// $LEFT: arith.subf
!Y = tensor<?x4xf32>
!V = tensor<4xf32>
func.func @f(%x: tensor<?x2xf32>) -> !Y {
  %w = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [-5.0, 0.0, 7.0, 0.5]]> : tensor<2x4xf32>
  %biases = arith.constant dense<[0.5, 0.25, -1.0, 2.0]> : !V
  %means = arith.constant dense<[0.1, 0.25, 0.3, 0.4]> : !V
  %scales = arith.constant dense<[2.0, $SCALE, -1.5, 0.1]> : !V
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x2xf32>
  %empty = tensor.empty(%rows) : !Y
  %bias = linalg.broadcast ins(%biases : !V) outs(%empty : !Y) dimensions = [0]
  %mean = linalg.broadcast ins(%means : !V) outs(%empty : !Y) dimensions = [0]
  %scale = linalg.broadcast ins(%scales : !V) outs(%empty : !Y) dimensions = [0]
  %y = linalg.matmul ins(%x, %w : tensor<?x2xf32>, tensor<2x4xf32>) outs(%bias : !Y) -> !Y
  %centred = linalg.sub ins(%y, %mean : !Y, !Y) outs(%empty : !Y) -> !Y
  %r = linalg.mul ins(%scale, %centred : !Y, !Y) outs(%empty : !Y) -> !Y
  return %r : !Y
}
