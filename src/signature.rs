//! MLIR types as plain data: parsed from text, printed as text, and compared with values.

#[doc(inline)]
pub use mlir_memref_format::signature::{
    ArrayType, Encoding, IndexWidth, Level, LevelFormat, Parameter, Signature, SparseType,
    StorageBuffer, Type,
};
pub(crate) use mlir_memref_format::signature::{Layout, MAX_RANK, Part, TypeKind, shape_matches};
