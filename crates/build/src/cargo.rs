//! What Cargo tells a build script, and what the script tells Cargo.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use mlir_memref_format::error::{Error, Result, error};

/// Names the package whose prebuilt kernels are to be written.
pub(crate) const PREBUILD_VARIABLE: &str = "MLIR_MEMREF_PREBUILD";

/// All that a build reads from its process and prints, so that tests can stand in for Cargo.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "these are Cargo's variables")]
pub struct Cargo {
    pub package: String,
    pub version: String,
    pub root: PathBuf,
    pub out_dir: PathBuf,
    pub target: String,
    pub is_prebuilding: bool,
    pub instructions: Vec<String>,
}

impl Cargo {
    pub(crate) fn from_environment() -> Result<Self> {
        let read = |name| {
            env::var_os(name)
                .ok_or_else(|| error!(Io, "{name} is not set: call `build` from a build script"))
        };
        let text = |name| read(name).map(|value| value.to_string_lossy().into_owned());
        let package = text("CARGO_PKG_NAME")?;
        Ok(Self {
            version: text("CARGO_PKG_VERSION")?,
            root: read("CARGO_MANIFEST_DIR")?.into(),
            out_dir: read("OUT_DIR")?.into(),
            target: text("TARGET")?,
            is_prebuilding: env::var(PREBUILD_VARIABLE)
                .is_ok_and(|names| names.split(',').any(|name| name == package)),
            package,
            instructions: Vec::new(),
        })
    }

    /// A line break in `value` would start another instruction.
    pub(crate) fn tell(&mut self, key: &str, value: impl ToString) {
        let value = value.to_string().replace(['\n', '\r'], " ");
        self.instructions.push(format!("cargo::{key}={value}"));
    }

    /// Reads a file of the package, and has the script run again when it changes.
    pub(crate) fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        let bytes =
            fs::read(self.root.join(path)).map_err(|cause| Error::io("read", path, &cause))?;
        self.tell("rerun-if-changed", path.display());
        Ok(bytes)
    }

    /// The part of the version that Cargo lets a program have two of.
    pub(crate) fn series(&self) -> String {
        let numbers: Vec<_> = self.version.split(['.', '-', '+']).take(3).collect();
        let zeros = numbers.iter().take_while(|number| **number == "0").count();
        numbers[..numbers.len().min(zeros + 1)].join(".")
    }
}

/// Leaves a file that has these contents alone, so that nothing is rebuilt on its account.
pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents));
    written.map_err(|cause| Error::io("write", path, &cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_ends_at_the_first_number_that_is_not_zero() {
        let series = |version: &str| Cargo { version: version.into(), ..Cargo::default() }.series();
        assert_eq!(
            ["1.2.3", "0.2.3-rc.1", "0.0.3+x", "0.0.0"].map(series),
            ["1", "0.2", "0.0.3", "0.0.0"]
        );
    }
}
