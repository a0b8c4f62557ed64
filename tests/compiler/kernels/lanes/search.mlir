/// Each rule for ties and NaN is kept. Small whole numbers tie often. Every zero in an odd place
/// is negative, and one place may have a NaN.
// FOR: T, TEST, KEPT = f32, ogt, chosen | f64, ole, chosen | f16, ugt, chosen | f32, ogt, larger | bf16, olt, smaller
// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: fast O1
// AGREES: @f(random:MxN, -1, random:M, random:M) with plain for M = 0..3, N = 0..90
// AGREES: @f(fractions:2xN, -1, random:2, random:2) with plain for N = 1000..3500
// AGREES: @f(zeros:2xN, -1, random:2, random:2) with plain for N = 1..3000
// AGREES: @f(fractions:2xN, 1500, random:2, random:2) with plain for N = 1490..4000
// PASS: emit
// CHECK: math.cttz
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!Keys = tensor<?x$T>
func.func @f(%x: tensor<?x?x$T>, %spoilt: index, %keys: !Keys, %places: tensor<?xi64>) -> (!Keys, !Keys, tensor<?xi64>) {
  %nan = arith.constant 0x7FC00000 : f32
  %wide_nan = arith.extf %nan : f32 to f80
  %own_nan = arith.truncf %wide_nan : f80 to $T
  %r:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?x$T>) outs(%keys, %places : !Keys, tensor<?xi64>) {
  ^bb0(%given: $T, %best: $T, %place: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %is_odd = arith.trunci %here : i64 to i1
    %is_spoilt = arith.cmpi eq, %j, %spoilt : index
    %negated = arith.negf %given : $T
    %signed = arith.select %is_odd, %negated, %given : $T
    %in = arith.select %is_spoilt, %own_nan, %signed : $T
    %is_better = arith.cmpf $TEST, %in, %best : $T
    %chosen = arith.select %is_better, %in, %best : $T
    %larger = arith.maximumf %in, %best : $T
    %smaller = arith.minimumf %best, %in : $T
    %new_place = arith.select %is_better, %here, %place : i64
    linalg.yield %$KEPT, %new_place : $T, i64
  } -> (!Keys, tensor<?xi64>)
  %is_number = arith.cmpf ord, %r#0, %r#0 : !Keys
  %numbers = arith.select %is_number, %r#0, %keys : tensor<?xi1>, !Keys
  %signs = math.copysign %keys, %numbers : !Keys
  return %r#0, %signs, %r#1 : !Keys, !Keys, tensor<?xi64>
}

// -----
/// As TOSA writes it.
// FOR: T, MODE = f32, PROPAGATE | f32, IGNORE | i8, PROPAGATE | i16, PROPAGATE
// OPTIONS: threads=1,3
// AGREES: @f(random:200x2100) with plain
// PASS: emit
// CHECK: math.cttz
func.func @f(%x: tensor<200x2100x$T>) -> tensor<200xi32> {
  %r = tosa.argmax %x {axis = 1 : i32, nan_mode = $MODE} : (tensor<200x2100x$T>) -> tensor<200xi32>
  return %r : tensor<200xi32>
}

// -----
/// As JAX writes it, where the smaller label wins a tie, for each order of integers.
// FOR: T, TEST = i32, sgt | i8, ult | i64, ugt | i16, slt
// OPTIONS: O1
// AGREES: @f(random:MxN, random:MxN, random:, random:) with plain for M = 0..3, N = 0..1100
// PASS: emit
// CHECK: math.cttz
!M = tensor<?x?x$T>
func.func @f(%x: !M, %labels: !M, %key: tensor<$T>, %label: tensor<$T>) -> (tensor<$T>, tensor<$T>) {
  %r:2 = linalg.reduce ins(%x, %labels : !M, !M) outs(%key, %label : tensor<$T>, tensor<$T>) dimensions = [0, 1]
    (%in: $T, %own: $T, %best: $T, %held: $T) {
      %stays = arith.cmpi $TEST, %best, %in : $T
      %ties = arith.cmpi eq, %best, %in : $T
      %is_first = arith.cmpi slt, %held, %own : $T
      %wins_tie = arith.andi %ties, %is_first : i1
      %keeps = arith.ori %stays, %wins_tie : i1
      %new_best = arith.select %stays, %best, %in : $T
      %new_label = arith.select %keeps, %held, %own : $T
      linalg.yield %new_best, %new_label : $T, $T
    }
  return %r#0, %r#1 : tensor<$T>, tensor<$T>
}

// -----
/// The runner-up and the number of records depend on more than the best elements.
// FOR: OTHER = best | count
// OPTIONS: O1
// AGREES: @f(fractions:N, fractions:, fractions:) with plain for N = 0..300
// PASS: emit
// CHECK-NOT: math.cttz
// CHECK: arith.cmpf
!V = tensor<?xf32>
func.func @f(%x: !V, %a: tensor<f32>, %b: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %one = arith.constant 1.0 : f32
  %r:2 = linalg.reduce ins(%x, %x : !V, !V) outs(%a, %b : tensor<f32>, tensor<f32>) dimensions = [0]
    (%in: f32, %again: f32, %best: f32, %other: f32) {
      %is_better = arith.cmpf ogt, %in, %best : f32
      %count = arith.addf %other, %one : f32
      %new_best = arith.select %is_better, %in, %best : f32
      %new_other = arith.select %is_better, %$OTHER, %other : f32
      linalg.yield %new_best, %new_other : f32, f32
    }
  return %r#0, %r#1 : tensor<f32>, tensor<f32>
}
