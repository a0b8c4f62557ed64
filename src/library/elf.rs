//! Reads a shared library as data, so that a bad one is refused before any of its code runs.
#![forbid(unsafe_code)]

use std::path::Path;

use object::elf::{DT_NEEDED, STB_GNU_UNIQUE, STB_WEAK, Sym64};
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

/// A symbol of which the loader keeps one definition for the whole process.
pub(super) struct UniqueSymbol<'a> {
    pub name: &'a str,
    /// Where in the file its binding is.
    pub info_offset: u64,
    /// The byte there that would make it an ordinary weak symbol.
    pub weak_info: u8,
}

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

    pub fn bytes(&self) -> &'a [u8] {
        self.0.data()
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

    /// The symbols that the library takes from others. One that cannot be read has no name.
    pub fn imports(&self) -> impl Iterator<Item = &'a str> + '_ {
        let undefined = self.0.dynamic_symbols().filter(ObjectSymbol::is_undefined);
        undefined.map(|symbol| symbol.name().unwrap_or_default())
    }

    /// The libraries that it is linked to, if they can be read.
    pub fn needed(&self) -> Option<Vec<&'a str>> {
        let table = self.0.elf_dynamic_table().ok().filter(|table| !table.is_empty())?;
        let needed = table.iter().filter(|entry| entry.tag == DT_NEEDED);
        needed.map(|entry| str::from_utf8(table.string(entry).ok()?).ok()).collect()
    }

    pub fn unique_symbols(&self) -> impl Iterator<Item = UniqueSymbol<'a>> + '_ {
        self.0.dynamic_symbols().filter_map(|symbol| {
            let entry =
                Some(symbol.elf_symbol()).filter(|entry| entry.st_bind() == STB_GNU_UNIQUE)?;
            let mut weak: Sym64<LittleEndian> = *entry;
            weak.set_st_info(STB_WEAK, entry.st_type());
            Some(UniqueSymbol {
                name: symbol.name().ok()?,
                info_offset: ((&raw const entry.st_info).addr() - self.bytes().as_ptr().addr())
                    as u64,
                weak_info: weak.st_info.0,
            })
        })
    }

    /// Whether the library looks for its dependencies relative to its own place.
    pub fn uses_origin(&self) -> bool {
        let strings = String::from_utf8_lossy(self.section(".dynstr").unwrap_or_default());
        strings.contains("$ORIGIN") || strings.contains("${ORIGIN}")
    }
}
