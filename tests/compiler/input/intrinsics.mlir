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

// -----
// TARGETS: aarch64
// ERROR: `llvm.aarch64.neon.frecpe` needs fullfp16 & `neoverse-n1`
func.func @f(%v: vector<8xf16>) -> vector<8xf16> {
  %r = llvm.call_intrinsic "llvm.aarch64.neon.frecpe"(%v) : (vector<8xf16>) -> vector<8xf16>
  return %r : vector<8xf16>
}

// -----
// TARGETS: x86-64-v4
// ERROR: `amx.tile_zero` needs amx-tile
func.func @f(%m: memref<16x16xf32>, %i: index) {
  %zeros = amx.tile_zero : !amx.tile<16x16xf32>
  amx.tile_store %m[%i, %i], %zeros : memref<16x16xf32>, !amx.tile<16x16xf32>
  return
}

// -----
// ERROR: `llvm.s390.vaccb` is for s390x
func.func @f(%v: vector<16xi8>) -> vector<16xi8> {
  %r = llvm.call_intrinsic "llvm.s390.vaccb"(%v, %v) : (vector<16xi8>, vector<16xi8>) -> vector<16xi8>
  return %r : vector<16xi8>
}
