/// A function with many results writes them to the frame itself, unless its check fails first.
// PASS: entries
// CHECK: llvm.func @f({{.*}}: !llvm.ptr) {{(attributes|[{])}}
// CHECK: llvm.store volatile
// RUN: @f([1]) -> 1, [2], [3], [4], [5], [6], [7], [8], [9], [10], [11], [12], [13], [14], [15]
// RUN: @f(zeros:0) fails: index 0
!T = tensor<?xi32>
func.func @f(%v0: !T) -> (i32, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T) {
  %v1 = arith.addi %v0, %v0 : !T
  %v2 = arith.addi %v1, %v0 : !T
  %v3 = arith.addi %v2, %v0 : !T
  %v4 = arith.addi %v3, %v0 : !T
  %v5 = arith.addi %v4, %v0 : !T
  %v6 = arith.addi %v5, %v0 : !T
  %v7 = arith.addi %v6, %v0 : !T
  %v8 = arith.addi %v7, %v0 : !T
  %v9 = arith.addi %v8, %v0 : !T
  %v10 = arith.addi %v9, %v0 : !T
  %v11 = arith.addi %v10, %v0 : !T
  %v12 = arith.addi %v11, %v0 : !T
  %v13 = arith.addi %v12, %v0 : !T
  %v14 = arith.addi %v13, %v0 : !T
  %c0 = arith.constant 0 : index
  %first = tensor.extract %v0[%c0] : !T
  return %first, %v1, %v2, %v3, %v4, %v5, %v6, %v7, %v8, %v9, %v10, %v11, %v12, %v13, %v14
    : i32, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T, !T
}
