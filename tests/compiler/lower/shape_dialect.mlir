// PASS: shape-to-arith
// CHECK-NOT: shape.
// CHECK: arith.muli
// CHECK-NOT: shape.
// RUN: @count(zeros:3x5) -> 15
func.func @count(%t: tensor<?x?xf32>) -> index {
  %shape = shape.shape_of %t : tensor<?x?xf32> -> tensor<2xindex>
  %count = shape.num_elements %shape : tensor<2xindex> -> index
  return %count : index
}

// -----
/// What StableHLO's lowering writes for a broadcast of dynamic shapes.
// RUN: @broadcast(zeros:3x1, zeros:4) -> [3, 4]
// RUN: @broadcast(zeros:3x2, zeros:4) fails: broadcastable
// RUN: @equal(zeros:2, zeros:2) -> 2
// RUN: @equal(zeros:2, zeros:3) fails: equal
func.func @broadcast(%a: tensor<?x?xf32>, %b: tensor<?xf32>) -> tensor<2xindex> {
  %s = shape.shape_of %a : tensor<?x?xf32> -> tensor<2xindex>
  %t = shape.shape_of %b : tensor<?xf32> -> tensor<1xindex>
  %fits = shape.cstr_broadcastable %s, %t : tensor<2xindex>, tensor<1xindex>
  %true = shape.const_witness true
  %all = shape.assuming_all %fits, %true
  %r = shape.assuming %all -> tensor<2xindex> {
    %both = shape.broadcast %s, %t : tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
    shape.assuming_yield %both : tensor<2xindex>
  }
  return %r : tensor<2xindex>
}

func.func @equal(%a: tensor<?xf32>, %b: tensor<?xf32>) -> index {
  %s = shape.shape_of %a : tensor<?xf32> -> tensor<1xindex>
  %t = shape.shape_of %b : tensor<?xf32> -> tensor<1xindex>
  %same = shape.cstr_eq %s, %t : tensor<1xindex>, tensor<1xindex>
  %any = shape.any %s, %t : tensor<1xindex>, tensor<1xindex> -> tensor<1xindex>
  %c0 = arith.constant 0 : index
  %n = shape.get_extent %any, %c0 : tensor<1xindex>, index -> index
  return %n : index
}

// -----
/// The dialect's own types.
// RUN: @f(zeros:2x9, [2, 9]) -> [9, 7, 4, 9], 3
// RUN: @f(zeros:2x9, [2, 8]) fails: `shape.meet`
func.func @f(%t: tensor<*xf32>, %given: tensor<2xi32>) -> (tensor<?xindex>, index) {
  %own = shape.shape_of %t : tensor<*xf32> -> !shape.shape
  %other = shape.value_as_shape %given : tensor<2xi32> -> !shape.shape
  %s = shape.meet %own, %other : !shape.shape, !shape.shape -> !shape.shape
  %one = shape.const_size 1
  %two = shape.rank %s : !shape.shape -> !shape.size
  %head, %tail = "shape.split_at"(%s, %one) : (!shape.shape, !shape.size) -> (!shape.shape, !shape.shape)
  %seven = shape.const_shape [7] : !shape.shape
  %last = shape.get_extent %s, %one : !shape.shape, !shape.size -> !shape.size
  %half = shape.div %last, %two : !shape.size, !shape.size -> !shape.size
  %most = shape.max %last, %two : !shape.size, !shape.size -> !shape.size
  %end = shape.from_extents %half, %most : !shape.size, !shape.size
  %start = shape.concat %tail, %seven : !shape.shape, !shape.shape -> !shape.shape
  %all = shape.concat %start, %end : !shape.shape, !shape.shape -> !shape.shape
  %extents = shape.to_extent_tensor %all : !shape.shape -> tensor<?xindex>
  %sum = shape.add %one, %two : !shape.size, !shape.size -> !shape.size
  %n = shape.size_to_index %sum : !shape.size
  return %extents, %n : tensor<?xindex>, index
}

// -----
/// Sizes may also be computed in the `index` dialect.
// RUN: @f(zeros:7) -> 4
func.func @f(%t: tensor<?xf32>) -> i32 {
  %axis = index.constant 0
  %two = index.constant 2
  %size = shape.dim %t, %axis : tensor<?xf32>, index -> index
  %half = index.ceildivs %size, %two
  %r = index.casts %half : index to i32
  return %r : i32
}

// -----
// RUN: @f(zeros:2x3, 1) -> [2, 3], 3
// RUN: @f(zeros:2x3, 2) fails: no axis 2
func.func @f(%m: memref<?x3xf32>, %axis: index) -> (tensor<?xindex>, index) {
  %shape = shape.shape_of %m : memref<?x3xf32> -> tensor<?xindex>
  %size = shape.dim %m, %axis : memref<?x3xf32>, index -> index
  return %shape, %size : tensor<?xindex>, index
}
