/// A chain of convolutions runs with its channels last, and each writes into the next one's padding.
/// Only the weights of the depthwise one and the result are transposed.
// OPTIONS: fast threads=1,2
// AGREES: @f(random:Nx3x8x8, random:16x3x3x3, random:16x3x3, random:2x16x16x1x1) with plain for N = 0..2
// PASS: layouts
// CHECK: tensor.pad
// CHECK: tensor<?x6x6x16xf32> to tensor<?x8x8x16xf32>
// CHECK: tensor.concat dim(3)
// CHECK: tensor<?x6x6x32xf32> into tensor<?x6x6x2x16xf32>
// CHECK: tensor<?x6x6x2x16xf32> into tensor<?x6x6x32xf32>
// CHECK: tensor<?x6x6x32xf32> to tensor<?x3x6x20xf32>
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
// PASS: pad-in-place
// CHECK-NOT: tensor.pad
// CHECK: tensor.insert_slice
// PASS: clean-buffers
// CHECK: memref<?x8x8x16xf32>
// CHECK-NOT: memref.copy
// CHECK: kernel = "window"
!Image = tensor<?x16x6x6xf32>
!Groups = tensor<?x2x16x6x6xf32>
func.func @f(%x: tensor<?x3x8x8xf32>, %first: tensor<16x3x3x3xf32>, %second: tensor<16x3x3xf32>,
             %third: tensor<2x16x16x1x1xf32>) -> tensor<?x20x3x6xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?x3x8x8xf32>
  %empty = tensor.empty(%n) : !Image
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !Image) -> !Image
  %a = linalg.conv_2d_nchw_fchw ins(%x, %first : tensor<?x3x8x8xf32>, tensor<16x3x3x3xf32>) outs(%zeros : !Image) -> !Image
  %padded = tensor.pad %a low[0, 0, 2, 1] high[0, 0, 0, 1] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %one : f32
  } : !Image to tensor<?x16x8x8xf32>
  %b = linalg.depthwise_conv_2d_nchw_chw ins(%padded, %second : tensor<?x16x8x8xf32>, tensor<16x3x3xf32>)
      outs(%zeros : !Image) -> !Image
  %residual = linalg.sub ins(%b, %a : !Image, !Image) outs(%empty : !Image) -> !Image
  %both = tensor.concat dim(1) %residual, %residual : (!Image, !Image) -> tensor<?x32x6x6xf32>
  %groups = tensor.expand_shape %both [[0], [1, 2], [3], [4]] output_shape [%n, 2, 16, 6, 6] : tensor<?x32x6x6xf32> into !Groups
  %room = tensor.empty(%n) : !Groups
  %start = linalg.fill ins(%zero : f32) outs(%room : !Groups) -> !Groups
  %c = linalg.conv_2d_ngchw_gfchw ins(%groups, %third : !Groups, tensor<2x16x16x1x1xf32>) outs(%start : !Groups) -> !Groups
  %merged = tensor.collapse_shape %c [[0], [1, 2], [3], [4]] : !Groups into tensor<?x32x6x6xf32>
  %r = tensor.extract_slice %merged[0, 7, 1, 0] [%n, 20, 3, 6] [1, 1, 2, 1] : tensor<?x32x6x6xf32> to tensor<?x20x3x6xf32>
  return %r : tensor<?x20x3x6xf32>
}
