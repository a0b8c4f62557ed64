/// A conversion may change which sizes are static.
// FOR: E = $csr | $csc
// FOR: STATIC = tensor<3x4xf64> | tensor<3x4xf64, $csr>
// RUN: @f([[1, 0, 2, 0], [0, 0, 0, 0], [0, 3, 4, 5]]) -> [[2, 0, 4, 0], [0, 0, 0, 0], [0, 6, 8, 10]]
!T = tensor<?x?xf64, $E>
func.func @f(%a: !T) -> !T {
  %dense = sparse_tensor.convert %a : !T to tensor<?x?xf64>
  %fixed = tensor.cast %dense : tensor<?x?xf64> to tensor<3x4xf64>
  %s = sparse_tensor.convert %fixed : tensor<3x4xf64> to $STATIC
  %twice = arith.addf %s, %s : $STATIC
  %r = sparse_tensor.convert %twice : $STATIC to !T
  return %r : !T
}

// -----

/// The format and the type of the elements change at once.
// FOR: E = $csr | $csc | $coo
// RUN: @to_dense([[0, 1.5, 2], [3, 0, 0]]) -> [[0, 1.5, 2], [3, 0, 0]]
// RUN: @from_dense([[0, 1.5, 2], [3, 0, 0]]) -> [[0, 1.5, 2], [3, 0, 0]]
// RUN: @between([[0, 1.5, 2], [3, 0, 0]]) -> [[0, 1, 2], [3, 0, 0]]
!T = tensor<?x?xf64, $E>
func.func @to_dense(%a: !T) -> tensor<?x?xf32> {
  %r = sparse_tensor.convert %a : !T to tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
func.func @from_dense(%a: tensor<2x3xf32>) -> !T {
  %r = sparse_tensor.convert %a : tensor<2x3xf32> to !T
  return %r : !T
}
func.func @between(%a: !T) -> tensor<?x?xi32, $csr> {
  %r = sparse_tensor.convert %a : !T to tensor<?x?xi32, $csr>
  return %r : tensor<?x?xi32, $csr>
}

// -----

/// Only the widths change. Coordinates have no sign, and must fit.
// RUN: @widen(200) -> 200
// RUN: @narrow(200) -> 200
// RUN: @narrow(300) fails: 300 & does not fit in 8 bits
!Narrow = tensor<400xf32, #sparse_tensor.encoding<{ map = (i) -> (i : compressed), crdWidth = 8 }>>
!Wide = tensor<400xf32, #sparse_tensor.encoding<{ map = (i) -> (i : compressed), crdWidth = 16 }>>
func.func @widen(%at: index) -> index {
  %dense = call @one_hot(%at) : (index) -> tensor<400xf32>
  %a = sparse_tensor.convert %dense : tensor<400xf32> to !Narrow
  %b = sparse_tensor.convert %a : !Narrow to !Wide
  %found = sparse_tensor.foreach in %b init(%at) : !Wide, index -> index do {
  ^bb0(%i: index, %x: f32, %last: index):
    sparse_tensor.yield %i : index
  }
  return %found : index
}
func.func @narrow(%at: index) -> index {
  %dense = call @one_hot(%at) : (index) -> tensor<400xf32>
  %a = sparse_tensor.convert %dense : tensor<400xf32> to !Wide
  %b = sparse_tensor.convert %a : !Wide to !Narrow
  %found = sparse_tensor.foreach in %b init(%at) : !Narrow, index -> index do {
  ^bb0(%i: index, %x: f32, %last: index):
    sparse_tensor.yield %i : index
  }
  return %found : index
}
func.func private @one_hot(%at: index) -> tensor<400xf32> {
  %one = arith.constant 1.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<400xf32>
  %r = tensor.insert %one into %zeros[%at] : tensor<400xf32>
  return %r : tensor<400xf32>
}

// -----
/// Only what the result stores must fit its widths.
// AGREES: @by_columns(random:1x300) with @same
// AGREES: @from_dense(random:2x300) with @same
// AGREES: @joined(random:1x300) with @twice
// AGREES: @blocks(random:20x30) with @same
// RUN: @last_row(255) -> 1
// RUN: @last_row(256) fails: 256 does not fit in 8 bits
!D = tensor<?x?xi32>
!R = tensor<?x?xi32, $csr>
!C = tensor<?x?xi32, #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed), crdWidth = 8 }>>
!B = tensor<?x?xi32, #sparse_tensor.encoding<{ map = (i, j) -> (i floordiv 2 : dense, j floordiv 3 : compressed, i mod 2 : dense, j mod 3 : dense), posWidth = 8 }>>
func.func @by_columns(%a: !R) -> !C {
  %r = sparse_tensor.convert %a : !R to !C
  return %r : !C
}
func.func @from_dense(%a: !D) -> !C {
  %r = sparse_tensor.convert %a : !D to !C
  return %r : !C
}
func.func @blocks(%a: !R) -> !B {
  %r = sparse_tensor.convert %a : !R to !B
  return %r : !B
}
func.func @joined(%a: tensor<1x300xi32, $csr>) -> !C {
  %r = sparse_tensor.concatenate %a, %a {dimension = 0 : index} : tensor<1x300xi32, $csr>, tensor<1x300xi32, $csr> to !C
  return %r : !C
}
func.func @last_row(%i: index) -> index {
  %c0 = arith.constant 0 : index
  %c300 = arith.constant 300 : index
  %one = arith.constant 1 : i32
  %empty = tensor.empty(%c300, %c300) : !R
  %filled = tensor.insert %one into %empty[%i, %c0] : !R
  %a = sparse_tensor.load %filled hasInserts : !R
  %r = call @by_columns(%a) : (!R) -> !C
  %count = sparse_tensor.number_of_entries %r : !C
  return %count : index
}
func.func @same(%a: !D) -> !D { return %a : !D }
func.func @twice(%a: !D) -> !D {
  %r = tensor.concat dim(0) %a, %a : (!D, !D) -> !D
  return %r : !D
}
