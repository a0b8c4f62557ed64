/// Private symbols keep apart, and a declaration finds another module's public function.
// OPTIONS: fast plain library
// RUN: @first() -> 1
// RUN: @second() -> 21
// RUN: @helper() -> 300
// PASS: flatten-modules
// CHECK: module {
// CHECK-NOT: module
// CHECK: func.func private @helper.{{[0-9]}}
// CHECK-NOT: module @
// CHECK: module attributes {transform.with_named_sequence}
module @first {
  memref.global "private" constant @value : memref<i32> = dense<1>
  func.func private @helper() -> i32 {
    %m = memref.get_global @value : memref<i32>
    %r = memref.load %m[] : memref<i32>
    return %r : i32
  }
  func.func @first() -> i32 {
    %r = call @helper() : () -> i32
    return %r : i32
  }
}
module {
  module attributes {transform.with_named_sequence} {
    memref.global "private" constant @value : memref<i32> = dense<20>
    func.func private @first() -> i32
    func.func private @helper() -> i32 {
      %m = memref.get_global @value : memref<i32>
      %r = memref.load %m[] : memref<i32>
      return %r : i32
    }
    func.func @second() -> i32 {
      %own = call @helper() : () -> i32
      %other = call @first() : () -> i32
      %r = arith.addi %own, %other : i32
      return %r : i32
    }
    transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
      transform.yield
    }
  }
}
func.func @helper() -> i32 {
  %r = arith.constant 300 : i32
  return %r : i32
}

// -----
// RUN: @f() -> [1], [2]
ml_program.global private @weight(dense<1> : tensor<1xi32>) : tensor<1xi32>
module @weights {
  ml_program.global private @weight(dense<2> : tensor<1xi32>) : tensor<1xi32>
}
func.func @f() -> (tensor<1xi32>, tensor<1xi32>) {
  %outer = ml_program.global_load_const @weight : tensor<1xi32>
  %inner = ml_program.global_load_const @weights::@weight : tensor<1xi32>
  return %outer, %inner : tensor<1xi32>, tensor<1xi32>
}

// -----
/// A nested module may be lowered already.
// RUN: @f(4) -> 4
module { module { llvm.func @f(%x: i32) -> i32 { llvm.return %x : i32 } } }

// -----
// ERROR: @f is public in two modules & one.mlir:1:2 & two.mlir:3:4
module { func.func @f() { return } loc("one.mlir":1:2) }
module { func.func @f() { return } loc("two.mlir":3:4) }

// -----
// ERROR: @f has different types in two modules
module { func.func @f() { return } }
module { func.func private @f(i32) }
