// TARGETS: x86-64-v3
// RUN: @f([4, 4, 4, 4, 16, 16, 16, 16]) -> [0.5, 0.5, 0.5, 0.5, 0.25, 0.25, 0.25, 0.25] within 1e-3
func.func @f(%v: vector<8xf32>) -> vector<8xf32> {
  %r = x86vector.avx.rsqrt %v : vector<8xf32>
  return %r : vector<8xf32>
}

// -----
// TARGETS: aarch64
// PASS: intrinsics
// ERROR: `arm_neon.intr.smmla` needs i8mm & `apple-m2`
func.func @f(%sums: vector<4xi32>, %v: vector<16xi8>) -> vector<4xi32> {
  %r = arm_neon.intr.smmla %sums, %v, %v : vector<16xi8> to vector<4xi32>
  return %r : vector<4xi32>
}
