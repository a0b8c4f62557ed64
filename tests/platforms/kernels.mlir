// What each platform does in a way of its own.

func.func @widen(%x: tensor<?xf16>) -> tensor<?xf32> {
  %y = arith.extf %x : tensor<?xf16> to tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @f32_to_f16(%x: tensor<?xf32>) -> tensor<?xf16> {
  %y = arith.truncf %x : tensor<?xf32> to tensor<?xf16>
  return %y : tensor<?xf16>
}

func.func @f64_to_f16(%x: tensor<?xf64>) -> tensor<?xf16> {
  %y = arith.truncf %x : tensor<?xf64> to tensor<?xf16>
  return %y : tensor<?xf16>
}

func.func @f32_to_bf16(%x: tensor<?xf32>) -> tensor<?xbf16> {
  %y = arith.truncf %x : tensor<?xf32> to tensor<?xbf16>
  return %y : tensor<?xbf16>
}

func.func @f64_to_bf16(%x: tensor<?xf64>) -> tensor<?xbf16> {
  %y = arith.truncf %x : tensor<?xf64> to tensor<?xbf16>
  return %y : tensor<?xbf16>
}

func.func @libm_f32(%x: f32, %n: i32) -> (f32, f32, f32, f32, f32, f32) {
  %even = math.roundeven %x : f32
  %sine = math.sin %x : f32
  %cosine = math.cos %x : f32
  %power = llvm.intr.powi(%x, %n) : (f32, i32) -> f32
  %real = arith.sitofp %n : i32 to f32
  %doubled = math.exp2 %real : f32
  %root = math.cbrt %x : f32
  return %even, %sine, %cosine, %power, %doubled, %root : f32, f32, f32, f32, f32, f32
}

func.func @libm_f64(%x: f64, %n: i32) -> (f64, f64, f64, f64, f64, f64) {
  %even = math.roundeven %x : f64
  %sine = math.sin %x : f64
  %cosine = math.cos %x : f64
  %power = llvm.intr.powi(%x, %n) : (f64, i32) -> f64
  %real = arith.sitofp %n : i32 to f64
  %doubled = math.exp2 %real : f64
  %root = math.cbrt %x : f64
  return %even, %sine, %cosine, %power, %doubled, %root : f64, f64, f64, f64, f64, f64
}

func.func @product(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

func.func private @edit(memref<?xi32>)

// A frame of many pages has to be probed.
func.func @on_stack(%i: index) -> i32 {
  %room = memref.alloca() : memref<15000xi32>
  %any = memref.cast %room : memref<15000xi32> to memref<?xi32>
  call @edit(%any) : (memref<?xi32>) -> ()
  %x = memref.load %room[%i] : memref<15000xi32>
  return %x : i32
}

memref.global "private" constant @fixed : memref<2xi32> = dense<[1, 2]>
memref.global "private" @loose : memref<2xi32> = dense<[1, 2]>

func.func @edit_global(%is_fixed: i1) {
  %fixed = memref.get_global @fixed : memref<2xi32>
  %loose = memref.get_global @loose : memref<2xi32>
  %chosen = arith.select %is_fixed, %fixed, %loose : memref<2xi32>
  %any = memref.cast %chosen : memref<2xi32> to memref<?xi32>
  call @edit(%any) : (memref<?xi32>) -> ()
  return
}

func.func @print(%x: f64) {
  vector.print %x : f64
  return
}
