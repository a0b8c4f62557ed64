func.func @pick(%values: tensor<?xi32>, %index: index) -> i32 {
  %value = tensor.extract %values[%index] : tensor<?xi32>
  return %value : i32
}
