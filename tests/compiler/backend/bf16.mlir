/// Rounding to bf16 needs no help from the system. The first two numbers are ties.
// TARGETS: native x86-64 aarch64
// OPTIONS: library
// RUN: @from_f32([1.00390625, 1.01171875, -3.3, 1e-40, 3.4028235e38, inf])
//   -> [1, 1.015625, -3.296875, 9.18355e-41, inf, inf]
func.func @from_f32(%x: tensor<?xf32>) -> tensor<?xbf16> {
  %r = arith.truncf %x : tensor<?xf32> to tensor<?xbf16>
  return %r : tensor<?xbf16>
}

/// Just either side of a tie, which rounding through f32 would miss.
// RUN: @from_f64([1.003906250001, 1.003906249999]) -> [1.0078125, 1]
func.func @from_f64(%x: tensor<?xf64>) -> tensor<?xbf16> {
  %r = arith.truncf %x : tensor<?xf64> to tensor<?xbf16>
  return %r : tensor<?xbf16>
}
