/// Each user gets an empty tensor of its own, and a slice of an empty tensor is only that big.
// RUN: @f([1, 2]) -> [1, 2], [1, 2], [1, 2]
// ALONE: destinations
// CHECK-NOT: tensor<1000xi32>
// CHECK-COUNT-3: tensor.empty() : tensor<2xi32>
!T = tensor<2xi32>
func.func @f(%t: !T) -> (!T, !T, !T) {
  %shared = tensor.empty() : !T
  %large = tensor.empty() : tensor<1000xi32>
  %part = tensor.extract_slice %large[5] [2] [1] : tensor<1000xi32> to !T
  %a = linalg.copy ins(%t : !T) outs(%shared : !T) -> !T
  %b = linalg.copy ins(%t : !T) outs(%shared : !T) -> !T
  %c = linalg.copy ins(%t : !T) outs(%part : !T) -> !T
  return %a, %b, %c : !T, !T, !T
}
