//! Opens libraries where they lie, so that the whole process shares each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::image::{self, Image};
use crate::call::Turn;
use crate::error::Result;
use crate::os::{SharedObject, current_name, only_computes};

/// Opens the libraries of a `LoadOptions`, each of which is a path or a name to search for.
///
/// # Safety
///
/// As for [`SharedObject::open`].
pub(super) unsafe fn open_all(paths: &[PathBuf], is_global: bool) -> Result<Vec<SharedObject>> {
    let mut libraries = Vec::new();
    for path in paths {
        let is_path = path.components().count() > 1;
        let (name, stays_loaded) = match is_path.then(|| image::read_file(path)) {
            Some(Ok(bytes)) => {
                let loadable = Image::parse(&bytes).and_then(|image| image.loadable());
                let loadable = loadable.map_err(|error| error.context(path.display()))?;
                (current_name(path)?, !only_computes(&loadable, &libraries))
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

/// The one turn of all the modules that have this library's globals.
pub(super) fn turn_of(library: &SharedObject) -> Arc<Turn> {
    static TURNS: Mutex<BTreeMap<usize, Weak<Turn>>> = Mutex::new(BTreeMap::new());
    let mut turns = TURNS.lock().unwrap_or_else(PoisonError::into_inner);
    turns.retain(|_, turn| turn.strong_count() > 0);
    let turn = turns.get(&library.identity()).and_then(Weak::upgrade).unwrap_or_default();
    turns.insert(library.identity(), Arc::downgrade(&turn));
    turn
}
