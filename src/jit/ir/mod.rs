//! Copyable handles to MLIR's objects, and a builder: all of the compiler's calls into MLIR.
//!
//! melior's types borrow from their parents, which rules out rewriting a module while walking it,
//! and lack use lists, affine maps and the transform interpreter. So this wraps the C API.
//!
//! # Validity
//!
//! As in MLIR's own API, a handle does not keep its object alive. Code in `jit` must not use one
//! after erasing its object, after running a pass, or after its [`Ir`] is dropped. Handles are not
//! `Send` and never leave `jit`. The `SAFETY` comments here say "valid handles" for this rule.

mod affine;
mod attribute;
mod block;
mod builder;
mod context;
mod control_ops;
mod llvm_ops;
mod location;
mod op;
mod scalar_ops;
mod shaped_ops;
mod ty;
mod value;

pub(super) use affine::{Expr, Map, Operator};
pub(super) use attribute::Attr;
pub(super) use block::{Block, Region};
pub(super) use builder::Builder;
pub(super) use context::{Context, Ir, to_bytecode};
pub(super) use control_ops::LONGEST_UNROLLED;
pub(super) use location::Loc;
pub(super) use op::Op;
pub(super) use scalar_ops::Predicate;
pub(super) use ty::Ty;
pub(super) use value::Value;

use std::ffi::c_void;

use mlir_sys::{MlirStringCallback, MlirStringRef};

/// Declares a handle that is compared and hashed by address.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub(in crate::jit) struct $name(pub(super) mlir_sys::$raw);

        impl $name {
            #[allow(dead_code, reason = "some handles are never null")]
            pub(super) fn wrap(raw: mlir_sys::$raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self(raw))
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.0.ptr == other.0.ptr
            }
        }

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.ptr.hash(state);
            }
        }
    };
}

/// Calls the C API with valid handles, and with strings and arrays that outlive the call.
macro_rules! mlir {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: valid handles, of the kinds that the function expects.
        unsafe { mlir_sys::$function($($argument),*) }
    };
}

use {handle, mlir};

fn string_ref(text: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    MlirStringRef { data: text.as_ref().as_ptr().cast(), length: text.as_ref().len() }
}

/// The bytes of a string that lives as long as its context.
fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    if text.length == 0 {
        &[]
    } else {
        // SAFETY: valid handles. An empty string may have a null pointer.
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
