// FOR: E = $csr | $coo
// RUN: @f([[0, 1]], 3) -> 3
func.func @f(%a: tensor<1x2xf64, $E>, %n: i32) -> i32 {
  return %n : i32
}

// -----

// RUN: @f([0, 1], 3) -> 3
func.func @f(%a: tensor<2xf64, $sparse_vector>, %n: i32) -> i32 {
  return %n : i32
}
