//! What the compiler and the runtime of `mlir-memref` agree on.
//!
//! This crate is a part of `mlir-memref`, which re-exports what users need. Only those items, less
//! their hidden methods, are stable.
#![forbid(unsafe_code)]

mod element;
pub mod error;
pub mod formula;
pub mod frame;
pub mod known;
pub mod levels;
pub mod manifest;
pub mod options;
pub mod signature;
pub mod small_float;
pub mod table;
pub mod target;

pub use element::ElementType;
pub use error::Error;
