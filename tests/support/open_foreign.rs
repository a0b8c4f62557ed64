//! Opens the function `f` of a foreign library.

use std::path::Path;

use mlir_memref::{Convention, ForeignLibrary, Function, LoadOptions, Result};

pub fn open_with(
    path: &Path,
    signature: &str,
    convention: Convention,
    options: &LoadOptions,
) -> Result<Function> {
    // SAFETY: each test gives the true signature, or one that is refused.
    unsafe {
        ForeignLibrary::new(path).function("f", signature.parse()?, convention).open_with(options)
    }?
    .function("f")
}

pub fn open(path: &Path, signature: &str, convention: Convention) -> Result<Function> {
    open_with(path, signature, convention, &LoadOptions::new())
}
