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

// -----
// PASS: drop-uncallable
// CHECK-NOT: tuple
// CHECK: @called(
func.func @dropped(%x: tuple<i32>) { return }
func.func @called(%x: f128) { return }
func.func @f(%x: f64) {
  %wide = arith.extf %x : f64 to f128
  call @called(%wide) : (f128) -> ()
  return
}
