// OPTIONS: library
// PASS: to-llvm
// CHECK-NOT: {{arith\.|func\.func}}
// CHECK: llvm.func @twice(
// CHECK-NEXT: llvm.add
// CHECK-NEXT: llvm.return
// PASS: entries
// CHECK-DAG: llvm.call @{{.*}}twice(
// CHECK-DAG: llvm.mlir.global {{.*}}manifest{{.*}}twice
// RUN: @twice(21) -> 42
func.func @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
