// OPTIONS: library
/// The power's reciprocal would overflow.
// RUN: @double(2, -1074) -> 5e-324
/// The exponent is odd, although no `f64` that large is.
// RUN: @double(-1, 9007199254740993) -> -1
// RUN: @double(-0, -3) -> -inf
// RUN: @double(NaN, 0) -> 1
// RUN: @double(-2, -9223372036854775808) -> 0
// RUN: @double(1.000000001, 1000000000) -> 2.718282052011560 within 1e-15
func.func @double(%x: f64, %n: index) -> f64 {
  %y = math.fpowi %x, %n : f64, index
  return %y : f64
}

// RUN: @half([2, -3], [-24, 3]) -> [6e-8, -27]
func.func @half(%x: tensor<?xf16>, %n: tensor<?xi8>) -> tensor<?xf16> {
  %y = math.fpowi %x, %n : tensor<?xf16>, tensor<?xi8>
  return %y : tensor<?xf16>
}

// RUN: @known(-2) -> -1e-45
func.func @known(%x: f32) -> f32 {
  %n = arith.constant -149 : i64
  %y = math.fpowi %x, %n : f32, i64
  return %y : f32
}

// -----
// FOR: T = i8 | index
// RUN: @whole([-3, 0, -1, 2], [3, 0, -5, -1]) -> [-27, 1, -1, 0]
// RUN: @whole([1, 0], [1, -1]) fails: zero has no negative power
func.func @whole(%x: tensor<?x$T>, %n: tensor<?x$T>) -> tensor<?x$T> {
  %y = math.ipowi %x, %n : tensor<?x$T>
  return %y : tensor<?x$T>
}
