//! The build script of a program that links its kernels.

fn main() -> mlir_memref_build::Result<()> {
    mlir_memref_build::Kernels::new("blas.mlir").cpus(["x86-64", "x86-64-v3"]).build()
}
