/// Unsigned elements keep their value and their order.
// FOR: E = ui8 | !quant.uniform<u8:f32, 0.5:200>
// FOR: N = 3 | ?
// RUN: @widen([250, 1, 128]) -> [250, 1, 128]
// RUN: @narrow([250.5, -3, 1e10]) -> [250, 0, 255]
// RUN: @order([250, 1, 128], [3, 200, 127]) -> [250, 200, 128], [3, 1, 127], [true, false, true], [true, false, true], [200, 5, 128], [5, 254, 127]
// RUN: @reduce([1, 250, 127]) -> [250], [1], 1
// RUN: @move([250, 1, 128], [3, 200, 127]) -> [1, 128, 3]
// PASS: tosa-elements
!T = tensor<$Nx$E>
!Flags = tensor<$Nxi1>
func.func @widen(%a: !T) -> tensor<$Nxi32> {
  %r = tosa.cast %a : (!T) -> tensor<$Nxi32>
  return %r : tensor<$Nxi32>
}

func.func @narrow(%x: tensor<$Nxf32>) -> !T {
  %r = tosa.cast %x : (tensor<$Nxf32>) -> !T
  return %r : !T
}

func.func @order(%a: !T, %b: !T) -> (!T, !T, !Flags, !Flags, !T, !T) {
  %most = tosa.maximum %a, %b : (!T, !T) -> !T
  %least = tosa.minimum %a, %b : (!T, !T) -> !T
  %above = tosa.greater %a, %b : (!T, !T) -> !Flags
  %not_below = tosa.greater_equal %a, %b : (!T, !T) -> !Flags
  %clamped = tosa.clamp %a {min_val = 5 : ui8, max_val = 200 : ui8} : (!T) -> !T
  %inverted = tosa.bitwise_not %a : (!T) -> !T
  return %most, %least, %above, %not_below, %clamped, %inverted : !T, !T, !Flags, !Flags, !T, !T
}

func.func @reduce(%a: !T) -> (tensor<1x$E>, tensor<1x$E>, tensor<i32>) {
  %most = tosa.reduce_max %a {axis = 0 : i32} : (!T) -> tensor<1x$E>
  %least = tosa.reduce_min %a {axis = 0 : i32} : (!T) -> tensor<1x$E>
  %where = tosa.argmax %a {axis = 0 : i32} : (!T) -> tensor<i32>
  return %most, %least, %where : tensor<1x$E>, tensor<1x$E>, tensor<i32>
}

func.func @move(%a: !T, %b: !T) -> !T {
  %start = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
  %both = tosa.concat %a, %b {axis = 0 : i32} : (!T, !T) -> tensor<?x$E>
  %r = tosa.slice %both, %start, %size : (tensor<?x$E>, !tosa.shape<1>, !tosa.shape<1>) -> !T
  return %r : !T
}

// -----
// FOR: F = f16 | f64
// RUN: @wide([18446744073709551615, 1], [-1, inf]) -> [9223372036854775809, 2], [0, 18446744073709551615]
// RUN: @square([250, 1]) -> [62500, 1]
// RUN: @resize([[[[250], [1]]]]) -> [[[[250], [1], [1]]]]
!T = tensor<2xui64>
func.func @wide(%a: !T, %x: tensor<2x$F>) -> (!T, !T) {
  %clamped = tosa.clamp %a {min_val = 2 : ui64, max_val = 9223372036854775809 : ui64} : (!T) -> !T
  %converted = tosa.cast %x : (tensor<2x$F>) -> !T
  return %clamped, %converted : !T, !T
}

func.func @square(%a: tensor<2xui8>) -> tensor<2xi32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.mul %a, %a, %shift : (tensor<2xui8>, tensor<2xui8>, tensor<1xi8>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

func.func @resize(%image: tensor<1x1x2x1xui8>) -> tensor<1x1x3x1xui8> {
  %scale = tosa.const_shape {values = dense<[1, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.resize %image, %scale, %none, %none {mode = NEAREST_NEIGHBOR}
      : (tensor<1x1x2x1xui8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x3x1xui8>
  return %r : tensor<1x1x3x1xui8>
}

// -----
/// Narrow floats become integers, and floats of their own width.
// FOR: A, B = f8E4M3FN, f8E5M2 | f8E5M2FNUZ, f8E4M3FN | f16, bf16 | bf16, f16
// RUN: @cast([-3, 2.5, 192]) -> [-3, 2, 192], [-3, 2, 127], [-3, 2.5, 192]
// RUN: @pool([[[[-3], [-1], [-2]]]]) -> [[[[-1], [-1]]]]
func.func @cast(%x: tensor<3xf32>) -> (tensor<3xi32>, tensor<3xi8>, tensor<3xf32>) {
  %a = tosa.cast %x : (tensor<3xf32>) -> tensor<3x$A>
  %words = tosa.cast %a : (tensor<3x$A>) -> tensor<3xi32>
  %bytes = tosa.cast %a : (tensor<3x$A>) -> tensor<3xi8>
  %b = tosa.cast %a : (tensor<3x$A>) -> tensor<3x$B>
  %back = tosa.cast %b : (tensor<3x$B>) -> tensor<3xf32>
  return %words, %bytes, %back : tensor<3xi32>, tensor<3xi8>, tensor<3xf32>
}

func.func @pool(%x: tensor<1x1x?x1xf32>) -> tensor<1x1x?x1xf32> {
  %a = tosa.cast %x : (tensor<1x1x?x1xf32>) -> tensor<1x1x?x1x$A>
  %most = tosa.max_pool2d %a {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
      : (tensor<1x1x?x1x$A>) -> tensor<1x1x?x1x$A>
  %r = tosa.cast %most : (tensor<1x1x?x1x$A>) -> tensor<1x1x?x1xf32>
  return %r : tensor<1x1x?x1xf32>
}
