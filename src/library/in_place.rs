//! Opens libraries where they lie, so that the whole process shares each.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::elf::{self, Elf};
use super::shared_object::SharedObject;
use super::unloading::only_computes;
use crate::call::Turn;
use crate::error::{Error, Result};

/// Opens the libraries of a `LoadOptions`, each of which is a path or a name to search for.
///
/// # Safety
///
/// As for [`SharedObject::open`].
pub(super) unsafe fn open_all(paths: &[PathBuf], is_global: bool) -> Result<Vec<SharedObject>> {
    let mut libraries = Vec::new();
    for path in paths {
        let is_path = path.as_os_str().as_bytes().contains(&b'/');
        let (name, stays_loaded) = match is_path.then(|| elf::read_file(path)) {
            Some(Ok(bytes)) => {
                let elf = Elf::parse(&bytes).map_err(|error| error.context(path.display()))?;
                (current_name(path)?, !only_computes(&elf, &libraries))
            }
            // The loader finds it, or says what is wrong.
            _ => (path.clone(), true),
        };
        // SAFETY: passed on to the caller.
        libraries
            .push(unsafe { SharedObject::open(&name, is_global) }?.stay_loaded_if(stays_loaded));
    }
    Ok(libraries)
}

/// A name by which the loader opens the file that is now at `path`.
///
/// It compares names before files, so each new file at one path needs a new spelling of that path.
pub(super) fn current_name(path: &Path) -> Result<PathBuf> {
    type Files = Vec<(u64, u64)>;
    static SEEN: Mutex<BTreeMap<PathBuf, Files>> = Mutex::new(BTreeMap::new());
    let failed = |cause| Error::io("find", path, &cause);
    let path = std::path::absolute(path).map_err(failed)?;
    let file = path.metadata().map(|file| (file.dev(), file.ino())).map_err(failed)?;

    let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let files = seen.entry(path.clone()).or_default();
    let version = files.iter().position(|&other| other == file).unwrap_or_else(|| {
        files.push(file);
        files.len() - 1
    });
    if version == 0 {
        return Ok(path);
    }
    // The version's binary digits, as steps that lead nowhere.
    let mut name = path.with_file_name("").into_os_string();
    name.push(format!("{version:b}").replace('1', "./").replace('0', "/"));
    name.push(path.file_name().unwrap_or_default());
    Ok(name.into())
}

/// The one turn of all the modules that have this library's globals.
pub(super) fn turn_of(library: &SharedObject) -> Arc<Turn> {
    static TURNS: Mutex<BTreeMap<usize, Weak<Turn>>> = Mutex::new(BTreeMap::new());
    let mut turns = TURNS.lock().unwrap_or_else(PoisonError::into_inner);
    turns.retain(|_, turn| turn.strong_count() > 0);
    let turn = turns.get(&library.identity()).and_then(Weak::upgrade).unwrap_or_default();
    turns.insert(library.identity(), Arc::downgrade(&turn));
    turn
}
