//! A fused sampled dense-dense product, `(A B) ∘ S`, checked and timed beside plain Rust.
//!
//! Given a path, it also writes the kernel there as a library, for the example `sddmm_deployed`.

mod sampled;

use mlir_memref::{Compiler, Result};

fn main() -> Result<()> {
    let compiled = Compiler::new().compile(include_str!("kernels/sddmm.mlir"))?;
    if let Some(path) = std::env::args_os().nth(1) {
        compiled.write_library(path)?;
    }
    // SAFETY: the module is ours, and keeps the contract of loading.
    sampled::check_and_time(&unsafe { compiled.load()? })
}
