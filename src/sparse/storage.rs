//! A sparse tensor with its element type erased.
#![forbid(unsafe_code)]

use super::{FlatBuffer, Indices, validate};
use crate::error::{Result, bail};
use crate::signature::{Encoding, LevelFormat, SparseType, StorageBuffer, Type};

/// Always valid: kernels index with these buffers unchecked.
#[derive(Clone, Debug)]
pub(crate) struct Storage<'a> {
    pub(super) encoding: Encoding,
    pub(super) shape: Vec<usize>,
    pub(super) level_sizes: Vec<usize>,
    /// All of the encoding's buffers but the last, which is `values`.
    pub(super) indices: Vec<(StorageBuffer, Indices<'a>)>,
    pub(super) values: FlatBuffer<'a>,
}

/// The coordinates of one level, which may be interleaved with those of others.
#[derive(Clone, Copy)]
pub(super) struct Column<'s> {
    pub indices: &'s Indices<'s>,
    pub offset: usize,
    pub step: usize,
}

impl Column<'_> {
    #[inline]
    pub fn at(&self, entry: usize) -> usize {
        self.indices.at(entry * self.step + self.offset)
    }
}

impl<'a> Storage<'a> {
    pub fn new(
        encoding: Encoding,
        shape: &[usize],
        indices: Vec<Indices<'a>>,
        values: FlatBuffer<'a>,
    ) -> Result<Self> {
        let storage = Self::unvalidated(encoding, shape, indices, values)?;
        validate::check(&storage)?;
        Ok(storage)
    }

    /// As [`new`](Self::new), for buffers that may be longer than their contents.
    pub fn trimmed(
        encoding: Encoding,
        shape: &[usize],
        indices: Vec<Indices<'a>>,
        values: FlatBuffer<'a>,
    ) -> Result<Self> {
        let mut storage = Self::unvalidated(encoding, shape, indices, values)?;
        storage.trim();
        validate::check(&storage)?;
        Ok(storage)
    }

    fn unvalidated(
        encoding: Encoding,
        shape: &[usize],
        indices: Vec<Indices<'a>>,
        values: FlatBuffer<'a>,
    ) -> Result<Self> {
        let level_sizes = encoding.level_sizes(shape)?;
        let buffers = encoding.buffers();
        if indices.len() != buffers.len() - 1 {
            let names = crate::error::list(&buffers[..buffers.len() - 1]);
            bail!(
                InvalidData,
                "expected {} index buffers ({names}), got {}",
                buffers.len() - 1,
                indices.len()
            );
        }
        let indices = buffers.into_iter().zip(indices).collect();
        Ok(Self { encoding, shape: shape.to_vec(), level_sizes, indices, values })
    }

    fn trim(&mut self) {
        let mut entries = 1usize;
        for (level, &size) in self.level_sizes.iter().enumerate() {
            if self.encoding.levels()[level].format() == LevelFormat::Dense {
                entries = entries.saturating_mul(size);
            }
            for (buffer, indices) in &mut self.indices {
                match buffer {
                    StorageBuffer::Positions(own) if *own == level => {
                        indices.0.truncate(entries.saturating_add(1));
                        entries = indices.len().checked_sub(1).map_or(0, |last| indices.at(last));
                    }
                    StorageBuffer::Coordinates(own) if own.start == level => {
                        indices.0.truncate(entries.saturating_mul(own.len()));
                    }
                    _ => {}
                }
            }
        }
        self.values.truncate(entries);
    }

    pub fn encoding(&self) -> &Encoding {
        &self.encoding
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn level_sizes(&self) -> &[usize] {
        &self.level_sizes
    }

    pub fn indices(&self) -> &[(StorageBuffer, Indices<'a>)] {
        &self.indices
    }

    pub fn values(&self) -> &FlatBuffer<'a> {
        &self.values
    }

    pub fn ty(&self) -> Type {
        let shape = self.shape.iter().copied().map(Some).collect();
        Type::Sparse(SparseType::new(self.values.element(), shape, self.encoding.clone()))
    }

    pub(super) fn positions(&self, level: usize) -> Option<&Indices<'a>> {
        self.indices
            .iter()
            .find(|(buffer, _)| *buffer == StorageBuffer::Positions(level))
            .map(|(_, indices)| indices)
    }

    pub(super) fn column(&self, level: usize) -> Option<Column<'_>> {
        self.indices.iter().find_map(|(buffer, indices)| match buffer {
            StorageBuffer::Coordinates(levels) if levels.contains(&level) => {
                Some(Column { indices, offset: level - levels.start, step: levels.len() })
            }
            _ => None,
        })
    }
}
