/// Few columns get a tile that they fill.
// FOR: N, WIDTH = 16, 16 | 24, 32 | 96, 48 | 1000, 64
// TARGETS: x86-64-v4
// OPTIONS: fast
// PASS: emit
// CHECK: @mlir_memref.gemm.tiles.add.f32.$WIDTHxf32
func.func @f(%a: tensor<?x?xf32>, %b: tensor<?x$Nxf32>, %c: tensor<?x$Nxf32>) -> tensor<?x$Nxf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x$Nxf32>) outs(%c : tensor<?x$Nxf32>) -> tensor<?x$Nxf32>
  return %r : tensor<?x$Nxf32>
}

// -----

/// Tiles of two widths share a module, and the last register of a row is not full.
// FOR: T, S = f32, f32 | f64, f64 | bf16, f32 | f16, f32 | i8, i32 | i16, i16
// TARGETS: x86-64-v3 x86-64-v4 native
// OPTIONS: fast
// AGREES: @both(random:MxK, random:Kx5, random:Mx5, random:Kx43, random:Mx43) with plain for M = 0..14, K = 0..9
!A = tensor<?x?x$T>
!B5 = tensor<?x5x$T>
!C5 = tensor<?x5x$S>
!B43 = tensor<?x43x$T>
!C43 = tensor<?x43x$S>
func.func @both(%a: !A, %b5: !B5, %c5: !C5, %b43: !B43, %c43: !C43) -> (!C5, !C43) {
  %few = linalg.matmul ins(%a, %b5 : !A, !B5) outs(%c5 : !C5) -> !C5
  %more = linalg.matmul ins(%a, %b43 : !A, !B43) outs(%c43 : !C43) -> !C43
  return %few, %more : !C5, !C43
}

// -----

/// Columns that are known only at run time end in tiles of one register, before an epilogue too.
// FOR: T, S, ZERO = f32, f32, 0.0 | i8, i32, 0 | i16, i32, 0
// TARGETS: x86-64-v4 native aarch64
// OPTIONS: fast threads=1,3
// AGREES: @f(random:MxK, random:KxN, random:MxN) with plain for M = 1..30, N = 1..140, K = 0..1200
!F = tensor<?x?x$T>
!S = tensor<?x?x$S>
func.func @f(%a: !F, %b: !F, %c: !S) -> (!S, !S) {
  %first = arith.constant 0 : index
  %second = arith.constant 1 : index
  %rows = tensor.dim %c, %first : !S
  %columns = tensor.dim %c, %second : !S
  %zero = arith.constant $ZERO : $S
  %empty = tensor.empty(%rows, %columns) : !S
  %zeros = linalg.fill ins(%zero : $S) outs(%empty : !S) -> !S
  %product = linalg.matmul ins(%a, %b : !F, !F) outs(%zeros : !S) -> !S
  %finished = linalg.mul ins(%product, %c : !S, !S) outs(%empty : !S) -> !S
  %added = linalg.matmul ins(%a, %b : !F, !F) outs(%c : !S) -> !S
  return %finished, %added : !S, !S
}
