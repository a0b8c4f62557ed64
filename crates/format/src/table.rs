//! The table through which generated code reaches the runtime.
//!
//! Built libraries depend on every slot's position and meaning, so slots may only be added.
#![allow(missing_docs, reason = "docs/library-format.md describes each slot")]

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::element::ElementType;

/// The writable array of pointers that the loader fills.
pub const TABLE_SYMBOL: &str = "mlir_memref_table";
/// The array of entries: the constructors', the destructors', and then each function's.
pub const ENTRIES_SYMBOL: &str = "mlir_memref_entries";
pub const FIRST_FUNCTION_ENTRY: usize = 2;

/// In a failure's text, these characters stand for the two numbers that come with it.
pub const PLACEHOLDERS: [char; 2] = ['\u{1}', '\u{2}'];

/// The text of a failure starts with this where the code has been told to stop.
pub const STOPPED_TEXT: &str = "\u{3}";

/// Every function takes the `Instance` slot's value first.
#[derive(Clone, Copy, Debug)]
pub enum TableSlot {
    Instance,
    Allocate,
    Release,
    Reallocate,
    Fail,
    HasFailed,
    CallHost,
    Parallel,
    Mark,
    Sweep,
    /// The address of the large constants, which the loader may replace with that of a copy.
    Constants,
    /// The address of a word that is zero unless some call of the module should stop.
    Alarms,
    ShouldStop,
    Enter,
    Leave,
    /// Each import's address follows, or null where it is bound to a host function, and then each
    /// listed global's.
    FirstImport = 16,
}

/// The section of an ELF file that holds the large constants, and nothing else.
pub const CONSTANTS_SECTION: &str = ".mlir_memref_constants";
/// What code may assume of the address in [`TableSlot::Constants`].
pub const CONSTANTS_ALIGNMENT: usize = 64;

/// What the code says of memory that it asks for. It is right whatever the runtime makes of the
/// purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wish {
    pub is_zeroed: bool,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Unknown,
    /// It should be released before the call ends.
    Temporary,
    /// It may become this result. Of the element, only the size and the alignment are kept.
    Result(usize, ElementType),
}

const LAYOUTS: [ElementType; 7] = {
    use ElementType::*;
    [I8, I16, I32, I64, ComplexF32, ComplexF64, I128]
};

impl Wish {
    pub fn to_word(self) -> u64 {
        let purpose = match self.purpose {
            Purpose::Unknown => 0,
            Purpose::Temporary => 2,
            Purpose::Result(index, element) => {
                let measures = |element: ElementType| (element.size(), element.alignment());
                let layout = LAYOUTS.iter().position(|&own| measures(own) == measures(element));
                4 | layout.unwrap_or(0) << 3 | index << 8
            }
        };
        u64::from(self.is_zeroed) | purpose as u64
    }

    #[inline]
    pub fn from_word(word: u64) -> Self {
        let purpose = match (word & 6, LAYOUTS.get(word as usize >> 3 & 7)) {
            (2, _) => Purpose::Temporary,
            (4, Some(&element)) => Purpose::Result(word as usize >> 8, element),
            _ => Purpose::Unknown,
        };
        Self { is_zeroed: word & 1 != 0, purpose }
    }
}

/// Loops with less work than this, in rough scalar operations, cost less than waking a thread.
pub const SERIAL_WORK: usize = 400_000;

/// No more threads than this share a loop.
pub const MAX_THREADS: usize = 1024;

/// The functions of MLIR's runner libraries that the runtime has its own versions of.
pub fn helpers() -> impl Iterator<Item = String> {
    const NUMBERS: &str = "I8 I16 I32 I64 Ind F16 BF16 F32 F64 C32 C64";
    /// Each is a prefix, and all that may follow it.
    const FAMILIES: [(&str, &str); 11] = [
        ("", "memrefCopy rtclock nanoTime rtsrand rtrand rtdrand"),
        ("mlir", "Alloc Free AlignedAlloc AlignedFree"),
        ("print", "I64 U64 F16 BF16 F32 F64 Open Close Comma Newline String Flops"),
        ("printMemref", NUMBERS),
        ("verifyMemRef", NUMBERS),
        ("_mlir_ciface_", "nanoTime shuffle stdSortI64 stdSortF32 stdSortF64"),
        ("_mlir_ciface_printMemref", NUMBERS),
        ("_mlir_ciface_printMemref", "0dF32 2dF32 3dF32 4dF32 Vector4x4xf32"),
        ("_mlir_ciface_printMemref1d", NUMBERS),
        ("_mlir_ciface_printMemrefShape", NUMBERS),
        ("_mlir_ciface_verifyMemRef", NUMBERS),
    ];
    let names = |(prefix, ends): (&'static str, &'static str)| {
        ends.split(' ').map(move |end| format!("{prefix}{end}"))
    };
    FAMILIES.into_iter().flat_map(names)
}

pub fn is_helper(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| helpers().collect());
    NAMES.contains(name)
}
