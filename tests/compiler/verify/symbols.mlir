// VERDICT: verified
// RUN: @f(3, 4) -> 5
func.func private @hypotf(f32, f32) -> f32
func.func private @printMemrefF32(memref<*xf32>) attributes {llvm.emit_c_interface}
func.func @f(%x: f32, %y: f32) -> f32 {
  %r = call @hypotf(%x, %y) : (f32, f32) -> f32
  return %r : f32
}

// -----
// FOR: F = hypotf(f64, f64) -> f64 | printMemrefF64(memref<*xi8>) | free(i64) | memrefCopy(i64, i64, i64)
// OPTIONS: plain O0
// VERDICT: `func.func` & does not know by this type
func.func private @$F

// -----
// OPTIONS: plain O0
// VERDICT: `func.func` @make & no host function
func.func private @make() -> memref<*xf32>

// -----
// OPTIONS: plain O0
// VERDICT: `func.func` & reserved name
func.func private @llvm.trap()

// -----
// OPTIONS: plain O0
// VERDICT: `memref.global` @odd & cannot be given one at load
memref.global @odd : memref<4xi24>

// -----
// OPTIONS: plain O0
// VERDICT: @sinf would be native code
func.func private @sinf(f32) -> f32 attributes {llvm.emit_c_interface}
func.func @f(%x: f32) -> f32 {
  %r = call @sinf(%x) : (f32) -> f32
  return %r : f32
}
