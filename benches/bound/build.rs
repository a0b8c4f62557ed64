fn main() -> mlir_memref_build::Result<()> {
    let target = std::env::var("TARGET").unwrap();
    mlir_memref_build::Kernels::new("add.mlir").prebuilt("prebuilt", [target]).build()
}
