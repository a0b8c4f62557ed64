/// Each way to join integers, at each length of row.
// FOR: OP, T = addi, i8 | subi, i32 | muli, i16 | andi, i1 | ori, i64 | xori, i32 | maxsi, i8 | minsi, i64 | maxui, i16 | minui, i32
// OPTIONS: O1
// AGREES: @f(random:MxN, random:M) with plain for M = 0..3, N = 0..200
// PASS: emit
// CHECK: arith.{{.*}} : vector<{{[0-9]+}}x$T>
func.func @f(%x: tensor<?x?x$T>, %start: tensor<?x$T>) -> tensor<?x$T> {
  %r = linalg.reduce ins(%x : tensor<?x?x$T>) outs(%start : tensor<?x$T>) dimensions = [1]
    (%in: $T, %held: $T) {
      %next = arith.$OP %held, %in : $T
      linalg.yield %next : $T
    }
  return %r : tensor<?x$T>
}

// -----
/// Maxima and minima of a whole tensor see every NaN, and the sign of zero. Each element is a
/// zero, of the sign of the input, but for one.
// FOR: OP, T, A, B = maximumf, f32, 0, -0 | minimumf, f64, -0, 0 | maximumf, f16, 0, -0 | minimumf, bf16, -0, 0
// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: fast O1 exact
// RUN: @f(zeros:3x50, $B, 77, $A) -> $A
// RUN: @f(zeros:3x50, $A, 149, $B) -> $A
// RUN: @f(zeros:3x50, $B, 150, $A) -> $B
// RUN: @f(zeros:3x50, 1, 0, nan) -> nan
// RUN: @f(zeros:3x50, inf, 149, nan) -> nan
// RUN: @f(zeros:3x50, -inf, 3, -inf) -> -inf
// RUN: @f(zeros:3x50, inf, 3, inf) -> inf
// RUN: @f(zeros:1x1, 2, 0, -3) -> -3
// PASS: emit
// CHECK: arith.cmpf uno, {{.*}} : vector<
!M = tensor<?x?x$T>
func.func @f(%shape: !M, %usual: $T, %place: index, %odd: $T) -> tensor<$T> {
  %c1 = arith.constant 1 : index
  %width = tensor.dim %shape, %c1 : !M
  %x = linalg.map outs(%shape : !M) (%unused: $T) {
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %before = arith.muli %i, %width : index
    %at = arith.addi %before, %j : index
    %is_odd = arith.cmpi eq, %at, %place : index
    %element = arith.select %is_odd, %odd, %usual : $T
    linalg.yield %element : $T
  }
  %c0 = arith.constant 0 : index
  %first = tensor.extract %x[%c0, %c0] : !M
  %is_nan = arith.cmpf uno, %first, %first : $T
  %number = arith.select %is_nan, %usual, %first : $T
  %start = tensor.from_elements %number : tensor<$T>
  %r = linalg.reduce { arith.$OP } ins(%x : !M) outs(%start : tensor<$T>) dimensions = [0, 1]
  return %r : tensor<$T>
}

// -----
/// These pass over NaN, unless there is nothing else.
// FOR: OP, BEST = maxnumf, 5 | minnumf, -2
// RUN: @f([nan, 5, nan, 1, nan, nan, nan, nan, nan, -2, nan, nan, nan, nan, nan, nan, nan], nan) -> $BEST
// RUN: @f([nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan], nan) -> nan
// RUN: @f([nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan], 7) -> 7
// AGREES: @f(fractions:N, fractions:) with plain for N = 0..100
// PASS: emit
// CHECK: vector.load
func.func @f(%x: tensor<?xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.$OP } ins(%x : tensor<?xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}

// -----
/// Several results at once, of which one skips some terms, over two loops that cannot be joined.
// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: O1 threads=1,3
// AGREES: @f(random:KxMxN, random:M, random:M, random:M) with plain for K = 0..3, M = 0..5, N = 0..90
// PASS: emit
// CHECK: arith.addf {{.*}} : vector<{{[0-9]+}}xf64>
#each = affine_map<(k, m, n) -> (m)>
func.func @f(%x: tensor<?x?x?xf32>, %a: tensor<?xf32>, %b: tensor<?xf64>, %c: tensor<?xi32>)
    -> (tensor<?xf32>, tensor<?xf64>, tensor<?xi32>) {
  %zero = arith.constant 0.0 : f32
  %r:3 = linalg.generic {indexing_maps = [affine_map<(k, m, n) -> (k, m, n)>, #each, #each, #each],
                         iterator_types = ["reduction", "parallel", "reduction"]}
      ins(%x : tensor<?x?x?xf32>) outs(%a, %b, %c : tensor<?xf32>, tensor<?xf64>, tensor<?xi32>) {
  ^bb0(%in: f32, %rest: f32, %squares: f64, %places: i32):
    %less = arith.subf %rest, %in : f32
    %wide = arith.extf %in : f32 to f64
    %square = arith.mulf %wide, %wide : f64
    %more = arith.addf %square, %squares : f64
    %n = linalg.index 2 : index
    %place = arith.index_cast %n : index to i32
    %with = arith.addi %places, %place : i32
    %is_positive = arith.cmpf ogt, %in, %zero : f32
    %counted = arith.select %is_positive, %with, %places : i32
    linalg.yield %less, %more, %counted : f32, f64, i32
  } -> (tensor<?xf32>, tensor<?xf64>, tensor<?xi32>)
  return %r#0, %r#1, %r#2 : tensor<?xf32>, tensor<?xf64>, tensor<?xi32>
}

// -----
/// A sum that must stay in order is left alone, and so is one that is taken from each term.
// FOR: OPTION, STEP = exact, addf | O3, subf
// OPTIONS: $OPTION
// AGREES: @f(fractions:100, fractions:) with plain
// PASS: emit
// CHECK-NOT: vector
// CHECK: arith.$STEP
func.func @f(%x: tensor<100xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%x : tensor<100xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%in: f32, %held: f32) {
      %next = arith.$STEP %in, %held : f32
      linalg.yield %next : f32
    }
  return %r : tensor<f32>
}
