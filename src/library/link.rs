//! Connects our generated code to the runtime, whether it is in a library or fresh from the JIT.

use std::sync::{Arc, Mutex};

use super::manifest::{Manifest, Origin, State};
use super::weights::{self, Weight};
use super::{cpu, in_place};
use crate::call::{Callable, Callee, GlobalArray, LoadOptions, Loaded, Module};
use crate::error::{Error, Result, bail, error, list};
use crate::os::{ARITHMETIC, SharedObject};
use crate::runtime::table::{self, FIRST_FUNCTION_ENTRY, TableSlot};
use crate::runtime::{Constant, Entry, Instance, helpers};

/// Finds a function, given the libraries in the options.
type Search = Box<dyn Fn(&[SharedObject], &str) -> Option<*const ()>>;

/// Finds the symbols that a module needs, and then makes the module.
pub(crate) struct Linker<'a> {
    manifest: &'a Manifest,
    options: &'a LoadOptions,
    libraries: Vec<SharedObject>,
    search: Search,
    instance: Instance,
    imports: Vec<*const ()>,
    /// For each global in the manifest, its value if that is bound at load.
    weights: Vec<Option<Weight>>,
    constants: Option<Arc<Constant>>,
    missing: Vec<String>,
    /// Those of the options' symbols that the code has asked for.
    given: Vec<String>,
    /// OpenMP keeps the addresses of thread-private globals, and writes to them at exit.
    has_thread_private: bool,
}

impl<'a> Linker<'a> {
    /// Checks that the code can run here, and resolves its imports. `fallback` is where to look once
    /// all else has failed.
    ///
    /// # Safety
    ///
    /// The libraries in `options` are sound to open.
    pub unsafe fn new(
        manifest: &'a Manifest,
        options: &'a LoadOptions,
        fallback: fn(&str) -> Option<*const ()>,
    ) -> Result<Self> {
        check_machine(manifest)?;
        // SAFETY: passed on to the caller.
        let libraries = unsafe { in_place::open_all(&options.libraries, false) }?;
        // A C library may define one too, but a weight called `gamma` is not libm's function.
        let symbol = |name: &str| {
            let mut addresses = libraries.iter().map(|library| library.address(name));
            let found = addresses
                .find_map(|address| address)
                .or_else(|| SharedObject::global_address(name));
            let is_own = ARITHMETIC.iter().all(|library| library.address(name).is_none());
            options.address(name).or(found.filter(|_| is_own))
        };
        // SAFETY: passed on to the caller.
        let weights = unsafe { weights::bind(&manifest.globals, options, symbol)? };
        let search = move |libraries: &[SharedObject], symbol: &str| {
            let find_in = |libraries: &[SharedObject]| {
                libraries.iter().find_map(|library| library.address(symbol))
            };
            find_in(libraries)
                .or_else(|| helpers::find(symbol))
                .or_else(|| find_in(&ARITHMETIC))
                .or_else(|| SharedObject::global_address(symbol))
                .or_else(|| fallback(symbol))
        };
        Self::with(manifest, options, libraries, weights, Box::new(search))
    }

    /// As [`new`](Self::new), with no use of the system's loader, which the program is then spared.
    pub fn closed(
        manifest: &'a Manifest,
        options: &'a LoadOptions,
        helpers: fn(&str) -> Option<*const ()>,
    ) -> Result<Self> {
        check_machine(manifest)?;
        options.refuse_native_code(manifest)?;
        // SAFETY: the options name no file.
        let weights = unsafe { weights::bind(&manifest.globals, options, |_| None)? };
        Self::with(manifest, options, Vec::new(), weights, Box::new(move |_, name| helpers(name)))
    }

    fn with(
        manifest: &'a Manifest,
        options: &'a LoadOptions,
        libraries: Vec<SharedObject>,
        weights: Vec<Option<Weight>>,
        search: Search,
    ) -> Result<Self> {
        let mut linker = Self {
            manifest,
            options,
            libraries,
            search,
            instance: Instance {
                ringing: manifest.is_stoppable.then(Arc::default),
                sites: manifest.sites.clone(),
                ..Instance::default()
            },
            imports: Vec::new(),
            weights,
            constants: None,
            missing: Vec::new(),
            given: Vec::new(),
            has_thread_private: false,
        };
        for import in &manifest.imports {
            let name = &import.name;
            let host = options.bindings.get(name).map(|binding| match &import.signature {
                Some(signature) => binding.matched_with(name, signature),
                None => Err(error!(
                    Mismatch,
                    "host functions take scalars and dense arrays, and return scalars and ranked, row-major arrays"
                )),
            });
            let host = host
                .transpose()
                .map_err(|error| error.context(format_args!("host function @{name}")))?;
            let address =
                if host.is_some() { std::ptr::null() } else { linker.resolve(&import.symbol) };
            linker.instance.hosts.push(host);
            linker.imports.push(address);
        }
        Ok(linker)
    }

    /// A symbol's address. If it has none, this is null and [`check`](Self::check) will name it.
    pub fn resolve(&mut self, symbol: &str) -> *const () {
        self.has_thread_private |= symbol.starts_with("__kmpc_threadprivate");
        let given = self.options.address(symbol).inspect(|_| self.given.push(symbol.into()));
        let found = given.or_else(|| (self.search)(&self.libraries, symbol));
        found.filter(|address| !address.is_null()).unwrap_or_else(|| {
            self.missing.push(symbol.into());
            std::ptr::null()
        })
    }

    /// Gives the code a copy of its large constants that other modules share. Its own are then unused.
    pub fn share_constants(&mut self, bytes: &[u8]) -> Result<()> {
        self.constants = Some(Constant::shared_copy(bytes)?);
        Ok(())
    }

    pub fn check(&self) -> Result<()> {
        if self.missing.is_empty() { Ok(()) } else { Err(missing_symbols(&self.missing)) }
    }

    fn refuse_unused_options(&self) -> Result<()> {
        let (options, manifest) = (self.options, self.manifest);
        let is_called = |name: &&String| manifest.imports.iter().any(|own| own.name == **name);
        let is_weight = |name: &&String| {
            manifest.globals.iter().any(|own| own.name == **name && own.origin != Origin::Defined)
        };
        let is_given = |name: &&String| self.given.contains(name) || is_weight(name);
        if let Some(name) = options.bindings.keys().find(|name| !is_called(name)) {
            let called = list(manifest.imports.iter().map(|own| format!("@{}", own.name)));
            bail!(
                Load,
                "@{name} is bound, but the declared functions that the module calls are: [{called}]"
            );
        } else if let Some(name) = options.symbols.keys().find(|name| !is_given(name)) {
            bail!(Load, "the symbol `{name}` is given, but the module has no use for it");
        } else if let Some(name) = options.weights.keys().find(|name| !is_weight(name)) {
            bail!(
                Load,
                "the weight @{name} is given, but the module has no global of that name without a value"
            );
        }
        Ok(())
    }

    /// Fills the code's table, and runs its constructors.
    ///
    /// # Safety
    ///
    /// [`check`](Self::check) has passed. `table` and `entries` are those of the code that the
    /// manifest describes, which `code` keeps mapped, and which keeps the contract of loading.
    pub unsafe fn finish(
        mut self,
        table: *const (),
        entries: *const (),
        code: impl Send + Sync + 'static,
    ) -> Result<Module> {
        if self.options.is_strict {
            self.refuse_unused_options()?;
        }
        let (manifest, code) = (self.manifest, Arc::new(code));
        if self.has_thread_private {
            std::mem::forget(code.clone());
        }
        self.instance.shared = (manifest.state == State::Memory).then(Mutex::default);
        if manifest.threads > 1 {
            self.instance.start_threads(self.options.threads.unwrap_or(manifest.threads))?;
        }
        let instance = Arc::new(self.instance);
        // SAFETY: the table has the manifest's length, and no code reads it yet.
        let slots = unsafe {
            std::slice::from_raw_parts_mut(
                table.cast::<*const ()>().cast_mut(),
                manifest.table_length(),
            )
        };
        table::fill(slots, &instance);
        if let Some(constants) = &self.constants {
            slots[TableSlot::Constants as usize] = constants.start();
        }
        let (imports, addresses) =
            slots[TableSlot::FirstImport as usize..].split_at_mut(self.imports.len());
        imports.copy_from_slice(&self.imports);
        let mut globals = Vec::new();
        for ((global, weight), address) in manifest.globals.iter().zip(&self.weights).zip(addresses)
        {
            *address = weight.as_ref().map_or(*address, Weight::address);
            globals.push(GlobalArray::new(global, *address));
        }
        // SAFETY: there is an entry for each function.
        let entry = |index| unsafe { entries.cast::<Entry>().add(index).read() };
        instance
            // SAFETY: the table is filled, and this entry reads no frame.
            .run(None, || unsafe { entry(0)(std::ptr::null_mut()) }, |outcome, _| outcome)
            .map_err(|error| error.context("in a constructor"))?;

        let functions = manifest.functions.iter().enumerate().map(|(index, (name, signature))| {
            let first = manifest.shapes.partition_point(|shape| shape.function < index);
            let shapes =
                manifest.shapes[first..].iter().take_while(|shape| shape.function == index);
            let callee = Callee::Entry(entry(FIRST_FUNCTION_ENTRY + index));
            let callable = |signature| Callable::new(name, signature, callee, shapes);
            (name.clone(), signature.clone().map(callable))
        });
        Ok(Module::new(Loaded {
            functions: functions.collect(),
            globals,
            turn: (manifest.state != State::None).then(Arc::default),
            allow_copies: self.options.allow_copies,
            destructors: Some(entry(1)),
            instance,
            _code: Box::new((code, self.libraries, self.weights, self.constants)),
        }))
    }
}

pub(crate) fn check_machine(manifest: &Manifest) -> Result<()> {
    if manifest.target != cpu::target() {
        bail!(
            Load,
            "the code was built for {}, and this machine is {}",
            manifest.target,
            cpu::target()
        );
    }
    cpu::check_host(&manifest.cpu, &manifest.features)
}

pub(crate) fn missing_symbols(names: &[String]) -> Error {
    error!(
        Load,
        "nothing defines {}: bind a host function, or add a shared library",
        list(names.iter().map(|name| format!("`{name}`")))
    )
}
