//! Writes the files that need no linker.
#![forbid(unsafe_code)]

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use mlir_memref_compiler::{ForC, Form, render};

use crate::error::{Error, Result, bail};

pub(super) fn form_of(path: &Path) -> Option<Form> {
    Some(match path.extension()?.to_str()? {
        "a" | "lib" => Form::Archive,
        "o" | "obj" => Form::Object,
        "ll" => Form::LlvmIr,
        "s" => Form::Assembly,
        _ => return None,
    })
}

pub(super) fn write(code: Option<&ForC>, form: Form, path: &Path) -> Result<()> {
    let Some(code) = code else {
        bail!(
            Compile,
            "nothing could call the code in {}: compile it with `Compiler::c_interface`, or write a shared library",
            path.display()
        );
    };
    let bytes = render(code, form)?;
    let replace = || {
        // Beside the target, so that the last step is a rename within one file system.
        let folder = std::path::absolute(path)?.with_file_name("");
        let scratch = tempfile::Builder::new().prefix(".mlir-memref").tempdir_in(folder)?;
        let draft = scratch.path().join("kernels");
        let mut file = File::create(&draft)?;
        file.write_all(&bytes).and_then(|()| file.sync_all())?;
        fs::rename(draft, path)
    };
    replace().map_err(|cause| Error::io("write", path, &cause))
}
