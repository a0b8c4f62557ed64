/// A constructor runs, and what it allocates lasts.
// RUN: @f() -> 8
// RUN: @f() -> 16
// RUN: @f() -> 32
llvm.mlir.global internal @cell() : !llvm.ptr {
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.return %null : !llvm.ptr
}
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @start() {
  %size = llvm.mlir.constant(8 : i64) : i64
  %memory = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  llvm.store %size, %memory : i64, !llvm.ptr
  %cell = llvm.mlir.addressof @cell : !llvm.ptr
  llvm.store %memory, %cell : !llvm.ptr, !llvm.ptr
  llvm.return
}
llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]

func.func @f() -> i64 {
  %cell = llvm.mlir.addressof @cell : !llvm.ptr
  %memory = llvm.load %cell : !llvm.ptr -> !llvm.ptr
  %old = llvm.load %memory : !llvm.ptr -> i64
  %new = arith.addi %old, %old : i64
  llvm.store %new, %memory : i64, !llvm.ptr
  return %old : i64
}
