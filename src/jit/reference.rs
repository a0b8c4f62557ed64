//! The public part of `jit` as docs.rs builds it, with no MLIR. rustdoc does not resolve the names in
//! bodies, so only what fields and imports name needs a stand-in.

mod compiled;
mod compiler;

pub use compiled::Compiled;
pub use compiler::Compiler;
#[doc(inline)]
pub use mlir_memref_format::options::{OptLevel, Pipeline};

mod engine {}
mod files {}
mod linker {}

struct Artifact;
struct Isolation;
struct Options;
type OnIr = dyn Fn(&str, &str) + Send + Sync;
type OnStage = dyn Fn(&str) + Send + Sync;
