/// Branch cuts, zeros and infinities. Parts go separately, so that zeros keep their signs.
// FOR: T = f32 | f64
// FOR: NAME, RE, IM, RESULT_RE, RESULT_IM = sqrt, [-4, -4, 0], [0, -0, -0], [0, 0, 0], [2, -2, -0]
//   | sqrt, [-inf, NaN], [1, inf], [0, inf], [inf, inf]
//   | rsqrt, [-4, -4], [0, -0], [0, -0], [-0.5, 0.5]
//   | log, [0, 1], [-0, -0], [-inf, 0], [-0, -0]
//   | log1p, [-1, 1e-30], [0, -1e-30], [-inf, 1e-30], [0, -1e-30]
//   | exp, [-inf, inf, 1000], [1, 0, -0], [0, inf, inf], [0, 0, -0]
//   | expm1, [-inf, 1000, 1e-30], [0, 0, -1e-30], [-1, inf, 1e-30], [0, 0, -1e-30]
//   | tanh, [1000, -inf, 1e-30], [0, -0, 0], [1, -1, 1e-30], [0, -0, 0]
//   | sin, [0], [1000], [0], [inf]
//   | sign, [-0, -3e38], [0, 0], [-0, -1], [0, 0]
// OPTIONS: library
// RUN: @f($RE, $IM) -> $RESULT_RE, $RESULT_IM
#each = affine_map<(i) -> (i)>
!V = tensor<?x$T>
func.func @f(%re: !V, %im: !V) -> (!V, !V) {
  %r:2 = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      outs(%re, %im : !V, !V) {
  ^bb0(%x: $T, %y: $T):
    %z = complex.create %x, %y : complex<$T>
    %w = complex.$NAME %z : complex<$T>
    %u = complex.re %w : complex<$T>
    %v = complex.im %w : complex<$T>
    linalg.yield %u, %v : $T, $T
  } -> (!V, !V)
  return %r#0, %r#1 : !V, !V
}

// -----
// TARGETS: native aarch64
!C = complex<f64>

// RUN: @pow(10+0i, 2+0i) -> 100+0i
// RUN: @pow(0+0i, 0+0i) -> 1+0i
// RUN: @pow(0+0i, 2+0i) -> 0+0i within 0
// RUN: @pow(0+1i, 0+1i) -> 0.20787957635076193+0i within 1e-16
func.func @pow(%x: !C, %y: !C) -> !C {
  %z = complex.pow %x, %y : !C
  return %z : !C
}

// RUN: @powi(1+1i, -2) -> 0-0.5i within 3e-16
func.func @powi(%x: !C, %n: i32) -> !C {
  %z = complex.powi %x, %n : !C, i32
  return %z : !C
}

// RUN: @div(1.5e308+1.5e308i, 1.5e308+1.5e308i) -> 1+0i
// RUN: @div(1+1i, inf+0i) -> 0+0i
func.func @div(%x: !C, %y: !C) -> !C {
  %z = complex.div %x, %y : !C
  return %z : !C
}
