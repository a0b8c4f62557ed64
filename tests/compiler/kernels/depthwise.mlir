/// Small windows are unrolled, and larger or dynamic ones are swept.
// FOR: K, SIZE = 3, 3 | 5, 5 | ?, 9
// OPTIONS: fast threads=2
// AGREES: @f(random:1xH+8xW+8xC, random:$SIZEx$SIZExC, random:1xHxWxC) with plain for H = 1..3, W = 1..4, C = 0..40
// PASS: select
// CHECK: kernel = "window"
!Image = tensor<?x?x?x?xf32>
func.func @f(%x: !Image, %w: tensor<$Kx$Kx?xf32>, %old: !Image) -> !Image {
  %r = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : !Image, tensor<$Kx$Kx?xf32>) outs(%old : !Image) -> !Image
  return %r : !Image
}

// -----
/// Zero points, a bias and a narrowing all stay in the one kernel.
// OPTIONS: fast
// AGREES: @f(random:1x9x9x20, random:3x3x20, random:20, -128, 3) with plain
// PASS: epilogues
// CHECK: kernel = "window"
// CHECK-NOT: linalg.generic
!Sums = tensor<1x4x4x20xi32>
func.func @f(%x: tensor<1x9x9x20xi8>, %w: tensor<3x3x20xi8>, %bias: tensor<20xi32>, %p: i32, %q: i32) -> tensor<1x4x4x20xi8> {
  %empty = tensor.empty() : !Sums
  %start = linalg.broadcast ins(%bias : tensor<20xi32>) outs(%empty : !Sums) dimensions = [0, 1, 2]
  %sums = linalg.depthwise_conv_2d_nhwc_hwc_q {strides = dense<2> : tensor<2xi64>}
      ins(%x, %w, %p, %q : tensor<1x9x9x20xi8>, tensor<3x3x20xi8>, i32, i32) outs(%start : !Sums) -> !Sums
  %r = arith.trunci %sums : !Sums to tensor<1x4x4x20xi8>
  return %r : tensor<1x4x4x20xi8>
}

// -----
/// A long filter keeps the order of its steps.
// OPTIONS: fast exact threads=2
// AGREES: @f(fractions:N+K, fractions:K+1, fractions:N) with plain for N = 0..2500, K = 0..30
!V = tensor<?xf32>
func.func @f(%x: !V, %w: !V, %old: !V) -> !V {
  %r = linalg.conv_1d ins(%x, %w : !V, !V) outs(%old : !V) -> !V
  return %r : !V
}
