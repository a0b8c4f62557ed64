/// Casts that disagree are an error only if they run.
// RUN: @f([1, 2], false) -> 0
// RUN: @f([1, 2], true) fails: size 2
func.func @f(%t: tensor<2xi32>, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %any = tensor.cast %t : tensor<2xi32> to tensor<?xi32>
  %r = scf.if %c -> i32 {
    %three = tensor.cast %any : tensor<?xi32> to tensor<3xi32>
    %x = tensor.extract %three[%c0] : tensor<3xi32>
    scf.yield %x : i32
  } else {
    scf.yield %zero : i32
  }
  return %r : i32
}

// -----
/// The region of a terminator may read tensors too.
// RUN: @f([1, 2, 3]) -> 9
func.func @f(%t: tensor<3xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %r = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%zero) -> i32 {
    %x = tensor.extract %t[%i] : tensor<3xi32>
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %first = tensor.extract %t[%c0] : tensor<3xi32>
      %sum = arith.addi %a, %b : i32
      %next = arith.addi %sum, %first : i32
      scf.reduce.return %next : i32
    }
  }
  return %r : i32
}
