/// Each pair of formats, there and back. A result that is out of order would fail its validation.
// FOR: A, B = $csr, $csc | $csr, $coo | $csc, $soa | $dcsr, $csc | $coo_unordered, $csr
//   | $soa_unordered, $dcsr | $bsr, $csr | $bsr, $csc | $coo, $bsr
// OPTIONS: fast
// AGREES: @f(sparse:2Mx3N) with @dense for M = 0..7, N = 0..5
// PASS: select
// CHECK-COUNT-2: kernel = "conversion"
!A = tensor<?x?xf32, $A>
!B = tensor<?x?xf32, $B>
!D = tensor<?x?xf32>
func.func @f(%a: !A) -> (!B, !A) {
  %b = sparse_tensor.convert %a : !A to !B
  %back = sparse_tensor.convert %b : !B to !A
  return %b, %back : !B, !A
}
func.func @dense(%a: !D) -> (!D, !D) {
  return %a, %a : !D, !D
}

// -----
/// An axis that is far longer than the list is sorted in several digits.
// OPTIONS: fast
// AGREES: @f(sparse:3x1100) with @dense
// RUN: @huge([[0, 1], [2, 3]]) -> 3, 57
#columns = #sparse_tensor.encoding<{ map = (i, j) -> (j : compressed, i : compressed) }>
#list = #sparse_tensor.encoding<{ map = (i, j) -> (i : compressed(nonunique, nonordered), j : singleton(nonordered)) }>
func.func @f(%a: tensor<?x?xi16, $csr>) -> tensor<?x?xi16, #columns> {
  %r = sparse_tensor.convert %a : tensor<?x?xi16, $csr> to tensor<?x?xi16, #columns>
  return %r : tensor<?x?xi16, #columns>
}
func.func @dense(%a: tensor<?x?xi16>) -> tensor<?x?xi16> {
  return %a : tensor<?x?xi16>
}

/// The entries are spread over 10¹² rows and columns in reverse, and then read in order in base 4.
!List = tensor<1000000000000x1000000000000xi64, #list>
!Sorted = tensor<1000000000000x1000000000000xi64, $coo>
func.func @huge(%a: tensor<2x2xi64, $csr>) -> (index, i64) {
  %far = arith.constant 999999999999 : index
  %step = arith.constant 333333333333 : index
  %zero = arith.constant 0 : i64
  %four = arith.constant 4 : i64
  %empty = tensor.empty() : !List
  %open = sparse_tensor.foreach in %a init(%empty) : tensor<2x2xi64, $csr>, !List -> !List do {
  ^bb0(%i: index, %j: index, %x: i64, %so_far: !List):
    %down = arith.muli %i, %step : index
    %across = arith.muli %j, %step : index
    %row = arith.subi %far, %down : index
    %column = arith.subi %far, %across : index
    %next = tensor.insert %x into %so_far[%row, %column] : !List
    sparse_tensor.yield %next : !List
  }
  %list = sparse_tensor.load %open hasInserts : !List
  %sorted = sparse_tensor.convert %list : !List to !Sorted
  %count = sparse_tensor.number_of_entries %sorted : !Sorted
  %digits = sparse_tensor.foreach in %sorted init(%zero) : !Sorted, i64 -> i64 do {
  ^bb0(%i: index, %j: index, %x: i64, %so_far: i64):
    %shifted = arith.muli %so_far, %four : i64
    %next = arith.addi %shifted, %x : i64
    sparse_tensor.yield %next : i64
  }
  return %count, %digits : index, i64
}

// -----
/// A transposition is a conversion too, in any rank.
// OPTIONS: fast
// AGREES: @f(sparse:5x7x6) with @dense
// PASS: select
// CHECK-COUNT-3: kernel = "conversion"
!A = tensor<5x7x6xcomplex<f32>, #sparse_tensor.encoding<{ map = (i, j, k) -> (i : dense, j : dense, k : compressed), crdWidth = 8 }>>
!B = tensor<6x5x7xcomplex<f32>, #sparse_tensor.encoding<{ map = (i, j, k) -> (i : compressed, j : compressed, k : compressed), posWidth = 16 }>>
!C = tensor<6x5x7xcomplex<f32>, #sparse_tensor.encoding<{ map = (i, j, k) -> (k : dense, i : compressed(nonunique), j : singleton) }>>
!E = tensor<6x5x7xcomplex<f32>, #sparse_tensor.encoding<{ map = (i, j, k) -> (j : dense, k : dense, i : compressed) }>>
!D = tensor<6x5x7xcomplex<f32>>
func.func @f(%a: !A) -> (!B, !C, !E) {
  %e = tensor.empty() : !B
  %b = linalg.transpose ins(%a : !A) outs(%e : !B) permutation = [2, 0, 1]
  %c = sparse_tensor.convert %b : !B to !C
  %d = sparse_tensor.convert %c : !C to !E
  return %b, %c, %d : !B, !C, !E
}
func.func @dense(%a: tensor<5x7x6xcomplex<f32>>) -> (!D, !D, !D) {
  %e = tensor.empty() : !D
  %b = linalg.transpose ins(%a : tensor<5x7x6xcomplex<f32>>) outs(%e : !D) permutation = [2, 0, 1]
  return %b, %b, %b : !D, !D, !D
}

// -----
/// Neither positions nor coordinates wrap.
// RUN: @f([[0, 1], [2, 0]]) -> [[0, 1], [2, 0]]
// RUN: @f(random:20x20) fails: does not fit in 8 bits
// RUN: @f(sparse:400x1) fails: does not fit in 8 bits
!B = tensor<?x?xf64, #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed), posWidth = 8, crdWidth = 8 }>>
func.func @f(%a: tensor<?x?xf64, $csr>) -> !B {
  %b = sparse_tensor.convert %a : tensor<?x?xf64, $csr> to !B
  return %b : !B
}
