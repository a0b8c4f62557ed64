// The second differences along both axes, inside the border.
!Grid = memref<?x?xf32>
func.func @laplacian(%grid: !Grid) -> !Grid {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %four = arith.constant 4.0 : f32
  %height = memref.dim %grid, %c0 : !Grid
  %width = memref.dim %grid, %c1 : !Grid
  %rows = arith.subi %height, %c2 : index
  %columns = arith.subi %width, %c2 : index
  %result = memref.alloc(%rows, %columns) : !Grid
  affine.for %y = 0 to %rows {
    affine.for %x = 0 to %columns {
      %up = affine.load %grid[%y, %x + 1] : !Grid
      %down = affine.load %grid[%y + 2, %x + 1] : !Grid
      %left = affine.load %grid[%y + 1, %x] : !Grid
      %right = affine.load %grid[%y + 1, %x + 2] : !Grid
      %centre = affine.load %grid[%y + 1, %x + 1] : !Grid
      %vertical = arith.addf %up, %down : f32
      %horizontal = arith.addf %left, %right : f32
      %around = arith.addf %vertical, %horizontal : f32
      %own = arith.mulf %centre, %four : f32
      %difference = arith.subf %around, %own : f32
      affine.store %difference, %result[%y, %x] : !Grid
    }
  }
  return %result : !Grid
}
