//! Opens the libraries that our compiler wrote.

use std::path::Path;

use mlir_memref_format::levels::level_symbol;

use super::cpu::best_level;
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

    /// As [`open_with`](Self::open_with), for a library's bytes, such as those of `include_bytes!`.
    /// They are copied, and need no alignment.
    ///
    /// # Errors
    ///
    /// As for [`open_with`](Self::open_with).
    ///
    /// # Safety
    ///
    /// As for [`open_with`](Self::open_with).
    pub unsafe fn open_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { load(bytes, options) }.map_err(|error| error.context("cannot open the library"))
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
    let levels = Manifest::parse_levels(manifest)?;
    let (level, manifest) = best_level(&levels);
    let [table, entries] =
        [TABLE_SYMBOL, ENTRIES_SYMBOL].map(|symbol| level_symbol(symbol, None, level));
    let (table, entries) = (table.as_str(), entries.as_str());
    let arrays = [
        (table, manifest.table_length()),
        (entries, FIRST_FUNCTION_ENTRY + manifest.functions.len()),
    ];
    let damaged = |name| error!(Load, "it is damaged: `{name}` does not agree with the manifest");
    for (name, length) in arrays {
        if !elf.exports().any(|export| export == (name, 8 * length as u64)) {
            return Err(damaged(name));
        }
    }
    // SAFETY: the caller vouches for the code, and the arrays have the lengths of the manifest.
    unsafe {
        let mut linker = Linker::new(manifest, options, |_| None)?;
        linker.check()?;
        // Levels may pack their constants differently, and the section then has each one's.
        let constants = elf.section(CONSTANTS_SECTION).filter(|_| levels.len() == 1);
        constants.into_iter().try_for_each(|bytes| linker.share_constants(bytes))?;
        let copy =
            PrivateCopy::open(&elf, constants.unwrap_or_default(), !needs_only_the_system(&elf))?;
        let address = |name| copy.code.address(name).ok_or_else(|| damaged(name));
        linker.finish(address(table)?, address(entries)?, copy)
    }
}
