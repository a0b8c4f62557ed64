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
