/// Tasks depend on one another through tokens, values, groups and calls.
// OPTIONS: fast plain library
// VERDICT: verified
// RUN: @values([1, 2, 3], 1) -> [2, 8, 18], 8
// RUN: @values([1, 2, 3], 3) fails: `tensor.extract` & index 3
// RUN: @group([0, 0, 0], 3) -> 3, arg0 = [0, 1, 2]
// RUN: @group([0, 0, 0], 4) fails: `async.await_all` & lacks
// PASS: tasks
// CHECK-NOT: async.{{(execute|func|call|token|value|group)}}
async.func private @square(%t: !async.value<tensor<3xf32>>) -> (!async.token, !async.value<tensor<3xf32>>) {
  %x = async.await %t : !async.value<tensor<3xf32>>
  %y = arith.mulf %x, %x : tensor<3xf32>
  return %y : tensor<3xf32>
}

func.func @values(%t: tensor<3xf32>, %i: index) -> (tensor<3xf32>, f32) {
  %first, %given = async.execute -> !async.value<tensor<3xf32>> {
    async.yield %t : tensor<3xf32>
  }
  %second, %squares = async.call @square(%given)
      : (!async.value<tensor<3xf32>>) -> (!async.token, !async.value<tensor<3xf32>>)
  %third, %both:2 = async.execute [%first, %second] (%squares as %s: !async.value<tensor<3xf32>>)
      -> (!async.value<tensor<3xf32>>, !async.value<f32>) {
    %twice = arith.addf %s, %s : tensor<3xf32>
    %inner, %picked = async.execute -> !async.value<f32> {
      %x = tensor.extract %twice[%i] : tensor<3xf32>
      async.yield %x : f32
    }
    %x = async.await %picked : !async.value<f32>
    async.yield %twice, %x : tensor<3xf32>, f32
  }
  async.await %third : !async.token
  %all = async.await %both#0 : !async.value<tensor<3xf32>>
  %one = async.await %both#1 : !async.value<f32>
  return %all, %one : tensor<3xf32>, f32
}

func.func @group(%m: memref<3xindex>, %size: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %group = async.create_group %size : !async.group
  %ranks = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %c0) -> index {
    %done = async.execute {
      memref.store %i, %m[%i] : memref<3xindex>
      async.yield
    }
    %rank = async.add_to_group %done, %group : !async.token
    %next = arith.addi %sum, %rank : index
    scf.yield %next : index
  }
  async.await_all %group
  return %ranks : index
}

// -----
// ERROR: `async.runtime.create` & custom pipeline
// PASS: async-runtime
func.func @f() {
  %token = async.runtime.create : !async.token
  return
}

// -----
/// What needs the runtime does no harm in a function that cannot be called.
// VERDICT: verified
// RUN: @good(2) -> 2
func.func @good(%x: i32) -> i32 { return %x : i32 }
func.func @refused(%id: !async.coro.id) {
  %token = async.runtime.create : !async.token
  call @helper(%token) : (!async.token) -> ()
  %handle = async.coro.begin %id
  %state = async.coro.save %handle
  async.coro.suspend %state, ^end, ^end, ^end
^end:
  return
}
func.func private @helper(%token: !async.token) {
  async.runtime.set_available %token : !async.token
  return
}

// -----
// RUN: @good(2) -> 2
func.func @good(%x: i32) -> i32 { return %x : i32 }
func.func private @unused() {
  %token = async.runtime.create : !async.token
  return
}
