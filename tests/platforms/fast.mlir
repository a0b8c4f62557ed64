// One function for each kind of fast kernel, in sizes that leave a part of each tile empty.

func.func @bytes(%a: tensor<37x131xi8>, %b: tensor<131x70xi8>, %c: tensor<37x70xi32>) -> tensor<37x70xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<37x131xi8>, tensor<131x70xi8>) outs(%c : tensor<37x70xi32>) -> tensor<37x70xi32>
  return %r : tensor<37x70xi32>
}

func.func @zero_points(%a: tensor<37x131xi8>, %b: tensor<131x70xi8>, %c: tensor<37x70xi32>) -> tensor<37x70xi32> {
  %low = arith.constant -128 : i32
  %high = arith.constant 127 : i32
  %r = linalg.quantized_matmul ins(%a, %b, %low, %high : tensor<37x131xi8>, tensor<131x70xi8>, i32, i32)
    outs(%c : tensor<37x70xi32>) -> tensor<37x70xi32>
  return %r : tensor<37x70xi32>
}

func.func @halves(%a: tensor<19x33xf16>, %b: tensor<33x41xf16>, %c: tensor<19x41xf32>) -> tensor<19x41xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<19x33xf16>, tensor<33x41xf16>) outs(%c : tensor<19x41xf32>) -> tensor<19x41xf32>
  return %r : tensor<19x41xf32>
}

!Z = tensor<23x23xcomplex<f32>>
func.func @complex(%a: !Z, %b: !Z, %c: !Z) -> !Z {
  %r = linalg.matmul ins(%a, %b : !Z, !Z) outs(%c : !Z) -> !Z
  return %r : !Z
}

func.func @matrix_vector(%a: tensor<21x67xf64>, %x: tensor<67xf64>, %y: tensor<21xf64>) -> tensor<21xf64> {
  %r = linalg.matvec ins(%a, %x : tensor<21x67xf64>, tensor<67xf64>) outs(%y : tensor<21xf64>) -> tensor<21xf64>
  return %r : tensor<21xf64>
}

!Image = tensor<1x9x9x21xf32>
func.func @layers(%x: tensor<1x11x11x5xf32>, %w: tensor<3x3x5x21xf32>, %bias: !Image, %d: tensor<3x3x21xf32>) -> !Image {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : !Image
  %sums = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x11x11x5xf32>, tensor<3x3x5x21xf32>) outs(%bias : !Image) -> !Image
  %active = arith.maximumf %sums, %zeros : !Image
  %padded = tensor.pad %active low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f32
  } : !Image to tensor<1x11x11x21xf32>
  %r = linalg.depthwise_conv_2d_nhwc_hwc ins(%padded, %d : tensor<1x11x11x21xf32>, tensor<3x3x21xf32>) outs(%zeros : !Image) -> !Image
  return %r : !Image
}

!Rows = tensor<301x259xf32>
func.func @softmax(%x: !Rows) -> (!Rows, tensor<301xi32>) {
  %r = linalg.softmax dimension(1) ins(%x : !Rows) outs(%x : !Rows) -> !Rows
  %best = tosa.argmax %x {axis = 1 : i32} : (!Rows) -> tensor<301xi32>
  return %r, %best : !Rows, tensor<301xi32>
}

!F = tensor<67xf32>
!D = tensor<67xf64>
func.func @maths(%x: !F, %y: !D) -> (!F, !F, !D, !D) {
  %0 = math.sin %x : !F
  %1 = math.tanh %x : !F
  %2 = math.exp %y : !D
  %3 = math.expm1 %y : !D
  return %0, %1, %2, %3 : !F, !F, !D, !D
}

!CSR = tensor<40x40xf64, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>>
!CSC = tensor<40x40xf64, #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed) }>>
func.func @sparse(%a: !CSR, %b: !CSR) -> (!CSR, !CSC) {
  %empty = tensor.empty() : !CSR
  %product = linalg.matmul ins(%a, %b : !CSR, !CSR) outs(%empty : !CSR) -> !CSR
  %sum = arith.addf %a, %b : !CSR
  %columns = sparse_tensor.convert %sum : !CSR to !CSC
  return %product, %columns : !CSR, !CSC
}
