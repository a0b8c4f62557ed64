//! Conversions to and from the matrices and vectors of sprs.
#![forbid(unsafe_code)]

use std::borrow::Cow;

use sprs::{CsMatI, CsMatViewI, CsVecViewI, SpIndex};

use super::{IndexElement, Indices, Sparse};
use crate::element::Element;
use crate::error::{Error, Result, bail, error};
use crate::signature::Encoding;

/// Borrows a CSR or CSC matrix. Only the positions of a slice of a larger matrix are copied.
impl<'a, T, I, P> TryFrom<CsMatViewI<'a, T, I, P>> for Sparse<'a, T>
where
    T: Element,
    I: IndexElement + SpIndex,
    P: IndexElement + SpIndex,
{
    type Error = Error;

    fn try_from(matrix: CsMatViewI<'a, T, I, P>) -> Result<Self> {
        let (shape, is_csr) = ([matrix.rows(), matrix.cols()], matrix.is_csr());
        let (positions, coordinates, values) = matrix.into_raw_storage();
        let positions = Indices(
            match positions.first() {
                Some(&first) if first.index() != 0 => {
                    positions.iter().map(|&position| position - first).collect()
                }
                _ => Cow::Borrowed(positions),
            }
            .into(),
        );
        if is_csr {
            Self::csr(shape, positions, coordinates, values)
        } else {
            Self::csc(shape, positions, coordinates, values)
        }
    }
}

/// Takes over a CSR or CSC matrix, with no copy.
impl<T, I, P> TryFrom<CsMatI<T, I, P>> for Sparse<'_, T>
where
    T: Element,
    I: IndexElement + SpIndex,
    P: IndexElement + SpIndex,
{
    type Error = Error;

    fn try_from(matrix: CsMatI<T, I, P>) -> Result<Self> {
        let (shape, is_csr) = ([matrix.rows(), matrix.cols()], matrix.is_csr());
        let (positions, coordinates, values) = matrix.into_raw_storage();
        if is_csr {
            Self::csr(shape, positions, coordinates, values)
        } else {
            Self::csc(shape, positions, coordinates, values)
        }
    }
}

/// Borrows a vector, with no copy.
impl<'a, T: Element, I: IndexElement + SpIndex> TryFrom<CsVecViewI<'a, T, I>> for Sparse<'a, T> {
    type Error = Error;

    fn try_from(vector: CsVecViewI<'a, T, I>) -> Result<Self> {
        let size = vector.dim();
        let (coordinates, values) = vector.into_raw_storage();
        Self::vector(size, coordinates, values)
    }
}

/// Views a CSR or CSC tensor whose widths are those of `I` and `P`, with no copy. Use
/// [`Sparse::convert`] first for any other.
impl<'s, T, I, P> TryFrom<&'s Sparse<'_, T>> for CsMatViewI<'s, T, I, P>
where
    T: Element,
    I: IndexElement + SpIndex,
    P: IndexElement + SpIndex,
{
    type Error = Error;

    fn try_from(tensor: &'s Sparse<'_, T>) -> Result<Self> {
        let is_csr = tensor.encoding().has_structure_of(&Encoding::csr());
        if !is_csr && !tensor.encoding().has_structure_of(&Encoding::csc()) {
            bail!(Mismatch, "sprs holds CSR and CSC matrices, not {}", tensor.encoding());
        }
        let shape = (tensor.shape()[0], tensor.shape()[1]);
        let (positions, coordinates) = (slice(tensor.positions(1))?, slice(tensor.coordinates(1))?);
        let build = if is_csr { Self::try_new } else { Self::try_new_csc };
        build(shape, positions, coordinates, tensor.values()).map_err(refused)
    }
}

/// Views a sparse vector whose coordinates have the width of `I`, with no copy.
impl<'s, T: Element, I: IndexElement + SpIndex> TryFrom<&'s Sparse<'_, T>>
    for CsVecViewI<'s, T, I>
{
    type Error = Error;

    fn try_from(tensor: &'s Sparse<'_, T>) -> Result<Self> {
        if !tensor.encoding().has_structure_of(&Encoding::csf(1)) {
            bail!(Mismatch, "expected a sparse vector, got {}", tensor.encoding());
        }
        let coordinates: &[I] = slice(tensor.coordinates(0))?;
        if I::try_from_usize(tensor.shape()[0]).is_none() {
            bail!(Mismatch, "the size {} does not fit {}", tensor.shape()[0], I::TYPE);
        }
        Self::try_new(tensor.shape()[0], coordinates, tensor.values())
            .map_err(|(_, _, cause)| refused(((), (), (), cause)))
    }
}

fn slice<'s, I: IndexElement>(indices: Option<&'s Indices<'_>>) -> Result<&'s [I]> {
    indices.and_then(Indices::as_slice).ok_or_else(|| {
        error!(
            Mismatch,
            "the tensor's indices do not have the width of {}: convert it first",
            std::any::type_name::<I>()
        )
    })
}

fn refused<P, C, V>((.., cause): (P, C, V, sprs::errors::StructureError)) -> Error {
    error!(Mismatch, "sprs cannot hold this tensor: {cause}")
}
