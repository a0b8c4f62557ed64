/// A format that is unordered in only some ways still needs its entries by rows or by columns.
// FOR: LEVELS = (i : dense, j : compressed(nonordered))
//   | (j : dense, i : compressed(nonordered))
//   | (j : compressed(nonordered), i : compressed(nonordered))
//   | (j : compressed(nonunique), i : singleton(nonordered))
// RUN: @from_dense([[0, 1, 2], [3, 0, 4]]) -> [[0, 1, 2], [3, 0, 4]]
// RUN: @from_sparse([[0, 1, 2], [3, 0, 4]], [[0, 5, 6], [7, 0, 8]])
//   -> [[0, 1, 2], [3, 0, 4]], [[0, 5, 6], [7, 0, 8]]
// RUN: @join([[0, 1, 2], [3, 0, 4]]) -> [[0, 1, 2, 0, 1, 2], [3, 0, 4, 3, 0, 4]]
#loose = #sparse_tensor.encoding<{ map = (i, j) -> $LEVELS }>
!T = tensor<2x3xf32, #loose>
!Rows = tensor<2x3xf32, $csr>
!Columns = tensor<2x3xf32, $csc>
func.func @from_dense(%a: tensor<2x3xf32>) -> !T {
  %r = sparse_tensor.convert %a : tensor<2x3xf32> to !T
  return %r : !T
}
func.func @from_sparse(%a: !Rows, %b: !Columns) -> (!T, !T) {
  %r = sparse_tensor.convert %a : !Rows to !T
  %s = sparse_tensor.convert %b : !Columns to !T
  return %r, %s : !T, !T
}
func.func @join(%a: !Rows) -> tensor<2x6xf32, #loose> {
  %r = sparse_tensor.concatenate %a, %a {dimension = 1 : index} : !Rows, !Rows to tensor<2x6xf32, #loose>
  return %r : tensor<2x6xf32, #loose>
}

// -----

/// The list has its entries by columns, and a reshape must put them in its result's order.
// FOR: LEVELS = (i : dense, j : compressed) | (i : dense, j : compressed(nonordered))
// RUN: @f([[0, 1, 2], [3, 0, 4]]) -> [[0, 1], [2, 3], [0, 4]]
!List = tensor<2x3xf32, $coo_unordered>
!T = tensor<3x2xf32, #sparse_tensor.encoding<{ map = (i, j) -> $LEVELS }>>
func.func @f(%a: tensor<2x3xf32, $csc>) -> !T {
  %shape = arith.constant dense<[3, 2]> : tensor<2xindex>
  %list = sparse_tensor.convert %a : tensor<2x3xf32, $csc> to !List
  %r = tensor.reshape %list(%shape) : (!List, tensor<2xindex>) -> !T
  return %r : !T
}

// -----

/// Insertions may take the columns of a row in any order, but not the rows.
// FOR: LEVELS = (i : dense, j : compressed(nonordered))
//   | (i : compressed(nonunique), j : singleton(nonordered))
// RUN: @f([0, 0, 2], [2, 1, 0], [5, 6, 7]) -> [[0, 6, 5], [0, 0, 0], [7, 0, 0]]
// RUN: @f([0, 2, 0], [2, 1, 0], [5, 6, 7]) fails: `tensor.insert` & order of its levels
!T = tensor<3x3xf64, #sparse_tensor.encoding<{ map = (i, j) -> $LEVELS }>>
func.func @f(%rows: tensor<3xindex>, %columns: tensor<3xindex>, %values: tensor<3xf64>) -> !T {
  %empty = tensor.empty() : !T
  %filled = affine.for %n = 0 to 3 iter_args(%so_far = %empty) -> !T {
    %x = tensor.extract %values[%n] : tensor<3xf64>
    %i = tensor.extract %rows[%n] : tensor<3xindex>
    %j = tensor.extract %columns[%n] : tensor<3xindex>
    %next = tensor.insert %x into %so_far[%i, %j] : !T
    affine.yield %next : !T
  }
  %r = sparse_tensor.load %filled hasInserts : !T
  return %r : !T
}
