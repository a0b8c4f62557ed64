fn read(result: mlir_memref::Buffer<f32, mlir_memref::ndarray::Ix1>) -> f32 {
    let view = result.view();
    drop(result);
    view[0]
}

fn main() {}
