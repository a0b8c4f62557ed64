//! Links an object file into a shared library, with the system's C compiler.
#![forbid(unsafe_code)]

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use super::object::{needs_openmp, runtime_library, undefined_symbols};
use crate::error::{Error, Result, bail, error};

pub(super) fn write_library(object: &[u8], path: &Path) -> Result<()> {
    let failed = |cause: std::io::Error| Error::io("write", path, &cause);
    // Beside the target, so that the last step is a rename within one file system.
    let folder = std::path::absolute(path)
        .map_err(failed)?
        .parent()
        .map(Path::to_path_buf)
        .unwrap_or_default();
    let scratch =
        tempfile::Builder::new().prefix(".mlir-memref").tempdir_in(folder).map_err(failed)?;
    let (input, output) = (scratch.path().join("kernels.o"), scratch.path().join("kernels.so"));
    fs::write(&input, object).map_err(failed)?;

    let compiler = std::env::var("CC")
        .ok()
        .filter(|compiler| !compiler.trim().is_empty())
        .unwrap_or_else(|| "cc".into());
    let mut words = compiler.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command
        .args(words)
        .args(["-shared", "-Wl,-z,defs", "-Wl,-z,noexecstack", "-Wl,--as-needed", "-o"])
        .args([&output, &input])
        .arg("-lm");
    if undefined_symbols(object).into_iter().any(needs_openmp) {
        command.arg(runtime_library("libomp.so"));
    }
    let linked = command.output().map_err(|cause| {
        error!(
            Io,
            "cannot run the linker `{compiler}`: {cause}; install a C compiler, or name one in CC"
        )
    })?;
    if !linked.status.success() {
        bail!(
            Compile,
            "`{compiler}` could not link {}: {}",
            path.display(),
            String::from_utf8_lossy(&linked.stderr).trim()
        );
    }
    File::open(&output)
        .and_then(|library| library.sync_all())
        .and_then(|()| fs::rename(&output, path))
        .map_err(failed)
}
