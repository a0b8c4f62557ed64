/// An argument is copied once, and a tensor that dies is then written in place.
// RUN: @chain([1, 2, 3], 9) -> [9, 9, 3]
// RUN: @used_again([1, 2, 3], 9) -> [9, 2, 3], [9, 9, 3]
// RUN: @over_its_input([1, 2, 3]) -> [4, 16, 36]
// ALONE: bufferize
// CHECK-LABEL: @chain
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
// CHECK-LABEL: @used_again
// CHECK-COUNT-2: memref.copy
!T = tensor<3xi32>
func.func @chain(%t: !T, %x: i32) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.insert %x into %t[%c0] : !T
  %b = tensor.insert %x into %a[%c1] : !T
  return %b : !T
}
func.func @used_again(%t: !T, %x: i32) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.insert %x into %t[%c0] : !T
  %b = tensor.insert %x into %a[%c1] : !T
  return %a, %b : !T, !T
}
#same = affine_map<(i) -> (i)>
func.func @over_its_input(%t: !T) -> !T {
  %e = tensor.empty() : !T
  %twice = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]} ins(%t : !T) outs(%e : !T) {
  ^bb0(%x: i32, %unused: i32):
    %y = arith.addi %x, %x : i32
    linalg.yield %y : i32
  } -> !T
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]} ins(%twice : !T) outs(%t : !T) {
  ^bb0(%x: i32, %unused: i32):
    %y = arith.muli %x, %x : i32
    linalg.yield %y : i32
  } -> !T
  return %r : !T
}

// -----
/// An operation that reads its destination in another order must not write over it.
// RUN: @f([[1, 2], [3, 4]]) -> [[4, 10], [10, 16]]
!M = tensor<2x2xi32>
func.func @f(%t: !M) -> !M {
  %m = arith.addi %t, %t : !M
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%m : !M) outs(%m : !M) {
  ^bb0(%x: i32, %old: i32):
    %y = arith.addi %x, %old : i32
    linalg.yield %y : i32
  } -> !M
  return %r : !M
}
