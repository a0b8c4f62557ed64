// OPTIONS: export-main
// RUN: @main(2) -> 4
// PASS: exports
// CHECK: func.func private @twice
// CHECK-NOT: private
func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func private @main(%x: i32) -> i32 {
  %y = call @twice(%x) : (i32) -> i32
  return %y : i32
}

// -----

// OPTIONS: export-main
// RUN: @main(2) -> 2
llvm.func internal @main(%x: i32) -> i32 {
  llvm.return %x : i32
}
