//! Call MLIR kernels from Rust on [`ndarray`] data: checked, zero-copy, and almost as cheap as a C
//! call.
//!
//! A `Compiler` turns MLIR into code, and loading that, or opening a library, gives a [`Module`].
//! Its [`Function`]s take any [`args!`] and return [`Value`]s, or are made [`typed`](Function::typed).
//! A hot loop uses [`call_into`](Function::call_into), with an [`Arena`] and [`donate`].
//! [`Sparse`] tensors pass like arrays. [`ForeignLibrary`] calls code that others built, and
//! `Module::from_engine`, [`PackedArgs`] and [`abi`] serve programs with an engine of their own.
//! [`include_kernels!`] declares the functions that `mlir-memref-build` linked into the program.
//! [`testing`] has seeded arguments and comparisons.
//!
//! | feature | what it adds |
//! |---|---|
//! | `jit` (default) | `Compiler` and `Compiled`. It links MLIR 22 and LLVM. |
//! | `sprs` | Conversions between [`Sparse`] and the matrices and vectors of sprs. |
//! | `dlpack` | `DlpackTensor`: arrays to and from other frameworks, with no copy. |
//! | `faer`, `nalgebra` | Their matrices as arguments, and views of a [`Buffer`] as their matrices. |
//! | `safetensors` | `LoadOptions::safetensors`: weights from mapped files. |
//! | `cli` | The `memref` command. |
//!
#![cfg_attr(
    all(docsrs, not(feature = "jit")),
    doc = "This copy of the reference was built with no MLIR. It lacks only what takes melior's types: \
           `Compiler::compile_module`, `Module::from_engine` and `Module::from_engine_with`.\n"
)]
// The cookbook's examples need the compiler, so they are tested only with it.
#![cfg_attr(any(feature = "jit", not(doctest)), doc = include_str!("../docs/cookbook.md"))]
#![doc = include_str!("../docs/contract.md")]

#[cfg(not(all(
    any(target_os = "linux", target_os = "macos", windows),
    target_pointer_width = "64",
    target_endian = "little"
)))]
compile_error!("mlir-memref supports 64-bit little-endian Linux, macOS and Windows only");

pub mod abi;
mod call;
mod dense;
mod element;
mod interop;
#[cfg(any(feature = "jit", docsrs))]
#[cfg_attr(not(feature = "jit"), path = "jit/reference.rs")]
mod jit;
mod library;
mod os;
mod runtime;
pub mod signature;
mod sparse;
pub mod testing;

#[cfg(feature = "faer")]
pub use faer;
#[cfg(feature = "jit")]
pub use melior;
#[cfg(feature = "nalgebra")]
pub use nalgebra;
#[cfg(feature = "sprs")]
pub use sprs;
pub use {half, ndarray, num_complex};

use mlir_memref_format::error;

pub use call::{
    Arena, Arg, Donated, Function, HostParam, HostParams, HostResults, In, InOut, LoadOptions,
    Module, Output, PackedArgs, Param, Params, Profile, ProfileRow, Results, SparseIn,
    TypedFunction, Value, donate,
};
pub use dense::Buffer;
#[doc(inline)]
pub use element::{Element, ElementType};
#[doc(inline)]
pub use error::{BoxError, Error, ErrorKind, Location, Result};
#[cfg(feature = "dlpack")]
pub use interop::DlpackTensor;
#[cfg(any(feature = "jit", docsrs))]
pub use jit::{Compiled, Compiler, OptLevel, Pipeline};
pub use library::{Convention, ForeignLibrary};
pub use sparse::{IndexElement, Indices, Sparse};

/// What generated bindings use.
#[doc(hidden)]
pub mod __bindings {
    pub use crate::library::linked::{Bound, Linked};
}

/// Runs the manual's Rust as tests.
#[cfg(all(doctest, feature = "jit"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/memory.md")]
#[doc = include_str!("../docs/pipelines.md")]
#[doc = include_str!("../docs/sparse.md")]
#[doc = include_str!("../docs/libraries.md")]
#[cfg_attr(target_os = "linux", doc = include_str!("../docs/testing.md"))]
struct Manual;

#[cfg(all(doctest, feature = "jit", feature = "dlpack", feature = "faer", feature = "nalgebra"))]
#[doc = include_str!("../docs/calls.md")]
struct Interop;
