/// A function may have the name of one from C that its own lowering calls.
// PASS: reserved-names
// CHECK: func.func @mlir_memref.renamed.erf(
// RUN: @erf(1) -> 0.8427007929497149 within 1e-15
func.func @erf(%x: f64) -> f64 {
  %y = math.erf %x : f64
  return %y : f64
}

// CHECK: func.func @mlir_memref.renamed.malloc(
// RUN: @malloc(2) -> [0, 0]
func.func @malloc(%n: index) -> memref<?xi8> {
  %m = memref.alloc(%n) : memref<?xi8>
  return %m : memref<?xi8>
}

// CHECK: func.func @f(
// CHECK-NEXT: call @mlir_memref.renamed.erf(
// RUN: @f(1) -> 0.8427007929497149 within 1e-15
func.func @f(%x: f64) -> f64 {
  %y = call @erf(%x) : (f64) -> f64
  return %y : f64
}
