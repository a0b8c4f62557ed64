/// A counter does not make a module keep its memory between calls. An address does.
// FOR: STORED, STATE = %next, globals | %address, memory
// PASS: entries
// CHECK: state\09$STATE
llvm.mlir.global internal @cell(0 : i64) : i64
func.func @f(%m: memref<4xf32>) {
  %one = arith.constant 1 : i64
  %cell = llvm.mlir.addressof @cell : !llvm.ptr
  %old = llvm.load %cell : !llvm.ptr -> i64
  %next = arith.addi %old, %one : i64
  %pointer = memref.extract_aligned_pointer_as_index %m : memref<4xf32> -> index
  %address = arith.index_cast %pointer : index to i64
  llvm.store $STORED, %cell : i64, !llvm.ptr
  return
}
