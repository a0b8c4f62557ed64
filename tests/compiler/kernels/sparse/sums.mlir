/// Every row adds to the same elements, so threads would lose some of the sums.
// OPTIONS: fast threads=3
// RUN: @f([[1, 0], [2, 3]], [0, 0], 0) -> [3, 3], 6
// AGREES: @f(sparse:100000x2, zeros:2, 0) with @dense
!T = tensor<?x?xf64, $csr>
func.func @f(%a: !T, %y: tensor<?xf64>, %z: tensor<f64>) -> (tensor<?xf64>, tensor<f64>) {
  %columns = linalg.reduce { arith.addf } ins(%a : !T) outs(%y : tensor<?xf64>) dimensions = [0]
  %total = linalg.reduce { arith.addf } ins(%a : !T) outs(%z : tensor<f64>) dimensions = [0, 1]
  return %columns, %total : tensor<?xf64>, tensor<f64>
}

!D = tensor<?x?xf64>
func.func @dense(%a: !D, %y: tensor<?xf64>, %z: tensor<f64>) -> (tensor<?xf64>, tensor<f64>) {
  %columns = linalg.reduce { arith.addf } ins(%a : !D) outs(%y : tensor<?xf64>) dimensions = [0]
  %total = linalg.reduce { arith.addf } ins(%a : !D) outs(%z : tensor<f64>) dimensions = [0, 1]
  return %columns, %total : tensor<?xf64>, tensor<f64>
}

// -----

/// Only the sums of rows are shared between threads.
// FOR: AXES, SUMS, VERDICT = [0], ?xf64, CHECK-NOT | [0, 1], f64, CHECK-NOT | [1], ?xf64, CHECK
// OPTIONS: threads=3
// PASS: repair
// $VERDICT: mlir_memref.parallel
!T = tensor<?x?xf64, $csr>
func.func @f(%a: !T, %start: tensor<$SUMS>) -> tensor<$SUMS> {
  %r = linalg.reduce { arith.addf } ins(%a : !T) outs(%start : tensor<$SUMS>) dimensions = $AXES
  return %r : tensor<$SUMS>
}
