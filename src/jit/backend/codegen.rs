//! Optimises a module with LLVM, and emits it as a position-independent object file.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_void};
use std::iter::successors;
use std::ptr;
use std::sync::LazyLock;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMDiagnosticSeverity, LLVMLinkage, LLVMVisibility};

use super::{Owned, Target, outcome, take_message, weights};
use crate::error::{Result, bail, error};
use crate::jit::OptLevel;
use crate::jit::entry::MANIFEST_SYMBOL;
use crate::jit::ir::Ir;
use crate::runtime::table::{ENTRIES_SYMBOL, TABLE_SYMBOL};

const BF16_HELPERS: &str = include_str!("bf16.ll");

/// Registers the host's target with LLVM, once.
pub(super) static NATIVE_TARGET: LazyLock<()> = LazyLock::new(|| {
    use llvm_sys::target::*;
    // SAFETY: these only fill LLVM's registry.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        [
            LLVMInitializeX86TargetInfo,
            LLVMInitializeX86Target,
            LLVMInitializeX86TargetMC,
            LLVMInitializeX86AsmPrinter,
            LLVMInitializeX86AsmParser,
        ]
        .iter()
        .for_each(|step| step());
        #[cfg(target_arch = "aarch64")]
        [
            LLVMInitializeAArch64TargetInfo,
            LLVMInitializeAArch64Target,
            LLVMInitializeAArch64TargetMC,
            LLVMInitializeAArch64AsmPrinter,
            LLVMInitializeAArch64AsmParser,
        ]
        .iter()
        .for_each(|step| step());
    }
});

fn c_string(text: &str) -> CString {
    CString::new(text).expect("our own names have no NUL")
}

pub(in crate::jit) fn emit_object(ir: Ir, target: &Target, level: OptLevel) -> Result<Vec<u8>> {
    LazyLock::force(&NATIVE_TARGET);
    weights::flatten(ir.module());
    let errors = RefCell::new(Vec::<String>::new());
    let bf16 = ir.module().context().ty("bf16");
    let uses_bf16 = ir
        .module()
        .descendants()
        .iter()
        .flat_map(|op| op.results())
        .any(|result| result.ty().element() == bf16);
    // SAFETY: each object is used while its `Owned` lives, and they are dropped in reverse order of
    // creation, before `errors`.
    unsafe {
        let context = Owned(LLVMContextCreate(), LLVMContextDispose);
        LLVMContextSetDiagnosticHandler(
            context.0,
            Some(record),
            (&raw const errors).cast_mut().cast(),
        );
        let machine = target_machine(target, level)?;
        let module = Owned(ir.translate(context.0)?, LLVMDisposeModule);
        // A large model's weights need not be in memory twice.
        drop(ir);
        retarget(module.0, machine.0);
        hide_definitions(module.0, target);
        optimize(module.0, machine.0, level)?;
        if uses_bf16 {
            add_bf16_helpers(module.0, machine.0)?;
        }
        emit(module.0, machine.0, &errors)
    }
}

extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: `emit_object` registered this handler with a pointer to its errors.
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
        OptLevel::O2 | OptLevel::O3 => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
    };
    let (triple, cpu, features) = (
        c_string(&format!("{}-unknown-linux-gnu", std::env::consts::ARCH)),
        c_string(target.baseline()),
        c_string(&target.features()),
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

/// Leaves only the table, the entries and the manifest visible, so that nothing can clash.
unsafe fn hide_definitions(module: LLVMModuleRef, target: &Target) {
    let present = |value: LLVMValueRef| (!value.is_null()).then_some(value);
    // SAFETY: the caller passes a live module, and nothing is added to it or removed meanwhile.
    unsafe {
        let tuning =
            if target.is_native() { take_message(LLVMGetHostCPUName()) } else { "generic".into() };
        let attributes = [
            ("target-cpu", target.baseline()),
            ("target-features", &target.features()),
            ("tune-cpu", &tuning),
            ("probe-stack", "inline-asm"),
        ]
        .map(|(key, value)| {
            LLVMCreateStringAttribute(
                LLVMGetModuleContext(module),
                key.as_ptr().cast(),
                key.len() as u32,
                value.as_ptr().cast(),
                value.len() as u32,
            )
        });
        let functions = successors(present(LLVMGetFirstFunction(module)), |&function| {
            present(LLVMGetNextFunction(function))
        });
        let globals = successors(present(LLVMGetFirstGlobal(module)), |&global| {
            present(LLVMGetNextGlobal(global))
        });
        for value in functions.chain(globals).filter(|&value| LLVMIsDeclaration(value) == 0) {
            let name =
                CStr::from_ptr(LLVMGetValueName2(value, &mut 0)).to_string_lossy().into_owned();
            if [TABLE_SYMBOL, ENTRIES_SYMBOL, MANIFEST_SYMBOL].contains(&name.as_str()) {
                LLVMSetVisibility(value, LLVMVisibility::LLVMProtectedVisibility);
            } else if !name.starts_with("llvm.") {
                // Code generation calls `memcpy` or `expf` by name, and must not find one of these.
                let hidden = format!("{name}.local");
                LLVMSetValueName2(value, hidden.as_ptr().cast(), hidden.len());
                LLVMSetLinkage(value, LLVMLinkage::LLVMInternalLinkage);
                llvm_sys::comdat::LLVMSetComdat(value, ptr::null_mut());
            }
            if !LLVMIsAFunction(value).is_null() {
                attributes.iter().for_each(|&attribute| {
                    LLVMAddAttributeAtIndex(value, LLVMAttributeFunctionIndex, attribute)
                });
            }
        }
    }
}

unsafe fn optimize(
    module: LLVMModuleRef,
    machine: LLVMTargetMachineRef,
    level: OptLevel,
) -> Result<()> {
    let passes = c_string(&format!("default<{level:?}>"));
    // SAFETY: the caller passes live objects.
    unsafe {
        let options = Owned(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
        LLVMPassBuilderOptionsSetSLPVectorization(options.0, (level >= OptLevel::O2).into());
        outcome(LLVMRunPasses(module, passes.as_ptr(), machine, options.0))
            .map_err(|message| error!(Compile, "{message}"))
    }
}

unsafe fn emit(
    module: LLVMModuleRef,
    machine: LLVMTargetMachineRef,
    errors: &RefCell<Vec<String>>,
) -> Result<Vec<u8>> {
    let (mut buffer, mut message) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the caller passes live objects, and the buffer is copied before it is dropped.
    unsafe {
        if LLVMTargetMachineEmitToMemoryBuffer(
            machine,
            module,
            LLVMCodeGenFileType::LLVMObjectFile,
            &mut message,
            &mut buffer,
        ) != 0
        {
            bail!(Compile, "{}", take_message(message));
        }
        let buffer = Owned(buffer, LLVMDisposeMemoryBuffer);
        if let Some(first) = errors.borrow().first() {
            bail!(Compile, "{first}");
        }
        Ok(std::slice::from_raw_parts(
            LLVMGetBufferStart(buffer.0).cast(),
            LLVMGetBufferSize(buffer.0),
        )
        .to_vec())
    }
}

/// Links the helpers in after optimisation, which would drop them as unused.
unsafe fn add_bf16_helpers(module: LLVMModuleRef, machine: LLVMTargetMachineRef) -> Result<()> {
    let (mut helpers, mut message) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the caller passes live objects. Linking consumes `helpers`.
    unsafe {
        let context = LLVMGetModuleContext(module);
        let text = Owned(
            LLVMCreateMemoryBufferWithMemoryRangeCopy(
                BF16_HELPERS.as_ptr().cast(),
                BF16_HELPERS.len(),
                c"bf16.ll".as_ptr(),
            ),
            LLVMDisposeMemoryBuffer,
        );
        if llvm_sys::ir_reader::LLVMParseIRInContext2(context, text.0, &mut helpers, &mut message)
            != 0
        {
            bail!(Compile, "{}", take_message(message));
        }
        retarget(helpers, machine);
        // A failure is reported to the context's handler.
        llvm_sys::linker::LLVMLinkModules2(module, helpers);
    }
    Ok(())
}
