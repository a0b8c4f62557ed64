//! Calls the SDDMM kernel from a program that has no JIT, no MLIR and no LLVM.
//!
//! ```sh
//! cargo run --release --example sddmm -- target/sddmm.so
//! cargo run --release --example sddmm_deployed --no-default-features -- target/sddmm.so
//! ```

mod sampled;

use mlir_memref::{BoxError, Module};

fn main() -> Result<(), BoxError> {
    let path = std::env::args_os()
        .nth(1)
        .ok_or("give the path of the library that the example `sddmm` wrote")?;
    // SAFETY: the library was built from `kernels/sddmm.mlir`, which keeps the contract of loading.
    let module = unsafe { Module::open(path)? };
    Ok(sampled::check_and_time(&module)?)
}
