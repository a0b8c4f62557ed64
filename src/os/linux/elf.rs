//! What an ELF library asks of the loader.
#![forbid(unsafe_code)]

use object::elf::{DT_NEEDED, STB_GNU_UNIQUE, STB_WEAK, Sym64};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};

use crate::error::{Result, error};

pub(crate) struct Elf<'a>(ElfFile64<'a, LittleEndian>);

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
        ElfFile64::parse(bytes).map(Self).map_err(|cause| error!(Load, "it is damaged ({cause})"))
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.0.data()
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

    pub(super) fn unique_symbols(&self) -> impl Iterator<Item = UniqueSymbol<'a>> + '_ {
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
    pub fn must_stay_in_place(&self) -> bool {
        let strings = self.0.section_by_name(".dynstr").and_then(|section| section.data().ok());
        let strings = String::from_utf8_lossy(strings.unwrap_or_default());
        strings.contains("$ORIGIN") || strings.contains("${ORIGIN}")
    }
}
