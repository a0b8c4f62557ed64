//! All that decides a module's code, other than the target.

use std::collections::BTreeSet;
use std::path::Path;

use mlir_memref_format::error::Result;

use crate::cargo::Cargo;
use crate::code::digest;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub cpus: BTreeSet<String>,
    pub threads: usize,
    pub checks: bool,
    pub exact_arithmetic: bool,
}

#[cfg_attr(not(feature = "compiler"), allow(dead_code, reason = "some is only for the compiler"))]
pub(crate) struct Job<'a> {
    pub name: &'a str,
    pub path: &'a Path,
    pub source: Vec<u8>,
    pub schedule: Option<Vec<u8>>,
    pub settings: &'a Settings,
    /// A digest of the rest and of the package. It tells whether prebuilt code is current, and is
    /// the namespace of the symbols. Prebuilt code must outlive our releases, so never change how
    /// it is computed for the options that exist.
    pub fingerprint: String,
}

impl<'a> Job<'a> {
    pub fn read(
        name: &'a str,
        path: &'a Path,
        schedule: Option<&Path>,
        settings: &'a Settings,
        cargo: &mut Cargo,
    ) -> Result<Self> {
        let source = with_unix_lines(cargo.read(path)?);
        let schedule = schedule.map(|path| cargo.read(path)).transpose()?.map(with_unix_lines);
        let Settings { cpus, threads, checks, exact_arithmetic } = settings;
        let (series, choices) = (cargo.series(), format!("{threads} {checks} {exact_arithmetic}"));
        let words = [&cargo.package, &series, name, &choices];
        let words = words.into_iter().chain(cpus.iter().map(String::as_str)).map(str::as_bytes);
        let files = [&source[..], schedule.as_deref().unwrap_or_default()];
        let fingerprint = digest(files.into_iter().chain(words));
        Ok(Self { name, path, source, schedule, settings, fingerprint })
    }

    pub fn archive_name(&self) -> String {
        format!("kernels_{}", self.fingerprint)
    }

    #[cfg(not(feature = "compiler"))]
    pub fn compile(&self, _target: &str) -> Result<crate::code::Code> {
        Err(mlir_memref_format::error::error!(
            Compile,
            "{} cannot be compiled without the `compiler` feature of mlir-memref-build, which needs MLIR 22",
            self.path.display()
        ))
    }
}

/// Git may change the line ends of a checkout, which must not make prebuilt code stale. Bytecode is
/// never UTF-8.
fn with_unix_lines(bytes: Vec<u8>) -> Vec<u8> {
    match str::from_utf8(&bytes) {
        Ok(text) if text.contains('\r') => text.replace("\r\n", "\n").into_bytes(),
        _ => bytes,
    }
}
