/// After each bad call, a good one still works.
!T = tensor<?xi32>

// RUN: @operands([1, 2, 3, 4], [5, 6, 7]) fails: size 3
// RUN: @operands([1, 2, 3, 4], []) fails: size 0
// RUN: @operands([1, 2, 3, 4], [5, 6, 7, 8]) -> [6, 8, 10, 12]
// PASS: check-shapes
// CHECK-LABEL: func.func @operands
// CHECK: call @mlir_memref.check({{.*}}size
// CHECK: linalg.generic
func.func @operands(%a: !T, %b: !T) -> !T {
  %r = arith.addi %a, %b : !T
  return %r : !T
}

// RUN: @backwards([1, 2, 3, 4], 4) fails: index -1
// RUN: @backwards([1, 2, 3, 4], 3) -> [3, 2, 1]
func.func @backwards(%t: !T, %n: index) -> !T {
  %e = tensor.empty(%n) : !T
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    ins(%t : !T) outs(%e : !T) { ^bb0(%x: i32, %y: i32): linalg.yield %x : i32 } -> !T
  return %r : !T
}

// RUN: @stride([1, 2, 3, 4], 3) fails: index 5
// RUN: @stride([1, 2, 3, 4], 2) -> [2, 4]
func.func @stride(%t: !T, %n: index) -> !T {
  %e = tensor.empty(%n) : !T
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i + 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    ins(%t : !T) outs(%e : !T) { ^bb0(%x: i32, %y: i32): linalg.yield %x : i32 } -> !T
  return %r : !T
}

// RUN: @remainder([1, 2, 3, 4], 5) fails: index 4
// RUN: @remainder([1, 2, 3, 4], 9) fails: index 4
// RUN: @remainder([1, 2, 3, 4], 4) -> [1, 2, 3, 4]
func.func @remainder(%t: !T, %n: index) -> !T {
  %e = tensor.empty(%n) : !T
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 5)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    ins(%t : !T) outs(%e : !T) { ^bb0(%x: i32, %y: i32): linalg.yield %x : i32 } -> !T
  return %r : !T
}
