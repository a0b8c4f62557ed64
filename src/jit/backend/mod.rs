//! From the LLVM dialect to one object file, which is then loaded or linked.
//!
//! MLIR's `ExecutionEngine` is not used: it wraps and inlines every function for the host's CPU,
//! reports missing symbols only on standard error, and cannot give a portable object.

mod codegen;
mod engine;
mod linker;
mod target;
mod weights;

pub(super) use codegen::emit_object;
pub(super) use engine::load;
pub(super) use linker::write_library;
pub(super) use target::Target;

use std::ffi::{CStr, c_char};
use std::path::PathBuf;

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use object::{Object, ObjectSymbol};

/// One of the runtime libraries that came with MLIR, as the build script found them.
fn runtime_library(name: &str) -> PathBuf {
    PathBuf::from(env!("MLIR_MEMREF_LIBRARY_DIR")).join(name)
}

fn needs_openmp(symbol: &str) -> bool {
    symbol.starts_with("__kmpc_") || symbol.starts_with("omp_")
}

fn undefined_symbols(object: &[u8]) -> Vec<&str> {
    let Ok(file) = object::read::elf::ElfFile64::<object::LittleEndian>::parse(object) else {
        return Vec::new();
    };
    let names = file
        .symbols()
        .filter(|symbol| symbol.is_undefined() && !symbol.is_weak())
        .filter_map(|symbol| symbol.name().ok());
    names.filter(|name| !matches!(*name, "" | "_GLOBAL_OFFSET_TABLE_")).collect()
}

/// Something of LLVM's that is disposed of when this is dropped.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: this is the object's only owner, and was made with its own disposer.
            unsafe { self.1(self.0) }
        }
    }
}

/// Copies and disposes of a message.
///
/// # Safety
///
/// `message` is null, or is a message from LLVM that the caller owns.
unsafe fn take_message(message: *mut c_char) -> String {
    let message = Owned(message, llvm_sys::core::LLVMDisposeMessage);
    if message.0.is_null() {
        String::new()
    } else {
        // SAFETY: a message is a C string.
        unsafe { CStr::from_ptr(message.0) }.to_string_lossy().into()
    }
}

/// Consumes the outcome of one of LLVM's newer functions.
///
/// # Safety
///
/// `error` is null, or is an error that the caller owns.
unsafe fn outcome(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: this consumes the error, and gives a C string.
    unsafe {
        let message = Owned(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
        Err(CStr::from_ptr(message.0).to_string_lossy().into())
    }
}
