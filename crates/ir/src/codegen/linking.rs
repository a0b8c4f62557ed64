//! The names that a module of LLVM IR shows to others, and making one module out of several.

use std::collections::HashSet;
use std::ffi::CStr;
use std::ptr;

use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::{LLVMLinkage, LLVMUnnamedAddr, LLVMVisibility};
use mlir_memref_format::error::{Result, bail};

use super::{c_string, retarget};
use crate::LlvmModule;
use crate::llvm::{Owned, take_message};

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

    /// Renames a function that the module only declares. Returns whether there was one.
    pub fn rename_declaration(&mut self, old: &str, new: &str) -> bool {
        // SAFETY: the module is alive, and LLVM copies the name.
        unsafe {
            let function = LLVMGetNamedFunction(self.module.0, c_string(old).as_ptr());
            let is_declared = !function.is_null() && LLVMIsDeclaration(function) != 0;
            if is_declared {
                LLVMSetValueName2(function, new.as_ptr().cast(), new.len());
            }
            is_declared
        }
    }

    /// Leaves only these definitions visible, so that nothing can clash.
    pub fn export_only(&mut self, exported: &[&str]) {
        for value in self.definitions() {
            // SAFETY: the value is alive, and its name is a C string.
            unsafe {
                let name =
                    CStr::from_ptr(LLVMGetValueName2(value, &mut 0)).to_string_lossy().into_owned();
                if exported.contains(&name.as_str()) {
                    LLVMSetVisibility(value, LLVMVisibility::LLVMProtectedVisibility);
                } else if !name.starts_with("llvm.") {
                    // Code generation calls `memcpy` or `expf` by name, and must not find one of these.
                    let is_distinct = name.contains('.') && !LLVMIsAFunction(value).is_null();
                    let hidden = if is_distinct { name } else { format!("{name}.local") };
                    LLVMSetValueName2(value, hidden.as_ptr().cast(), hidden.len());
                    LLVMSetLinkage(value, LLVMLinkage::LLVMInternalLinkage);
                    llvm_sys::comdat::LLVMSetComdat(value, ptr::null_mut());
                }
            }
        }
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

    /// Adds a module of LLVM IR, as text or bitcode.
    pub fn absorb(&mut self, text: &[u8]) -> Result<()> {
        let (mut other, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the objects are alive. Linking consumes `other`.
        unsafe {
            let text = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                text.as_ptr().cast(),
                text.len(),
                c"helpers".as_ptr(),
            );
            let text = Owned(text, LLVMDisposeMemoryBuffer);
            if llvm_sys::ir_reader::LLVMParseIRInContext2(
                self.context.0,
                text.0,
                &mut other,
                &mut message,
            ) != 0
            {
                bail!(Compile, "{}", take_message(message));
            }
            retarget(other, self.machine.0);
            // A failure is reported to the context's handler.
            llvm_sys::linker::LLVMLinkModules2(self.module.0, other);
        }
        Ok(())
    }

    /// Adds the definitions in a text of LLVM IR, which no other object file will see.
    pub fn link(&mut self, text: &str) -> Result<()> {
        let own: HashSet<_> = self.definitions().into_iter().collect();
        self.absorb(text.as_bytes())?;
        for added in self.definitions().into_iter().filter(|value| !own.contains(value)) {
            // SAFETY: the value is alive.
            unsafe { LLVMSetLinkage(added, LLVMLinkage::LLVMInternalLinkage) };
        }
        Ok(())
    }

    /// Adds what another module exports, and keeps one of each set of equal constants.
    pub fn merge(&mut self, bitcode: &[u8]) -> Result<()> {
        self.absorb(bitcode)?;
        for value in self.definitions() {
            // SAFETY: the value is alive, and is a variable where that matters.
            unsafe {
                if !LLVMIsAGlobalVariable(value).is_null()
                    && LLVMIsGlobalConstant(value) != 0
                    && matches!(
                        LLVMGetLinkage(value),
                        LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage
                    )
                {
                    LLVMSetUnnamedAddress(value, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
                }
            }
        }
        self.run_passes("constmerge")
    }
}
