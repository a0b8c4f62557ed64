//! Opens the libraries that our compiler wrote.

use std::path::Path;

use mlir_memref_format::levels::level_symbol;

use super::cpu::best_level;
use super::image::{self, Image};
use super::link::Linker;
use super::manifest::Manifest;
use crate::call::{LoadOptions, Module, find_function};
use crate::error::{Result, error};
use crate::os::{PrivateCopy, needs_only_the_system};
use crate::runtime::table::{ENTRIES_SYMBOL, FIRST_FUNCTION_ENTRY, TABLE_SYMBOL};
use crate::signature::Signature;

impl Module {
    /// The public functions of a library, each with its signature or with the reason why it cannot
    /// be called. No code is loaded, so the library may be for any platform.
    ///
    /// # Errors
    ///
    /// Fails if the file is unreadable, cut off, not ours, or of a newer format.
    pub fn signatures_in(path: impl AsRef<Path>) -> Result<Vec<(String, Result<Signature>)>> {
        let (path, bytes) = (path.as_ref(), image::read_file(path.as_ref())?);
        let Manifest { functions, .. } = Image::parse(&bytes)
            .and_then(|image| Manifest::parse(image.manifest()?))
            .map_err(|error| error.context(format_args!("cannot open {}", path.display())))?;
        let signature = |name: &String| (name.clone(), find_function(&functions, name).cloned());
        Ok(functions.iter().map(|(name, _)| signature(name)).collect())
    }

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
        unsafe { load_library(&image::read_file(path)?, options, |_| None) }
            .map_err(|error| error.context(format_args!("cannot open {}", path.display())))
    }

    /// As [`open`](Self::open), for a library's bytes, such as those of `include_bytes!`.
    /// They are copied, and need no alignment.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    ///
    /// # Safety
    ///
    /// As for [`open`](Self::open).
    pub unsafe fn open_bytes(bytes: &[u8]) -> Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { Self::open_bytes_with(bytes, &LoadOptions::new()) }
    }

    /// As [`open_bytes`](Self::open_bytes), with host functions and other options.
    ///
    /// # Errors
    ///
    /// As for [`open_with`](Self::open_with).
    ///
    /// # Safety
    ///
    /// As for [`open_with`](Self::open_with).
    pub unsafe fn open_bytes_with(bytes: &[u8], options: &LoadOptions) -> Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { load_library(bytes, options, |_| None) }
            .map_err(|error| error.context("cannot open the library"))
    }
}

/// `fallback` is as for [`Linker::new`].
pub(crate) unsafe fn load_library(
    bytes: &[u8],
    options: &LoadOptions,
    fallback: fn(&str) -> Option<*const ()>,
) -> Result<Module> {
    let image = Image::parse(bytes)?;
    let loadable = image.loadable()?;
    let levels = Manifest::parse_levels(image.manifest()?)?;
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
        if !image.has_array(name, length) {
            return Err(damaged(name));
        }
    }
    // SAFETY: the caller vouches for the code, and the arrays have the lengths of the manifest.
    unsafe {
        let mut linker = Linker::new(manifest, options, fallback)?;
        linker.check()?;
        // Levels may pack their constants differently, and the section then has each one's.
        let constants = image.constants.filter(|_| levels.len() == 1);
        constants.into_iter().try_for_each(|bytes| linker.share_constants(bytes))?;
        let open = if manifest.has_lines { PrivateCopy::open_lasting } else { PrivateCopy::open };
        let copy =
            open(&loadable, constants.unwrap_or_default(), !needs_only_the_system(&loadable))?;
        let address = |name| copy.code.address(name).ok_or_else(|| damaged(name));
        linker.finish(address(table)?, address(entries)?, copy)
    }
}
