//! What the compiler and an engine both need of LLVM's C API.

use std::ffi::{CStr, c_char};
use std::sync::Once;

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::target::*;

/// Registers every architecture that has a [`Target`](mlir_memref_format::target::Target), once.
pub fn initialize() {
    static DONE: Once = Once::new();
    let steps = [
        LLVMInitializeX86TargetInfo,
        LLVMInitializeX86Target,
        LLVMInitializeX86TargetMC,
        LLVMInitializeX86AsmPrinter,
        LLVMInitializeX86AsmParser,
        LLVMInitializeAArch64TargetInfo,
        LLVMInitializeAArch64Target,
        LLVMInitializeAArch64TargetMC,
        LLVMInitializeAArch64AsmPrinter,
        LLVMInitializeAArch64AsmParser,
    ];
    // SAFETY: these only fill LLVM's registry.
    DONE.call_once(|| steps.iter().for_each(|step| unsafe { step() }));
}

/// What LLVM calls this machine's CPU.
pub fn host_cpu_name() -> String {
    // SAFETY: the caller owns this message.
    unsafe { take_message(llvm_sys::target_machine::LLVMGetHostCPUName()) }
}

/// The version of the LLVM that is running.
pub fn version() -> [u32; 3] {
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: it only writes the three numbers.
    unsafe { llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    [major, minor, patch]
}

/// Something of LLVM's that is disposed of when this is dropped.
#[derive(Debug)]
pub(crate) struct Owned<T>(pub *mut T, pub unsafe extern "C" fn(*mut T));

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
pub(crate) unsafe fn take_message(message: *mut c_char) -> String {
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
pub unsafe fn outcome(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: this consumes the error, and gives a C string.
    unsafe {
        let message = Owned(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
        Err(CStr::from_ptr(message.0).to_string_lossy().into())
    }
}
