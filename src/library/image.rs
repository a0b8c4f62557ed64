//! Reads a shared library of any platform as data, so that a bad one is refused before any of its
//! code runs.
#![forbid(unsafe_code)]

use std::env::consts::{ARCH, OS};
use std::path::Path;

use mlir_memref_format::table::CONSTANTS_SECTION;
use mlir_memref_format::target::System;
use object::read::elf::ElfFile64;
use object::read::macho::MachOFile64;
use object::read::pe::PeFile64;
use object::{
    Architecture, LittleEndian, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol,
};

use crate::error::{Error, Result, bail, error};
use crate::os::Loadable;

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read = || match std::fs::metadata(path)?.is_file() {
        true => std::fs::read(path),
        false => Err(std::io::Error::other("it is not a regular file")),
    };
    read().map_err(|cause| Error::io("read", path, &cause))
}

pub(super) struct Image<'a> {
    bytes: &'a [u8],
    system: System,
    architecture: Architecture,
    manifest: Option<&'a [u8]>,
    /// Only ELF has a section for the large constants.
    pub constants: Option<&'a [u8]>,
    /// The symbols that the library defines for others, by C's names. Only ELF has their sizes.
    exports: Vec<(String, Option<u64>)>,
}

impl<'a> Image<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        match bytes {
            [0x7f, b'E', b'L', b'F', ..] => {
                Self::read(bytes, System::Linux, ElfFile64::<LittleEndian>::parse(bytes))
            }
            [0xcf, 0xfa, 0xed, 0xfe, ..] => {
                Self::read(bytes, System::Mac, MachOFile64::<LittleEndian>::parse(bytes))
            }
            [b'M', b'Z', ..] => match PeFile64::parse(bytes) {
                // The loader reads a section's padding too.
                Ok(file) if file.section_table().max_section_file_offset() > bytes.len() as u64 => {
                    bail!(Load, "it is cut off")
                }
                file => Self::read(bytes, System::Windows, file),
            },
            [0xca, 0xfe, 0xba, 0xbe, ..] => {
                bail!(Load, "it is a universal binary: take one architecture with `lipo -thin`")
            }
            _ => bail!(Load, "it is not a shared library"),
        }
    }

    fn read(
        bytes: &'a [u8],
        system: System,
        file: object::Result<impl Object<'a>>,
    ) -> Result<Self> {
        let damaged = |cause| error!(Load, "it is cut off or damaged ({cause})");
        let file = file.map_err(damaged)?;
        // Touching a mapped segment beyond the end of its file raises SIGBUS.
        if file.segments().any(|segment| segment.data().is_err()) {
            bail!(Load, "it is cut off");
        }
        if file.kind() != ObjectKind::Dynamic {
            bail!(Load, "it is not a shared library");
        }
        let mut exports = Vec::new();
        if system == System::Linux {
            let defined = file
                .dynamic_symbols()
                .filter(|symbol| !symbol.is_undefined() && symbol.is_global());
            exports.extend(
                defined
                    .filter_map(|symbol| Some((symbol.name().ok()?.into(), Some(symbol.size())))),
            );
        } else {
            let prefix = if system == System::Mac { "_" } else { "" };
            for export in file.exports().map_err(damaged)? {
                let export = export.map_err(damaged)?;
                let name = export.name().into_name().and_then(|name| str::from_utf8(name).ok());
                exports
                    .extend(name.and_then(|name| Some((name.strip_prefix(prefix)?.into(), None))));
            }
        }
        let [manifest, constants] = [system.manifest_section(), CONSTANTS_SECTION]
            .map(|name| file.section_by_name(name)?.data().ok());
        Ok(Self { bytes, system, architecture: file.architecture(), manifest, constants, exports })
    }

    /// Fails unless the library is for this machine.
    pub fn loadable(&self) -> Result<Loadable<'a>> {
        let architecture = format!("{:?}", self.architecture).to_ascii_lowercase();
        let system = self.system.name();
        if (architecture.as_str(), system) != (ARCH, OS) {
            bail!(
                Load,
                "it was built for {architecture}-{system}, and this machine is {ARCH}-{OS}"
            );
        }
        Loadable::parse(self.bytes)
    }

    pub fn manifest(&self) -> Result<&'a [u8]> {
        self.manifest.ok_or_else(|| error!(
            Load,
            "it has no manifest, so mlir-memref did not build it: open it as a foreign library, with a signature"
        ))
    }

    pub fn exports(&self) -> impl Iterator<Item = &str> {
        self.exports.iter().map(|(name, _)| name.as_str())
    }

    /// Whether it exports an array of this many pointers, as far as its format tells.
    pub fn has_array(&self, name: &str, length: usize) -> bool {
        let fits = |size: &Option<u64>| size.is_none_or(|size| size == 8 * length as u64);
        self.exports.iter().any(|(own, size)| own == name && fits(size))
    }
}
