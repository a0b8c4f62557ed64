/// The body of a `pad` runs only for the padding, and a piece of a `concat` may be empty.
// RUN: @f(1, 2) -> [[1, 2, 2], [2, 1, 1]], [1, 2, 1, 2, 2]
// ALONE: constructors
// CHECK-NOT: {{tensor.(from_elements|splat|concat|pad)}}
// CHECK: return
func.func @f(%x: i32, %y: i32) -> (tensor<2x3xi32>, tensor<5xi32>) {
  %matrix = tensor.from_elements %x, %y, %y, %y, %x, %x : tensor<2x3xi32>
  %pair = tensor.from_elements %x, %y : tensor<2xi32>
  %padded = tensor.pad %pair low[2] high[0] {
  ^bb0(%i: index):
    %repeated = tensor.extract %pair[%i] : tensor<2xi32>
    tensor.yield %repeated : i32
  } : tensor<2xi32> to tensor<4xi32>
  %one = tensor.splat %y : tensor<1xi32>
  %none = tensor.splat %y : tensor<0xi32>
  %joined = tensor.concat dim(0) %padded, %one, %none : (tensor<4xi32>, tensor<1xi32>, tensor<0xi32>) -> tensor<5xi32>
  return %matrix, %joined : tensor<2x3xi32>, tensor<5xi32>
}
