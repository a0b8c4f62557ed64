//! Takes from LLVM's integer instructions the flags that make a result poison when they are untrue.
//!
//! MLIR's lowerings add some of their own, as properties that its C API cannot reach.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMGEPFlagNUW, LLVMOpcode};

use crate::LlvmModule;

impl LlvmModule {
    /// Only the arithmetic of addresses, which has both `nsw` and `nuw`, keeps its flags. They hold
    /// for any index that is in bounds, unless a stride may be negative.
    pub fn drop_promises(&mut self, may_step_back: bool) {
        for function in self.definitions() {
            // SAFETY: the module is alive, and no instruction is added or removed.
            unsafe {
                if LLVMIsAFunction(function).is_null() {
                    continue;
                }
                let mut block = LLVMGetFirstBasicBlock(function);
                while !block.is_null() {
                    let mut instruction = LLVMGetFirstInstruction(block);
                    while !instruction.is_null() {
                        drop_flags(instruction, may_step_back);
                        instruction = LLVMGetNextInstruction(instruction);
                    }
                    block = LLVMGetNextBasicBlock(block);
                }
            }
        }
    }
}

unsafe fn drop_flags(instruction: LLVMValueRef, may_step_back: bool) {
    use LLVMOpcode::*;
    // SAFETY: the caller passes a live instruction, and each flag is one that its kind has.
    unsafe {
        match LLVMGetInstructionOpcode(instruction) {
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc
                if may_step_back
                    || LLVMGetNSW(instruction) == 0
                    || LLVMGetNUW(instruction) == 0 =>
            {
                LLVMSetNSW(instruction, 0);
                LLVMSetNUW(instruction, 0);
            }
            LLVMSDiv | LLVMUDiv | LLVMAShr | LLVMLShr => LLVMSetExact(instruction, 0),
            LLVMGetElementPtr if may_step_back => {
                let flags = LLVMGEPGetNoWrapFlags(instruction);
                LLVMGEPSetNoWrapFlags(instruction, flags & !LLVMGEPFlagNUW);
            }
            _ => {}
        }
    }
}
