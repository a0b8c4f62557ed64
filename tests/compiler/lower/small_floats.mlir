/// tests/it/signatures.rs has every value of every type. These are the operations around them.
// FOR: T = f8E4M3FN | f8E5M2 | f8E4M3FNUZ | f6E3M2FN | f4E2M1FN
// OPTIONS: fast plain library
// RUN: @arithmetic([0.5, -1.5, 2]) -> [1, 3, 3], [true, true, false]
// RUN: @vectors([1, 2, -3, 0.5]) -> [1, 2, -3, 0.5], 0.5
// RUN: @product([[1, 2], [-3, 0.5]]) -> [[4, 0], [-2.25, -7]]
// RUN: @integers(-3) -> -3
// PASS: small-floats
// CHECK-NOT: arith.{{(ext|trunc|add|mul|cmp)f.*}}$T
func.func @arithmetic(%x: tensor<3xf32>) -> (tensor<3xf16>, tensor<3xi1>) {
  %small = arith.truncf %x : tensor<3xf32> to tensor<3x$T>
  %known = arith.constant dense<[2.0, 2.0, 1.5]> : tensor<3x$T>
  %product = arith.mulf %small, %known : tensor<3x$T>
  %size = math.absf %product : tensor<3x$T>
  %is_less = arith.cmpf olt, %small, %known : tensor<3x$T>
  %half = arith.extf %size : tensor<3x$T> to tensor<3xf16>
  return %half, %is_less : tensor<3xf16>, tensor<3xi1>
}

func.func @vectors(%x: memref<4xf64>) -> (memref<4xf32>, f32) {
  %c0 = arith.constant 0 : index
  %v = vector.load %x[%c0] : memref<4xf64>, vector<4xf64>
  %small = arith.truncf %v : vector<4xf64> to vector<4x$T>
  %m = memref.alloc() : memref<4x$T>
  vector.store %small, %m[%c0] : memref<4x$T>, vector<4x$T>
  %r = memref.alloc() : memref<4xf32>
  linalg.copy ins(%m : memref<4x$T>) outs(%r : memref<4xf32>)
  %back = vector.load %m[%c0] : memref<4x$T>, vector<4x$T>
  %sum = vector.reduction <add>, %back : vector<4x$T> into $T
  %wide = arith.extf %sum : $T to f32
  return %r, %wide : memref<4xf32>, f32
}

func.func @product(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %small = arith.truncf %x : tensor<2x2xf32> to tensor<2x2x$T>
  %weights = arith.constant dense<[[1.0, 2.0], [1.5, -1.0]]> : tensor<2x2x$T>
  %zeros = arith.constant dense<[[0.0, 0.0], [0.0, -0.5]]> : tensor<2x2xf32>
  %r = linalg.matmul ins(%small, %weights : tensor<2x2x$T>, tensor<2x2x$T>)
      outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

func.func @integers(%n: i64) -> i8 {
  %x = arith.sitofp %n : i64 to $T
  %r = arith.fptosi %x : $T to i8
  return %r : i8
}

// -----
/// Weights of 8 bits, in a product that is large enough for its kernel.
// TARGETS: x86-64-v3 x86-64-v4
// AGREES: @f(random:Mx2) with plain for M = 1..40
func.func @f(%x: tensor<?x2xf32>) -> tensor<?x16xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %weights = arith.constant dense<"0x383C4044B8BCC0C43034284850D0C8B0484C5054C8CCD0D42024181810909800"> : tensor<2x16xf8E4M3FN>
  %rows = tensor.dim %x, %c0 : tensor<?x2xf32>
  %zeros = tensor.splat %zero[%rows] : tensor<?x16xf32>
  %r = linalg.matmul ins(%x, %weights : tensor<?x2xf32>, tensor<2x16xf8E4M3FN>)
      outs(%zeros : tensor<?x16xf32>) -> tensor<?x16xf32>
  return %r : tensor<?x16xf32>
}

// -----
// FOR: MODE, EXPECTED = to_nearest_even, [1, -1, 1.25, inf, -0.0] | to_nearest_away, [1.25, -1.25, 1.25, inf, -0.0] | toward_zero, [1, -1, 1, 57344, -0.0] | upward, [1.25, -1, 1.25, inf, -0.0] | downward, [1, -1.25, 1, 57344, -0.0000152587890625]
// RUN: @f([1.125, -1.125, 1.2, 1e6, -1e-30]) -> $EXPECTED
func.func @f(%x: tensor<5xf32>) -> tensor<5xf32> {
  %small = arith.truncf %x $MODE : tensor<5xf32> to tensor<5xf8E5M2>
  %r = arith.extf %small : tensor<5xf8E5M2> to tensor<5xf32>
  return %r : tensor<5xf32>
}

// -----
/// Only the exponent of a scale counts.
// RUN: @f(23, 7) -> 24
// RUN: @f(0.2, 0.125) -> 0.1875
func.func @f(%x: f32, %scale: f32) -> bf16 {
  %power = arith.truncf %scale : f32 to f8E8M0FNU
  %small = arith.scaling_truncf %x, %scale : f32, f32 to f4E2M1FN
  %r = arith.scaling_extf %small, %power : f4E2M1FN, f8E8M0FNU to bf16
  return %r : bf16
}
