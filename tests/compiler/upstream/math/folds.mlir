/// Upstream would fold each of these to something else.
// PASS: prevent-folds
// CHECK-NOT: complex.sub
!C = complex<f64>

// RUN: @absorbed(1+1i, 1e20+0i) -> 0+1i, 0+1i
func.func @absorbed(%a: !C, %b: !C) -> (!C, !C) {
  %sum = complex.add %a, %b : !C
  %first = complex.sub %sum, %b : !C
  %difference = complex.sub %a, %b : !C
  %second = complex.add %difference, %b : !C
  return %first, %second : !C, !C
}

/// The two meet only once they have been fused.
// RUN: @wraps([0+7i]) -> [0+0.7168146928204135i] within 1e-15
func.func @wraps(%a: tensor<1x!C>) -> tensor<1x!C> {
  %empty = tensor.empty() : tensor<1x!C>
  %e = linalg.map { complex.exp } ins(%a : tensor<1x!C>) outs(%empty : tensor<1x!C>)
  %l = linalg.map { complex.log } ins(%e : tensor<1x!C>) outs(%empty : tensor<1x!C>)
  return %l : tensor<1x!C>
}

// RUN: @plus_zero(-0) -> 0
func.func @plus_zero(%x: f64) -> f64 {
  %zero = complex.constant [0.0, 0.0] : !C
  %z = complex.create %x, %x : !C
  %sum = complex.add %z, %zero : !C
  %im = complex.im %sum : !C
  return %im : f64
}

// RUN: @origin() -> 0, [-0, 3.141592653589793], [0, 0], 0
func.func @origin() -> (f64, tensor<2xf64>, tensor<?xf64>, f64) {
  %zero = arith.constant 0.0 : f64
  %scalar = math.atan2 %zero, %zero : f64
  %y = arith.constant dense<[-0.0, 0.0]> : tensor<2xf64>
  %x = arith.constant dense<[0.0, -0.0]> : tensor<2xf64>
  %static = math.atan2 %y, %x : tensor<2xf64>
  %two = arith.constant 2 : index
  %empty = tensor.empty(%two) : tensor<?xf64>
  %zeros = linalg.fill ins(%zero : f64) outs(%empty : tensor<?xf64>) -> tensor<?xf64>
  %dynamic = math.atan2 %zeros, %zeros : tensor<?xf64>
  %z = complex.create %zero, %zero : !C
  %angle = complex.angle %z : !C
  return %scalar, %static, %dynamic, %angle : f64, tensor<2xf64>, tensor<?xf64>, f64
}

// -----
/// The disguises do not trouble the sparsifier.
#each = affine_map<(i) -> (i)>
!C = complex<f64>
!A = tensor<?x!C, $sparse_vector>
!V = tensor<?x!C>

// RUN: @difference([1+2i, 0, 3, 0], [0, 4i, 1, 0]) -> [1+2i, -4i, 2, 0]
func.func @difference(%a: !A, %b: !A) -> !A {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : !A
  %empty = tensor.empty(%n) : !A
  %r = linalg.sub ins(%a, %b : !A, !A) outs(%empty : !A) -> !A
  return %r : !A
}

// RUN: @weighted([2, 0], [-1, 5], [0, 0]) -> [6.283185307179586i, 0] within 0
func.func @weighted(%a: !A, %b: !V, %c: !V) -> !V {
  %r = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}
      ins(%a, %b : !A, !V) outs(%c : !V) {
  ^bb0(%x: !C, %y: !C, %old: !C):
    %log = complex.log %y : !C
    %new = complex.mul %x, %log : !C
    linalg.yield %new : !C
  } -> !V
  return %r : !V
}

!R = tensor<?xf64>

// RUN: @angles([2, 0], [0, 1], [-1, 1], [0, 0]) -> [6.283185307179586, 0]
func.func @angles(%a: tensor<?xf64, $sparse_vector>, %y: !R, %x: !R, %c: !R) -> !R {
  %r = linalg.generic {indexing_maps = [#each, #each, #each, #each], iterator_types = ["parallel"]}
      ins(%a, %y, %x : tensor<?xf64, $sparse_vector>, !R, !R) outs(%c : !R) {
  ^bb0(%w: f64, %v: f64, %u: f64, %old: f64):
    %angle = math.atan2 %v, %u : f64
    %new = arith.mulf %w, %angle : f64
    linalg.yield %new : f64
  } -> !R
  return %r : !R
}
