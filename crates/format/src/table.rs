//! The table through which generated code reaches the runtime.
//!
//! Built libraries depend on every slot's position and meaning, so slots may only be added.
#![allow(missing_docs, reason = "docs/library-format.md describes each slot")]

use std::collections::HashSet;
use std::sync::LazyLock;

/// The writable array of pointers that the loader fills.
pub const TABLE_SYMBOL: &str = "mlir_memref_table";
/// The array of entries: the constructors', the destructors', and then each function's.
pub const ENTRIES_SYMBOL: &str = "mlir_memref_entries";
pub const FIRST_FUNCTION_ENTRY: usize = 2;

/// In a failure's text, these characters stand for the two numbers that come with it.
pub const PLACEHOLDERS: [char; 2] = ['\u{1}', '\u{2}'];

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
    /// Each import's address follows, or null where it is bound to a host function.
    FirstImport = 16,
}

/// Loops with less work than this, in rough scalar operations, cost less than waking a thread.
pub const SERIAL_WORK: usize = 400_000;

/// The functions of MLIR's runner libraries that the runtime has its own versions of.
pub fn helpers() -> impl Iterator<Item = String> {
    const OTHERS: [&str; 4] = ["memrefCopy", "rtclock", "nanoTime", "_mlir_ciface_nanoTime"];
    const PRINTERS: [&str; 12] = [
        "I64", "U64", "F16", "BF16", "F32", "F64", "Open", "Close", "Comma", "Newline", "String",
        "Flops",
    ];
    const MEMREF_PRINTERS: [&str; 11] =
        ["I8", "I16", "I32", "I64", "Ind", "F16", "BF16", "F32", "F64", "C32", "C64"];
    let both_forms =
        |suffix| ["", "_mlir_ciface_"].map(|form| format!("{form}printMemref{suffix}"));
    let printers = PRINTERS.map(|suffix| format!("print{suffix}"));
    OTHERS
        .map(String::from)
        .into_iter()
        .chain(printers)
        .chain(MEMREF_PRINTERS.into_iter().flat_map(both_forms))
}

pub fn is_helper(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| helpers().collect());
    NAMES.contains(name)
}
