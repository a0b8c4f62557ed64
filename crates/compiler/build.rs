//! Tells this compiler from one of the same version that was built from other sources.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// The last two are there only in a checkout. A registry gives the one version that goes with this.
const SOURCES: [&str; 3] = ["src", "../format/src", "../ir/src"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in SOURCES.into_iter().map(Path::new).filter(|folder| folder.is_dir()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        add(folder, &mut hasher)?;
    }
    println!("cargo::rustc-env=SOURCES_HASH={:016x}", hasher.finish());
    Ok(())
}

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        (path, fs::read(path)?).hash(hasher);
    } else if path.is_dir() {
        let paths: io::Result<Vec<_>> =
            fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect();
        let mut paths = paths?;
        paths.sort();
        paths.iter().try_for_each(|path| add(path, hasher))?;
    }
    Ok(())
}
