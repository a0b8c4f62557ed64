/// tests/it/accuracy.rs measures errors. Here are the other forms, and what it cannot reach.
// FOR: T, TINY, CALL = f16, 6e-8, log1pf | bf16, 1e-30, log1pf | f32, 1e-30, log1pf | f64, 1e-300, log1p
// TARGETS: x86-64 native aarch64
// OPTIONS: library
// ALONE: expand-math
// CHECK-NOT: = math.log1p
// CHECK: call @$CALL(
// RUN: @tensors([$TINY, -0, -1]) -> [$TINY, -0, -inf]
func.func @tensors(%x: tensor<?x$T>) -> tensor<?x$T> {
  %y = math.log1p %x : tensor<?x$T>
  return %y : tensor<?x$T>
}

!V = vector<2x2x$T>
!B = vector<2x2xi1>

// RUN: @vectors([[$TINY, -0], [-inf, inf]]) -> arg0 = [[$TINY, -0], [-1, inf]]
func.func @vectors(%m: memref<2x2x$T>) {
  %c0 = arith.constant 0 : index
  %x = vector.load %m[%c0, %c0] : memref<2x2x$T>, !V
  %y = math.expm1 %x : !V
  vector.store %y, %m[%c0, %c0] : memref<2x2x$T>, !V
  return
}

// RUN: @sincos(-0) -> -0, 1
func.func @sincos(%x: $T) -> ($T, $T) {
  %v = vector.broadcast %x : $T to !V
  %s, %c = math.sincos %v : !V
  %sine = vector.extract %s[1, 1] : $T from !V
  %cosine = vector.extract %c[1, 0] : $T from !V
  return %sine, %cosine : $T, $T
}

// RUN: @classes(-1) -> true, false, false, true
// RUN: @classes(0) -> true, false, false, false
// RUN: @classes(-inf) -> false, true, false, false
// RUN: @classes(NaN) -> false, false, true, false
func.func @classes(%x: $T) -> (i1, i1, i1, i1) {
  %v = vector.broadcast %x : $T to !V
  %finite = math.isfinite %v : !V
  %is_finite = vector.extract %finite[1, 1] : i1 from !B
  %infinite = math.isinf %v : !V
  %is_infinite = vector.extract %infinite[0, 1] : i1 from !B
  %is_nan = math.isnan %x : $T
  %is_normal = math.isnormal %x : $T
  return %is_finite, %is_infinite, %is_nan, %is_normal : i1, i1, i1, i1
}

// -----
/// The product is halfway between two results, and the addend too small for a wider sum to hold.
// FOR: T, X, Y, Z, SUM = f16, 1.5, 683, 6e-8, 1025 | bf16, 3, 87, 1e-30, 262
// RUN: @fma($X, $Y, $Z) -> $SUM
func.func @fma(%x: $T, %y: $T, %z: $T) -> $T {
  %r = math.fma %x, %y, %z : $T
  return %r : $T
}

// -----
/// The module's own functions do not take the place of libm's.
// RUN: @log1p(1e-300) -> 1e-300
func.func @log1p(%x: f64) -> f64 {
  %wide = arith.extf %x : f64 to f128
  %y = math.expm1 %wide : f128
  %narrow = arith.truncf %y : f128 to f64
  %z = math.log1p %narrow : f64
  return %z : f64
}

// -----
// ERROR: libm's `log1p` & (f64) -> f64
func.func private @log1p(i32)
func.func @clash(%x: f64, %n: i32) -> f64 {
  func.call @log1p(%n) : (i32) -> ()
  %y = math.log1p %x : f64
  return %y : f64
}
