//! Constructors for the common formats.
#![forbid(unsafe_code)]

use std::borrow::Cow;

use super::{Indices, Sparse};
use crate::element::Element;
use crate::error::Result;
use crate::signature::{Encoding, IndexWidth, StorageBuffer};

/// Each of these takes its buffers with no copy, and gives the encoding their widths. Each fails
/// as [`from_buffers`](Self::from_buffers) does, which also serves all other formats.
impl<'a, T: Element> Sparse<'a, T> {
    /// A matrix in compressed sparse rows.
    pub fn csr(
        shape: [usize; 2],
        positions: impl Into<Indices<'a>>,
        columns: impl Into<Indices<'a>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        Self::with_widths_of(
            Encoding::csr(),
            &shape,
            vec![positions.into(), columns.into()],
            values.into(),
        )
    }

    /// A matrix in compressed sparse columns.
    pub fn csc(
        shape: [usize; 2],
        positions: impl Into<Indices<'a>>,
        rows: impl Into<Indices<'a>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        Self::with_widths_of(
            Encoding::csc(),
            &shape,
            vec![positions.into(), rows.into()],
            values.into(),
        )
    }

    /// A matrix in block sparse rows. `values` holds one row-major `block` after another.
    pub fn bsr(
        shape: [usize; 2],
        block: [usize; 2],
        positions: impl Into<Indices<'a>>,
        block_columns: impl Into<Indices<'a>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        Self::with_widths_of(
            Encoding::bsr(block),
            &shape,
            vec![positions.into(), block_columns.into()],
            values.into(),
        )
    }

    /// A tensor in compressed sparse fibres, from each level's positions and coordinates. With two
    /// levels it is DCSR.
    pub fn csf<P: Into<Indices<'a>>, C: Into<Indices<'a>>>(
        shape: &[usize],
        levels: impl IntoIterator<Item = (P, C)>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        let indices = levels
            .into_iter()
            .flat_map(|(positions, coordinates)| [positions.into(), coordinates.into()]);
        Self::with_widths_of(Encoding::csf(shape.len()), shape, indices.collect(), values.into())
    }

    /// A sorted coordinate list, with each entry's coordinates side by side.
    pub fn coo(
        shape: &[usize],
        coordinates: impl Into<Indices<'a>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        Self::list(Encoding::coo(shape.len()), shape, vec![coordinates.into()], values.into())
    }

    /// A sorted coordinate list, with one buffer of coordinates for each axis.
    pub fn coo_soa<C: Into<Indices<'a>>>(
        shape: &[usize],
        coordinates: impl IntoIterator<Item = C>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        let coordinates = coordinates.into_iter().map(Into::into).collect();
        Self::list(Encoding::coo_soa(shape.len()), shape, coordinates, values.into())
    }

    /// A sparse vector of length `size`.
    pub fn vector(
        size: usize,
        coordinates: impl Into<Indices<'a>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        Self::list(Encoding::csf(1), &[size], vec![coordinates.into()], values.into())
    }

    /// A format whose only positions are `[0, count]`. A call gives those any width it needs.
    fn list(
        encoding: Encoding,
        shape: &[usize],
        mut indices: Vec<Indices<'a>>,
        values: Cow<'a, [T]>,
    ) -> Result<Self> {
        let width = indices.first().map(Indices::width).filter(|width| values.len() <= width.max());
        indices.insert(
            0,
            Indices::narrowed(vec![0, values.len()], width.unwrap_or(IndexWidth::Index))?,
        );
        Self::with_widths_of(encoding, shape, indices, values)
    }

    fn with_widths_of(
        encoding: Encoding,
        shape: &[usize],
        indices: Vec<Indices<'a>>,
        values: Cow<'a, [T]>,
    ) -> Result<Self> {
        let (mut positions, mut coordinates) =
            (encoding.position_width(), encoding.coordinate_width());
        for (buffer, indices) in encoding.buffers().iter().zip(&indices) {
            match buffer {
                StorageBuffer::Positions(_) => positions = indices.width(),
                StorageBuffer::Coordinates(_) => coordinates = indices.width(),
                _ => {}
            }
        }
        Self::from_buffers(&encoding.with_widths(positions, coordinates), shape, indices, values)
    }
}
