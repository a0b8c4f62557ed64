//! Buffers of positions or coordinates.
#![forbid(unsafe_code)]

use std::borrow::Cow;
use std::fmt;

use super::FlatBuffer;
use crate::element::{Element, ElementType};
use crate::error::{Result, bail};
use crate::signature::IndexWidth;

/// An integer type that can hold positions or coordinates.
///
/// This trait is sealed, because [`Element`] is.
pub trait IndexElement: Element {}

macro_rules! index_elements {
    ($($integer:ty)*) => { $(impl IndexElement for $integer {})* };
}

index_elements!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

/// A buffer of positions or coordinates, of any width. It is made from a slice or a vector of
/// integers with no copy.
#[derive(Clone)]
pub struct Indices<'a>(pub(crate) FlatBuffer<'a>);

/// Evaluates `$body` with `$slice` bound to the indices, as unsigned integers of their width.
macro_rules! with_slice {
    ($indices:expr, |$slice:ident| $body:expr) => {
        match $indices.0.element().size() {
            1 => {
                let $slice = $indices.0.as_slice::<u8>().unwrap_or_default();
                $body
            }
            2 => {
                let $slice = $indices.0.as_slice::<u16>().unwrap_or_default();
                $body
            }
            4 => {
                let $slice = $indices.0.as_slice::<u32>().unwrap_or_default();
                $body
            }
            _ => {
                let $slice = $indices.0.as_slice::<u64>().unwrap_or_default();
                $body
            }
        }
    };
}

pub(super) use with_slice;

impl Indices<'_> {
    /// The number of indices.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The width of each index.
    pub fn width(&self) -> IndexWidth {
        match (self.0.element(), self.0.element().size()) {
            (ElementType::Index, _) => IndexWidth::Index,
            (_, 1) => IndexWidth::U8,
            (_, 2) => IndexWidth::U16,
            (_, 4) => IndexWidth::U32,
            _ => IndexWidth::U64,
        }
    }

    /// The buffer itself, if `I` has its width. A signed `I` shows the same bits.
    pub fn as_slice<I: IndexElement>(&self) -> Option<&[I]> {
        self.0.as_slice()
    }

    /// The indices, whatever their width.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        (0..self.len()).map(|entry| self.at(entry))
    }

    #[inline]
    pub(crate) fn at(&self, entry: usize) -> usize {
        with_slice!(self, |slice| slice[entry] as usize)
    }

    /// The first negative entry of a buffer that was given as signed integers.
    pub(super) fn first_negative(&self) -> Option<usize> {
        let largest = self.width().max() / 2;
        self.0.element().is_signed().then(|| self.iter().position(|index| index > largest))?
    }

    pub(super) fn into_owned(self) -> Indices<'static> {
        Indices(match self.0.element().size() {
            1 => self.0.into_owned::<u8>(),
            2 => self.0.into_owned::<u16>(),
            4 => self.0.into_owned::<u32>(),
            _ => self.0.into_owned::<u64>(),
        })
    }

    /// Stores `indices` at `width`, or says which one does not fit.
    pub(crate) fn narrowed(indices: Vec<usize>, width: IndexWidth) -> Result<Indices<'static>> {
        if let Some(index) = indices.iter().find(|&&index| index > width.max()) {
            bail!(InvalidData, "{index} does not fit in {} bits", width.bits());
        }
        fn cast<I: IndexElement>(indices: &[usize]) -> Indices<'static> {
            indices.iter().map(|&index| I::from_words([index as u64, 0])).collect::<Vec<_>>().into()
        }
        Ok(match width {
            IndexWidth::U8 => cast::<u8>(&indices),
            IndexWidth::U16 => cast::<u16>(&indices),
            IndexWidth::U32 => cast::<u32>(&indices),
            IndexWidth::U64 => cast::<u64>(&indices),
            _ => indices.into(),
        })
    }
}

impl<'a, I: IndexElement> From<&'a [I]> for Indices<'a> {
    fn from(indices: &'a [I]) -> Self {
        Self(Cow::Borrowed(indices).into())
    }
}

impl<'a, I: IndexElement, const N: usize> From<&'a [I; N]> for Indices<'a> {
    fn from(indices: &'a [I; N]) -> Self {
        indices.as_slice().into()
    }
}

impl<'a, I: IndexElement> From<&'a Vec<I>> for Indices<'a> {
    fn from(indices: &'a Vec<I>) -> Self {
        indices.as_slice().into()
    }
}

impl<I: IndexElement> From<Vec<I>> for Indices<'_> {
    fn from(indices: Vec<I>) -> Self {
        Self(Cow::<[I]>::Owned(indices).into())
    }
}

impl PartialEq for Indices<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Indices<'_> {}

impl fmt::Debug for Indices<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
