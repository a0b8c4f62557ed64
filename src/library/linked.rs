//! Code that a build script linked into the program, for the bindings that `mlir-memref-build` writes.
//!
//! Bindings from any release of that crate must compile against the hidden items here.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::cpu::best_level;
use super::link::Linker;
use super::manifest::Manifest;
use crate::call::{LoadOptions, Module, Params, Results, Turn, TypedFunction};
use crate::error::{Error, Result, bail, error};
use crate::runtime::helpers;

/// Declares the Rust module that `mlir_memref_build::Kernels` made under this name.
///
/// | item | what it is |
/// |---|---|
/// | `NAME::f(..)` | Calls `@f`. The first call of any function loads the code. |
/// | `NAME::typed::f()` | The [`TypedFunction`] that it calls |
/// | `NAME::donating::f()` | The same, with each donor [given up](crate::donate), if `@f` has any |
/// | `NAME::module::load()` | The [`Module`] |
/// | `NAME::module::load_with(&options)` | Loads it with [`LoadOptions`], before any other use |
/// | `NAME::module::cpu()` | The CPU level that this machine runs |
///
/// `docs/shipping.md` shows a whole crate.
#[macro_export]
macro_rules! include_kernels {
    ($name:literal) => {
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "`include_kernels!` needs a build script that calls `mlir_memref_build::Kernels::build`"
            ),
            "/kernels/",
            $name,
            ".rs"
        ));
    };
}

/// The contents of `NAME::module`. It is a macro so that the `unsafe` is this crate's, and not the
/// user's. Only generated code may invoke it, with what [`Linked::new`] asks for.
#[doc(hidden)]
#[macro_export]
macro_rules! __linked_module {
    ($archive:literal, $manifests:literal, $uses_helpers:literal, $(($table:ident, $entries:ident)),+) => {
        #[link(name = $archive, kind = "static")]
        unsafe extern "C" {
            $(static mut $table: [usize; 0]; static $entries: [usize; 0];)+
        }

        // SAFETY: the build script made the archive and the manifests together. It refuses a module
        // that is neither verified nor vouched for.
        static CODE: $crate::__bindings::Linked = unsafe { $crate::__bindings::Linked::new($manifests, ARRAYS, $uses_helpers) };
        const ARRAYS: &[(*mut usize, *const ())] =
            &[$((&raw mut $table as *mut usize, &raw const $entries as *const ())),+];

        /// The loaded code. If nothing has loaded it yet, this does, with the default options.
        ///
        /// # Errors
        ///
        /// Fails if the CPU is too old, a host function is missing, or a constructor fails.
        pub fn load() -> $crate::Result<&'static $crate::Module> {
            CODE.load(::core::option::Option::None)
        }

        /// Loads the code with host functions and other options, which then hold for every call.
        ///
        /// # Errors
        ///
        /// Also fails if the code is loaded already, or the options name a shared library.
        pub fn load_with(options: &$crate::LoadOptions) -> $crate::Result<&'static $crate::Module> {
            CODE.load(::core::option::Option::Some(options))
        }

        /// The CPU level that is chosen on this machine.
        ///
        /// # Errors
        ///
        /// Fails if the CPU is too old for every level.
        pub fn cpu() -> $crate::Result<::std::string::String> {
            CODE.cpu()
        }
    };
}

/// A module in the program's own image.
#[derive(Debug)]
pub struct Linked {
    manifests: &'static str,
    /// Each level's table and entries.
    arrays: &'static [(*mut usize, *const ())],
    helpers: fn(&str) -> Option<*const ()>,
}

// SAFETY: only the one load that claims a table writes to it.
unsafe impl Sync for Linked {}

/// What is known of one piece of code, however many times its bindings are included.
#[derive(Default)]
struct Loading {
    turn: Turn,
    /// Constructors run once, so their failure is final.
    outcome: OnceLock<Result<Module>>,
}

impl Linked {
    /// A program whose modules use none of the runtime's helpers is smaller without them.
    ///
    /// # Safety
    ///
    /// `arrays` has the table and the entries of each of the manifests, and that code keeps the
    /// contract of loading.
    pub const unsafe fn new(
        manifests: &'static str,
        arrays: &'static [(*mut usize, *const ())],
        uses_helpers: bool,
    ) -> Self {
        Self { manifests, arrays, helpers: if uses_helpers { helpers::find } else { |_| None } }
    }

    /// See `cpu` in the macro.
    pub fn cpu(&self) -> Result<String> {
        let levels = Manifest::parse_levels(self.manifests.as_bytes())?;
        let (_, manifest) = best_level(&levels);
        super::cpu::check_host(&manifest.cpu, &manifest.features).map(|()| manifest.cpu.clone())
    }

    /// See `load` and `load_with` in the macro.
    pub fn load(&self, options: Option<&LoadOptions>) -> Result<&'static Module> {
        let loading = self.loading();
        let _turn = loading.turn.take()?;
        let outcome = match (loading.outcome.get(), options) {
            (Some(Ok(_)), Some(_)) => bail!(
                Load,
                "the kernels are loaded already: call `load_with` once, before any other use of them"
            ),
            (Some(outcome), _) => outcome,
            (None, _) => {
                let outcome = self.start(options.unwrap_or(&LoadOptions::new()))?;
                loading.outcome.get_or_init(|| outcome)
            }
        };
        outcome.as_ref().map_err(Error::duplicate)
    }

    fn loading(&self) -> &'static Loading {
        static BY_TABLE: Mutex<BTreeMap<usize, &Loading>> = Mutex::new(BTreeMap::new());
        let mut by_table = BY_TABLE.lock().unwrap_or_else(PoisonError::into_inner);
        by_table.entry(self.arrays[0].0.addr()).or_insert_with(|| Box::leak(Box::default()))
    }

    /// After the outer error, other options may still succeed.
    fn start(&self, options: &LoadOptions) -> Result<Result<Module>> {
        let levels = Manifest::parse_levels(self.manifests.as_bytes())?;
        let (level, manifest) = best_level(&levels);
        let linker = Linker::closed(manifest, options, self.helpers)?;
        linker.check()?;
        let (table, entries) = self.arrays[level];
        // SAFETY: whoever made `self` vouched for the code, which is never unmapped. Nothing else
        // uses a table whose first slot is still empty.
        unsafe {
            AtomicUsize::from_ptr(table)
                .compare_exchange(0, 1, Ordering::AcqRel, Ordering::Acquire)
                .map_err(|_| {
                    error!(Load, "another copy of mlir-memref has loaded these kernels")
                })?;
            Ok(linker.finish(table.cast(), entries, ()))
        }
    }
}

/// A function of linked code, looked up at its first use.
#[derive(Debug)]
pub struct Bound<P, R>(OnceLock<TypedFunction<P, R>>);

impl<P: Params, R: Results> Bound<P, R> {
    /// One that has not been looked up.
    #[allow(clippy::new_without_default, reason = "it is only ever a static")]
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// The function `name` of the module that `load` gives.
    #[inline(always)]
    pub fn get(
        &self,
        name: &str,
        load: fn() -> Result<&'static Module>,
    ) -> Result<&TypedFunction<P, R>> {
        self.0.get().map_or_else(|| self.look_up(name, load), Ok)
    }

    #[cold]
    #[inline(never)]
    fn look_up(
        &self,
        name: &str,
        load: fn() -> Result<&'static Module>,
    ) -> Result<&TypedFunction<P, R>> {
        let function = load()?.function(name)?.typed()?;
        Ok(self.0.get_or_init(|| function))
    }
}
