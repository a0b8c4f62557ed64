//! Every call that `mlir-memref`'s compiler makes into MLIR and LLVM. It is a part of that crate,
//! and has no stable API of its own.
//!
//! Handles are `Copy`, so that a module can be rewritten while it is walked, which melior's borrows
//! rule out. Safe code still cannot reach freed IR through them:
//!
//! - Nothing that a handle can point to is freed by an edit. [`Op::erase`] only parks the operation.
//! - IR is freed only by the methods of [`Ir`] that take `&mut self`, and by dropping it. They first
//!   make every handle stale, and a stale handle panics when it is used.
//! - What is parked is freed only once the module has verified, and so no longer refers to it.
//! - Handles cannot leave their thread, which has one module open at a time.
//!
//! MLIR's passes only ever get a module that has verified. Their own faults are beyond this crate.
#![allow(missing_docs, reason = "names that follow MLIR's explain themselves")]

mod affine;
mod attribute;
mod block;
mod builder;
mod codegen;
mod composite;
mod context;
mod control_ops;
mod digest;
mod edit;
mod fast_math;
mod function;
mod handle;
pub mod hints;
mod levels;
mod linalg_ops;
pub mod llvm;
mod llvm_ops;
mod location;
mod op;
mod retype;
mod scalar_ops;
mod session;
mod shaped_ops;
mod ty;
mod value;
mod vector_ops;

pub use affine::{Expr, Map, Operator};
pub use attribute::Attr;
pub use block::{Block, Region};
pub use builder::{Builder, Draft};
pub use codegen::LlvmModule;
pub use context::{Context, Ir, to_bytecode};
pub use control_ops::LONGEST_UNROLLED;
pub use digest::digest;
pub use levels::LevelStorage;
pub use llvm_ops::OPAQUE;
pub use location::Loc;
pub use op::Op;
pub use scalar_ops::{Order, Predicate, Rounding};
pub use ty::{DYNAMIC, Ty};
pub use value::Value;

use handle::handle;

use std::ffi::c_void;

use mlir_sys::{MlirStringCallback, MlirStringRef};

/// Calls the C API. Each pointer comes from a handle's `raw` or from MLIR just now, the caller has
/// checked its kind and any position, and strings and arrays outlive the call.
macro_rules! mlir {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: as above.
        unsafe { mlir_sys::$function($($argument),*) }
    };
}

use mlir;

fn string_ref(text: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    MlirStringRef { data: text.as_ref().as_ptr().cast(), length: text.as_ref().len() }
}

/// The bytes of a string that MLIR has just given, which must be used or copied at once.
fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    if text.length == 0 {
        &[]
    } else {
        // SAFETY: MLIR owns this many bytes there. An empty string may have a null pointer.
        unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) }
    }
}

/// Gathers what one of the C API's printing functions writes.
fn collect(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> Vec<u8> {
    unsafe extern "C" fn append(text: MlirStringRef, output: *mut c_void) {
        // SAFETY: `output` is the vector below.
        unsafe { (*output.cast::<Vec<u8>>()).extend_from_slice(bytes(text)) };
    }
    let mut output = Vec::new();
    print(Some(append), (&raw mut output).cast());
    output
}

fn collect_text(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> String {
    String::from_utf8_lossy(&collect(print)).into()
}
