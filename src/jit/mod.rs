//! The compiler's front door, and what becomes of its output: loaded here, or linked into a library.

mod cache;
mod compiled;
mod compiler;
mod engine;
mod files;
mod foreign_engine;
mod isolation;
mod linker;
mod lld;
mod object;
mod request;
mod wire;

use isolation::Isolation;
use mlir_memref_compiler::{Artifact, OnIr, OnStage, Options};

pub use compiled::Compiled;
pub use compiler::Compiler;
#[doc(inline)]
pub use mlir_memref_format::options::{OptLevel, Pipeline};
