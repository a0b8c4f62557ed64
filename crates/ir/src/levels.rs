//! How the levels of a sparse tensor are stored, whatever its encoding.

use crate::{Ty, mlir};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelStorage {
    Dense,
    /// Dense, and a leading axis of every buffer.
    Batch,
    /// Positions and coordinates.
    Compressed,
    /// Only coordinates.
    Coordinates,
    /// Only coordinates, in the buffer of the level before.
    Interleaved,
}

impl Ty {
    /// One for each level, or none if this is not a sparse tensor.
    pub fn level_storage(self) -> Vec<LevelStorage> {
        const FORMAT: u64 = 0xffff_0000;
        const STRUCTURE_OF_ARRAYS: u64 = 4;
        let Some(encoding) = self.sparse_encoding() else { return Vec::new() };
        let storage = |level| {
            let bits = mlir!(mlirSparseTensorEncodingAttrGetLvlType(encoding.raw(), level));
            match (bits & FORMAT) >> 16 {
                1 => LevelStorage::Dense,
                2 => LevelStorage::Batch,
                4 | 16 => LevelStorage::Compressed,
                8 if bits & STRUCTURE_OF_ARRAYS == 0 => LevelStorage::Interleaved,
                _ => LevelStorage::Coordinates,
            }
        };
        (0..mlir!(mlirSparseTensorEncodingGetLvlRank(encoding.raw()))).map(storage).collect()
    }
}
