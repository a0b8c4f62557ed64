//! The compiler of `mlir-memref`: MLIR in, an object file out. It is a part of that crate, and has
//! no stable API of its own.
//!
//! [`compile`] reads nothing from its process, so equal requests give equal artifacts.
#![forbid(unsafe_code)]

mod analysis;
mod backend;
mod checks;
mod entry;
mod input;
mod kernels;
mod lower;
mod marks;
mod memory;
mod pipeline;
mod request;
mod tooling;
mod upstream;
mod verify;

pub use backend::files::archive;
pub use pipeline::{Extent, compile, ir_after, pass_names, render};
pub use request::{Artifact, ForC, Form, Observer, OnIr, OnPass, OnStage, Options, Request};
