fn build(signature: &mlir_memref::signature::Signature, data: Vec<f32>) {
    let mut packed = mlir_memref::PackedArgs::new(signature);
    let _ = packed.push(&data);
    drop(data);
    let _ = packed.slots();
}

fn main() {}
