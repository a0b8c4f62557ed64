//! The choices of how to compile that users name, and that their docs need without MLIR.

/// How a module is lowered to the LLVM dialect.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pipeline {
    /// Picks passes from the module's contents, and fuses, tiles, packs and vectorises.
    #[default]
    Fast,
    /// Picks passes from the module's contents, and leaves every operation as plain loops on one
    /// thread, with its arithmetic as written.
    Plain,
    /// These passes, in the syntax of `mlir-opt --pass-pipeline`. They must end in the LLVM dialect
    /// with MLIR's default calling convention.
    Custom(String),
}

/// How hard LLVM optimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// No optimisation.
    O0,
    /// Quick optimisations only.
    O1,
    /// Most optimisations, vectorised loops included.
    O2,
    /// All optimisations.
    #[default]
    O3,
}
