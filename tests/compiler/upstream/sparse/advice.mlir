/// An operation that fills in the zeros is named, at its own line.
// FOR: OP = math.exp | math.cos
// PASS: sparsify
// ERROR: <source>:7:8 & keep zeros zero & `$OP` & sparse_tensor.unary
!T = tensor<2xf64, $sparse_vector>
func.func @f(%a: !T) -> !T {
  %r = $OP %a : !T
  return %r : !T
}

// -----

/// So is one that has no meaning for sparse storage.
// ERROR: <source>:17:8 & `vector.transfer_read` cannot work on sparse tensors & convert
!T = tensor<2xf64, $sparse_vector>
func.func @f(%a: !T, %i: index, %pad: f64) -> f64 {
  %v = vector.transfer_read %a[%i], %pad : !T, vector<2xf64>
  %r = vector.extract %v[1] : f64 from vector<2xf64>
  return %r : f64
}

// -----

// ERROR: `sparse_tensor.unary` must stand directly in a linalg operation
func.func @f(%x: f64) -> f64 {
  %r = sparse_tensor.unary %x : f64 to f64 present = {} absent = {}
  return %r : f64
}
