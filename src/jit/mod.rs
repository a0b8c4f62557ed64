//! The compiler: MLIR in, machine code out.
//!
//! `pipeline` lists the stages. Only `ir` and `backend` call into MLIR and LLVM.

mod backend;
mod checks;
mod compiled;
mod compiler;
mod effects;
mod entry;
mod interface;
mod ir;
mod limits;
mod lower;
mod pipeline;
mod source;
mod structured;
mod tune;

pub use compiled::Compiled;
pub use compiler::{Compiler, OptLevel, Pipeline};
