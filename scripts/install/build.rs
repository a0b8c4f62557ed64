//! The build script of a crate that compiles its kernels ahead of time.

fn main() -> Result<(), mlir_memref::BoxError> {
    let library = format!("{}/pick.so", std::env::var("OUT_DIR")?);
    mlir_memref::Compiler::new().compile_file("pick.mlir")?.write_library(&library)?;
    println!("cargo::rerun-if-changed=pick.mlir");
    println!("cargo::rustc-env=PICK_LIBRARY={library}");
    Ok(())
}
