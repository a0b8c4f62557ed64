//! Makes a module of LLVM IR fit to be read, or to be linked beside others.

use std::ffi::CStr;

use llvm_sys::core::*;
use llvm_sys::{LLVMLinkage, LLVMVisibility};

use crate::LlvmModule;
use crate::llvm::take_message;

impl LlvmModule {
    pub fn text(&self) -> String {
        // SAFETY: the module is alive, and the caller owns the text.
        unsafe { take_message(LLVMPrintModuleToString(self.module.0)) }
    }

    /// Keeps from other object files each global whose name starts with one of these.
    pub fn hide(&mut self, prefixes: &[&str]) {
        for value in self.definitions() {
            // SAFETY: the value is alive, and its name is a C string.
            unsafe {
                let name = CStr::from_ptr(LLVMGetValueName2(value, &mut 0)).to_bytes();
                let is_data = !LLVMIsAGlobalVariable(value).is_null();
                if is_data && prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes())) {
                    LLVMSetVisibility(value, LLVMVisibility::LLVMDefaultVisibility);
                    LLVMSetLinkage(value, LLVMLinkage::LLVMInternalLinkage);
                }
            }
        }
    }
}
