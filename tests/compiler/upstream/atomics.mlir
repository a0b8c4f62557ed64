/// Products, of floats and of integers.
// FOR: K, T = mulf, f16 | mulf, bf16 | mulf, f32 | mulf, f64 | muli, i8 | muli, i64
// RUN: @f([5, -3], 2) -> -3, arg0 = [5, -6]
func.func @f(%m: memref<2x$T>, %x: $T) -> $T {
  %c1 = arith.constant 1 : index
  %old = memref.atomic_rmw $K %x, %m[%c1] : ($T, memref<2x$T>) -> $T
  return %old : $T
}

// -----
/// Every kind, on an odd width.
// FOR: K, NEW = addi, 3 | andi, 4 | assign, 6 | maxs, 6 | maxu, -3 | mins, -3 | minu, 6 | muli, -2
//   | ori, -1 | xori, -5
// RUN: @f([5, -3], 6) -> -3, arg0 = [5, $NEW]
func.func @f(%m: memref<2xi4>, %x: i4) -> i4 {
  %c1 = arith.constant 1 : index
  %old = memref.atomic_rmw $K %x, %m[%c1] : (i4, memref<2xi4>) -> i4
  return %old : i4
}

// -----
// FOR: K = addi | xori | andi | muli | assign
// RUN: @f([true, true]) -> true, arg0 = [true, false]
func.func @f(%m: memref<2xi1>) -> i1 {
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %false = arith.constant false
  %old = memref.atomic_rmw $K %true, %m[%c1] : (i1, memref<2xi1>) -> i1
  %next = memref.atomic_rmw $K %false, %m[%c1] : (i1, memref<2xi1>) -> i1
  return %old : i1
}

// -----
// FOR: OP, T = subf, f32 | subi, i4 | subi, i32
// RUN: @f([5, -3], 2) -> -3, arg0 = [5, -5]
func.func @f(%m: memref<2x$T>, %x: $T) -> $T {
  %c1 = arith.constant 1 : index
  %old = memref.generic_atomic_rmw %m[%c1] : memref<2x$T> {
  ^bb0(%own: $T):
    %new = arith.$OP %own, %x : $T
    memref.atomic_yield %new : $T
  }
  return %old : $T
}
