// y += a * x, in 16 blocks of 64 threads.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @saxpy(%a: f32, %x: memref<1024xf32>, %y: memref<1024xf32>) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<>} {
      %i = gpu.global_id x
      %from = memref.load %x[%i] : memref<1024xf32>
      %old = memref.load %y[%i] : memref<1024xf32>
      %scaled = arith.mulf %a, %from : f32
      %new = arith.addf %old, %scaled : f32
      memref.store %new, %y[%i] : memref<1024xf32>
      gpu.return
    }
  }

  func.func @saxpy(%a: f32, %x: memref<1024xf32>, %y: memref<1024xf32>) {
    %c1 = arith.constant 1 : index
    %blocks = arith.constant 16 : index
    %threads = arith.constant 64 : index
    gpu.launch_func @kernels::@saxpy blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1)
        args(%a : f32, %x : memref<1024xf32>, %y : memref<1024xf32>)
    return
  }
}
