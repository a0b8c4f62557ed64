/// Above 2048, `f16` has the even numbers.
// FOR: MODE, RESULT = to_nearest_even, [2048, -2052, 2050, inf, -0]
//   | downward, [2048, -2052, 2050, 65504, -6e-8]
//   | upward, [2050, -2050, 2050, inf, -0]
//   | toward_zero, [2048, -2050, 2050, 65504, -0]
//   | to_nearest_away, [2050, -2052, 2050, inf, -0]
// FOR: T = f32 | f64
// OPTIONS: library
// PASS: prevent-scalar-folds
// CHECK-NOT: $MODE
// RUN: @dense([2049, -2051, 2050, 1e9, -1e-20]) -> $RESULT
func.func @dense(%x: tensor<?x$T>) -> tensor<?xf16> {
  %y = arith.truncf %x $MODE : tensor<?x$T> to tensor<?xf16>
  return %y : tensor<?xf16>
}

// -----
#each = affine_map<(i) -> (i)>
!A = tensor<?xf32, $sparse_vector>
!V = tensor<?xf16>

// RUN: @sparse([2049, 0, -2051], [0, 0, 0]) -> [2050, 0, -2050]
func.func @sparse(%a: !A, %c: !V) -> !V {
  %r = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%a : !A) outs(%c : !V) {
  ^bb0(%x: f32, %old: f16):
    %y = arith.truncf %x upward : f32 to f16
    linalg.yield %y : f16
  } -> !V
  return %r : !V
}

// RUN: @summed([2049, 0, 0], [0, 2051, 0], [0, 0, 0]) -> [2050, 2052, 0]
func.func @summed(%a: !A, %b: tensor<?xf32>, %c: !V) -> !V {
  %r = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}
      ins(%a, %b : !A, tensor<?xf32>) outs(%c : !V) {
  ^bb0(%x: f32, %y: f32, %old: f16):
    %u = arith.truncf %x upward : f32 to f16
    %v = arith.truncf %y upward : f32 to f16
    %sum = arith.addf %u, %v : f16
    linalg.yield %sum : f16
  } -> !V
  return %r : !V
}

// -----
/// 2³⁰ + 2²² + 1 is just past a tie in `bf16`, and rounds to that tie in `f32`.
// FOR: T = i32 | i64
// RUN: @integers(1077936129) -> 1082130432, 1082130432
// RUN: @integers(1077936128) -> 1073741824, 1073741824
// RUN: @integers(3) -> 3, 3
func.func @integers(%n: $T) -> (bf16, bf16) {
  %zero = arith.constant 0 : $T
  %minus = arith.subi %zero, %n : $T
  %v = vector.broadcast %minus : $T to vector<2x2x$T>
  %floats = arith.sitofp %v : vector<2x2x$T> to vector<2x2xbf16>
  %negative = vector.extract %floats[1, 1] : bf16 from vector<2x2xbf16>
  %signed = arith.negf %negative : bf16
  %unsigned = arith.uitofp %n : $T to bf16
  return %signed, %unsigned : bf16, bf16
}

// -----
// RUN: @to_bits(1+2i) -> 4611686019492741120
func.func @to_bits(%z: complex<f32>) -> i64 {
  %bits = complex.bitcast %z : complex<f32> to i64
  return %bits : i64
}

// RUN: @from_bits(2) -> 0+2i
func.func @from_bits(%x: f64) -> complex<f32> {
  %z = complex.bitcast %x : f64 to complex<f32>
  return %z : complex<f32>
}
