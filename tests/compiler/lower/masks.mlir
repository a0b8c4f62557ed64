// RUN: @f([1, 2, 3, 4], 3) -> [0, 0, 0, 4]
// ALONE: unmask
// CHECK-NOT: vector.mask
// CHECK: vector.transfer_write
!T = tensor<4xi32>
func.func @f(%t: !T, %n: index) -> !T {
  %c0 = arith.constant 0 : index
  %zeros = arith.constant dense<0> : vector<4xi32>
  %mask = vector.create_mask %n : vector<4xi1>
  %r = vector.mask %mask { vector.transfer_write %zeros, %t[%c0] : vector<4xi32>, !T } : vector<4xi1> -> !T
  return %r : !T
}
