//! What an object file needs from outside.
#![forbid(unsafe_code)]

use std::path::PathBuf;

use object::{Object, ObjectSymbol};

/// One of the runtime libraries that came with MLIR, as the build script found them.
pub(super) fn runtime_library(name: &str) -> PathBuf {
    PathBuf::from(env!("MLIR_MEMREF_LIBRARY_DIR")).join(name)
}

pub(super) fn needs_openmp(symbol: &str) -> bool {
    symbol.starts_with("__kmpc_") || symbol.starts_with("omp_")
}

pub(super) fn undefined_symbols(object: &[u8]) -> Vec<&str> {
    let Ok(file) = object::read::elf::ElfFile64::<object::LittleEndian>::parse(object) else {
        return Vec::new();
    };
    let names = file
        .symbols()
        .filter(|symbol| symbol.is_undefined() && !symbol.is_weak())
        .filter_map(|symbol| symbol.name().ok());
    names.filter(|name| !matches!(*name, "" | "_GLOBAL_OFFSET_TABLE_")).collect()
}
