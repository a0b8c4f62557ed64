//! Compiled code on disk, with one file for each request.
//!
//! An entry takes its name by a rename and ends with a hash, so it needs no lock and no flush: a reader
//! sees all of it, or compiles again.
#![forbid(unsafe_code)]

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime};

use mlir_memref_compiler::{Artifact, Request};
use mlir_memref_ir::digest;

use super::wire::{self, read_part, write_part};
use crate::error::{Error, Result, bail};

pub(super) const DEFAULT_LIMIT: u64 = 1 << 30;
/// Each new entry lists the folder.
const MOST_ENTRIES: usize = 4096;
/// Files with other endings are not ours to remove.
const ENTRY: &str = ".memref-cache";
const DRAFT: &str = ".memref-draft";
/// The writer of a draft this old has been killed.
const ABANDONED: Duration = Duration::from_secs(10 * 60);

pub(super) struct Cache<'a> {
    pub folder: &'a Path,
    /// In bytes.
    pub limit: u64,
}

impl Cache<'_> {
    /// Once the folder exists, nothing that goes wrong with it fails the compile.
    pub fn get_or_compile(
        &self,
        request: &Request,
        compile: impl FnOnce() -> Result<Artifact>,
    ) -> Result<Artifact> {
        if self.folder.as_os_str().is_empty() {
            bail!(Io, "the cache's folder has no name");
        }
        let Some(key) = request.fingerprint() else { return compile() };
        let path = self.folder.join(wire::hexadecimal(&key) + ENTRY);
        if let Ok(artifact) = read(&path, &key, request) {
            return Ok(artifact);
        }
        if let Err(cause) = crate::os::create_private_folder(self.folder)
            && !matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
        {
            return Err(Error::io("make the cache", self.folder, &cause));
        }
        let artifact = compile()?;
        let _ = self.write(&path, &key, &artifact);
        let _ = self.trim();
        Ok(artifact)
    }

    fn write(&self, path: &Path, key: &[u8], artifact: &Artifact) -> io::Result<()> {
        let (details, object) = (wire::encode_artifact(artifact), &artifact.object);
        let parts = [&details[..], object, &digest([key, &details, object])];
        if parts.iter().map(|part| 8 + part.len() as u64).sum::<u64>() > self.limit {
            return Ok(());
        }
        let mut draft = tempfile::Builder::new().suffix(DRAFT).tempfile_in(self.folder)?;
        parts.iter().try_for_each(|part| write_part(&mut draft, part))?;
        // The system's own stamps are too coarse to tell this from a use just before.
        draft.as_file().set_modified(SystemTime::now())?;
        Ok(draft.persist(path).map(drop)?)
    }

    /// Keeps what was used last. Removing a draft that is being written only loses that entry.
    fn trim(&self) -> io::Result<()> {
        let mut files = Vec::new();
        for entry in fs::read_dir(self.folder)?.flatten() {
            let has_ending = |ending| entry.file_name().to_string_lossy().ends_with(ending);
            let is_draft = has_ending(DRAFT);
            if let Some(Ok(metadata)) = (is_draft || has_ending(ENTRY)).then(|| entry.metadata()) {
                files.push((metadata.modified()?, metadata.len(), is_draft, entry.path()));
            }
        }
        files.sort_by_key(|file| Reverse(file.0));
        let mut total = 0;
        for (position, (used, size, is_draft, path)) in files.into_iter().enumerate() {
            let is_abandoned = is_draft && used.elapsed().is_ok_and(|age| age > ABANDONED);
            total += if is_abandoned { 0 } else { size };
            if is_abandoned || total > self.limit || position >= MOST_ENTRIES {
                // Another process may have been first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn read(path: &Path, key: &[u8], request: &Request) -> io::Result<Artifact> {
    let mut file = File::open(path)?;
    let (details, object) = (read_part(&mut file)?, read_part(&mut file)?);
    if read_part(&mut file)? != digest([key, &details, &object]) {
        return Err(ErrorKind::InvalidData.into());
    }
    // A folder that cannot be written still serves.
    let _ = file.set_modified(SystemTime::now());
    wire::decode_artifact(&details, object, request)
}
