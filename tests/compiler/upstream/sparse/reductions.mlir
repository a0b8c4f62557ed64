/// A `reduce` starts from the output, whatever the format.
// FOR: E = $csr | $csc | $dcsr | $coo
// FOR: OUT = tensor<3xf64> | tensor<3xf64, $sparse_vector>
// OPTIONS: fast
// RUN: @f([[5, 0, 2], [0, 0, 0], [0, 3, 0]], [10, 20, 30]) -> [100, 20, 90]
func.func @f(%a: tensor<3x3xf64, $E>, %out: $OUT) -> $OUT {
  %one = arith.constant 1.0 : f64
  %r = linalg.reduce ins(%a : tensor<3x3xf64, $E>) outs(%out : $OUT) dimensions = [1] (%x: f64, %total: f64) {
    %next = sparse_tensor.reduce %x, %total, %one : f64 {
    ^bb0(%p: f64, %q: f64):
      %both = arith.mulf %p, %q : f64
      sparse_tensor.yield %both : f64
    }
    linalg.yield %next : f64
  }
  return %r : $OUT
}

// -----

/// An empty output starts from the identity, even if inlining puts a conversion straight after it.
// RUN: @f([[5, 0, 2], [3, 0, 0]]) -> [15, 0, 2]
!T = tensor<2x3xf64, $csr>
!V = tensor<3xf64, $sparse_vector>
func.func private @dense(%v: !V) -> tensor<3xf64> {
  %r = sparse_tensor.convert %v : !V to tensor<3xf64>
  return %r : tensor<3xf64>
}

func.func @f(%a: !T) -> tensor<3xf64> {
  %one = arith.constant 1.0 : f64
  %out = tensor.empty() : !V
  %r = linalg.reduce ins(%a : !T) outs(%out : !V) dimensions = [0] (%x: f64, %total: f64) {
    %next = sparse_tensor.reduce %x, %total, %one : f64 {
    ^bb0(%p: f64, %q: f64):
      %both = arith.mulf %p, %q : f64
      sparse_tensor.yield %both : f64
    }
    linalg.yield %next : f64
  }
  %dense = call @dense(%r) : (!V) -> tensor<3xf64>
  return %dense : tensor<3xf64>
}

// -----

/// A dense operand is reduced into a sparse output.
// RUN: @f([[5, 1, 2], [3, 4, 2]]) -> [15, 4, 4]
!V = tensor<3xf64, $sparse_vector>
func.func @f(%a: tensor<2x3xf64>) -> !V {
  %one = arith.constant 1.0 : f64
  %out = tensor.empty() : !V
  %r = linalg.reduce ins(%a : tensor<2x3xf64>) outs(%out : !V) dimensions = [0] (%x: f64, %total: f64) {
    %next = sparse_tensor.reduce %x, %total, %one : f64 {
    ^bb0(%p: f64, %q: f64):
      %both = arith.mulf %p, %q : f64
      sparse_tensor.yield %both : f64
    }
    linalg.yield %next : f64
  }
  return %r : !V
}

// -----

/// A reduction that ignores its total gives the last element, stored or not.
// FOR: E = $csr | $csc | $coo
// RUN: @last([[0, 1, 2], [3, 0, 0]], [9, 9]) -> [2, 0]
!T = tensor<2x3xf64, $E>
func.func @last(%a: !T, %start: tensor<2xf64>) -> tensor<2xf64> {
  %r = linalg.reduce ins(%a : !T) outs(%start : tensor<2xf64>) dimensions = [1]
    (%x: f64, %total: f64) { linalg.yield %x : f64 }
  return %r : tensor<2xf64>
}
