//! Opens the libraries that our compiler wrote.

use std::path::Path;

use super::elf::{self, Elf};
use super::link::Linker;
use super::manifest::Manifest;
use super::private_copy::PrivateCopy;
use super::unloading::needs_only_the_system;
use crate::call::{LoadOptions, Module};
use crate::error::{Result, bail, error};
use crate::runtime::table::{
    CONSTANTS_SECTION, ENTRIES_SYMBOL, FIRST_FUNCTION_ENTRY, TABLE_SYMBOL,
};

impl Module {
    /// Opens a library that `Compiled::write_library` or `memref build` wrote. It needs no MLIR or
    /// LLVM.
    ///
    /// Each call loads a private copy, with globals of its own, of the file as it is now.
    ///
    /// # Errors
    ///
    /// Fails, before any of the library's code runs, if the file is unreadable, cut off, not ours,
    /// of a newer format or for another CPU, or if it calls a function that nothing defines.
    ///
    /// # Safety
    ///
    /// The library is machine code that will run in this process: it must come from a module that
    /// keeps [the contract](crate#the-contract-of-loading), and must not have been tampered with.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { Self::open_with(path, &LoadOptions::new()) }
    }

    /// As [`open`](Self::open), with host functions and other options.
    ///
    /// # Errors
    ///
    /// Also fails if a host function does not match its declaration.
    ///
    /// # Safety
    ///
    /// As for [`open`](Self::open), and the contract covers the libraries in `options` too.
    pub unsafe fn open_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        let path = path.as_ref();
        // SAFETY: passed on to the caller.
        unsafe { load(&elf::read_file(path)?, options) }
            .map_err(|error| error.context(format_args!("cannot open {}", path.display())))
    }
}

unsafe fn load(bytes: &[u8], options: &LoadOptions) -> Result<Module> {
    let elf = Elf::parse(bytes)?;
    let Some(manifest) = elf.section(mlir_memref_format::target::System::Linux.manifest_section())
    else {
        bail!(
            Load,
            "it has no manifest, so mlir-memref did not build it: open it as a foreign library, with a signature"
        );
    };
    let manifest = Manifest::parse(manifest)?;
    let arrays = [
        (TABLE_SYMBOL, manifest.table_length()),
        (ENTRIES_SYMBOL, FIRST_FUNCTION_ENTRY + manifest.functions.len()),
    ];
    let damaged = |name| error!(Load, "it is damaged: `{name}` does not agree with the manifest");
    for (name, length) in arrays {
        if !elf.exports().any(|export| export == (name, 8 * length as u64)) {
            return Err(damaged(name));
        }
    }
    // SAFETY: the caller vouches for the code, and the arrays have the lengths of the manifest.
    unsafe {
        let mut linker = Linker::new(&manifest, options, |_| None)?;
        linker.check()?;
        let constants = elf.section(CONSTANTS_SECTION);
        constants.into_iter().try_for_each(|bytes| linker.share_constants(bytes))?;
        let copy =
            PrivateCopy::open(&elf, constants.unwrap_or_default(), !needs_only_the_system(&elf))?;
        let address = |name| copy.code.address(name).ok_or_else(|| damaged(name));
        linker.finish(address(TABLE_SYMBOL)?, address(ENTRIES_SYMBOL)?, copy)
    }
}
