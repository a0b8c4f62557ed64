/// The products see heads as one batch, and the mask tells them apart. No tensor holds all scores.
// FOR: S, D = 300, 16 | 40, 8
// OPTIONS: threads=1,3
// AGREES: @f(fractions:12x$Sx$D, fractions:12x$Dx300, fractions:12x300x$D, fractions:2x300) with plain within 1e-5
// PASS: block-rows
// CHECK-NOT: linalg.generic {{.*}}"reduction"
// CHECK: scf.for
// CHECK-NOT: 12x$Sx300
// CHECK-NOT: 2x6x$Sx300
// CHECK: mlir_memref.blocks
// CHECK-NOT: linalg.generic
// PASS: select
// CHECK: scf.for
// CHECK-COUNT-2: kernel = "product"
!Rows = tensor<12x$Sx$Dxf32>
!Scores = tensor<12x$Sx300xf32>
!Heads = tensor<2x6x$Sx300xf32>
func.func @f(%q: !Rows, %k: tensor<12x$Dx300xf32>, %v: tensor<12x300x$Dxf32>, %mask: tensor<2x300xf32>) -> !Rows {
  %no_scores = arith.constant dense<0.0> : !Scores
  %dots = linalg.batch_matmul ins(%q, %k : !Rows, tensor<12x$Dx300xf32>) outs(%no_scores : !Scores) -> !Scores
  %heads = tensor.expand_shape %dots [[0, 1], [2], [3]] output_shape [2, 6, $S, 300] : !Scores into !Heads
  %empty = tensor.empty() : !Heads
  %masks = linalg.broadcast ins(%mask : tensor<2x300xf32>) outs(%empty : !Heads) dimensions = [1, 2]
  %masked = arith.addf %heads, %masks : !Heads
  %weights = linalg.softmax dimension(3) ins(%masked : !Heads) outs(%empty : !Heads) -> !Heads
  %flat = tensor.collapse_shape %weights [[0, 1], [2], [3]] : !Heads into !Scores
  %no_sums = arith.constant dense<0.0> : !Rows
  %r = linalg.batch_matmul ins(%flat, %v : !Scores, tensor<12x300x$Dxf32>) outs(%no_sums : !Rows) -> !Rows
  return %r : !Rows
}

// -----
/// As ONNX's importer writes it for any batch and length: the softmax is on a matrix, and a
/// `tensor.reshape` brings the heads back. They are blocked only if its sizes are sure to be theirs.
// FOR: LAST, OUTSIDE = length, CHECK-NOT | told, CHECK
// OPTIONS: threads=1,3
// AGREES: @f(fractions:3Bx300x8, fractions:3Bx8x300, fractions:Bx300, 300) with plain for B = 1..2 within 1e-5
// AGREES: @f(fractions:3Bx50x8, fractions:3Bx8x50, fractions:Bx50, 50) with plain for B = 0..12 within 1e-5
// PASS: block-rows
// CHECK: scf.for
// CHECK: math.exp
// CHECK: mlir_memref.blocks
// $OUTSIDE: linalg.generic
// CHECK: return
!Rows = tensor<?x?x8xf32>
!Keys = tensor<?x8x?xf32>
!Scores = tensor<?x?x?xf32>
!Heads = tensor<?x3x?x?xf32>
!Matrix = tensor<?x?xf32>
func.func @f(%q: !Rows, %k: !Keys, %mask: !Matrix, %told: i64) -> !Rows {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %none = arith.constant 0 : i64
  %three = arith.constant 3 : i64
  %all = tensor.dim %q, %c0 : !Rows
  %measured = tensor.dim %q, %c1 : !Rows
  %is_unknown = arith.cmpi slt, %measured, %c0 : index
  %s = arith.select %is_unknown, %c1, %measured : index
  %b = tensor.dim %mask, %c0 : !Matrix
  %no_scores = tensor.splat %zero[%all, %s, %s] : !Scores
  %dots = linalg.batch_matmul ins(%q, %k : !Rows, !Keys) outs(%no_scores : !Scores) -> !Scores
  %heads = tensor.expand_shape %dots [[0, 1], [2], [3]] output_shape [%b, 3, %s, %s] : !Scores into !Heads
  %empty = tensor.empty(%b, %s, %s) : !Heads
  %masks = linalg.broadcast ins(%mask : !Matrix) outs(%empty : !Heads) dimensions = [1, 2]
  %masked = arith.addf %heads, %masks : !Heads
  %matrix = tensor.collapse_shape %masked [[0, 1, 2], [3]] : !Heads into !Matrix
  %weights = linalg.softmax dimension(1) ins(%matrix : !Matrix) outs(%matrix : !Matrix) -> !Matrix
  %batch = arith.index_cast %b : index to i64
  %given = arith.index_cast %s : index to i64
  %is_open = arith.cmpi slt, %given, %none : i64
  %length = arith.select %is_open, %three, %given : i64
  %shape = tensor.from_elements %batch, %three, %$LAST, %$LAST : tensor<4xi64>
  %again = tensor.reshape %weights(%shape) : (!Matrix, tensor<4xi64>) -> !Heads
  %flat = tensor.collapse_shape %again [[0, 1], [2], [3]] : !Heads into !Scores
  %fresh = tensor.empty(%all, %s) : !Rows
  %no_sums = linalg.fill ins(%zero : f32) outs(%fresh : !Rows) -> !Rows
  %r = linalg.batch_matmul ins(%flat, %q : !Scores, !Rows) outs(%no_sums : !Rows) -> !Rows
  return %r : !Rows
}
