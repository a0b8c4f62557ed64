//! `memref build`.

use std::fs;
use std::path::Path;

use crate::files::is_same_file;
use crate::options::{Machine, ModuleOptions};
use crate::supervisor::Progress;
use crate::{Result, load};

/// Only the C interface can call what is in these.
const FOR_C: [&str; 6] = ["a", "lib", "o", "obj", "ll", "s"];

pub fn build(
    options: &ModuleOptions,
    output: &Path,
    header: Option<&Path>,
    machine: &Machine,
    progress: &Progress,
) -> Result<()> {
    if !load::is_source(options) {
        return Err(format!("{} is already a shared library", options.path.display()).into());
    }
    for (flag, files) in [("--library", &options.libraries), ("--weights", &options.weights)] {
        if !files.is_empty() {
            return Err(
                format!("{flag} is given when a library is run, not when it is built").into()
            );
        }
    }
    if is_same_file(output, &options.path) {
        return Err(format!("--output would overwrite the module, {}", output.display()).into());
    }
    if let Some(header) = header
        && (is_same_file(header, &options.path) || is_same_file(header, output))
    {
        let header = header.display();
        return Err(format!("--header would overwrite the module or the output, {header}").into());
    }
    let mut compiler = load::compiler(options, machine, progress)?;
    if header.is_some() || FOR_C.iter().any(|end| output.extension() == Some(end.as_ref())) {
        compiler = compiler.c_interface(prefix(output));
    }
    let compiled = load::compile_with(&compiler, options, progress)?;
    progress.enter("link");
    compiled.write_library(output)?;
    if let Some((path, text)) = header.zip(compiled.c_header()) {
        fs::write(path, text)
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    }
    Ok(())
}

/// `libblas.so.1` gives `blas`.
fn prefix(output: &Path) -> String {
    let name = output.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').next().unwrap_or_default();
    stem.strip_prefix("lib").filter(|rest| !rest.is_empty()).unwrap_or(stem).into()
}
