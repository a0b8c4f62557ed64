//! Machine code that has not been loaded.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::Arc;

use super::{Artifact, engine, files, linker};
use crate::call::{LoadOptions, Module, find_function};
use crate::error::{Error, Result, bail};
use crate::library::cpu::best_level;
use crate::signature::Signature;

/// What a [`Compiler`](crate::Compiler) made: machine code, to be loaded or written as a library.
///
/// Clones are cheap. It can be loaded many times, and each [`Module`] has globals of its own.
#[derive(Clone)]
pub struct Compiled(pub(super) Arc<Artifact>);

// An error's source might not be safe to unwind past, but the verifier's error has none.
impl UnwindSafe for Compiled {}
impl RefUnwindSafe for Compiled {}

impl Compiled {
    /// The names of the public functions, in the module's order.
    pub fn function_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.manifest.functions.iter().map(|(name, _)| name.as_str())
    }

    /// A public function's signature, with no need to load the code.
    ///
    /// # Errors
    ///
    /// As for [`Module::function`].
    pub fn signature(&self, function: &str) -> Result<&Signature> {
        find_function(&self.0.manifest.functions, function)
    }

    /// One line for each array operation that the fast pipeline did not fuse into another: its place,
    /// its name, and its kernel or the reason why it stayed as loops. The lines are for people, and
    /// may be reworded.
    pub fn plans(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.plans.iter().map(String::as_str)
    }

    /// Why the compiler cannot vouch for this code, or `None` if it is
    /// [verified](crate#verified-modules). The error names the first operation in the way.
    pub fn unverified(&self) -> Option<&Error> {
        self.0.unverified.as_ref()
    }

    /// As [`load`](Self::load), with no `unsafe`, for a module that the compiler has
    /// [verified](crate#verified-modules).
    ///
    /// # Errors
    ///
    /// Gives [`ErrorKind::Unverified`](crate::ErrorKind::Unverified) for any other module.
    pub fn load_verified(&self) -> Result<Module> {
        self.load_verified_with(&LoadOptions::new())
    }

    /// As [`load_verified`](Self::load_verified), with host functions and other options.
    ///
    /// # Errors
    ///
    /// Native code is not verified. So it also fails if `options` has a library, or binds no host
    /// function to one that the module calls, other than libm's and MLIR's printing helpers.
    /// Weights must be given as arrays, since a mapped file could change.
    pub fn load_verified_with(&self, options: &LoadOptions) -> Result<Module> {
        if let Some(reason) = self.unverified() {
            return Err(reason.duplicate());
        }
        options.refuse_native_code(&self.0.manifest)?;
        // SAFETY: the compiler has verified the module, and it calls no native code but what we know.
        unsafe { self.load_with(options) }
    }

    /// Makes the code callable in this process, and runs its constructors.
    ///
    /// # Errors
    ///
    /// Names every symbol that nothing defines. Also fails if a constructor does, or if the code is
    /// for a CPU that this one cannot stand in for.
    ///
    /// # Safety
    ///
    /// The module keeps [the contract](crate#the-contract-of-loading). This is not a sandbox.
    pub unsafe fn load(&self) -> Result<Module> {
        // SAFETY: passed on to the caller.
        unsafe { self.load_with(&LoadOptions::new()) }
    }

    /// As [`load`](Self::load), with host functions, shared libraries and other options.
    ///
    /// # Errors
    ///
    /// Also fails if a library cannot be opened, or a host function does not match its declaration.
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load), and the contract covers the libraries in `options` too.
    pub unsafe fn load_with(&self, options: &LoadOptions) -> Result<Module> {
        let (level, manifest) =
            best_level([&self.0.manifest].into_iter().chain(&self.0.higher_levels));
        if manifest.has_lines {
            // SAFETY: passed on to the caller.
            return unsafe { engine::load_as_library(&self.0, manifest, options) };
        }
        let is_only_level = self.0.higher_levels.is_empty();
        // SAFETY: passed on to the caller.
        unsafe { engine::load(&self.0.object, level, is_only_level, manifest, options) }
    }

    /// The header of the [C interface](crate::Compiler::c_interface), if the code has one.
    pub fn c_header(&self) -> Option<&str> {
        Some(&self.0.for_c.as_ref()?.header)
    }

    /// Writes a shared library that [`Module::open`] can load with no MLIR or LLVM.
    ///
    /// A path that ends in `.a`, `.o`, `.ll` or `.s` gets an archive, an object, LLVM IR or assembly
    /// instead. Those need the [C interface](crate::Compiler::c_interface), and export nothing else.
    ///
    /// The file appears whole or not at all. It is linked by the C compiler that `CC` names, or by
    /// `cc`. For another [platform](crate::Compiler::target), and for Windows, it is linked by lld.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be written, or the linker is missing or refuses the code.
    pub fn write_library(&self, path: impl AsRef<Path>) -> Result<()> {
        if path.as_ref().extension() == Some("bc".as_ref()) {
            bail!(Compile, "LLVM bitcode cannot be written: write a `.ll` file instead");
        }
        if let Some(form) = files::form_of(path.as_ref()) {
            return files::write(self.0.for_c.as_ref(), form, path.as_ref());
        }
        linker::write_library(&self.0.object, self.0.platform, path.as_ref())
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let functions: Vec<_> = self.function_names().collect();
        f.debug_struct("Compiled")
            .field("functions", &functions)
            .field("cpu", &self.0.manifest.cpu)
            .finish_non_exhaustive()
    }
}
