/// Each function is handed a view that is aligned only as an `f32` is.
// FOR: ACCESS = type_cast | view | attribute | masked | argument
// RUN: @f([1, 2, 3, 4, 5, 6, 7, 8], 4) -> [2, 4, 6, 8, 10, 12, 14, 16]
// RUN: @f([1, 2, 3, 4, 5, 6, 7, 8], 8) -> [2, 4, 6, 8, 10, 12, 14, 16]
// PASS: alignments
// CHECK-NOT: llvm.align
// CHECK-NOT: alignment = 32
// CHECK: llvm.load %{{.*}} {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
// CHECK-NOT: llvm.align
// CHECK-NOT: alignment = 32
!M = memref<8xf32>
!V = vector<8xf32>
!Bytes = memref<64xi8>
func.func @f(%input: !M, %shift: index) -> !M {
  %bytes = memref.alloc() {alignment = 64} : !Bytes
  %m = memref.view %bytes[%shift][] : !Bytes to !M
  memref.copy %input, %m : !M to !M
  call @$ACCESS(%m, %bytes, %shift) : (!M, !Bytes, index) -> ()
  return %m : !M
}
func.func @type_cast(%m: !M, %bytes: !Bytes, %shift: index) {
  %whole = vector.type_cast %m : !M to memref<!V>
  %v = memref.load %whole[] : memref<!V>
  %twice = arith.addf %v, %v : !V
  memref.store %twice, %whole[] : memref<!V>
  return
}
func.func @view(%m: !M, %bytes: !Bytes, %shift: index) {
  %whole = memref.view %bytes[%shift][] : !Bytes to memref<vector<2x4xf32>>
  %v = memref.load %whole[] : memref<vector<2x4xf32>>
  %twice = arith.addf %v, %v : vector<2x4xf32>
  memref.store %twice, %whole[] : memref<vector<2x4xf32>>
  return
}
func.func @attribute(%m: !M, %bytes: !Bytes, %shift: index) {
  %c0 = arith.constant 0 : index
  %v = vector.load %m[%c0] {alignment = 32} : !M, !V
  %twice = arith.addf %v, %v : !V
  vector.store %twice, %m[%c0] {alignment = 32, nontemporal = true} : !M, !V
  return
}
func.func @masked(%m: !M, %bytes: !Bytes, %shift: index) {
  %c0 = arith.constant 0 : index
  %count = arith.addi %shift, %shift : index
  %mask = vector.create_mask %count : vector<8xi1>
  %zeros = arith.constant dense<0.0> : !V
  %v = vector.maskedload %m[%c0], %mask, %zeros {alignment = 32} : !M, vector<8xi1>, !V into !V
  %twice = arith.addf %v, %v : !V
  vector.maskedstore %m[%c0], %mask, %twice {alignment = 32} : !M, vector<8xi1>, !V
  return
}
func.func @argument(%m: !M {llvm.align = 32}, %bytes: !Bytes, %shift: index) {
  %c0 = arith.constant 0 : index
  %v = vector.load %m[%c0] : !M, !V
  %twice = arith.addf %v, %v : !V
  vector.store %twice, %m[%c0] : !M, !V
  return
}
