//! Files in the temporary folder that outlive the process for a while.
#![forbid(unsafe_code)]

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Duration;

const PREFIX: &str = "mlir-memref-debug-";
const SUFFIX: &str = ".so";
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

/// A new file that only this user can read or write. Those that have had their time are removed.
pub(super) fn create() -> io::Result<(File, PathBuf)> {
    let folder = std::path::absolute(std::env::temp_dir())?;
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_ours =
            name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if is_ours && age().is_some_and(|age| age > LIFETIME) {
            // It may be another user's.
            let _ = fs::remove_file(entry.path());
        }
    }
    let path = folder.join(format!("{PREFIX}{:016x}{SUFFIX}", RandomState::new().hash_one(())));
    Ok((File::options().write(true).create_new(true).mode(0o600).open(&path)?, path))
}
