//! MLIR's calling convention, for programs that have an engine or a C function of their own.
//!
//! [`MemRef`], [`DynMemRef`] and [`UnrankedMemRef`] are the descriptors that `_mlir_ciface_*`
//! functions take by pointer. [`slots`] says what goes where, and
//! [`PackedArgs`](crate::PackedArgs) builds the `void**` that `invoke_packed` takes.

mod descriptor;
pub(crate) mod shape;
mod slots;
pub(crate) mod strided;

pub(crate) use mlir_memref_format::frame;

pub use descriptor::{Access, DynMemRef, MemRef, UnrankedMemRef};
pub use slots::{Slot, result_offsets, slots};
pub(crate) use slots::{result_fields, returns_struct};
