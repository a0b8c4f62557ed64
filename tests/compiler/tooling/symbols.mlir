// OPTIONS: plain
// RUN: @scale([1, 2]) -> [1, 4]
// PASS: name-symbols
// CHECK-DAG: llvm.func @scale.entry
// CHECK-DAG: llvm.call @scale.mulf.line{{[0-9]+}}
func.func @scale(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.mulf %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

/// The names that would be chosen are taken, or are LLVM's.
// RUN: @f(1) -> 2
// RUN: @f.entry(1) -> 1
// RUN: @llvm(3) -> 3
func.func @f(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @f.entry(%x: i32) -> i32 {
  return %x : i32
}
func.func @llvm(%x: i32) -> i32 {
  return %x : i32
}

// -----

/// Debug information, with locations of every kind.
// OPTIONS: debug threads=1,3
// TARGETS: native aarch64 x86_64-pc-windows-msvc aarch64-apple-darwin
// AGREES: @f(random:MxM, random:MxM) with plain for M = 0..40
// PASS: debug-info
!M = tensor<?x?xf32>
func.func @f(%a: !M, %b: !M) -> !M {
  %p = linalg.matmul ins(%a, %b : !M, !M) outs(%b : !M) -> !M loc(callsite("inner"("a.py":3:1) at "b.py":9:2))
  %q = arith.addf %p, %a : !M loc(unknown)
  %r = math.absf %q : !M loc(fused["x", "c.py":4:4])
  return %r : !M
}
