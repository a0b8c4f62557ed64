/// A function with hundreds of words of arguments reads them from its entry's frame. Those that are
/// narrower than 32 bits stay as they are.
// OPTIONS: library
// RUN: @f(true,
//   [[[[[[[1, 10]]]]]]], [[[[[[[2, 20]]]]]]], [[[[[[[3, 30]]]]]]], [[[[[[[4, 40]]]]]]],
//   [[[[[[[5, 50]]]]]]], [[[[[[[6, 60]]]]]]], [[[[[[[7, 70]]]]]]], [[[[[[[8, 80]]]]]]],
//   [[[[[[[9, 90]]]]]]], [[[[[[[10, 100]]]]]]], [[[[[[[11, 110]]]]]]], [[[[[[[12, 120]]]]]]],
//   [[[[[[[13, 130]]]]]]], [[[[[[[14, 140]]]]]]], [[[[[[[15, 150]]]]]]], [[[[[[[16, 160]]]]]]], 1, 2.5) -> 159, 2.5
// RUN: @f(false,
//   [[[[[[[1, 10]]]]]]], [[[[[[[2, 20]]]]]]], [[[[[[[3, 30]]]]]]], [[[[[[[4, 40]]]]]]],
//   [[[[[[[5, 50]]]]]]], [[[[[[[6, 60]]]]]]], [[[[[[[7, 70]]]]]]], [[[[[[[8, 80]]]]]]],
//   [[[[[[[9, 90]]]]]]], [[[[[[[10, 100]]]]]]], [[[[[[[11, 110]]]]]]], [[[[[[[12, 120]]]]]]],
//   [[[[[[[13, 130]]]]]]], [[[[[[[14, 140]]]]]]], [[[[[[[15, 150]]]]]]], [[[[[[[16, 160]]]]]]], 0, 2.5) -> 8, 2.5
// RUN: @f(true,
//   [[[[[[[1, 10]]]]]]], [[[[[[[2, 20]]]]]]], [[[[[[[3, 30]]]]]]], [[[[[[[4, 40]]]]]]],
//   [[[[[[[5, 50]]]]]]], [[[[[[[6, 60]]]]]]], [[[[[[[7, 70]]]]]]], [[[[[[[8, 80]]]]]]],
//   [[[[[[[9, 90]]]]]]], [[[[[[[10, 100]]]]]]], [[[[[[[11, 110]]]]]]], [[[[[[[12, 120]]]]]]],
//   [[[[[[[13, 130]]]]]]], [[[[[[[14, 140]]]]]]], [[[[[[[15, 150]]]]]]], [[[[[[[16, 160]]]]]]], 2, 2.5) fails: index 2
// PASS: pack-arguments
// CHECK-NOT: volatile
// CHECK: llvm.func @f(%arg0: i1{{[^%]*}}%arg1: i8{{[^%]*}}%arg2: !llvm.ptr {llvm.noalias, llvm.readonly})
// CHECK-NOT: volatile
!M = memref<?x?x?x?x?x?x?xi32>
func.func @f(%flag: i1, %a0: !M, %a1: !M, %a2: !M, %a3: !M, %a4: !M, %a5: !M, %a6: !M, %a7: !M, %a8: !M, %a9: !M, %a10: !M, %a11: !M, %a12: !M, %a13: !M, %a14: !M, %a15: !M, %k: i8, %s: f32) -> (i32, f32) {
  %c0 = arith.constant 0 : index
  %i = arith.index_cast %k : i8 to index
  %chosen = arith.select %flag, %a0, %a7 : !M
  %x = memref.load %chosen[%c0, %c0, %c0, %c0, %c0, %c0, %c0] : !M
  %y = memref.load %a15[%c0, %c0, %c0, %c0, %c0, %c0, %i] : !M
  %r = arith.subi %y, %x : i32
  return %r, %s : i32, f32
}

// -----

/// Where there are several calls, each writes a frame of its own.
// RUN: @g([[[[[[[1, 10]]]]]]], [[[[[[[2, 20]]]]]]], true, 1, 2.5) -> 19, 8, 2.5
// RUN: @f(true,
//   [[[[[[[1, 10]]]]]]], [[[[[[[2, 20]]]]]]], [[[[[[[3, 30]]]]]]], [[[[[[[4, 40]]]]]]],
//   [[[[[[[5, 50]]]]]]], [[[[[[[6, 60]]]]]]], [[[[[[[7, 70]]]]]]], [[[[[[[8, 80]]]]]]],
//   [[[[[[[9, 90]]]]]]], [[[[[[[10, 100]]]]]]], [[[[[[[11, 110]]]]]]], [[[[[[[12, 120]]]]]]],
//   [[[[[[[13, 130]]]]]]], [[[[[[[14, 140]]]]]]], [[[[[[[15, 150]]]]]]], [[[[[[[16, 160]]]]]]], 1, 2.5) -> 159, 2.5
// PASS: pack-arguments
// CHECK: llvm.func @f(%arg0: i1{{[^%]*}}%arg1: i8{{[^%]*}}%arg2: !llvm.ptr {llvm.noalias, llvm.readonly})
// CHECK: llvm.store volatile
!M = memref<?x?x?x?x?x?x?xi32>
func.func @f(%flag: i1, %a0: !M, %a1: !M, %a2: !M, %a3: !M, %a4: !M, %a5: !M, %a6: !M, %a7: !M, %a8: !M, %a9: !M, %a10: !M, %a11: !M, %a12: !M, %a13: !M, %a14: !M, %a15: !M, %k: i8, %s: f32) -> (i32, f32) {
  %c0 = arith.constant 0 : index
  %i = arith.index_cast %k : i8 to index
  %chosen = arith.select %flag, %a0, %a7 : !M
  %x = memref.load %chosen[%c0, %c0, %c0, %c0, %c0, %c0, %c0] : !M
  %y = memref.load %a15[%c0, %c0, %c0, %c0, %c0, %c0, %i] : !M
  %r = arith.subi %y, %x : i32
  return %r, %s : i32, f32
}
func.func @g(%a: !M, %b: !M, %flag: i1, %k: i8, %s: f32) -> (i32, i32, f32) {
  %x, %t = call @f(%flag, %a, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %k, %s)
    : (i1, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, i8, f32) -> (i32, f32)
  %y, %u = call @f(%flag, %b, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %k, %t)
    : (i1, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, i8, f32) -> (i32, f32)
  return %x, %y, %u : i32, i32, f32
}

// -----

/// A function whose address is taken keeps its parameters.
// RUN: @g([[[[[[[1, 10]]]]]]], [[[[[[[2, 20]]]]]]], true, 1, 2.5) -> 19, 8, 2.5
// PASS: pack-arguments
// CHECK-NOT: llvm.readonly
!M = memref<?x?x?x?x?x?x?xi32>
!F = (i1, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, !M, i8, f32) -> (i32, f32)
func.func private @f(%flag: i1, %a0: !M, %a1: !M, %a2: !M, %a3: !M, %a4: !M, %a5: !M, %a6: !M, %a7: !M, %a8: !M, %a9: !M, %a10: !M, %a11: !M, %a12: !M, %a13: !M, %a14: !M, %a15: !M, %k: i8, %s: f32) -> (i32, f32) {
  %c0 = arith.constant 0 : index
  %i = arith.index_cast %k : i8 to index
  %chosen = arith.select %flag, %a0, %a7 : !M
  %x = memref.load %chosen[%c0, %c0, %c0, %c0, %c0, %c0, %c0] : !M
  %y = memref.load %a15[%c0, %c0, %c0, %c0, %c0, %c0, %i] : !M
  %r = arith.subi %y, %x : i32
  return %r, %s : i32, f32
}
func.func @g(%a: !M, %b: !M, %flag: i1, %k: i8, %s: f32) -> (i32, i32, f32) {
  %defined = func.constant @f : !F
  %spare = func.constant @spare : !F
  %f = arith.select %flag, %defined, %spare : !F
  %x, %t = call_indirect %f(%flag, %a, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %b, %k, %s) : !F
  %y, %u = call_indirect %f(%flag, %b, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %k, %t) : !F
  return %x, %y, %u : i32, i32, f32
}
func.func private @spare(%flag: i1, %a0: !M, %a1: !M, %a2: !M, %a3: !M, %a4: !M, %a5: !M, %a6: !M, %a7: !M, %a8: !M, %a9: !M, %a10: !M, %a11: !M, %a12: !M, %a13: !M, %a14: !M, %a15: !M, %k: i8, %s: f32) -> (i32, f32) {
  %zero = arith.constant 0 : i32
  return %zero, %s : i32, f32
}
