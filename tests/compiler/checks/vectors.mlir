!M = memref<?xi32>

// RUN: @load([1, 2, 3, 4], 3) fails: index 4
// RUN: @load([1, 2, 3, 4], 2) -> 4
func.func @load(%m: !M, %n: index) -> i32 {
  %v = vector.load %m[%n] : !M, vector<2xi32>
  %r = vector.extract %v[1] : i32 from vector<2xi32>
  return %r : i32
}

// RUN: @promised_transfer([1, 2, 3, 4], 3, 9) fails: index 4
// RUN: @promised_transfer([1, 2, 3, 4], 2, 9) -> 4
func.func @promised_transfer(%m: !M, %n: index, %pad: i32) -> i32 {
  %v = vector.transfer_read %m[%n], %pad {in_bounds = [true]} : !M, vector<2xi32>
  %r = vector.extract %v[1] : i32 from vector<2xi32>
  return %r : i32
}

// RUN: @padded_transfer([1, 2, 3, 4], -1, 9) fails: negative
// RUN: @padded_transfer([1, 2, 3, 4], 3, 9) -> 9
func.func @padded_transfer(%m: !M, %n: index, %pad: i32) -> i32 {
  %v = vector.transfer_read %m[%n], %pad : !M, vector<2xi32>
  %r = vector.extract %v[1] : i32 from vector<2xi32>
  return %r : i32
}

// RUN: @masked_load([1, 2, 3, 4], 5, 9) fails: lane
// RUN: @masked_load([1, 2, 3, 4], 4, 9) -> 2
func.func @masked_load(%m: !M, %n: index, %pad: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %k = vector.create_mask %n : vector<8xi1>
  %p = vector.broadcast %pad : i32 to vector<8xi32>
  %v = vector.maskedload %m[%c0], %k, %p : !M, vector<8xi1>, vector<8xi32> into vector<8xi32>
  %r = vector.extract %v[1] : i32 from vector<8xi32>
  return %r : i32
}

// RUN: @masked_transfer([1, 2, 3, 4], 5, 9) fails: lane
// RUN: @masked_transfer([1, 2, 3, 4], 4, 9) -> 2
func.func @masked_transfer(%m: !M, %n: index, %pad: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %k = vector.create_mask %n : vector<8xi1>
  %v = vector.transfer_read %m[%c0], %pad, %k {in_bounds = [true]} : !M, vector<8xi32>
  %r = vector.extract %v[1] : i32 from vector<8xi32>
  return %r : i32
}

// RUN: @transfer_under_a_mask([1, 2, 3, 4], 2, 9) fails: axis 0
// RUN: @transfer_under_a_mask([1, 2, 3, 4], 1, 9) -> 1
func.func @transfer_under_a_mask(%m: !M, %n: index, %pad: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = memref.expand_shape %m [[0, 1]] output_shape [%c1, 4] : !M into memref<?x4xi32>
  %k = vector.create_mask %n, %c1 : vector<2x2xi1>
  %v = vector.mask %k {
    vector.transfer_read %s[%c0, %c0], %pad {in_bounds = [true, true]} : memref<?x4xi32>, vector<2x2xi32>
  } : vector<2x2xi1> -> vector<2x2xi32>
  %r = vector.extract %v[0, 0] : i32 from vector<2x2xi32>
  return %r : i32
}

// RUN: @gather([1, 2, 3, 4], 3, 9) fails: lane
// RUN: @gather([1, 2, 3, 4], -2, 9) fails: lane
// RUN: @gather([1, 2, 3, 4], 2, 9) -> 4
func.func @gather(%m: !M, %n: index, %pad: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %k = vector.constant_mask [2] : vector<2xi1>
  %i = vector.broadcast %n : index to vector<2xindex>
  %p = vector.broadcast %pad : i32 to vector<2xi32>
  %v = vector.gather %m[%c1] [%i], %k, %p : !M, vector<2xindex>, vector<2xi1>, vector<2xi32> into vector<2xi32>
  %r = vector.extract %v[1] : i32 from vector<2xi32>
  return %r : i32
}

// -----
/// MLIR's verifier does not look at a position that is an operand, even a constant one.
// RUN: @f(1) fails: `vector.extract` & index 1000 is out of bounds
func.func @f(%x: f32) -> f32 {
  %far = arith.constant 1000 : index
  %v = vector.broadcast %x : f32 to vector<4xf32>
  %r = vector.extract %v[%far] : f32 from vector<4xf32>
  return %r : f32
}

// -----
/// Where rows are adjacent, an access may run on into the next, but not past the last.
// VERDICT: verified
// RUN: @load([[1, 2, 3], [4, 5, 6]], 0, 2) -> 18
// RUN: @load([[1, 2, 3], [4, 5, 6]], 1, 0) fails: `vector.load` & element 6 & has 6
// RUN: @masked([[1, 2, 3], [4, 5, 6]], 4) -> arg0 = [[1, 2, 9], [9, 9, 9]]
// RUN: @masked([[1, 2, 3], [4, 5, 6]], 5) fails: active lane
// RUN: @gaps([[1, 2, 3], [4, 5, 6]]) fails: index 2 & axis 1
func.func @load(%m: memref<?x?xi32>, %i: index, %j: index) -> i32 {
  %v = vector.load %m[%i, %j] : memref<?x?xi32>, vector<4xi32>
  %sum = vector.reduction <add>, %v : vector<4xi32> into i32
  return %sum : i32
}

func.func @masked(%m: memref<2x3xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %nines = arith.constant dense<9> : vector<8xi32>
  %mask = vector.create_mask %n : vector<8xi1>
  vector.maskedstore %m[%c0, %c2], %mask, %nines : memref<2x3xi32>, vector<8xi1>, vector<8xi32>
  return
}

func.func @gaps(%m: memref<2x3xi32>) {
  %c0 = arith.constant 0 : index
  %nines = arith.constant dense<9> : vector<3xi32>
  %left = memref.subview %m[0, 0] [2, 2] [1, 1] : memref<2x3xi32> to memref<2x2xi32, strided<[3, 1]>>
  vector.store %nines, %left[%c0, %c0] : memref<2x2xi32, strided<[3, 1]>>, vector<3xi32>
  return
}
