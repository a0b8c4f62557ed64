// OPTIONS: threads=1,3
#strides = dense<[2, 1]> : vector<2xi64>
#dilations = dense<[1, 2]> : vector<2xi64>
!T = tensor<1x?x?x?xf32>

// AGREES: @depthwise(random:1x2H+1xW+2xC, random:3x2xC, random:1xHxWxC) with plain
//   for C = 0..20, H = 0..9, W = 0..9
func.func @depthwise(%image: !T, %filter: tensor<3x2x?xf32>, %out: !T) -> !T {
  %r = linalg.depthwise_conv_2d_nhwc_hwc {strides = #strides, dilations = #dilations}
    ins(%image, %filter : !T, tensor<3x2x?xf32>) outs(%out : !T) -> !T
  return %r : !T
}

// AGREES: @pooling(random:1xCx2H+1xW+2, random:3x2, random:1xCxHxW) with plain
//   for C = 0..40, H = 0..30, W = 0..50
func.func @pooling(%image: !T, %window: tensor<3x2xf32>, %out: !T) -> !T {
  %r = linalg.pooling_nchw_max {strides = #strides, dilations = #dilations}
    ins(%image, %window : !T, tensor<3x2xf32>) outs(%out : !T) -> !T
  return %r : !T
}
