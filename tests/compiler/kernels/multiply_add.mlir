/// With a = 1 + 2⁻³⁰, the square rounds to 1 + 2⁻²⁹ and loses 2⁻⁶⁰, which only fusing would keep.
// TARGETS: x86-64-v3 aarch64
// OPTIONS: library
// RUN: @scalars(1.0000000009313226, 1.0000000009313226) -> 0
func.func @scalars(%a: f64, %b: f64) -> f64 {
  %p = arith.mulf %a, %a : f64
  %q = arith.mulf %b, %b : f64
  %d = arith.subf %p, %q : f64
  return %d : f64
}

#each = affine_map<(i) -> (i)>
#all = affine_map<(i) -> ()>
!V = tensor<?xf64>
!S = tensor<f64>

/// An update in place is not a reduction.
// RUN: @update([1.0000000009313226], [-1.0000000018626451]) -> [0]
func.func @update(%a: !V, %c: !V) -> !V {
  %r = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%a : !V) outs(%c : !V) {
  ^bb0(%x: f64, %old: f64):
    %p = arith.mulf %x, %x : f64
    %new = arith.addf %old, %p : f64
    linalg.yield %new : f64
  } -> !V
  return %r : !V
}

/// Nor is a difference that a reduction sums.
// RUN: @inner([1.0000000009313226], [1.0000000018626451], 0) -> 0
func.func @inner(%a: !V, %b: !V, %c: !S) -> !S {
  %r = linalg.generic {indexing_maps = [#each, #each, #all], iterator_types = ["reduction"]}
      ins(%a, %b : !V, !V) outs(%c : !S) {
  ^bb0(%x: f64, %y: f64, %sum: f64):
    %p = arith.mulf %x, %x : f64
    %d = arith.subf %p, %y : f64
    %new = arith.addf %sum, %d : f64
    linalg.yield %new : f64
  } -> !S
  return %r : !S
}

/// A product with two uses has one value.
// RUN: @shared([1.0000000009313226], -1.0000000018626451, 0) -> 0, 1.0000000018626451
func.func @shared(%a: !V, %c: !S, %d: !S) -> (!S, !S) {
  %r:2 = linalg.generic {indexing_maps = [#each, #all, #all], iterator_types = ["reduction"]}
      ins(%a : !V) outs(%c, %d : !S, !S) {
  ^bb0(%x: f64, %sum: f64, %most: f64):
    %p = arith.mulf %x, %x : f64
    %new = arith.addf %sum, %p : f64
    %more = arith.maximumf %most, %p : f64
    linalg.yield %new, %more : f64, f64
  } -> (!S, !S)
  return %r#0, %r#1 : !S, !S
}

/// The product that stands for a power is ours, and the sum is the module's.
// RUN: @powers([1.0000000009313226], -1.0000000018626451) -> 0
func.func @powers(%a: !V, %c: !S) -> !S {
  %two = arith.constant 2 : i32
  %r = linalg.generic {indexing_maps = [#each, #all], iterator_types = ["reduction"]}
      ins(%a : !V) outs(%c : !S) {
  ^bb0(%x: f64, %sum: f64):
    %p = math.fpowi %x, %two : f64, i32
    %new = arith.addf %sum, %p : f64
    linalg.yield %new : f64
  } -> !S
  return %r : !S
}

// -----
// TARGETS: x86-64-v3 aarch64
// RUN: @asked(1.0000000009313226, -1.0000000018626451) -> 8.673617379884035e-19
func.func @asked(%a: f64, %c: f64) -> f64 {
  %p = arith.mulf %a, %a fastmath<contract> : f64
  %r = arith.addf %p, %c fastmath<contract> : f64
  return %r : f64
}

// -----
/// A reduction's own accumulation is fused, unless arithmetic is exact.
// FOR: OPTIONS, LEFT = fast, 8.673617379884035e-19 | fast exact, 0 | plain, 0
// TARGETS: x86-64-v3 aarch64
// OPTIONS: $OPTIONS
// RUN: @dot([1.0000000009313226], -1.0000000018626451) -> $LEFT
func.func @dot(%a: tensor<?xf64>, %c: tensor<f64>) -> tensor<f64> {
  %r = linalg.dot ins(%a, %a : tensor<?xf64>, tensor<?xf64>) outs(%c : tensor<f64>) -> tensor<f64>
  return %r : tensor<f64>
}

// -----
/// An approximation fuses only its own steps, and not those at either end.
// OPTIONS: fast
// PASS: approximate
// CHECK-NOT: fastmath
// CHECK: math.fma
// CHECK-NOT: fastmath
// CHECK: return
func.func @between(%a: vector<8xf32>) -> vector<8xf32> {
  %p = arith.mulf %a, %a : vector<8xf32>
  %e = math.exp %p : vector<8xf32>
  %r = arith.addf %e, %a : vector<8xf32>
  return %r : vector<8xf32>
}
