/// An index in a nested operation is that operation's own: each element is 0 + 1 + 2, plus its index.
// RUN: @f() -> [3, 4]
#row = affine_map<(i) -> (i)>
func.func @f() -> tensor<2xindex> {
  %r = tensor.generate {
  ^bb0(%i: index):
    %start = tensor.splat %i : tensor<index>
    %three = arith.constant dense<0> : tensor<3xindex>
    %sum = linalg.generic {indexing_maps = [#row, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
        ins(%three : tensor<3xindex>) outs(%start : tensor<index>) {
    ^bb0(%unused: index, %total: index):
      %j = linalg.index 0 : index
      %next = arith.addi %total, %j : index
      linalg.yield %next : index
    } -> tensor<index>
    %x = tensor.extract %sum[] : tensor<index>
    tensor.yield %x : index
  } : tensor<2xindex>
  return %r : tensor<2xindex>
}
