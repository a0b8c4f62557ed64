//! Call MLIR kernels from Rust.

#[cfg(not(all(target_os = "linux", target_pointer_width = "64", target_endian = "little")))]
compile_error!("mlir-memref supports 64-bit little-endian Linux only");

pub mod abi;
mod call;
mod dense;
mod element;
mod error;
#[cfg(feature = "jit")]
mod jit;
mod library;
mod runtime;
pub mod signature;
mod sparse;

#[cfg(feature = "jit")]
pub use melior;
#[cfg(feature = "sprs")]
pub use sprs;
pub use {half, ndarray, num_complex};

pub use call::{
    Arg, Function, HostParam, HostParams, HostResults, In, InOut, LoadOptions, Module, Output,
    PackedArgs, Param, Params, Results, SparseIn, TypedFunction, Value,
};
pub use dense::Buffer;
pub use element::{Element, ElementType};
pub use error::{BoxError, Error, ErrorKind, Location, Result};
#[cfg(feature = "jit")]
pub use jit::{Compiled, Compiler, OptLevel, Pipeline};
pub use library::{Convention, ForeignLibrary};
pub use sparse::{IndexElement, Indices, Sparse};
