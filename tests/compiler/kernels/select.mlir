/// The tile comes from the target, and the fill becomes the product's initial value.
// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: O1
// AGREES: @f(random:Mx40, random:40xN) with plain for M = 0..14, N = 0..70
// PASS: select
// CHECK: mlir_memref.plan = {columns =
// X86-64-SAME: 8 : i64
// X86-64-V3-SAME: 16 : i64
// X86-64-V4-SAME: 64 : i64
// AARCH64-SAME: 16 : i64
// CHECK-SAME: group = 1 : i64, kernel = "product", packed = 1
// CHECK: mlir_memref.epilogue
// CHECK-NOT: linalg.generic
// PASS: emit
// CHECK-NOT: linalg.generic
// CHECK: call @mlir_memref.tasks
!M = tensor<?x?xf32>
func.func @f(%a: !M, %b: !M) -> !M {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2.0 : f32
  %rows = tensor.dim %a, %c0 : !M
  %columns = tensor.dim %b, %c1 : !M
  %empty = tensor.empty(%rows, %columns) : !M
  %twos = linalg.fill ins(%two : f32) outs(%empty : !M) -> !M
  %r = linalg.matmul ins(%a, %b : !M, !M) outs(%twos : !M) -> !M
  return %r : !M
}

// -----
/// A product that is spelled as broadcasts, a multiplication and a sum is one operation by then.
// OPTIONS: O1
// AGREES: @f(random:20x20, random:20x20, random:20x20) with plain
// PASS: fold-structure
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
// PASS: select
// CHECK: kernel = "product"
!M = tensor<20x20xi32>
!Cube = tensor<20x20x20xi32>
func.func @f(%a: !M, %b: !M, %c: !M) -> !M {
  %e = tensor.empty() : !Cube
  %rows = linalg.broadcast ins(%a : !M) outs(%e : !Cube) dimensions = [2]
  %columns = linalg.broadcast ins(%b : !M) outs(%e : !Cube) dimensions = [0]
  %terms = arith.muli %rows, %columns : !Cube
  %r = linalg.reduce { arith.addi } ins(%terms : !Cube) outs(%c : !M) dimensions = [1]
  return %r : !M
}

// -----
/// Elements that do not fill their bytes stay as loops.
// FOR: NARROW = i4 | i12 | i24 | i48
// OPTIONS: O1
// AGREES: @narrow(random:16x16, random:16x16, random:16x16) with @whole
// PASS: select
// CHECK: reason = "an operand's elements are not of 8, 16, 32 or 64 bits"
// CHECK-LABEL: @whole
!M = tensor<16x16xi64>
func.func @narrow(%a: !M, %b: !M, %c: !M) -> !M {
  %short = arith.trunci %b : !M to tensor<16x16x$NARROW>
  %r = linalg.matmul ins(%a, %short : !M, tensor<16x16x$NARROW>) outs(%c : !M) -> !M
  return %r : !M
}
func.func @whole(%a: !M, %b: !M, %c: !M) -> !M {
  %r = linalg.matmul ins(%a, %b : !M, !M) outs(%c : !M) -> !M
  return %r : !M
}

// -----
/// So do buffers that may overlap.
// OPTIONS: fast
// PASS: select
// CHECK: reason = "its output may overlap itself or an input"
!M = memref<32x32xf32>
func.func @f(%a: !M, %b: !M) {
  linalg.matmul ins(%a, %b : !M, !M) outs(%a : !M)
  return
}
