/// Nests that do the same share a function.
// OPTIONS: plain
// RUN: @f([1, 2], [0, 0]) -> arg0 = [4, 16], arg1 = [2, 4]
// PASS: outline-operations
// CHECK: call @[[TWICE:mlir_memref.nest.[0-9]+]]
// CHECK-NEXT: call @[[TWICE]]
// CHECK-NOT: call @[[TWICE]]
// CHECK: call @mlir_memref.nest
!M = memref<2xi32>
func.func @f(%a: !M, %b: !M) {
  linalg.add ins(%a, %a : !M, !M) outs(%b : !M)
  linalg.add ins(%a, %a : !M, !M) outs(%b : !M)
  linalg.mul ins(%b, %b : !M, !M) outs(%a : !M)
  return
}
