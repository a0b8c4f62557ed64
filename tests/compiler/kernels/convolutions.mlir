// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: fast threads=1,3
#strides = dense<[2, 1]> : vector<2xi64>
#dilations = dense<[1, 2]> : vector<2xi64>
!T = tensor<?x?x?x?xf32>

// AGREES: @nchw(random:NxCx2H+2xW+2, random:FxCx3x2, random:NxFxHxW) with plain
//   for N = 0..3, C = 0..9, F = 0..20, H = 0..9, W = 0..20
func.func @nchw(%image: !T, %filter: tensor<?x?x3x2xf32>, %out: !T) -> !T {
  %r = linalg.conv_2d_nchw_fchw {strides = #strides, dilations = #dilations}
    ins(%image, %filter : !T, tensor<?x?x3x2xf32>) outs(%out : !T) -> !T
  return %r : !T
}

// AGREES: @nhwc(random:Nx2H+1xW+2xC, random:3x2xCxF, random:NxHxWxF) with plain
//   for N = 0..3, C = 0..9, F = 0..20, H = 0..9, W = 0..9
func.func @nhwc(%image: !T, %filter: tensor<3x2x?x?xf32>, %out: !T) -> !T {
  %r = linalg.conv_2d_nhwc_hwcf {strides = #strides, dilations = #dilations}
    ins(%image, %filter : !T, tensor<3x2x?x?xf32>) outs(%out : !T) -> !T
  return %r : !T
}
