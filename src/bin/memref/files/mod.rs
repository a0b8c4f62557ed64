//! The file formats of inputs and results.

pub mod matrix_market;
pub mod npy;
pub mod npz;

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::Result;

/// A sparse file's entries, in any order and perhaps repeated.
pub struct Entries<T> {
    pub shape: Vec<usize>,
    /// Each entry's coordinates, one entry after another.
    coordinates: Vec<usize>,
    values: Vec<T>,
}

impl<T: Copy> Entries<T> {
    fn new(shape: Vec<usize>) -> Self {
        Self { shape, coordinates: Vec::new(), values: Vec::new() }
    }

    fn push(&mut self, index: impl IntoIterator<Item = usize>, value: T) {
        self.coordinates.extend(index);
        self.values.push(value);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[usize], T)> {
        self.coordinates.chunks(self.shape.len().max(1)).zip(self.values.iter().copied())
    }

    /// Makes a vector of a matrix with one row or column, which is how these formats hold one.
    pub fn flatten_vector(&mut self) {
        let unit = (0..2).find(|&axis| {
            self.shape.len() == 2
                && self.shape[axis] == 1
                && self.iter().all(|(index, _)| index[axis] == 0)
        });
        if let Some(unit) = unit {
            self.coordinates = self.iter().map(|(index, _)| index[1 - unit]).collect();
            self.shape.remove(unit);
        }
    }
}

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
        let draft =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
        let draft =
            draft.and_then(|mut draft| draft.write_all(&bytes).map(|()| draft.into_temp_path()));
        written.push((draft.map_err(|cause| failed(&path, cause))?, path));
    }
    Ok(written.into_iter().try_for_each(|(draft, path)| {
        draft.persist(&path).map_err(|cause| failed(&path, cause.error))
    })?)
}
