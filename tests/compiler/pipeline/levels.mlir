// FOR: LEVEL = O0 | O1 | O2 | O3
// OPTIONS: $LEVEL
// RUN: @f([1, 2, 3, 4, 5, 6, 7, 8]) -> arg0 = [2, 4, 6, 8, 10, 12, 14, 16]
func.func @f(%m: memref<8xi32>) {
  linalg.add ins(%m, %m : memref<8xi32>, memref<8xi32>) outs(%m : memref<8xi32>)
  return
}
