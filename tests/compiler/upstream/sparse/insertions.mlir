/// An insertion changes neither an argument nor a tensor that is used again.
// FOR: E = $csr | $csc | $coo
// OPTIONS: fast
!T = tensor<2x2xf64, $E>

// RUN: @argument([[1, 0], [0, 2]], 0, 1, 7) -> [[1, 7], [0, 2]], [[1, 0], [0, 2]]
// RUN: @argument([[1, 0], [0, 2]], 0, 0, 7) -> [[7, 0], [0, 2]], [[1, 0], [0, 2]]
func.func @argument(%a: !T, %i: index, %j: index, %x: f64) -> (!T, !T) {
  %b = tensor.insert %x into %a[%i, %j] : !T
  %r = sparse_tensor.load %b hasInserts : !T
  return %r, %a : !T, !T
}

// RUN: @twice(0, 1, 7) -> [[7, 7], [0, 0]], [[7, 0], [7, 0]]
func.func @twice(%i: index, %j: index, %x: f64) -> (!T, !T) {
  %empty = tensor.empty() : !T
  %shared = tensor.insert %x into %empty[%i, %i] : !T
  %a = tensor.insert %x into %shared[%i, %j] : !T
  %b = tensor.insert %x into %shared[%j, %i] : !T
  %first = sparse_tensor.load %a hasInserts : !T
  %second = sparse_tensor.load %b hasInserts : !T
  return %first, %second : !T, !T
}

// -----

/// Insertions through loops and branches append, with no dense copy, and their order is checked.
// PASS: sparse-prepare
// CHECK-NOT: sparse_tensor.convert
// RUN: @f([0, 0, 2], [1, 2, 0], [5, 0, 6]) -> [[0, 5, 0], [0, 0, 0], [6, 0, 0]]
// RUN: @f([2, 0, 2], [1, 1, 2], [5, 6, 7]) fails: `tensor.insert` & order of its levels
// RUN: @f([0, 1, 1], [1, 1, 1], [5, 6, 7]) fails: each element once
!T = tensor<3x3xf64, $csr>
func.func @f(%rows: tensor<3xindex>, %columns: tensor<3xindex>, %values: tensor<3xf64>) -> !T {
  %zero = arith.constant 0.0 : f64
  %empty = tensor.empty() : !T
  %filled = affine.for %n = 0 to 3 iter_args(%so_far = %empty) -> !T {
    %x = tensor.extract %values[%n] : tensor<3xf64>
    %is_entry = arith.cmpf one, %x, %zero : f64
    %next = scf.if %is_entry -> !T {
      %i = tensor.extract %rows[%n] : tensor<3xindex>
      %j = tensor.extract %columns[%n] : tensor<3xindex>
      %more = tensor.insert %x into %so_far[%i, %j] : !T
      scf.yield %more : !T
    } else {
      scf.yield %so_far : !T
    }
    affine.yield %next : !T
  }
  %r = sparse_tensor.load %filled hasInserts : !T
  return %r : !T
}

// -----

/// A `foreach` carries tensors, and an unordered list takes its entries in any order.
// RUN: @f([[0, 1], [2, 3]], [[9, 9], [9, 9]]) -> [[0, 2], [1, 3]], [[9, 1], [2, 3]]
!T = tensor<2x2xf64, $csr>
!List = tensor<2x2xf64, $coo_unordered>
!D = tensor<2x2xf64>
func.func @f(%a: !T, %d: !D) -> (!T, !D) {
  %empty = tensor.empty() : !List
  %r:2 = sparse_tensor.foreach in %a init(%empty, %d) : !T, !List, !D -> !List, !D do {
  ^bb0(%i: index, %j: index, %x: f64, %list: !List, %dense: !D):
    %longer = tensor.insert %x into %list[%j, %i] : !List
    %edited = tensor.insert %x into %dense[%i, %j] : !D
    sparse_tensor.yield %longer, %edited : !List, !D
  }
  %list = sparse_tensor.load %r#0 hasInserts : !List
  %transposed = sparse_tensor.convert %list : !List to !T
  return %transposed, %r#1 : !T, !D
}

// -----

/// One empty tensor starts two, and both append.
// PASS: sparse-prepare
// CHECK-NOT: sparse_tensor.convert
// RUN: @f(1, 0, 7) -> [0, 7], [7, 0]
!V = tensor<2xf64, $sparse_vector>
func.func @f(%i: index, %j: index, %x: f64) -> (!V, !V) {
  %empty = tensor.empty() : !V
  %a = tensor.insert %x into %empty[%i] : !V
  %b = tensor.insert %x into %empty[%j] : !V
  %first = sparse_tensor.load %a hasInserts : !V
  %second = sparse_tensor.load %b hasInserts : !V
  return %first, %second : !V, !V
}
