// OPTIONS: custom=convert-to-llvm
// PASS: refuse-leftovers
// ERROR: <source>:5:3 & linalg.add
func.func @f(%m: memref<8xi32>) {
  linalg.add ins(%m, %m : memref<8xi32>, memref<8xi32>) outs(%m : memref<8xi32>)
  return
}
