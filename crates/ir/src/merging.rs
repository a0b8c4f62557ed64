//! Makes one module of LLVM IR out of several.

use llvm_sys::LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
use llvm_sys::LLVMUnnamedAddr;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use mlir_memref_format::error::Result;

use crate::LlvmModule;
use crate::llvm::Owned;

impl LlvmModule {
    /// Renames a global, if there is one of that name.
    pub fn rename_global(&mut self, old: &str, new: &str) {
        // SAFETY: the module is alive, and LLVM copies the name.
        unsafe {
            let global =
                LLVMGetNamedGlobalWithLength(self.module.0, old.as_ptr().cast(), old.len());
            if !global.is_null() {
                LLVMSetValueName2(global, new.as_ptr().cast(), new.len());
            }
        }
    }

    /// The module in the form that [`merge`](Self::merge) takes.
    pub fn bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is alive, and the buffer is copied before it is dropped.
        unsafe {
            let buffer =
                Owned(LLVMWriteBitcodeToMemoryBuffer(self.module.0), LLVMDisposeMemoryBuffer);
            let (start, length) = (LLVMGetBufferStart(buffer.0), LLVMGetBufferSize(buffer.0));
            std::slice::from_raw_parts(start.cast(), length).to_vec()
        }
    }

    /// Adds what another module exports, and keeps one of each set of equal constants.
    pub fn merge(&mut self, bitcode: &[u8]) -> Result<()> {
        self.absorb(bitcode)?;
        for value in self.definitions() {
            // SAFETY: the value is alive, and is a variable where that matters.
            unsafe {
                if !LLVMIsAGlobalVariable(value).is_null()
                    && LLVMIsGlobalConstant(value) != 0
                    && matches!(LLVMGetLinkage(value), LLVMInternalLinkage | LLVMPrivateLinkage)
                {
                    LLVMSetUnnamedAddress(value, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
                }
            }
        }
        self.run_passes("constmerge")
    }
}
