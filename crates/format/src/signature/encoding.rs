//! Sparse encodings, and the buffers that each one needs.

use std::fmt;
use std::ops::Range;

use super::MAX_RANK;
use crate::element::ElementType;
use crate::error::{Result, bail, error, list};

/// How a sparse tensor is stored: MLIR's `#sparse_tensor.encoding`.
///
/// The common formats have constructors, with `index`-wide positions and coordinates. Any other
/// parses from MLIR syntax, or comes from a function's signature.
///
/// ```
/// # use mlir_memref_format as mlir_memref;
/// use mlir_memref::signature::{Encoding, IndexWidth};
///
/// let text = "#sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), crdWidth = 16 }>";
/// assert_eq!(text.parse::<Encoding>()?, Encoding::csr().with_widths(IndexWidth::Index, IndexWidth::U16));
/// # Ok::<(), mlir_memref::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Encoding {
    pub(crate) rank: usize,
    pub(crate) levels: Vec<Level>,
    pub(crate) position_width: IndexWidth,
    pub(crate) coordinate_width: IndexWidth,
}

/// The width of positions or coordinates. They are always read as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IndexWidth {
    /// 8 bits.
    U8,
    /// 16 bits.
    U16,
    /// 32 bits.
    U32,
    /// 64 bits.
    U64,
    /// MLIR's `index`, which has 64 bits and is interchangeable with [`U64`](Self::U64).
    Index,
}

impl IndexWidth {
    /// The element type of a buffer of this width.
    pub fn element(self) -> ElementType {
        match self {
            Self::U8 => ElementType::I8,
            Self::U16 => ElementType::I16,
            Self::U32 => ElementType::I32,
            Self::U64 => ElementType::I64,
            Self::Index => ElementType::Index,
        }
    }

    #[doc(hidden)]
    pub fn bits(self) -> usize {
        8 * self.element().size()
    }

    #[doc(hidden)]
    pub fn max(self) -> usize {
        usize::MAX >> (64 - self.bits())
    }
}

/// One storage level of an [`Encoding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Level {
    pub(crate) axis: usize,
    pub(crate) part: Part,
    pub(crate) format: LevelFormat,
    pub(crate) unique: bool,
    pub(crate) ordered: bool,
    pub(crate) soa: bool,
}

/// Which part of an axis's coordinate a level stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// All of it.
    Whole,
    /// `floordiv`
    Block(usize),
    /// `mod`
    WithinBlock(usize),
}

/// How a [`Level`] stores its coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LevelFormat {
    /// Every coordinate is present, so none is stored.
    Dense,
    /// Positions mark, for each entry of the level above, a run of stored coordinates.
    Compressed,
    /// One stored coordinate for each entry of the level above.
    Singleton,
}

impl Level {
    #[doc(hidden)]
    #[inline]
    pub fn part(&self) -> Part {
        self.part
    }

    #[doc(hidden)]
    pub fn is_soa(&self) -> bool {
        self.soa
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_unique(&self) -> bool {
        self.unique
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_ordered(&self) -> bool {
        self.ordered
    }

    pub(crate) fn new(axis: usize, format: LevelFormat) -> Self {
        Self { axis, part: Part::Whole, format, unique: true, ordered: true, soa: false }
    }

    /// The axis of the tensor that this level indexes.
    #[inline]
    pub fn axis(&self) -> usize {
        self.axis
    }

    /// How the level is stored.
    #[inline]
    pub fn format(&self) -> LevelFormat {
        self.format
    }

    /// This level's coordinate for an entry of the tensor.
    #[doc(hidden)]
    pub fn coordinate(&self, index: &[usize]) -> usize {
        match self.part {
            Part::Whole => index[self.axis],
            Part::Block(size) => index[self.axis] / size,
            Part::WithinBlock(size) => index[self.axis] % size,
        }
    }

    /// How far one step in this level moves along its axis.
    #[doc(hidden)]
    pub fn step(&self) -> usize {
        match self.part {
            Part::Block(size) => size,
            Part::Whole | Part::WithinBlock(_) => 1,
        }
    }
}

/// One of the buffers that hold a sparse tensor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StorageBuffer {
    /// The positions of this level.
    Positions(usize),
    /// The coordinates of these levels, interleaved if there are several.
    Coordinates(Range<usize>),
    /// The stored elements.
    Values,
}

impl fmt::Display for StorageBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Positions(level) => write!(f, "positions of level {level}"),
            Self::Coordinates(levels) if levels.len() == 1 => {
                write!(f, "coordinates of level {}", levels.start)
            }
            Self::Coordinates(levels) => {
                write!(f, "interleaved coordinates of levels {}", list(levels.clone()))
            }
            Self::Values => f.write_str("values"),
        }
    }
}

impl Encoding {
    fn from_levels(rank: usize, levels: impl IntoIterator<Item = Level>) -> Self {
        let levels = levels.into_iter().collect();
        Self {
            rank,
            levels,
            position_width: IndexWidth::Index,
            coordinate_width: IndexWidth::Index,
        }
    }

    /// Compressed sparse rows.
    pub fn csr() -> Self {
        Self::from_levels(
            2,
            [Level::new(0, LevelFormat::Dense), Level::new(1, LevelFormat::Compressed)],
        )
    }

    /// Compressed sparse columns.
    pub fn csc() -> Self {
        Self::from_levels(
            2,
            [Level::new(1, LevelFormat::Dense), Level::new(0, LevelFormat::Compressed)],
        )
    }

    /// Compressed sparse fibres, in which every level is compressed. Rank 1 is a sparse vector,
    /// and rank 2 is DCSR.
    pub fn csf(rank: usize) -> Self {
        Self::from_levels(rank, (0..rank).map(|axis| Level::new(axis, LevelFormat::Compressed)))
    }

    /// Every level dense.
    pub fn dense(rank: usize) -> Self {
        Self::from_levels(rank, (0..rank).map(|axis| Level::new(axis, LevelFormat::Dense)))
    }

    /// A coordinate list, with each entry's coordinates side by side in one buffer.
    pub fn coo(rank: usize) -> Self {
        let level = |axis| {
            let format = if axis == 0 { LevelFormat::Compressed } else { LevelFormat::Singleton };
            Level { unique: axis + 1 == rank, ..Level::new(axis, format) }
        };
        Self::from_levels(rank, (0..rank).map(level))
    }

    /// A coordinate list, with one buffer of coordinates for each axis.
    pub fn coo_soa(rank: usize) -> Self {
        let mut encoding = Self::coo(rank);
        encoding.levels.iter_mut().skip(1).for_each(|level| level.soa = true);
        encoding
    }

    /// Block sparse rows, with row-major blocks of `[rows, columns]`. MLIR has no type for
    /// blocks with a side of 1.
    pub fn bsr(block: [usize; 2]) -> Self {
        let level = |axis, part, format| Level { part, ..Level::new(axis, format) };
        let levels = [
            level(0, Part::Block(block[0]), LevelFormat::Dense),
            level(1, Part::Block(block[1]), LevelFormat::Compressed),
            level(0, Part::WithinBlock(block[0]), LevelFormat::Dense),
            level(1, Part::WithinBlock(block[1]), LevelFormat::Dense),
        ];
        Self::from_levels(2, levels)
    }

    /// The same format with other widths.
    #[must_use]
    pub fn with_widths(self, positions: IndexWidth, coordinates: IndexWidth) -> Self {
        Self { position_width: positions, coordinate_width: coordinates, ..self }
    }

    /// The same format with the coordinates of its sparse levels in any order.
    #[must_use]
    pub fn unordered(mut self) -> Self {
        for level in &mut self.levels {
            level.ordered = level.format == LevelFormat::Dense;
        }
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub fn ordered(mut self) -> Self {
        self.levels.iter_mut().for_each(|level| level.ordered = true);
        self
    }

    /// The same storage, for the tensor whose axes are this one's levels.
    #[doc(hidden)]
    pub fn by_levels(&self) -> Self {
        let as_axis = |(axis, &level)| Level { axis, part: Part::Whole, ..level };
        let levels = self.levels.iter().enumerate().map(as_axis).collect();
        Self { rank: self.levels.len(), levels, ..*self }
    }

    /// A coordinate list with the same order of levels, and the default widths.
    #[doc(hidden)]
    pub fn to_list(&self) -> Self {
        let list = Self::coo(self.levels.len()).levels.into_iter().zip(&self.levels);
        let levels = list.map(|(level, own)| Level { axis: own.axis, part: own.part, ..level });
        Self::from_levels(self.rank, levels)
    }

    #[doc(hidden)]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The storage levels, outermost first.
    #[inline]
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// The width of positions.
    #[inline]
    pub fn position_width(&self) -> IndexWidth {
        self.position_width
    }

    /// The width of coordinates.
    pub fn coordinate_width(&self) -> IndexWidth {
        self.coordinate_width
    }

    /// The buffers that hold a tensor of this encoding, in the order that kernels take them.
    pub fn buffers(&self) -> Vec<StorageBuffer> {
        let mut buffers = Vec::new();
        for run in self.runs() {
            if self.levels[run.start].format == LevelFormat::Dense {
                continue;
            }
            buffers.push(StorageBuffer::Positions(run.start));
            if self.levels[run.end - 1].soa {
                buffers.extend(run.map(|level| StorageBuffer::Coordinates(level..level + 1)));
            } else {
                buffers.push(StorageBuffer::Coordinates(run));
            }
        }
        buffers.push(StorageBuffer::Values);
        buffers
    }

    /// The width of a buffer, unless it holds the values.
    #[doc(hidden)]
    pub fn width_of(&self, buffer: &StorageBuffer) -> Option<IndexWidth> {
        match buffer {
            StorageBuffer::Positions(_) => Some(self.position_width),
            StorageBuffer::Coordinates(_) => Some(self.coordinate_width),
            StorageBuffer::Values => None,
        }
    }

    /// The levels in groups that share their entries: each level with the singletons after it.
    #[doc(hidden)]
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let mut start = 0;
        self.levels.chunk_by(|_, next| next.format == LevelFormat::Singleton).map(move |run| {
            start += run.len();
            start - run.len()..start
        })
    }

    /// The size of each level for a tensor of this shape.
    #[doc(hidden)]
    pub fn level_sizes(&self, shape: &[usize]) -> Result<Vec<usize>> {
        self.check()?;
        if shape.len() != self.rank {
            bail!(
                InvalidData,
                "the shape {shape:?} does not have the encoding's rank, {}",
                self.rank
            );
        }
        if shape.iter().any(|&size| size > isize::MAX as usize) {
            bail!(InvalidData, "the shape {shape:?} is too large");
        }
        let size = |level: &Level| match (level.part, shape[level.axis]) {
            (Part::Whole, size) => Ok(size),
            (Part::WithinBlock(block), _) => Ok(block),
            (Part::Block(block), size) if size % block == 0 => Ok(size / block),
            (Part::Block(block), size) => Err(error!(
                InvalidData,
                "axis {} has size {size}, which is not a multiple of the block size {block}",
                level.axis
            )),
        };
        self.levels.iter().map(size).collect()
    }

    /// Whether the levels of a tensor stored this way promise all that `wanted` relies on.
    #[doc(hidden)]
    pub fn has_structure_of(&self, wanted: &Self) -> bool {
        self.levels.len() == wanted.levels.len()
            && self.levels.iter().zip(&wanted.levels).all(|(have, want)| {
                (have.axis, have.part, have.format, have.soa)
                    == (want.axis, want.part, want.format, want.soa)
                    && have.unique >= want.unique
                    && have.ordered >= want.ordered
            })
    }

    /// Refuses the encodings whose storage this crate does not know.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if self.rank == 0 || self.rank > MAX_RANK {
            bail!(
                Signature,
                "a sparse tensor's rank must be from 1 to {MAX_RANK}, not {}",
                self.rank
            );
        }
        for axis in 0..self.rank {
            let parts: Vec<_> =
                self.levels.iter().filter(|l| l.axis == axis).map(|l| l.part).collect();
            match parts[..] {
                [Part::Whole] => {}
                [Part::Block(a), Part::WithinBlock(b)] if a == b && a > 0 => {}
                _ => bail!(
                    Signature,
                    "axis {axis} must have one level, or a `floordiv` level and then a `mod` level of one positive block size"
                ),
            }
        }
        for run in self.runs() {
            let is_last = run.end == self.levels.len();
            let is_supported = match &self.levels[run] {
                [level] if level.format == LevelFormat::Dense => level.unique && level.ordered,
                [level] => level.format == LevelFormat::Compressed && (level.unique || is_last),
                levels => {
                    is_last
                        && levels[0].format == LevelFormat::Compressed
                        && levels[..levels.len() - 1].iter().all(|level| !level.unique)
                        && levels[1..].iter().all(|level| level.soa == levels[1].soa)
                }
            };
            if !is_supported {
                bail!(
                    Signature,
                    "{self} is not supported: `singleton` and `nonunique` levels must form a coordinate list at the end"
                );
            }
        }
        if self.levels.iter().any(|level| level.soa && level.format != LevelFormat::Singleton) {
            bail!(Signature, "only a `singleton` level can be `soa`");
        }
        Ok(())
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "d{}", self.axis)?;
        match self.part {
            Part::Whole => {}
            Part::Block(size) => write!(f, " floordiv {size}")?,
            Part::WithinBlock(size) => write!(f, " mod {size}")?,
        }
        f.write_str(match self.format {
            LevelFormat::Dense => " : dense",
            LevelFormat::Compressed => " : compressed",
            LevelFormat::Singleton => " : singleton",
        })?;
        let properties =
            [(!self.unique, "nonunique"), (!self.ordered, "nonordered"), (self.soa, "soa")];
        match list(properties.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name)) {
            names if names.is_empty() => Ok(()),
            names => write!(f, "({names})"),
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = list((0..self.rank).map(|axis| format!("d{axis}")));
        write!(f, "#sparse_tensor.encoding<{{ map = ({axes}) -> ({})", list(&self.levels))?;
        for (name, width) in
            [("posWidth", self.position_width), ("crdWidth", self.coordinate_width)]
        {
            if width != IndexWidth::Index {
                write!(f, ", {name} = {}", width.bits())?;
            }
        }
        f.write_str(" }>")
    }
}
