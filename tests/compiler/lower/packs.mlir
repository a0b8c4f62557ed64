/// Tiles that are known only at the call give what static ones do.
// VERDICT: verified
// AGREES: @dynamic(random:MxN, 3, 2) with @static for M = 0..7, N = 0..7
// RUN: @dynamic(zeros:2x2, 0, 2) fails: tile size 0
// RUN: @unpack([[[1, 2], [5, 6]], [[3, 0], [7, 0]]], zeros:2x3, 2) -> [[1, 2, 3], [5, 6, 7]]
!Plain = tensor<?x?xi32>
!Packed = tensor<?x?x?x?xi32>
func.func private @empty(%x: !Plain) -> tensor<?x?x3x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : !Plain
  %columns = tensor.dim %x, %c1 : !Plain
  %down = affine.apply affine_map<(n) -> (n ceildiv 2)>(%rows)
  %across = affine.apply affine_map<(n) -> (n ceildiv 3)>(%columns)
  %e = tensor.empty(%across, %down) : tensor<?x?x3x2xi32>
  return %e : tensor<?x?x3x2xi32>
}

func.func @dynamic(%x: !Plain, %a: index, %b: index) -> !Packed {
  %fill = arith.constant 9 : i32
  %e = call @empty(%x) : (!Plain) -> tensor<?x?x3x2xi32>
  %any = tensor.cast %e : tensor<?x?x3x2xi32> to !Packed
  %p = linalg.pack %x padding_value(%fill : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
      inner_tiles = [%a, %b] into %any : !Plain -> !Packed
  return %p : !Packed
}

func.func @static(%x: !Plain, %a: index, %b: index) -> !Packed {
  %fill = arith.constant 9 : i32
  %e = call @empty(%x) : (!Plain) -> tensor<?x?x3x2xi32>
  %p = linalg.pack %x padding_value(%fill : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
      inner_tiles = [3, 2] into %e : !Plain -> tensor<?x?x3x2xi32>
  %any = tensor.cast %p : tensor<?x?x3x2xi32> to !Packed
  return %any : !Packed
}

func.func @unpack(%p: tensor<?x?x?xi32>, %into: !Plain, %tile: index) -> !Plain {
  %x = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [%tile] into %into
      : tensor<?x?x?xi32> -> !Plain
  return %x : !Plain
}
