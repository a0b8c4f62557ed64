//! The files that are linked into a program, or read: objects, archives, LLVM IR and assembly.

use std::io::Cursor;

use ar_archive_writer::{
    ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream,
};
use mlir_memref_format::error::{Result, error};
use mlir_memref_format::manifest::MANIFEST_SYMBOL;
use mlir_memref_format::table::{ENTRIES_SYMBOL, TABLE_SYMBOL};
use mlir_memref_format::target::{Platform, System};
use mlir_memref_ir::LlvmModule;

use crate::request::{ForC, Form};

pub(crate) fn render(code: &ForC, form: Form) -> Result<Vec<u8>> {
    let mut module = LlvmModule::from_bitcode(&code.bitcode, &code.target, code.opt_level)?;
    // Only Rust's loader looks for these, and two modules in one program would both have them.
    module.hide(&[TABLE_SYMBOL, ENTRIES_SYMBOL, MANIFEST_SYMBOL]);
    match form {
        Form::Object => module.into_object(),
        Form::Archive => archive("kernels", &module.into_object()?, code.target.platform),
        Form::Assembly => module.into_assembly(),
        Form::LlvmIr => Ok(module.text().into()),
    }
}

/// A static library with one object in it.
pub fn archive(name: &str, object: &[u8], platform: &Platform) -> Result<Vec<u8>> {
    let kind = match platform.system {
        System::Mac => ArchiveKind::Darwin,
        System::Windows if platform.triple.ends_with("-msvc") => ArchiveKind::Coff,
        System::Windows | System::Linux => ArchiveKind::Gnu,
    };
    let members = [NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, format!("{name}.o"))];
    let mut bytes = Cursor::new(Vec::new());
    write_archive_to_stream(&mut bytes, &members, kind, false, None)
        .map_err(|cause| error!(Compile, "cannot make an archive: {cause}"))?;
    Ok(bytes.into_inner())
}
