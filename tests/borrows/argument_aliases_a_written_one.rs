fn call(function: mlir_memref::Function, mut data: Vec<f32>) {
    let _ = function.call(mlir_memref::args![&data, &mut data]);
}

fn main() {}
