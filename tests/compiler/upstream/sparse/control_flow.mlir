/// Sparse tensors are chosen, and carried round loops.
// FOR: E = $csr | $csc | $coo
!T = tensor<?x?xf64, $E>

// PASS: sparse-selects
// CHECK-LABEL: func.func @choose
// CHECK-NOT: arith.select
// CHECK: scf.if
// RUN: @choose([[1, 0], [0, 2]], [[0, 3], [4, 5]]) -> [[0, 3], [4, 5]]
// RUN: @choose(zeros:2x2, [[0, 3], [4, 5]]) -> zeros:2x2
func.func @choose(%a: !T, %b: !T) -> !T {
  %n = sparse_tensor.number_of_entries %a : !T
  %c0 = arith.constant 0 : index
  %none = arith.cmpi eq, %n, %c0 : index
  %r = arith.select %none, %a, %b : !T
  return %r : !T
}

// RUN: @carry([[1, 0, 2], [0, 0, 0], [0, 3, 0]], [[0, 4, 5], [0, 0, 0], [6, 0, 0]]) -> [[1, 12, 17], [0, 0, 0], [18, 3, 0]]
func.func @carry(%a: !T, %b: !T) -> !T {
  %r = affine.for %i = 0 to 3 iter_args(%sum = %a) -> !T {
    %next = arith.addf %sum, %b : !T
    affine.yield %next : !T
  }
  return %r : !T
}

// -----

/// Each iteration gets an empty output.
// FOR: E = $csr | $dcsr
// RUN: @f([[1, 0, 2], [0, 0, 0], [0, 3, 0]], [[0, 4, 5], [0, 0, 0], [6, 0, 0]]) -> [[1, 8, 12], [0, 0, 0], [12, 3, 0]]
!T = tensor<?x?xf64, $E>
func.func @f(%a: !T, %b: !T) -> !T {
  %n = arith.constant 3 : index
  %e = bufferization.alloc_tensor(%n, %n) : !T
  %r = affine.for %i = 0 to 2 iter_args(%sum = %a) -> !T {
    %next = linalg.add ins(%sum, %b : !T, !T) outs(%e : !T) -> !T
    affine.yield %next : !T
  }
  return %r : !T
}

// -----

/// They are carried by `scf.while` and by jumps, and out of a region.
!T = tensor<2x2xf64, $csr>

// RUN: @repeat([[1, 0], [0, 2]], [[0, 3], [0, 1]], 2) -> [[1, 6], [0, 4]]
func.func @repeat(%a: !T, %b: !T, %n: index) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.while (%sum = %a, %i = %c0) : (!T, index) -> (!T, index) {
    %goes_on = arith.cmpi ult, %i, %n : index
    scf.condition(%goes_on) %sum, %i : !T, index
  } do {
  ^bb0(%sum: !T, %i: index):
    %next = scf.execute_region -> !T {
      %more = arith.addf %sum, %b : !T
      scf.yield %more : !T
    }
    %j = arith.addi %i, %c1 : index
    scf.yield %next, %j : !T, index
  }
  return %r#0 : !T
}

// RUN: @jump([[1, 0], [0, 2]], [[0, 3], [0, 1]], 2) -> [[1, 6], [0, 4]]
// RUN: @jump([[1, 0], [0, 2]], [[0, 3], [0, 1]], 0) -> [[1, 0], [0, 2]]
func.func @jump(%a: !T, %b: !T, %n: index) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^test(%a, %c0 : !T, index)
^test(%sum: !T, %i: index):
  %goes_on = arith.cmpi ult, %i, %n : index
  cf.cond_br %goes_on, ^step, ^end
^step:
  %next = arith.addf %sum, %b : !T
  %j = arith.addi %i, %c1 : index
  cf.br ^test(%next, %j : !T, index)
^end:
  return %sum : !T
}

// -----

/// No jump carries the tensor that the region gives.
// RUN: @region([1, 0, 2], true) -> [2, 0, 4]
// RUN: @region([1, 0, 2], false) -> [1, 0, 2]
!V = tensor<3xf64, $sparse_vector>
func.func @region(%a: !V, %doubles: i1) -> !V {
  %r = scf.execute_region -> !V {
    cf.cond_br %doubles, ^double, ^keep
  ^double:
    %twice = arith.addf %a, %a : !V
    scf.yield %twice : !V
  ^keep:
    scf.yield %a : !V
  }
  return %r : !V
}

// -----

/// A `foreach` may yield its own arguments as they are.
// RUN: @last([0, 5, 7, 0], 9, 1, [3, 4]) -> 2, 7, [3, 4]
// RUN: @last([0, 0, 0, 0], 9, 1, [3, 4]) -> 9, 1, [3, 4]
!T = tensor<4xf32, $sparse_vector>
!D = tensor<2xf32>
func.func @last(%a: !T, %at: index, %value: f32, %kept: !D) -> (index, f32, !D) {
  %r:3 = sparse_tensor.foreach in %a init(%at, %value, %kept) : !T, index, f32, !D -> index, f32, !D do {
  ^bb0(%i: index, %x: f32, %old_i: index, %old_x: f32, %same: !D):
    sparse_tensor.yield %i, %x, %same : index, f32, !D
  }
  return %r#0, %r#1, %r#2 : index, f32, !D
}
