//! Keeps the loader from answering a new file's path with the old file.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, Result};

/// A name by which the loader opens the file that is now at `path`.
///
/// It compares names before files, so each new file at one path needs a new spelling of that path.
pub(crate) fn current_name(path: &Path) -> Result<PathBuf> {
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
