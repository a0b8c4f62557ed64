// RUN: @conv([[[[1], [2], [3], [4]]]]) -> [[[[112], [134]]]]
// RUN: @conv([[[[1], [2], [3]]]]) -> [[[[112]]]]
// RUN: @conv([[[[1]]]]) fails: `tosa.conv2d` & size 1 with its padding, but the window has size 2
// RUN: @conv(zeros:1x1x2x2) fails: `tosa.conv2d` & axis 3 of operand 0 has size 2
// RUN: @stated([[[[1], [2]]]]) -> [[[[112]]]]
// RUN: @stated([[[[1], [2], [3]]]]) fails: `tosa.conv2d` & size 2, but the result's type says 1
// RUN: @conv3d([[[[[1], [2], [3]]]]]) -> [[[[[113]]]]]
// RUN: @conv3d([[[[[1], [2]]]]]) fails: `tosa.conv3d` & the window has size 3
// RUN: @depthwise([[[[1], [2]]]]) -> [[[[105, 108]]]]
// RUN: @depthwise(zeros:1x1x2x2) fails: `tosa.depthwise_conv2d` & axis 3 of operand 0 has size 2
// RUN: @max([[[[1], [5], [2]]]]) -> [[[[1], [5]]]]
// RUN: @max([[[[1], [5]]]]) -> [[[[1]]]]
// RUN: @average([[[[1], [5]]], [[[2], [2]]]]) -> [[[[3]]], [[[2]]]]
// RUN: @average([[[[1], [5]]]]) fails: `tosa.avg_pool2d` & size 1, but the result's type says 2
!T = tensor<?x?x?x?xf32>
!S = tensor<1xf32>
func.func @conv(%x: !T) -> !T {
  %w = "tosa.const"() <{values = dense<[[[[10.0], [1.0]]]]> : tensor<1x1x2x1xf32>}> : () -> tensor<1x1x2x1xf32>
  %bias = "tosa.const"() <{values = dense<100.0> : !S}> : () -> !S
  %zero = "tosa.const"() <{values = dense<0.0> : !S}> : () -> !S
  %r = tosa.conv2d %x, %w, %bias, %zero, %zero
    {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>, dilation = array<i64: 1, 1>}
    : (!T, tensor<1x1x2x1xf32>, !S, !S, !S) -> !T
  return %r : !T
}
func.func @stated(%x: !T) -> tensor<1x1x1x1xf32> {
  %w = "tosa.const"() <{values = dense<[[[[10.0], [1.0]]]]> : tensor<1x1x2x1xf32>}> : () -> tensor<1x1x2x1xf32>
  %bias = "tosa.const"() <{values = dense<100.0> : !S}> : () -> !S
  %zero = "tosa.const"() <{values = dense<0.0> : !S}> : () -> !S
  %r = tosa.conv2d %x, %w, %bias, %zero, %zero
    {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (!T, tensor<1x1x2x1xf32>, !S, !S, !S) -> tensor<1x1x1x1xf32>
  return %r : tensor<1x1x1x1xf32>
}
func.func @conv3d(%x: tensor<?x?x?x?x1xf32>) -> tensor<?x?x?x?x1xf32> {
  %w = "tosa.const"() <{values = dense<[[[[[10.0], [1.0]]]]]> : tensor<1x1x1x2x1xf32>}> : () -> tensor<1x1x1x2x1xf32>
  %bias = "tosa.const"() <{values = dense<100.0> : !S}> : () -> !S
  %zero = "tosa.const"() <{values = dense<0.0> : !S}> : () -> !S
  %r = tosa.conv3d %x, %w, %bias, %zero, %zero
    {acc_type = f32, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 2>}
    : (tensor<?x?x?x?x1xf32>, tensor<1x1x1x2x1xf32>, !S, !S, !S) -> tensor<?x?x?x?x1xf32>
  return %r : tensor<?x?x?x?x1xf32>
}
func.func @depthwise(%x: !T) -> !T {
  %w = "tosa.const"() <{values = dense<[[[[1.0, 2.0]], [[2.0, 3.0]]]]> : tensor<1x2x1x2xf32>}> : () -> tensor<1x2x1x2xf32>
  %bias = "tosa.const"() <{values = dense<100.0> : !S}> : () -> !S
  %zero = "tosa.const"() <{values = dense<0.0> : !S}> : () -> !S
  %r = tosa.depthwise_conv2d %x, %w, %bias, %zero, %zero
    {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (!T, tensor<1x2x1x2xf32>, !S, !S, !S) -> !T
  return %r : !T
}
func.func @max(%x: !T) -> !T {
  %r = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 2>} : (!T) -> !T
  return %r : !T
}
func.func @average(%x: tensor<?x1x2x1xf32>) -> tensor<2x1x1x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : !S}> : () -> !S
  %r = tosa.avg_pool2d %x, %zero, %zero
    {acc_type = f32, kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<?x1x2x1xf32>, !S, !S) -> tensor<2x1x1x1xf32>
  return %r : tensor<2x1x1x1xf32>
}

// -----
// RUN: @resize([[[[1], [2]]]], [[[[10]]], [[[20]]]]) -> [[[[11], [12], [12]]], [[[21], [22], [22]]]]
// RUN: @resize(zeros:3x1x2x1, zeros:2x1x1x1) fails: `tosa.add` & size 3 and size 2
// RUN: @rfft([[[1, 2]]]) -> [[[3, -1]]] within 1e-6
// RUN: @rfft([[[1, 2, 3]]]) -> [[[6, -1.5]]] within 1e-6
// RUN: @fft([[[0, 0]]], [[[1, 2]]]) -> [[[3, -1]]] within 1e-6
// RUN: @fft([[[0, 0]]], [[[1]]]) fails: `tosa.fft2d` & axis 2 of operand 1 has size 1
!T = tensor<?x?x?xf32>
func.func @resize(%x: tensor<?x1x2x1xf32>, %y: tensor<?x1x1x1xf32>) -> tensor<?x1x3x1xf32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %wide = tosa.resize %x, %scale, %none, %none {mode = NEAREST_NEIGHBOR}
    : (tensor<?x1x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x1x3x1xf32>
  %r = tosa.add %wide, %y : (tensor<?x1x3x1xf32>, tensor<?x1x1x1xf32>) -> tensor<?x1x3x1xf32>
  return %r : tensor<?x1x3x1xf32>
}
func.func @rfft(%x: !T) -> !T {
  %real, %imaginary = tosa.rfft2d %x : (!T) -> (!T, !T)
  return %real : !T
}
func.func @fft(%x: !T, %y: !T) -> !T {
  %real, %imaginary = tosa.fft2d %x, %y {inverse = false} : (!T, !T) -> (!T, !T)
  return %imaginary : !T
}

// -----
/// Upstream lowers neither of these, but a pipeline that does gets the same checks.
// ALONE: check-tosa
// CHECK: `tosa.transpose_conv2d`: the bias has size
// CHECK: `tosa.transpose_conv2d`: axis 2 has size {{.*}}, but the result's type says
!S = tensor<1xf32>
func.func @spread(%x: tensor<1x1x?x1xf32>, %w: tensor<2x1x2x1xf32>, %bias: tensor<?xf32>, %zero: !S) -> tensor<1x1x4x2xf32> {
  %r = tosa.transpose_conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>}
    : (tensor<1x1x?x1xf32>, tensor<2x1x2x1xf32>, tensor<?xf32>, !S, !S) -> tensor<1x1x4x2xf32>
  return %r : tensor<1x1x4x2xf32>
}
