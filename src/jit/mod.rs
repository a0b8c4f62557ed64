//! The compiler's front door, and what becomes of its output: loaded here, or linked into a library.

mod compiled;
mod compiler;
mod engine;
mod files;
mod foreign_engine;
mod linker;
mod lld;
mod object;

pub use compiled::Compiled;
pub use compiler::Compiler;
#[doc(inline)]
pub use mlir_memref_compiler::{OptLevel, Pipeline};
