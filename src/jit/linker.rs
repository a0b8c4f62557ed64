//! Links an object file into a shared library.
#![forbid(unsafe_code)]

use std::env::consts::{ARCH, OS};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use mlir_memref_format::target::{PLATFORMS, Platform, System};

use super::lld;
use super::object::{LIBRARY_FOLDER, needs_openmp, runtime_library, undefined_symbols};
use crate::error::{Error, Result, bail, error};

pub(super) fn write_library(object: &[u8], platform: &Platform, path: &Path) -> Result<()> {
    let system = platform.system;
    let is_named_for = |other: System| path.extension() == Some(other.library_extension().as_ref());
    if system.name() != OS
        && !is_named_for(system)
        && PLATFORMS.iter().any(|other| is_named_for(other.system))
    {
        bail!(
            Compile,
            "cannot write {}: a library for {} ends in .{}",
            path.display(),
            platform.triple,
            system.library_extension()
        );
    }
    let failed = |cause: std::io::Error| Error::io("write", path, &cause);
    // Beside the target, so that the last step is a rename within one file system.
    let folder = std::path::absolute(path)
        .map_err(failed)?
        .parent()
        .map(Path::to_path_buf)
        .unwrap_or_default();
    let scratch =
        tempfile::Builder::new().prefix(".mlir-memref").tempdir_in(folder).map_err(failed)?;
    // A library for a Mac or for Windows records its own name.
    let name = path.file_name().unwrap_or(OsStr::new("kernels"));
    let (input, output) = (scratch.path().join("kernels.o"), scratch.path().join("out").join(name));
    fs::write(&input, object)
        .and_then(|()| fs::create_dir(scratch.path().join("out")))
        .map_err(failed)?;

    // Only these machines are sure to have a C compiler, and it links for nothing else.
    let is_native =
        (platform.architecture.name, system.name()) == (ARCH, OS) && system != System::Windows;
    let linked = match is_native {
        true => link_with_c_compiler(object, system, &input, &output),
        false => lld::link(object, platform, &input, &output),
    };
    linked.map_err(|error| error.context(format_args!("cannot link {}", path.display())))?;
    // Windows flushes only what is open for writing.
    File::options()
        .write(true)
        .open(&output)
        .and_then(|library| library.sync_all())
        .and_then(|()| fs::rename(&output, path))
        .map_err(failed)
}

fn link_with_c_compiler(object: &[u8], system: System, input: &Path, output: &Path) -> Result<()> {
    let compiler = std::env::var("CC")
        .ok()
        .filter(|compiler| !compiler.trim().is_empty())
        .unwrap_or_else(|| "cc".into());
    let mut words = compiler.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).arg("-shared");
    if system == System::Mac {
        command.arg("-install_name").arg(lld::install_name(output));
    } else {
        command.args(["-Wl,-z,defs", "-Wl,-z,noexecstack", "-Wl,--as-needed"]);
    }
    command.arg("-o").args([output, input]).arg("-lm");
    if undefined_symbols(object).into_iter().any(needs_openmp) {
        command.arg(runtime_library("omp"));
        if system == System::Mac {
            command.args(["-rpath", LIBRARY_FOLDER]);
        }
    }
    let linked = command.output().map_err(|cause| {
        error!(
            Io,
            "cannot run the linker `{compiler}`: {cause}; install a C compiler, or name one in CC"
        )
    })?;
    if !linked.status.success() {
        bail!(Compile, "`{compiler}` failed: {}", String::from_utf8_lossy(&linked.stderr).trim());
    }
    Ok(())
}
