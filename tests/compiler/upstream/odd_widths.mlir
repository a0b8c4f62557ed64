/// A vector access sees the elements that scalar accesses do, whatever their width.
// FOR: T = i4 | i12 | i24
// RUN: @f(3, -2) -> [3, -2, 0, 0], -2
func.func @f(%x: i32, %y: i32) -> (tensor<4xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.trunci %x : i32 to $T
  %b = arith.trunci %y : i32 to $T
  %m = memref.alloc() : memref<4x$T>
  %other = memref.alloc() : memref<4x$T>
  memref.store %a, %m[%c0] : memref<4x$T>
  memref.store %b, %m[%c1] : memref<4x$T>
  %v = vector.load %m[%c0] : memref<4x$T>, vector<4x$T>
  vector.store %v, %other[%c0] : memref<4x$T>, vector<4x$T>
  %second = memref.load %other[%c1] : memref<4x$T>
  %wide = arith.extsi %v : vector<4x$T> to vector<4xi32>
  %e = tensor.empty() : tensor<4xi32>
  %all = vector.transfer_write %wide, %e[%c0] : vector<4xi32>, tensor<4xi32>
  %one = arith.extsi %second : $T to i32
  return %all, %one : tensor<4xi32>, i32
}
