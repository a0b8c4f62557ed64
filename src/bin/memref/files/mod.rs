//! The file formats of inputs and results.

mod entries;
pub mod matrix_market;
pub mod npy;
mod npy_header;
pub mod npz;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use entries::Conventions;
pub use entries::Entries;

use crate::Result;

/// Writes named files into `folder`. None takes its name until all have been written whole.
pub fn write_all(
    folder: &Path,
    files: impl Iterator<Item = Result<(String, Vec<u8>)>>,
) -> Result<()> {
    let failed =
        |path: &Path, cause: std::io::Error| format!("cannot write {}: {cause}", path.display());
    fs::create_dir_all(folder).map_err(|cause| failed(folder, cause))?;
    let mut written = Vec::new();
    for file in files {
        let (name, bytes) = file?;
        let path = folder.join(name);
        if path.is_dir() {
            return Err(failed(&path, std::io::ErrorKind::IsADirectory.into()).into());
        }
        let draft = crate::os::draft_in(folder);
        let draft =
            draft.and_then(|mut draft| draft.write_all(&bytes).map(|()| draft.into_temp_path()));
        written.push((draft.map_err(|cause| failed(&path, cause))?, path));
    }
    Ok(written.into_iter().try_for_each(|(draft, path)| {
        draft.persist(&path).map_err(|cause| failed(&path, cause.error))
    })?)
}

/// Either may be yet to be written.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let resolve = |path: &Path| -> Option<PathBuf> {
        let in_folder = || {
            let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
            Some(folder.join(path.file_name()?))
        };
        path.canonicalize().ok().or_else(in_folder)
    };
    resolve(a).is_some_and(|a| resolve(b) == Some(a))
}
