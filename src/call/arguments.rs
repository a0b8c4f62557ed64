//! Checks each argument against its parameter, and writes it into the frame.

use super::Arg;
use crate::abi::frame::{BUFFER_LENGTH, descriptor_length};
use crate::abi::shape;
use crate::abi::strided::Strided;
use crate::dense::OwnedArray;
use crate::element::ElementType;
use crate::error::{Error, Result, bail, error};
use crate::signature::{
    ArrayType, MAX_RANK, Parameter, Signature, SparseType, StorageBuffer, Type, shape_matches,
};
use crate::sparse::{Indices, Storage};

pub(super) const NO_DONOR: &str = "it is donated, but its parameter is no donor: use `Compiler::donate`, or mark a tensor that is updated as `bufferization.writable = true`";

pub(super) const NO_POINTER: &str =
    "a pointer can only be given to `Function::call`, as an `Arg::pointer`";

/// What must stay alive during a call, or be done after it.
#[derive(Debug)]
pub(super) struct Staging {
    allow_copies: bool,
    temporaries: Vec<Temporary>,
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "nearly all are copies, which a box would only slow")]
enum Temporary {
    Copy { copy: OwnedArray, write_back: Option<Strided> },
    RankedDescriptor { _words: Vec<u64> },
    Positions { _indices: Indices<'static> },
}

impl Staging {
    #[inline]
    pub fn new(allow_copies: bool) -> Self {
        Self { allow_copies, temporaries: Vec::new() }
    }

    /// Fills `words`, which are the parameter's part of the frame.
    pub fn write(
        &mut self,
        parameter: &Parameter,
        argument: &Arg<'_>,
        words: &mut [u64],
    ) -> Result<()> {
        if argument.is_donated {
            check_donation(parameter, argument)?;
        }
        match (parameter.ty(), argument.scalar(), argument.dense(), argument.sparse()) {
            (Type::Scalar(element), Some(scalar), ..)
                if element.is_compatible_with(scalar.element) =>
            {
                words.iter_mut().zip(scalar.words).for_each(|(word, part)| *word = part);
                Ok(())
            }
            (Type::Array(ty), _, Some(array), _) if has_type(array, ty) => {
                if parameter.is_written()
                    && let Err(why) = argument.writable()
                {
                    bail!(Mismatch, "the function may write to this {ty}, {why}");
                }
                self.write_array(ty, parameter, array, words)
            }
            (Type::Sparse(ty), .., Some(storage)) if is_acceptable(storage, ty) => {
                self.write_sparse(ty, storage, words)
            }
            _ => Err(mismatch(parameter.ty(), argument)),
        }
    }

    fn write_array(
        &mut self,
        ty: &ArrayType,
        parameter: &Parameter,
        original: &Strided,
        words: &mut [u64],
    ) -> Result<()> {
        let mut array = original.clone();
        match fitting_strides(ty, &array) {
            Some(strides) => array.strides = strides,
            None => array = self.copy(ty, parameter, original)?,
        }

        let rank = array.shape.len();
        let (mut ranked, mut words) = (Vec::new(), words);
        if ty.shape().is_none() {
            ranked.resize(descriptor_length(rank), 0);
            words.copy_from_slice(&[rank as u64, ranked.as_mut_ptr().expose_provenance() as u64]);
            words = &mut ranked;
        }
        let offset = ty.layout().and_then(|layout| layout.offset).unwrap_or(0);
        write_row_major(
            words,
            array.data.wrapping_offset(offset.wrapping_mul(-(ty.element().size() as isize))),
            &array.shape,
        );
        words[2] = offset as u64;
        words[3 + rank..]
            .iter_mut()
            .zip(&array.strides)
            .for_each(|(word, &stride)| *word = stride as u64);
        if ty.shape().is_none() {
            self.temporaries.push(Temporary::RankedDescriptor { _words: ranked });
        }
        Ok(())
    }

    fn copy(&mut self, ty: &ArrayType, parameter: &Parameter, array: &Strided) -> Result<Strided> {
        let describe =
            || format!("an array of shape {:?} and strides {:?}", array.shape, array.strides);
        if !self.allow_copies {
            bail!(
                CopyNeeded,
                "{} does not fit {ty} without a copy, and copies are not allowed",
                describe()
            );
        }
        if array.packed_size().is_none() {
            bail!(OutOfMemory, "{} is too large to copy", describe());
        }
        if parameter.is_donor() {
            // `hand_over_donors` makes this copy, and gives the frame its address.
            return Ok(Strided::contiguous(array.element, std::ptr::null_mut(), &array.shape));
        }
        let strides = match ty.strides() {
            Some(declared) => shape::complete_strides(&array.shape, declared)
                .filter(|strides| strides.iter().all(|&stride| stride >= 0))
                .ok_or_else(|| error!(Mismatch, "{} cannot be laid out as {ty}", describe()))?,
            None => shape::row_major_strides(&array.shape),
        };
        // SAFETY: the argument borrows these elements.
        let copy = unsafe { OwnedArray::copy_of(array, strides)? };
        let strided = copy.strided().clone();
        self.temporaries.push(Temporary::Copy {
            copy,
            write_back: parameter.is_written().then(|| array.clone()),
        });
        Ok(strided)
    }

    fn write_sparse(
        &mut self,
        ty: &SparseType,
        storage: &Storage<'_>,
        words: &mut [u64],
    ) -> Result<()> {
        let (descriptors, specifier) =
            words.split_at_mut((storage.indices().len() + 1) * BUFFER_LENGTH);
        let (level_sizes, lengths) = specifier.split_at_mut(storage.level_sizes().len());
        level_sizes
            .iter_mut()
            .zip(storage.level_sizes())
            .for_each(|(word, &size)| *word = size as u64);

        let indices =
            storage.indices().iter().map(|(buffer, indices)| (Some((buffer, indices)), &indices.0));
        let buffers = indices.chain([(None, storage.values())]);
        for (((indices, buffer), descriptor), length) in
            buffers.zip(descriptors.chunks_mut(BUFFER_LENGTH)).zip(lengths)
        {
            let mut data = buffer.as_ptr();
            if let Some((StorageBuffer::Positions(0), root)) = indices
                && root.width().bits() != ty.encoding().position_width().bits()
            {
                let root = Indices::narrowed(root.iter().collect(), ty.encoding().position_width())
                    .map_err(|error| error.context("the number of entries"))?;
                data = root.0.as_ptr();
                self.temporaries.push(Temporary::Positions { _indices: root });
            }
            write_row_major(descriptor, data, &[buffer.len()]);
            *length = buffer.len() as u64;
        }
        Ok(())
    }

    /// Brings what the kernel wrote back to the arguments.
    ///
    /// # Safety
    ///
    /// Every argument that was given to [`write`](Self::write) is still borrowed.
    #[inline]
    pub unsafe fn write_back(&self) {
        for temporary in &self.temporaries {
            if let Temporary::Copy { copy, write_back: Some(original) } = temporary {
                // SAFETY: only arguments that were borrowed with `&mut` are written.
                unsafe { copy.strided().copy_to(original) }
            }
        }
    }
}

/// Leaves only 0 and 1 in every array of booleans that a call may have written.
///
/// # Safety
///
/// The arguments have been checked against the signature. They and the outputs are still borrowed.
pub(super) unsafe fn tidy_booleans(
    signature: &Signature,
    arguments: &[Arg<'_>],
    outputs: &[Option<Strided>],
) {
    let written = signature.parameters().iter().zip(arguments).filter_map(|(parameter, own)| {
        own.dense().filter(|_| parameter.is_written() || own.is_donated)
    });
    for array in written.chain(outputs.iter().flatten()) {
        // SAFETY: each of these was borrowed with `&mut`.
        unsafe { array.normalize_booleans() };
    }
}

/// Writes the descriptor of a row-major argument. Its `allocated` pointer is null: that is how a
/// result is known to alias an argument, and it makes freeing an argument harmless.
#[inline]
fn write_row_major(words: &mut [u64], data: *const u8, shape: &[usize]) {
    let (head, tail) = words.split_at_mut(3);
    head.copy_from_slice(&[0, data.expose_provenance() as u64, 0]);
    let (sizes, strides) = tail.split_at_mut(shape.len());
    let mut step = 1u64;
    for ((&size, size_word), stride_word) in shape.iter().zip(sizes).zip(strides).rev() {
        (*size_word, *stride_word) = (size as u64, step);
        step = step.wrapping_mul(size as u64);
    }
}

/// The strides with which the kernel can use the array where it lies, if there are any.
fn fitting_strides(ty: &ArrayType, array: &Strided) -> Option<shape::Strides> {
    let Some(declared) = ty.strides() else {
        return array.is_row_major().then(|| shape::row_major_strides(&array.shape));
    };
    let fit = |((&size, &stride), &declared): ((&usize, &isize), &Option<isize>)| match declared {
        _ if size == 1 || array.is_empty() => Some(declared.unwrap_or(stride.max(1))),
        Some(declared) if declared != stride => None,
        // MLIR marks address arithmetic `nuw`, so negative strides are undefined.
        _ => (stride >= 0).then_some(stride),
    };
    array.shape.iter().zip(&array.strides).zip(declared).map(fit).collect()
}

fn is_acceptable(storage: &Storage<'_>, ty: &SparseType) -> bool {
    // The outermost level has just two positions, so those are converted when they must be.
    let has_width = |(buffer, indices): &(StorageBuffer, Indices<'_>)| {
        *buffer == StorageBuffer::Positions(0)
            || ty
                .encoding()
                .width_of(buffer)
                .is_some_and(|width| width.bits() == indices.width().bits())
    };
    ty.element().is_compatible_with(storage.values().element())
        && shape_matches(ty.shape(), storage.shape())
        && storage.encoding().has_structure_of(ty.encoding())
        && storage.indices().iter().all(has_width)
}

pub(super) fn has_type(array: &Strided, ty: &ArrayType) -> bool {
    ty.element().is_compatible_with(array.element)
        && ty
            .shape()
            .map_or(array.shape.len() <= MAX_RANK, |shape| shape_matches(shape, &array.shape))
}

fn check_donation(parameter: &Parameter, argument: &Arg<'_>) -> Result<()> {
    if !parameter.is_donor() {
        bail!(Mismatch, "{NO_DONOR}");
    }
    argument.writable().map(drop).map_err(|why| error!(Mismatch, "it is donated, {why}"))
}

#[cold]
pub(super) fn mismatch(expected: &Type, argument: &Arg<'_>) -> Error {
    if expected.element() == ElementType::Pointer {
        return error!(Mismatch, "{NO_POINTER}");
    }
    let given = argument.ty(expected);
    let error = error!(Mismatch, "expected {expected}, got {given}");
    match (expected, &given) {
        (Type::Sparse(wanted), Type::Sparse(own)) if wanted.encoding() != own.encoding() => {
            error.with_help("a call never converts, but `Sparse::convert` does")
        }
        _ => error,
    }
}

#[inline]
pub(super) fn check_count(signature: &Signature, count: usize) -> Result<()> {
    let expected = signature.parameters().len();
    if count != expected {
        bail!(
            Mismatch,
            "expected {expected} argument{}, got {count}: the signature is {signature}",
            if expected == 1 { "" } else { "s" }
        );
    }
    Ok(())
}

/// Checks the integers that the signature ties to the sizes of other arguments.
pub(super) fn check_tied_sizes(signature: &Signature, arguments: &[Arg<'_>]) -> Result<()> {
    for (index, (parameter, argument)) in signature.parameters().iter().zip(arguments).enumerate() {
        for &(other, axis) in parameter.sizes() {
            if let Some((size, scalar)) = arguments[other].size(axis).zip(argument.scalar())
                && scalar.to_integer() != size as i128
            {
                bail!(
                    Mismatch,
                    "argument {index} is {}, but axis {axis} of argument {other} has size {size}",
                    scalar.to_integer()
                );
            }
        }
    }
    Ok(())
}
