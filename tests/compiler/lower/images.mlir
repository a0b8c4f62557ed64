/// Each operation on an image of any size gives what upstream's lowering gives for a static one.
// FOR: T, ACC, Z = f32, f32, 0.0 | i8, i32, -3
// VERDICT: verified
// AGREES: @dynamic(random:2x6x7x3) with @static within 1e-6
// PASS: dynamic-images
// CHECK-LABEL: @dynamic
// CHECK-NOT: = tosa.avg_pool2d
// CHECK-LABEL: @static
!Any = tensor<?x?x?x?x$T>
!Zero = tensor<1x$T>
func.func @dynamic(%x: !Any) -> !Any {
  %z = "tosa.const"() <{values = dense<$Z> : !Zero}> : () -> !Zero
  %y = tosa.avg_pool2d %x, %z, %z
      {acc_type = $ACC, kernel = array<i64: 3, 4>, pad = array<i64: 1, 2, 0, 3>, stride = array<i64: 2, 3>}
      : (!Any, !Zero, !Zero) -> !Any
  return %y : !Any
}

func.func @static(%x: tensor<2x6x7x3x$T>) -> tensor<2x4x3x3x$T> {
  %z = "tosa.const"() <{values = dense<$Z> : !Zero}> : () -> !Zero
  %y = tosa.avg_pool2d %x, %z, %z
      {acc_type = $ACC, kernel = array<i64: 3, 4>, pad = array<i64: 1, 2, 0, 3>, stride = array<i64: 2, 3>}
      : (tensor<2x6x7x3x$T>, !Zero, !Zero) -> tensor<2x4x3x3x$T>
  return %y : tensor<2x4x3x3x$T>
}

// -----
// FOR: MODE, T, R, OFFSET, BORDER = BILINEAR, f32, f32, -1, 1 | BILINEAR, i8, i32, 1, 3 |
//   NEAREST_NEIGHBOR, f32, f32, -1, 1 | NEAREST_NEIGHBOR, i8, i8, 1, 3
// AGREES: @dynamic(random:2x3x5x2) with @static within 1e-6
// AGREES: @half(random:2x3x5x2) with @static within 1e-6
!Static = tensor<2x3x5x2x$T>
func.func @dynamic(%x: tensor<?x?x?x2x$T>) -> tensor<?x?x?x2x$R> {
  %scale = tosa.const_shape {values = dense<[4, 2, 3, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[$OFFSET, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[$BORDER, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %scale, %offset, %border {mode = $MODE}
      : (tensor<?x?x?x2x$T>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x?x?x2x$R>
  return %y : tensor<?x?x?x2x$R>
}

func.func @half(%x: tensor<2x3x?x2x$T>) -> tensor<2x6x8x2x$R> {
  %scale = tosa.const_shape {values = dense<[4, 2, 3, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[$OFFSET, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[$BORDER, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %scale, %offset, %border {mode = $MODE}
      : (tensor<2x3x?x2x$T>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x6x8x2x$R>
  return %y : tensor<2x6x8x2x$R>
}

func.func @static(%x: !Static) -> tensor<2x6x8x2x$R> {
  %scale = tosa.const_shape {values = dense<[4, 2, 3, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[$OFFSET, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[$BORDER, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %scale, %offset, %border {mode = $MODE}
      : (!Static, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x6x8x2x$R>
  return %y : tensor<2x6x8x2x$R>
}

// -----
// FOR: T, R, Z = f32, f32, 0.0 | i8, i32, 2
// AGREES: @dynamic(random:2x3x4x2, random:5x3x2x2, random:5) with @static
!Zero = tensor<1x$T>
!Weights = tensor<5x3x2x2x$T>
func.func @dynamic(%x: tensor<?x?x?x2x$T>, %w: !Weights, %bias: tensor<5x$R>) -> tensor<?x?x?x5x$R> {
  %z = "tosa.const"() <{values = dense<$Z> : !Zero}> : () -> !Zero
  %y = tosa.transpose_conv2d %x, %w, %bias, %z, %z
      {acc_type = $R, out_pad = array<i64: -1, 1, 0, 1>, stride = array<i64: 2, 3>}
      : (tensor<?x?x?x2x$T>, !Weights, tensor<5x$R>, !Zero, !Zero) -> tensor<?x?x?x5x$R>
  return %y : tensor<?x?x?x5x$R>
}

func.func @static(%x: tensor<2x3x4x2x$T>, %w: !Weights, %bias: tensor<5x$R>) -> tensor<2x7x12x5x$R> {
  %z = "tosa.const"() <{values = dense<$Z> : !Zero}> : () -> !Zero
  %y = tosa.transpose_conv2d %x, %w, %bias, %z, %z
      {acc_type = $R, out_pad = array<i64: -1, 1, 0, 1>, stride = array<i64: 2, 3>}
      : (tensor<2x3x4x2x$T>, !Weights, tensor<5x$R>, !Zero, !Zero) -> tensor<2x7x12x5x$R>
  return %y : tensor<2x7x12x5x$R>
}

// -----
// RUN: @tile([[1, 2]]) -> [[1, 2, 1, 2, 1, 2], [1, 2, 1, 2, 1, 2]]
// RUN: @tile(zeros:2x0) -> zeros:4x0
func.func @tile(%x: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %times = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.tile %x, %times : (tensor<?x?xi32>, !tosa.shape<2>) -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----
/// Half-pixel centres start before the first pixel, which is repeated there.
// RUN: @f([[[[4], [8]]]]) -> [[[[16], [20], [28], [32]]]]
func.func @f(%x: tensor<1x1x2x1xi8>) -> tensor<1x1x4x1xi32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xi32>
  return %y : tensor<1x1x4x1xi32>
}
