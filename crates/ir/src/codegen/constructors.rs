//! Takes constructors and destructors away from the system's loader.

use std::ffi::CString;
use std::ptr;

use llvm_sys::core::*;

use crate::LlvmModule;
use crate::llvm::Owned;

impl LlvmModule {
    /// If `caller` is declared, it is made to call the functions of `llvm.global_ctors`, or else of
    /// `llvm.global_dtors`, in their order. That list is removed.
    pub fn call_listed(&mut self, caller: &str, are_constructors: bool) {
        let Ok(caller) = CString::new(caller) else { return };
        let list = if are_constructors { c"llvm.global_ctors" } else { c"llvm.global_dtors" };
        // SAFETY: the module is alive. LLVM requires that such a list is an array of a priority, a
        // function with no parameters or result, and a pointer.
        unsafe {
            let caller = LLVMGetNamedFunction(self.module.0, caller.as_ptr());
            if caller.is_null() || LLVMIsDeclaration(caller) == 0 {
                return;
            }
            let context = LLVMGetModuleContext(self.module.0);
            let builder = Owned(LLVMCreateBuilderInContext(context), LLVMDisposeBuilder);
            let block = LLVMAppendBasicBlockInContext(context, caller, c"".as_ptr());
            LLVMPositionBuilderAtEnd(builder.0, block);
            let list = LLVMGetNamedGlobal(self.module.0, list.as_ptr());
            if !list.is_null() {
                let ty = LLVMFunctionType(LLVMVoidTypeInContext(context), ptr::null_mut(), 0, 0);
                let entries = LLVMGetInitializer(list);
                for index in 0..LLVMGetNumOperands(entries) {
                    let function = LLVMGetOperand(LLVMGetOperand(entries, index as u32), 1);
                    LLVMBuildCall2(builder.0, ty, function, ptr::null_mut(), 0, c"".as_ptr());
                }
                LLVMDeleteGlobal(list);
            }
            LLVMBuildRetVoid(builder.0);
        }
    }
}
