//! Opens libraries that others built.

use std::path::PathBuf;
use std::sync::Arc;

use super::adapter::ForeignCall;
use super::image::{self, Image};
use super::in_place;
use crate::call::{Callable, Callee, Declared, LoadOptions, Loaded, Module, Turn, most_similar};
use crate::error::{Error, Result, bail, error, list};
use crate::os::{PrivateCopy, SharedObject, current_name, only_computes};
use crate::signature::Signature;

/// How a function of a [`ForeignLibrary`] takes its arguments and gives its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Convention {
    /// `_mlir_ciface_NAME`, as `llvm.emit_c_interface` makes it. Results are freed with `free`.
    CInterface,
    /// The same after `sparse-assembler{direct-out=true}`. Sparse shapes must be static.
    AssemblerDirectOut,
    /// The same after `sparse-assembler{direct-out=false}`, where the caller provides the buffers of
    /// sparse results.
    AssemblerCopyOut {
        /// The most entries that any sparse level of a result can have. The kernel does not check
        /// this, so it is part of the contract.
        capacity: usize,
    },
    /// A C function `NAME` that takes each array as a bare pointer to its row-major elements, and
    /// returns at most one real scalar.
    BarePointers,
}

/// A shared library that this crate did not build, with the signatures of its functions.
///
/// ```no_run
/// use mlir_memref::{Convention, ForeignLibrary, args};
///
/// // For `void scale(float *values, int count, float factor)`.
/// let signature = "(memref<?xf32>, i32 {sizes = [[0, 0]]}, f32) -> ()".parse()?;
/// let library = ForeignLibrary::new("libscale.so").function("scale", signature, Convention::BarePointers);
/// // SAFETY: `scale` has that signature, and stays within `count` elements.
/// let module = unsafe { library.open()? };
/// module.function("scale")?.call(args![&mut [1.0f32, 2.0], 2, 0.5f32])?;
/// # Ok::<(), mlir_memref::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ForeignLibrary {
    path: PathBuf,
    functions: Vec<(String, Signature, Convention)>,
    is_concurrent: bool,
}

impl ForeignLibrary {
    /// Names the library's file. Nothing is read yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), functions: Vec::new(), is_concurrent: false }
    }

    /// Declares one of its functions. `name` has no `_mlir_ciface_` prefix.
    pub fn function(
        mut self,
        name: impl Into<String>,
        signature: Signature,
        convention: Convention,
    ) -> Self {
        self.functions.push((name.into(), signature, convention));
        self
    }

    /// Lets calls run at the same time. By default they take turns, because nothing says whether
    /// the library has mutable state.
    pub fn concurrent(mut self, is_concurrent: bool) -> Self {
        self.is_concurrent = is_concurrent;
        self
    }

    /// Loads the library and runs its constructors.
    ///
    /// Unless it only computes, it could leave a thread or a callback behind, so it is never
    /// unloaded. `docs/libraries.md` has the rule.
    ///
    /// # Errors
    ///
    /// Names a missing or damaged file, a missing dependency or symbol, or a signature that its
    /// convention cannot carry.
    ///
    /// # Safety
    ///
    /// Each signature and convention is true, and the library keeps
    /// [the contract](crate#the-contract-of-loading). No checks have been added to its code.
    pub unsafe fn open(&self) -> Result<Module> {
        // SAFETY: passed on to the caller.
        unsafe { self.open_with(&LoadOptions::new()) }
    }

    /// As [`open`](Self::open). The libraries in `options` are loaded first, so that this one can
    /// link to them.
    ///
    /// # Errors
    ///
    /// Also fails if `options` has host functions, which such a library has no way to call.
    ///
    /// # Safety
    ///
    /// As for [`open`](Self::open), and the contract covers the libraries in `options` too.
    pub unsafe fn open_with(&self, options: &LoadOptions) -> Result<Module> {
        // SAFETY: passed on to the caller.
        unsafe { self.load(&image::read_file(&self.path)?, options) }
            .map_err(|error| error.context(format_args!("cannot open {}", self.path.display())))
    }

    unsafe fn load(&self, bytes: &[u8], options: &LoadOptions) -> Result<Module> {
        if let Some(name) = options.bindings.keys().next() {
            bail!(Load, "a foreign library cannot call the host function @{name}");
        }
        if let Some(name) = options.symbols.keys().next() {
            bail!(
                Load,
                "a foreign library cannot be given the symbol `{name}`: add a library that has it"
            );
        }
        let image = Image::parse(bytes)?;
        let loadable = image.loadable()?;
        let exported: Vec<_> = image.exports().collect();
        let symbols: Vec<_> =
            self.functions.iter().map(|(name, _, convention)| symbol(name, *convention)).collect();
        if let Some(absent) = symbols.iter().find(|symbol| !exported.contains(&symbol.as_str())) {
            return Err(not_exported(absent, &exported));
        }
        // SAFETY: the caller vouches for all of these libraries.
        let dependencies = unsafe { in_place::open_all(&options.libraries, true) }?;
        let stays_loaded = !only_computes(&loadable, &dependencies);
        if loadable.must_stay_in_place() {
            // SAFETY: as above.
            let code = unsafe { SharedObject::open(&current_name(&self.path)?, false) }?
                .stay_loaded_if(stays_loaded);
            let (functions, turn) = (self.declare(&code, &exported)?, in_place::turn_of(&code));
            Ok(self.module(functions, turn, options, (code, dependencies)))
        } else {
            // SAFETY: as above.
            let copy = unsafe { PrivateCopy::open(&loadable, &[], stays_loaded) }?;
            let functions = self.declare(&copy.code, &exported)?;
            Ok(self.module(functions, Arc::default(), options, (copy, dependencies)))
        }
    }

    fn declare(&self, code: &SharedObject, exported: &[&str]) -> Result<Vec<Declared>> {
        let declare = |(name, signature, convention): &(String, Signature, Convention)| {
            let symbol = symbol(name, *convention);
            let address = code.address(&symbol).ok_or_else(|| not_exported(&symbol, exported))?;
            let call = ForeignCall::new(address, signature, *convention)
                .map_err(|error| error.context(format_args!("@{name}")))?;
            let callable =
                Callable::new(name, signature.clone(), Callee::Foreign(Arc::new(call)), []);
            Ok((name.clone(), Ok(callable)))
        };
        self.functions.iter().map(declare).collect()
    }

    fn module(
        &self,
        functions: Vec<Declared>,
        turn: Arc<Turn>,
        options: &LoadOptions,
        code: impl Send + Sync + 'static,
    ) -> Module {
        Module::new(Loaded {
            functions,
            turn: (!self.is_concurrent).then_some(turn),
            allow_copies: options.allow_copies,
            globals: Vec::new(),
            destructors: None,
            instance: Arc::default(),
            _code: Box::new(code),
        })
    }
}

fn symbol(name: &str, convention: Convention) -> String {
    if convention == Convention::BarePointers {
        name.into()
    } else {
        format!("_mlir_ciface_{name}")
    }
}

fn not_exported(symbol: &str, exported: &[&str]) -> Error {
    let similar =
        most_similar(symbol.trim_start_matches("_mlir_ciface_"), exported.iter().copied());
    error!(
        Load,
        "it does not export `{symbol}`; the most similar names that it exports are: {}",
        list(similar)
    )
}
