//! Optimises a module with LLVM, and emits it as a position-independent object file.

mod constructors;
mod linking;
mod promises;

use std::cell::RefCell;
use std::ffi::{CString, c_void};
use std::iter::successors;
use std::ptr;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMContext, LLVMDiagnosticSeverity, LLVMModule};
use mlir_memref_format::error::{Result, bail, error};
use mlir_memref_format::options::OptLevel;
use mlir_memref_format::target::{System, Target};

use crate::Ir;
use crate::llvm::{Owned, initialize, outcome, take_message};

/// A module of LLVM IR for one target. Its fields are dropped in order.
#[derive(Debug)]
pub struct LlvmModule {
    module: Owned<LLVMModule>,
    machine: Owned<LLVMOpaqueTargetMachine>,
    context: Owned<LLVMContext>,
    /// The context's handler points here.
    errors: Box<RefCell<Vec<String>>>,
    level: OptLevel,
}

impl LlvmModule {
    /// Translates a module in the LLVM dialect. That is then dropped, so that a large model's weights
    /// are not in memory twice.
    pub fn new(ir: Ir, target: &Target, level: OptLevel) -> Result<Self> {
        // SAFETY: `build` gives a live context.
        let module = Self::build(target, level, |context| unsafe { ir.translate(context) })?;
        module.set_function_attributes(&[
            ("target-cpu", baseline(target)),
            ("target-features", &features(target)),
            ("tune-cpu", &target.tuning),
        ]);
        // Windows always probes, and would take this for the name of the function that does so.
        if target.platform.system != System::Windows {
            module.set_function_attributes(&[("probe-stack", "inline-asm")]);
        }
        Ok(module)
    }

    /// Reads what [`bitcode`](Self::bitcode) wrote.
    pub fn from_bitcode(bitcode: &[u8], target: &Target, level: OptLevel) -> Result<Self> {
        let mut module = Self::build(target, level, |context| {
            // SAFETY: `build` gives a live context.
            Ok(unsafe { LLVMModuleCreateWithNameInContext(c"kernels".as_ptr(), context) })
        })?;
        module.absorb(bitcode)?;
        Ok(module)
    }

    /// `make` gives a module of the context, for this to own.
    fn build(
        target: &Target,
        level: OptLevel,
        make: impl FnOnce(LLVMContextRef) -> Result<LLVMModuleRef>,
    ) -> Result<Self> {
        initialize();
        let (machine, errors) =
            (target_machine(target, level)?, Box::<RefCell<Vec<String>>>::default());
        // SAFETY: each object is used while its `Owned` lives, and `errors` outlives the context.
        unsafe {
            let context = Owned(LLVMContextCreate(), LLVMContextDispose);
            LLVMContextSetDiagnosticHandler(
                context.0,
                Some(record),
                (&raw const *errors).cast_mut().cast(),
            );
            let module = Owned(make(context.0)?, LLVMDisposeModule);
            retarget(module.0, machine.0);
            Ok(Self { module, machine, context, errors, level })
        }
    }

    /// The functions and globals that the module defines. They last until it is optimised.
    fn definitions(&self) -> Vec<LLVMValueRef> {
        let present = |value: LLVMValueRef| (!value.is_null()).then_some(value);
        // SAFETY: the module is alive, and does not change meanwhile.
        unsafe {
            let functions = successors(present(LLVMGetFirstFunction(self.module.0)), |&function| {
                present(LLVMGetNextFunction(function))
            });
            let globals = successors(present(LLVMGetFirstGlobal(self.module.0)), |&global| {
                present(LLVMGetNextGlobal(global))
            });
            functions.chain(globals).filter(|&value| LLVMIsDeclaration(value) == 0).collect()
        }
    }

    fn set_function_attributes(&self, attributes: &[(&str, &str)]) {
        let definitions = self.definitions();
        for (key, value) in attributes {
            // SAFETY: the values are alive, and LLVM copies the strings.
            unsafe {
                let attribute = LLVMCreateStringAttribute(
                    self.context.0,
                    key.as_ptr().cast(),
                    key.len() as u32,
                    value.as_ptr().cast(),
                    value.len() as u32,
                );
                for &function in
                    definitions.iter().filter(|&&value| !LLVMIsAFunction(value).is_null())
                {
                    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
                }
            }
        }
    }

    pub fn optimize(&mut self) -> Result<()> {
        self.run_passes(&format!("default<{:?}>", self.level))
    }

    fn run_passes(&mut self, passes: &str) -> Result<()> {
        let passes = c_string(passes);
        // SAFETY: the objects are alive.
        unsafe {
            let options = Owned(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
            LLVMPassBuilderOptionsSetSLPVectorization(
                options.0,
                (self.level >= OptLevel::O2).into(),
            );
            outcome(LLVMRunPasses(self.module.0, passes.as_ptr(), self.machine.0, options.0))
                .map_err(|message| error!(Compile, "{message}"))
        }
    }

    pub fn into_object(self) -> Result<Vec<u8>> {
        self.emit(LLVMCodeGenFileType::LLVMObjectFile)
    }

    pub fn text(&self) -> String {
        // SAFETY: the module is alive, and the caller owns the text.
        unsafe { take_message(LLVMPrintModuleToString(self.module.0)) }
    }

    pub fn into_assembly(self) -> Result<Vec<u8>> {
        self.emit(LLVMCodeGenFileType::LLVMAssemblyFile)
    }

    /// Emitting changes a module, so this works on a copy.
    pub fn assembly(&self) -> Result<Vec<u8>> {
        // SAFETY: the module is alive, and the copy is dropped before its context.
        let copy = Owned(unsafe { LLVMCloneModule(self.module.0) }, LLVMDisposeModule);
        self.emit_module(&copy, LLVMCodeGenFileType::LLVMAssemblyFile)
    }

    fn emit(self, kind: LLVMCodeGenFileType) -> Result<Vec<u8>> {
        self.emit_module(&self.module, kind)
    }

    fn emit_module(
        &self,
        module: &Owned<LLVMModule>,
        kind: LLVMCodeGenFileType,
    ) -> Result<Vec<u8>> {
        let (mut buffer, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the objects are alive, and the buffer is copied before it is dropped.
        unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.machine.0,
                module.0,
                kind,
                &mut message,
                &mut buffer,
            ) != 0
            {
                bail!(Compile, "{}", take_message(message));
            }
            let buffer = Owned(buffer, LLVMDisposeMemoryBuffer);
            if let Some(first) = self.errors.borrow().first() {
                bail!(Compile, "{first}");
            }
            Ok(std::slice::from_raw_parts(
                LLVMGetBufferStart(buffer.0).cast(),
                LLVMGetBufferSize(buffer.0),
            )
            .to_vec())
        }
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("our own names have no NUL")
}

/// The CPU to which the target's features are added.
fn baseline(target: &Target) -> &'static str {
    target.platform.architecture.cpus[0].0
}

fn features(target: &Target) -> String {
    target.features.iter().map(|feature| format!("+{feature}")).collect::<Vec<_>>().join(",")
}

extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: `LlvmModule::build` registered this handler with a pointer to its errors.
    unsafe {
        if matches!(LLVMGetDiagInfoSeverity(diagnostic), LLVMDiagnosticSeverity::LLVMDSError) {
            (*errors.cast::<RefCell<Vec<String>>>())
                .borrow_mut()
                .push(take_message(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}

fn target_machine(target: &Target, level: OptLevel) -> Result<Owned<LLVMOpaqueTargetMachine>> {
    let level = match level {
        OptLevel::O0 => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
        OptLevel::O1 => LLVMCodeGenOptLevel::LLVMCodeGenLevelLess,
        _ => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
    };
    let (triple, cpu, features) = (
        c_string(target.platform.llvm_triple),
        c_string(baseline(target)),
        c_string(&features(target)),
    );
    let (mut description, mut message) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the strings outlive the calls.
    unsafe {
        if LLVMGetTargetFromTriple(triple.as_ptr(), &mut description, &mut message) != 0 {
            bail!(Compile, "{}", take_message(message));
        }
        let machine = LLVMCreateTargetMachine(
            description,
            triple.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            level,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelSmall,
        );
        Ok(Owned(machine, LLVMDisposeTargetMachine))
    }
}

unsafe fn retarget(module: LLVMModuleRef, machine: LLVMTargetMachineRef) {
    // SAFETY: the caller passes live objects.
    unsafe {
        LLVMSetTarget(module, Owned(LLVMGetTargetMachineTriple(machine), LLVMDisposeMessage).0);
        llvm_sys::target::LLVMSetModuleDataLayout(
            module,
            Owned(LLVMCreateTargetDataLayout(machine), llvm_sys::target::LLVMDisposeTargetData).0,
        );
    }
}
