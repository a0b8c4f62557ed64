// VERDICT: verified
// RUN: @extract([[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]], 1, 2) -> [11, 12], 6
// RUN: @extract([[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]], 0, 1) -> [3, 4], 3
// RUN: @extract(zeros:2x3x2, 0, 3) fails: `vector.extract` & 3
// RUN: @insert([[1, 2], [3, 4], [5, 6]], 2, 0) -> [[1, 2], [3, 4], [9, 6]], [[9, 9], [3, 4], [5, 6]]
// RUN: @insert([[1, 2], [3, 4], [5, 6]], 1, 1) -> [[1, 2], [3, 9], [5, 6]], [[1, 2], [9, 9], [5, 6]]
// RUN: @insert(zeros:3x2, 3, 0) fails: `vector.insert` & 3
func.func @extract(%v: vector<2x3x2xi32>, %i: index, %j: index) -> (vector<2xi32>, i32) {
  %row = vector.extract %v[%i, %j] : vector<2xi32> from vector<2x3x2xi32>
  %lane = vector.extract %v[0, %j, %i] : i32 from vector<2x3x2xi32>
  return %row, %lane : vector<2xi32>, i32
}

func.func @insert(%v: vector<3x2xi32>, %i: index, %j: index) -> (vector<3x2xi32>, vector<3x2xi32>) {
  %nine = arith.constant 9 : i32
  %nines = arith.constant dense<9> : vector<2xi32>
  %lane = vector.insert %nine, %v[%i, %j] : i32 into vector<3x2xi32>
  %row = vector.insert %nines, %v[%j] : vector<2xi32> into vector<3x2xi32>
  return %lane, %row : vector<3x2xi32>, vector<3x2xi32>
}
