//! Reads a shared library as data, so that a bad one is refused before any of its code runs.
#![forbid(unsafe_code)]

use std::path::Path;

use object::read::elf::ElfFile64;
use object::{
    Architecture, LittleEndian, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol,
};

use crate::error::{Error, Result, bail, error};

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read = || match std::fs::metadata(path)?.is_file() {
        true => std::fs::read(path),
        false => Err(std::io::Error::other("it is not a regular file")),
    };
    read().map_err(|cause| Error::io("read", path, &cause))
}

pub(super) struct Elf<'a>(ElfFile64<'a, LittleEndian>);

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(b"\x7fELF") {
            bail!(Load, "it is not a shared library");
        }
        let file = ElfFile64::parse(bytes)
            .map_err(|cause| error!(Load, "it is cut off or damaged ({cause})"))?;
        // Touching a mapped segment beyond the end of its file raises SIGBUS.
        if file.segments().any(|segment| segment.data().is_err()) {
            bail!(Load, "it is cut off");
        }
        if file.kind() != ObjectKind::Dynamic {
            bail!(Load, "it is not a shared library");
        }
        let host = if cfg!(target_arch = "aarch64") {
            Architecture::Aarch64
        } else {
            Architecture::X86_64
        };
        if file.architecture() != host {
            bail!(Load, "it was built for {:?}, and this machine is {host:?}", file.architecture());
        }
        Ok(Self(file))
    }

    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.0.section_by_name(name)?.data().ok()
    }

    /// The name and size of each symbol that the library defines for others.
    pub fn exports(&self) -> impl Iterator<Item = (&'a str, u64)> + '_ {
        let defined =
            self.0.dynamic_symbols().filter(|symbol| !symbol.is_undefined() && symbol.is_global());
        defined.filter_map(|symbol| Some((symbol.name().ok()?, symbol.size())))
    }

    /// Whether the library looks for its dependencies relative to its own place.
    pub fn uses_origin(&self) -> bool {
        let strings = String::from_utf8_lossy(self.section(".dynstr").unwrap_or_default());
        strings.contains("$ORIGIN") || strings.contains("${ORIGIN}")
    }
}
