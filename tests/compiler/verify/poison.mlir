/// Whatever number an oversized shift or conversion gives, the check and the load see the same one.
// FOR: WILD = arith.shli %x, %far : i64 | arith.shrui %x, %far : i64 | arith.shrsi %x, %far : i64
//   | arith.fptosi %huge : f32 to i64 | arith.fptoui %huge : f32 to i64
// VERDICT: verified
// RUN: @f([5, 5], 1) -> 5
// PASS: freeze
// CHECK: llvm.freeze
func.func @f(%m: memref<?xi32>, %x: i64) -> i32 {
  %far = arith.constant 100 : i64
  %huge = arith.constant 1.0e30 : f32
  %one = arith.constant 1 : i64
  %wild = $WILD
  %bit = arith.andi %wild, %one : i64
  %i = arith.index_cast %bit : i64 to index
  %r = memref.load %m[%i] : memref<?xi32>
  return %r : i32
}

// -----
// PASS: freeze
// CHECK: llvm.shl
// CHECK-NOT: llvm.freeze
func.func @f(%x: i64) -> i64 {
  %near = arith.constant 63 : i64
  %r = arith.shli %x, %near : i64
  return %r : i64
}

// -----
/// With the promises kept, LLVM would answer each of these without looking.
// VERDICT: verified
// RUN: @wraps(127) -> true
// RUN: @inexact(3) -> true
// RUN: @is_nan(nan) -> true
// RUN: @affine(4611686018427387904) -> true
func.func @wraps(%x: i8) -> i1 {
  %one = arith.constant 1 : i8
  %next = arith.addi %x, %one overflow<nsw, nuw> : i8
  %r = arith.cmpi slt, %next, %x : i8
  return %r : i1
}
func.func @inexact(%x: i8) -> i1 {
  %one = arith.constant 1 : i8
  %half = arith.shrui %x, %one exact : i8
  %r = arith.cmpi eq, %half, %one : i8
  return %r : i1
}
func.func @is_nan(%x: f32) -> i1 {
  %twice = arith.addf %x, %x fastmath<fast> : f32
  %r = arith.cmpf uno, %twice, %twice : f32
  return %r : i1
}
func.func @affine(%i: index) -> i1 {
  %zero = arith.constant 0 : index
  %j = affine.apply affine_map<(i) -> (i * 4)>(%i)
  %r = arith.cmpi eq, %j, %zero : index
  return %r : i1
}

// -----
// VERDICT: verified
// RUN: @f(1) -> 1, 1
// PASS: define-poison
// CHECK-NOT: ub.poison
memref.global "private" @unset : memref<i32> = uninitialized
func.func @f(%x: i32) -> (i32, i32) {
  %poison = ub.poison : i32
  %global = memref.get_global @unset : memref<i32>
  %unset = memref.load %global[] : memref<i32>
  %a = arith.addi %poison, %x : i32
  %b = arith.addi %unset, %x : i32
  return %a, %b : i32, i32
}

// -----
/// MLIR promises that no address is reached by stepping back.
// VERDICT: verified
// RUN: @f([1, 2, 3, 4], 1) -> 3
// RUN: @f([1, 2, 3, 4], 4) fails: out of bounds
func.func @f(%m: memref<4xf32>, %i: index) -> f32 {
  %reversed = memref.subview %m[3][4][-1] : memref<4xf32> to memref<4xf32, strided<[-1], offset: 3>>
  %r = memref.load %reversed[%i] : memref<4xf32, strided<[-1], offset: 3>>
  return %r : f32
}
