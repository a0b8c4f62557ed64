//! Choices that are made when code is loaded.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use mlir_memref_format::manifest::{Global, Import, Manifest, Origin};

use super::host::Binding;
use super::{HostParams, HostResults, Value};
use crate::error::{BoxError, Result, bail};

/// Host functions, shared libraries and other choices for loading a [`Module`](crate::Module).
///
/// ```
/// use mlir_memref::{In, LoadOptions};
/// use ndarray::Ix1;
///
/// // For `func.func private @scaled_sum(memref<?xf32>, f32) -> f32`.
/// let options = LoadOptions::new()
///     .bind::<(In<f32, Ix1>, f32), f32>("scaled_sum", |(values, scale)| Ok(values.sum() * scale))
///     .allow_copies(false);
/// ```
#[derive(Clone)]
#[must_use]
pub struct LoadOptions {
    pub(crate) bindings: BTreeMap<String, Binding>,
    /// The addresses of native functions and globals.
    pub(crate) symbols: BTreeMap<String, usize>,
    pub(crate) libraries: Vec<PathBuf>,
    pub(crate) weights: BTreeMap<String, Arc<Value>>,
    /// Safetensors files.
    pub(crate) weight_files: Vec<PathBuf>,
    pub(crate) allow_copies: bool,
    pub(crate) threads: Option<usize>,
    pub(crate) is_strict: bool,
}

/// MLIR writes an `@` before a name.
fn bare(name: impl Into<String>) -> String {
    let name = name.into();
    name.strip_prefix('@').unwrap_or(&name).into()
}

impl LoadOptions {
    /// No host functions and no libraries, with copies allowed.
    pub fn new() -> Self {
        Self {
            bindings: BTreeMap::new(),
            symbols: BTreeMap::new(),
            libraries: Vec::new(),
            weights: BTreeMap::new(),
            weight_files: Vec::new(),
            allow_copies: true,
            threads: None,
            is_strict: false,
        }
    }

    /// Makes `closure` the body of the function that the module declares as `name`, with or without
    /// its `@`.
    ///
    /// `P` and `R` are checked against the declaration at load. The closure may be called from
    /// several threads, and may call kernels. Its error or its panic fails the kernel's call with
    /// [`ErrorKind::Host`](crate::ErrorKind::Host). A name that the module never calls is ignored,
    /// so one set of options can serve many modules, unless they are [`strict`](Self::strict).
    pub fn bind<P: HostParams, R: HostResults>(
        mut self,
        name: impl Into<String>,
        closure: impl Fn(P::Views<'_>) -> Result<R, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.bindings.insert(bare(name), Binding::new::<P, R>(closure));
        self
    }

    /// Gives the address of a native function or global that the module declares, as melior's
    /// `register_symbol` does. With `llvm.emit_c_interface`, a function's name is `_mlir_ciface_NAME`.
    ///
    /// The contract of loading covers it: it must match its declaration, and outlive the module.
    pub fn symbol(mut self, name: impl Into<String>, address: *const ()) -> Self {
        self.symbols.insert(bare(name), address.expose_provenance());
        self
    }

    /// Whether a host function, a symbol or a weight that the module has no use for is an error, as
    /// a misspelt name should be. By default it is ignored.
    pub fn strict(mut self, is_strict: bool) -> Self {
        self.is_strict = is_strict;
        self
    }

    pub(crate) fn address(&self, symbol: &str) -> Option<*const ()> {
        self.symbols.get(symbol).map(|&address| std::ptr::with_exposed_provenance(address))
    }

    /// Adds a shared library in which to look for the functions that the module declares.
    pub fn library(mut self, path: impl Into<PathBuf>) -> Self {
        self.libraries.push(path.into());
        self
    }

    /// Gives the value of a global that the module declares without one: a `memref.global` with no
    /// initial value, or an `ml_program.global` that is `#ml_program.extern`.
    ///
    /// Every module that is loaded with these options, or with a clone of them, shares a row-major array
    /// with no copy, unless it may write to it. A name that the module does not declare is ignored.
    pub fn weight(mut self, name: impl Into<String>, array: impl Into<Value>) -> Self {
        self.weights.insert(bare(name), Arc::new(array.into()));
        self
    }

    /// Adds a safetensors file in which to look for such globals, by name, after those given to
    /// [`weight`](Self::weight). It is mapped into memory, so the contract of loading requires that
    /// nothing changes it while the module is loaded.
    #[cfg(feature = "safetensors")]
    pub fn safetensors(mut self, path: impl Into<PathBuf>) -> Self {
        self.weight_files.push(path.into());
        self
    }

    /// Whether an argument whose layout does not fit its parameter, or a result that could not be
    /// computed in its output, is copied (the default), or is refused with [`ErrorKind::CopyNeeded`](crate::ErrorKind::CopyNeeded).
    pub fn allow_copies(mut self, allow: bool) -> Self {
        self.allow_copies = allow;
        self
    }

    /// Runs parallel loops on this many threads, in place of the number that the code was compiled
    /// for. Code that was compiled for one thread has no parallel loops.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// What verified code needs of its options, to be loaded with no `unsafe`.
    pub(crate) fn refuse_native_code(&self, manifest: &Manifest) -> Result<()> {
        if let Some(library) = self.libraries.first() {
            bail!(Unverified, "{} is native code, which is not verified", library.display());
        }
        if let Some(name) = self.symbols.keys().next() {
            bail!(Unverified, "the symbol `{name}` is native code, which is not verified");
        }
        #[cfg(feature = "safetensors")]
        if let Some(file) = self.weight_files.first() {
            bail!(
                Unverified,
                "{} would be mapped, and could change while in use: give its arrays as weights",
                file.display()
            );
        }
        // It would be looked for among the program's symbols.
        let is_unbound = |global: &&Global| {
            global.origin == Origin::Extern && !self.weights.contains_key(&global.name)
        };
        if let Some(Global { name, ty, .. }) = manifest.globals.iter().find(is_unbound) {
            bail!(
                Load,
                "no weight was given for @{name} ({ty}): give an array to `LoadOptions::weight`"
            );
        }
        let is_native =
            |import: &&Import| !import.is_known() && !self.bindings.contains_key(&import.name);
        if let Some(Import { name, .. }) = manifest.imports.iter().find(is_native) {
            bail!(
                Unverified,
                "@{name} would be native code, which is not verified: bind a host function to it"
            );
        }
        Ok(())
    }
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for LoadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoadOptions")
            .field("bindings", &self.bindings.keys())
            .field("symbols", &self.symbols.keys())
            .field("libraries", &self.libraries)
            .field("weights", &self.weights.keys())
            .field("weight_files", &self.weight_files)
            .field("allow_copies", &self.allow_copies)
            .field("threads", &self.threads)
            .field("strict", &self.is_strict)
            .finish()
    }
}
