//! Which slot of `invokePacked`'s array holds what, and where results lie in their struct.
#![forbid(unsafe_code)]

use std::ops::Range;

use super::frame;
use crate::signature::{Signature, StorageBuffer, Type, TypeKind};

/// One slot of the packed array.
///
/// The slots, except a [`ScalarResult`](Self::ScalarResult), are also the parameters of the
/// function's `_mlir_ciface_` form, and each slot points to that parameter's value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slot {
    /// Points to a pointer to the struct that receives the results: see [`result_offsets`].
    ResultStruct,
    /// Points to this scalar argument.
    Scalar(usize),
    /// Points to a pointer to the descriptor of this argument.
    Descriptor(usize),
    /// Points to a pointer to the rank-1 descriptor of one buffer of this sparse argument.
    SparseBuffer(usize, StorageBuffer),
    /// Points to the specifier of this sparse argument: the size of each level and then the used
    /// length of each buffer, as `i64`.
    SparseSpecifier(usize),
    /// Points to the place for the only result, which the C function returns by value.
    ScalarResult,
}

/// The slots that `invokePacked` needs for a function with this signature, in order.
///
/// ```
/// use mlir_memref::abi::{Slot, slots};
///
/// let returns_array = slots(&"(f32) -> memref<4xf32>".parse()?);
/// assert_eq!(returns_array, [Slot::ResultStruct, Slot::Scalar(0)]);
/// let returns_scalar = slots(&"(memref<4xf32>) -> f32".parse()?);
/// assert_eq!(returns_scalar, [Slot::Descriptor(0), Slot::ScalarResult]);
/// # Ok::<(), mlir_memref::Error>(())
/// ```
pub fn slots(signature: &Signature) -> Vec<Slot> {
    let mut slots = Vec::new();
    if returns_struct(signature.results()) {
        slots.push(Slot::ResultStruct);
    }
    for (index, parameter) in signature.parameters().iter().enumerate() {
        match parameter.ty().kind() {
            TypeKind::Scalar(_) => slots.push(Slot::Scalar(index)),
            TypeKind::Array(_) => slots.push(Slot::Descriptor(index)),
            TypeKind::Sparse(sparse) => {
                slots.extend(
                    sparse
                        .encoding()
                        .buffers()
                        .into_iter()
                        .map(|buffer| Slot::SparseBuffer(index, buffer)),
                );
                slots.push(Slot::SparseSpecifier(index));
            }
        }
    }
    if !signature.results().is_empty() && !returns_struct(signature.results()) {
        slots.push(Slot::ScalarResult);
    }
    slots
}

/// The byte offset of each result in the C struct that receives them.
pub fn result_offsets(signature: &Signature) -> Vec<usize> {
    let (fields, layout) = (result_fields(signature.results()), frame::FrameLayout::new(signature));
    let first_field = |index| layout.result(index).start - layout.results().start;
    (0..signature.results().len()).map(|index| fields[first_field(index)].start).collect()
}

pub(crate) fn returns_struct(results: &[Type]) -> bool {
    match results {
        [] => false,
        [Type::Scalar(element)] => element.parts() > 1 && !element.is_integer(),
        _ => true,
    }
}

/// The bytes of the result struct that belong in each result word of a frame.
pub(crate) fn result_fields(results: &[Type]) -> Vec<Range<usize>> {
    let (mut end, mut fields) = (0usize, Vec::new());
    for ty in results {
        end = end.next_multiple_of(if let Type::Scalar(own) = ty { own.alignment() } else { 8 });
        for word in frame::words(ty) {
            fields.push(end..end + word.size());
            end += word.size();
        }
    }
    fields
}
