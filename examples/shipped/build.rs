#![forbid(unsafe_code)]

use mlir_memref_build::{Kernels, Result};

const TARGETS: [&str; 6] = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-gnu",
    "x86_64-pc-windows-msvc",
];

fn main() -> Result<()> {
    for source in ["kernels/blas.mlir", "kernels/sparse.mlir"] {
        Kernels::new(source).cpus(["x86-64", "x86-64-v3"]).prebuilt("prebuilt", TARGETS).build()?;
    }
    Ok(())
}
