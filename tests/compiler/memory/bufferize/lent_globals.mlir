/// A global is updated where it lies.
// PASS: bufferize
// CHECK-NOT: memref.alloc
// CHECK-NOT: memref.copy
// RUN: @f(1, 5) -> 5
// RUN: @f(0, 7) -> 12
!V = tensor<2xi32>
ml_program.global private mutable @g(dense<0> : !V) : !V
func.func @f(%at: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %old = ml_program.global_load @g : !V
  %new = tensor.insert %x into %old[%at] : !V
  ml_program.global_store @g = %new : !V
  %a = tensor.extract %new[%c0] : !V
  %b = tensor.extract %new[%c1] : !V
  %sum = arith.addi %a, %b : i32
  return %sum : i32
}

// -----
/// Each version keeps its value, through a second update and a callee's look at the global.
// RUN: @f(3) -> [1, 2], [3, 2], [3, 4], [3, 2]
// RUN: @f(5) -> [3, 4], [5, 4], [5, 6], [5, 4]
!V = tensor<2xi32>
ml_program.global private mutable @g(dense<[1, 2]> : !V) : !V
func.func private @look() -> !V {
  %now = ml_program.global_load @g : !V
  return %now : !V
}
func.func @f(%x: i32) -> (!V, !V, !V, !V) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %y = arith.addi %x, %one : i32
  %first = ml_program.global_load @g : !V
  %again = ml_program.global_load @g : !V
  %second = tensor.insert %x into %again[%c0] : !V
  ml_program.global_store @g = %second : !V
  %loaded = ml_program.global_load @g : !V
  %third = tensor.insert %y into %loaded[%c1] : !V
  %seen = call @look() : () -> !V
  ml_program.global_store @g = %third : !V
  return %first, %second, %third, %seen : !V, !V, !V, !V
}

// -----
/// What a callee loaded is still read between the update and its store.
// RUN: @f(9) -> 1
// RUN: @f(4) -> 9
!V = tensor<1xi32>
ml_program.global private mutable @g(dense<1> : !V) : !V
func.func private @look() -> !V {
  %now = ml_program.global_load @g : !V
  return %now : !V
}
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %before = call @look() : () -> !V
  %old = ml_program.global_load @g : !V
  %new = tensor.insert %x into %old[%c0] : !V
  %was = tensor.extract %before[%c0] : !V
  ml_program.global_store @g = %new : !V
  return %was : i32
}

// -----
/// A callee that looks at another global is not in the way.
// OPTIONS: plain
// PASS: bufferize
// CHECK-NOT: memref.alloc{{.*}}memref<4xi32>
// RUN: @f(5) -> 0
// RUN: @f(6) -> 5
!V = tensor<4xi32>
ml_program.global private mutable @g(dense<0> : !V) : !V
ml_program.global private mutable @at(dense<2> : tensor<index>) : tensor<index>
func.func private @place() -> index {
  %at = ml_program.global_load @at : tensor<index>
  %place = tensor.extract %at[] : tensor<index>
  return %place : index
}
func.func @f(%x: i32) -> i32 {
  %old = ml_program.global_load @g : !V
  %place = call @place() : () -> index
  %was = tensor.extract %old[%place] : !V
  %new = tensor.insert %x into %old[%place] : !V
  ml_program.global_store @g = %new : !V
  return %was : i32
}
