//! What an object file needs from outside.
#![forbid(unsafe_code)]

use std::path::PathBuf;

use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol};

use crate::runtime::table::CONSTANTS_SECTION;

/// Where the build script found MLIR's libraries.
pub(super) const LIBRARY_FOLDER: &str = env!("MLIR_MEMREF_LIBRARY_DIR");

/// One of the runtime libraries that came with MLIR.
pub(super) fn runtime_library(name: &str) -> PathBuf {
    PathBuf::from(LIBRARY_FOLDER).join(libloading::library_filename(name))
}

pub(super) fn needs_openmp(symbol: &str) -> bool {
    symbol.starts_with("__kmpc_") || symbol.starts_with("omp_")
}

pub(super) fn undefined_symbols(object: &[u8]) -> Vec<&str> {
    let mut names = symbols(object, |symbol| symbol.is_undefined() && !symbol.is_weak());
    names.retain(|name| !matches!(*name, "" | "_GLOBAL_OFFSET_TABLE_"));
    names
}

/// The symbols that `accept` chooses, by C's names.
pub(super) fn symbols(object: &[u8], accept: impl Fn(&object::Symbol) -> bool) -> Vec<&str> {
    let Ok(file) = object::File::parse(object) else { return Vec::new() };
    let prefix = if file.format() == BinaryFormat::MachO { "_" } else { "" };
    let names = file.symbols().filter(accept).filter_map(|symbol| symbol.name().ok());
    names.filter_map(|name| name.strip_prefix(prefix)).collect()
}

/// The large constants, and the object with just their first byte.
pub(super) fn split_constants(object: &[u8]) -> Option<(&[u8], Vec<u8>)> {
    let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(object).ok()?;
    let section = file.section_by_name(CONSTANTS_SECTION)?;
    let (constants, start) = (section.data().ok()?, section.file_range()?.0 as usize);
    // The pages in between are never touched.
    let (mut rest, end) = (vec![0; object.len()], start + constants.len());
    rest[..start].copy_from_slice(&object[..start]);
    rest[end..].copy_from_slice(&object[end..]);
    let symbols = file.symbols().filter(|symbol| symbol.section_index() == Some(section.index()));
    let sizes = symbols.map(|symbol| &symbol.elf_symbol().st_size);
    for size in sizes.chain([&section.elf_section_header().sh_size]) {
        let offset = std::ptr::from_ref(size).addr() - object.as_ptr().addr();
        rest[offset..][..8].copy_from_slice(&1u64.to_le_bytes());
    }
    Some((constants, rest))
}
