use mlir_memref::abi::MemRef;

fn main() {
    let data = vec![1.0f32];
    let descriptor = MemRef::from(&data[..]);
    drop(data);
    descriptor.view();
}
