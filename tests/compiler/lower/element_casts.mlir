// PASS: element-casts
// CHECK-NOT: unrealized_conversion_cast {{.*}} to tensor
// CHECK: unrealized_conversion_cast {{.*}} : ui32 to i32
// CHECK-NOT: unrealized_conversion_cast {{.*}} to tensor
// RUN: @f([1, 2147483647]) -> [2, 4294967294]
func.func @f(%x: tensor<?xui32>) -> tensor<?xui32> {
  %bits = builtin.unrealized_conversion_cast %x : tensor<?xui32> to tensor<?xi32>
  %sum = arith.addi %bits, %bits : tensor<?xi32>
  %r = builtin.unrealized_conversion_cast %sum : tensor<?xi32> to tensor<?xui32>
  return %r : tensor<?xui32>
}
