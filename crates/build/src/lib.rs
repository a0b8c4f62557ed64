//! Compiles MLIR in a build script, links it statically, and writes a typed Rust function for each of
//! its public functions. `mlir_memref::include_kernels!` declares them.
//!
//! ```no_run
//! // build.rs
//! fn main() -> mlir_memref_build::Result<()> {
//!     mlir_memref_build::Kernels::new("kernels/blas.mlir").cpus(["x86-64", "x86-64-v3"]).build()
//! }
//! ```
//!
//! The default feature, `compiler`, needs MLIR 22 on the build machine. Without it, only
//! [prebuilt](Kernels::prebuilt) kernels can be used. `docs/shipping.md` in `mlir-memref` is the manual.
#![deny(unsafe_code)]
#![allow(clippy::needless_doctest_main, reason = "the example is a whole build script")]

mod bindings;
mod cargo;
mod code;
#[cfg(feature = "compiler")]
mod compile;
mod job;
mod kernels;
mod names;
mod outline;
mod prebuilt;
mod types;

#[doc(hidden)]
pub use cargo::Cargo;
pub use kernels::Kernels;
#[doc(inline)]
pub use mlir_memref_format::error::{Error, ErrorKind, Location, Result};
