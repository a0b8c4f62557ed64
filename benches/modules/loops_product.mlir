// The product of two square matrices, as loops. New memory starts as zeros.
!Matrix = memref<?x?xf32>
func.func @product(%left: !Matrix, %right: !Matrix) -> !Matrix {
  %c0 = arith.constant 0 : index
  %size = memref.dim %left, %c0 : !Matrix
  %result = memref.alloc(%size, %size) : !Matrix
  affine.for %row = 0 to %size {
    affine.for %term = 0 to %size {
      %factor = affine.load %left[%row, %term] : !Matrix
      affine.for %column = 0 to %size {
        %other = affine.load %right[%term, %column] : !Matrix
        %product = arith.mulf %factor, %other : f32
        %sum = affine.load %result[%row, %column] : !Matrix
        %next = arith.addf %sum, %product : f32
        affine.store %next, %result[%row, %column] : !Matrix
      }
    }
  }
  return %result : !Matrix
}
