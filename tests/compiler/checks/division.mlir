// OPTIONS: library
// PASS: check-scalars
// CHECK: arith.cmpi
// CHECK: arith.divsi
// RUN: @scalars(-9223372036854775808, 2) -> -4611686018427387904
// RUN: @scalars(-9223372036854775808, 0) fails: by zero
// RUN: @scalars(-9223372036854775808, -1) fails: overflows
func.func @scalars(%a: index, %b: index) -> index {
  %r = arith.divsi %a, %b : index
  return %r : index
}

// RUN: @tensors([1, 2, 3, 4], 0) fails: by zero
// RUN: @tensors([1, 2, 3, 4], 2) -> [1, 0, 1, 0]
func.func @tensors(%t: tensor<?xi32>, %divisor: i32) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  %divisors = tensor.splat %divisor[%n] : tensor<?xi32>
  %r = arith.remui %t, %divisors : tensor<?xi32>
  return %r : tensor<?xi32>
}
