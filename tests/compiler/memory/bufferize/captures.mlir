/// A body that runs once for each element starts from the captured tensor each time.
// RUN: @generate([1, 2, 3]) -> [10, 8, 6]
// RUN: @map([1, 2, 3]) -> [10, 8, 6]
// RUN: @pad([1, 2, 3]) -> [10, 8, 7]
!T = tensor<3xi32>
func.func private @sum_without(%t: !T, %i: index) -> i32 {
  %zero = arith.constant 0 : i32
  %start = arith.constant dense<0> : tensor<i32>
  %rest = tensor.insert %zero into %t[%i] : !T
  %sum = linalg.reduce { arith.addi } ins(%rest : !T) outs(%start : tensor<i32>) dimensions = [0]
  %r = tensor.extract %sum[] : tensor<i32>
  return %r : i32
}
func.func @generate(%x: !T) -> !T {
  %t = arith.addi %x, %x : !T
  %r = tensor.generate {
  ^bb0(%i: index):
    %sum = func.call @sum_without(%t, %i) : (!T, index) -> i32
    tensor.yield %sum : i32
  } : !T
  return %r : !T
}
func.func @map(%x: !T) -> !T {
  %t = arith.addi %x, %x : !T
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%t : !T) {
  ^bb0(%unused: i32):
    %i = linalg.index 0 : index
    %sum = func.call @sum_without(%t, %i) : (!T, index) -> i32
    linalg.yield %sum : i32
  } -> !T
  return %r : !T
}
func.func @pad(%x: !T) -> !T {
  %t = arith.addi %x, %x : !T
  %seven = arith.constant dense<7> : tensor<1xi32>
  %r = tensor.pad %seven low[2] high[0] {
  ^bb0(%i: index):
    %sum = func.call @sum_without(%t, %i) : (!T, index) -> i32
    tensor.yield %sum : i32
  } : tensor<1xi32> to !T
  return %r : !T
}
