//! Loads an object file into this process, with LLVM's ORC.
//!
//! MLIR's `ExecutionEngine` is not used: it wraps and inlines every function for the host's CPU,
//! reports missing symbols only on standard error, and cannot give a portable object.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::{Mutex, OnceLock, PoisonError};

use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRange;
use llvm_sys::error::LLVMErrorRef;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use mlir_memref_format::levels::level_symbol;
use mlir_memref_ir::llvm::{initialize, outcome};

use super::object::{needs_openmp, runtime_library, split_constants, undefined_symbols};
use super::{Artifact, linker};
use crate::call::{LoadOptions, Module};
use crate::error::{Error, Result, error};
use crate::library::{Linker, Manifest, check_machine, load_library};
use crate::os::{SharedObject, is_traced};
use crate::runtime::table::{ENTRIES_SYMBOL, TABLE_SYMBOL};

/// # Safety
///
/// The code keeps the contract of loading.
pub(super) unsafe fn load(
    object: &[u8],
    level: usize,
    is_only_level: bool,
    manifest: &Manifest,
    options: &LoadOptions,
) -> Result<Module> {
    // SAFETY: passed on to the caller. `manifest` is this object's own.
    unsafe {
        let mut linker = Linker::new(manifest, options, find_in_mlir_runtime)?;
        let symbols: Vec<_> = undefined_symbols(object)
            .into_iter()
            .map(|name| (name, linker.resolve(name)))
            .collect();
        linker.check()?;
        // Levels may pack their constants differently, and the section then has each one's.
        let (constants, rest) = is_only_level.then(|| split_constants(object)).flatten().unzip();
        constants.into_iter().try_for_each(|bytes| linker.share_constants(bytes))?;
        let engine = Engine::new()?;
        let [table, entries] = engine.link(rest.as_deref().unwrap_or(object), level, &symbols)?;
        linker.finish(table, entries, engine)
    }
}

/// Looks in the libraries that `mlir-runner` is usually given. Each is opened only when it is
/// needed, because they bring in libLLVM, and then stays open, because some start threads.
fn find_in_mlir_runtime(symbol: &str) -> Option<*const ()> {
    const NAMES: [&str; 4] =
        ["omp", "mlir_async_runtime", "mlir_c_runner_utils", "mlir_runner_utils"];
    static LIBRARIES: [OnceLock<Option<SharedObject>>; 4] = [const { OnceLock::new() }; 4];
    let candidates = if needs_openmp(symbol) {
        0..1
    } else if symbol.starts_with("mlirAsyncRuntime") {
        1..2
    } else {
        2..4
    };
    // SAFETY: these are MLIR's own libraries.
    let open =
        |index: usize| unsafe { SharedObject::open(&runtime_library(NAMES[index]), false) }.ok();
    candidates
        .into_iter()
        .find_map(|index| LIBRARIES[index].get_or_init(|| open(index)).as_ref()?.address(symbol))
}

struct Engine {
    jit: LLVMOrcLLJITRef,
    /// ORC would print these. Its reporter points here.
    errors: Box<Mutex<Vec<String>>>,
}

// SAFETY: ORC locks its own state, and once the code is linked the engine is only dropped.
unsafe impl Send for Engine {}
// SAFETY: as for `Send`.
unsafe impl Sync for Engine {}

extern "C" fn record(errors: *mut c_void, error: LLVMErrorRef) {
    // SAFETY: `Engine::new` registered this with a pointer to its errors, and we own `error`.
    unsafe {
        (*errors.cast::<Mutex<Vec<String>>>())
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(outcome(error).err())
    }
}

impl Engine {
    fn new() -> Result<Self> {
        initialize();
        let (mut jit, errors) = (ptr::null_mut(), Box::<Mutex<Vec<String>>>::default());
        // SAFETY: a null builder means the defaults, and `errors` outlives the engine.
        unsafe {
            outcome(LLVMOrcCreateLLJIT(&mut jit, ptr::null_mut()))
                .map_err(|message| error!(Load, "cannot start the JIT: {message}"))?;
            // A debugger then learns the symbols, from a copy of the object. It can do without.
            if is_traced() {
                let _ = outcome(LLVMOrcLLJITEnableDebugSupport(jit));
            }
            LLVMOrcExecutionSessionSetErrorReporter(
                LLVMOrcLLJITGetExecutionSession(jit),
                record,
                (&raw const *errors).cast_mut().cast(),
            );
        }
        Ok(Self { jit, errors })
    }

    fn failure(&self, message: String) -> Error {
        let reported = self.errors.lock().unwrap_or_else(PoisonError::into_inner);
        error!(Load, "cannot load the code: {}", reported.first().unwrap_or(&message))
    }

    /// Returns the addresses of the table and of the entries.
    fn link(
        &self,
        object: &[u8],
        level: usize,
        symbols: &[(&str, *const ())],
    ) -> Result<[*const (); 2]> {
        let name = |name: &str| CString::new(name).expect("the name came from a C string");
        // SAFETY: ORC takes over the names, the unit and the buffer. It reads `object` only while the
        // first look-up links it.
        unsafe {
            let library = LLVMOrcLLJITGetMainJITDylib(self.jit);
            let define = |&(symbol, address): &(&str, *const ())| LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(self.jit, name(symbol).as_ptr()),
                Sym: LLVMJITEvaluatedSymbol {
                    Address: address.expose_provenance() as u64,
                    Flags: LLVMJITSymbolFlags { GenericFlags: 1, TargetFlags: 0 },
                },
            };
            let mut pairs: Vec<_> = symbols.iter().map(define).collect();
            outcome(LLVMOrcJITDylibDefine(
                library,
                LLVMOrcAbsoluteSymbols(pairs.as_mut_ptr(), pairs.len()),
            ))
            .map_err(|message| self.failure(message))?;
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(
                object.as_ptr().cast(),
                object.len(),
                c"kernels".as_ptr(),
                0,
            );
            outcome(LLVMOrcLLJITAddObjectFile(self.jit, library, buffer))
                .map_err(|message| self.failure(message))?;

            let look_up = |symbol: &CStr| {
                let mut address = 0;
                outcome(LLVMOrcLLJITLookup(self.jit, &mut address, symbol.as_ptr()))
                    .map_err(|message| self.failure(message))?;
                Ok::<_, Error>(ptr::with_exposed_provenance(address as usize))
            };
            let array = |symbol| look_up(&name(&level_symbol(symbol, None, level)));
            Ok([array(TABLE_SYMBOL)?, array(ENTRIES_SYMBOL)?])
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: the module is being dropped, so none of its code is running. There is nobody to
        // tell of a failure.
        let _ = unsafe { outcome(LLVMOrcDisposeLLJIT(self.jit)) };
    }
}

/// Debuggers and profilers all know how to read a library.
pub(super) unsafe fn load_as_library(
    artifact: &Artifact,
    manifest: &Manifest,
    options: &LoadOptions,
) -> Result<Module> {
    check_machine(manifest)?;
    let failed = |cause| Error::io("write", &std::env::temp_dir(), &cause);
    let folder = tempfile::tempdir().map_err(failed)?;
    let path = folder.path().join(libloading::library_filename("kernels"));
    linker::write_library(&artifact.object, artifact.platform, &path)?;
    let bytes = std::fs::read(path).map_err(failed)?;
    // SAFETY: passed on to the caller.
    unsafe { load_library(&bytes, options, find_in_mlir_runtime) }
}
