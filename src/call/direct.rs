//! The shortcut for calls whose arrays are all row-major, which leaves little to check.
//!
//! Anything that does not fit takes the general path, which also words the errors.

use std::mem::MaybeUninit;

use super::Function;
use super::arg::{Arg, Source};
use super::results::ResultReader;
use crate::abi::frame::FrameLayout;
use crate::element::ElementType;
use crate::error::Result;
use crate::runtime::Entry;
use crate::signature::{Layout, Parameter, Signature, Type};

/// Enough words for twelve arguments of rank 6, or 32 of rank 1, and a few results.
const WORDS: usize = 200;

/// The bits of a size that are demanded, which are all or none, and their values.
type Demanded = (usize, usize);

/// A signature, flattened so that checking against it follows few pointers.
#[derive(Clone)]
pub(super) struct Direct {
    entry: Entry,
    parameters: Box<[Plain]>,
    /// For each word of the frame that holds a size, the size that the signature demands.
    sizes: [Demanded; WORDS],
    length: usize,
}

#[derive(Clone)]
struct Plain {
    element: ElementType,
    /// Absent for a scalar.
    rank: Option<u8>,
    is_written: bool,
}

impl Direct {
    pub fn new(entry: Entry, signature: &Signature, layout: &FrameLayout) -> Option<Self> {
        if layout.len() > WORDS || signature.parameters().iter().any(Parameter::is_donor) {
            return None;
        }
        let (mut parameters, mut sizes) = (Vec::new(), [(0, 0); WORDS]);
        for (index, parameter) in signature.parameters().iter().enumerate() {
            let (element, is_written) = (parameter.ty().element(), parameter.is_written());
            let rank = match parameter.ty() {
                Type::Scalar(_) if parameter.sizes().is_empty() => None,
                // Booleans that a kernel writes must be tidied afterwards.
                Type::Array(ty)
                    if ty.layout().is_none_or(takes_row_major)
                        && !(is_written && element == ElementType::Bool) =>
                {
                    let shape = ty.shape()?;
                    sizes[layout.argument(index)][3..]
                        .iter_mut()
                        .zip(shape)
                        .for_each(|(word, size)| *word = size.map_or((0, 0), |size| (!0, size)));
                    Some(shape.len().try_into().ok()?)
                }
                _ => return None,
            };
            parameters.push(Plain { element, rank, is_written });
        }
        Some(Self { entry, parameters: parameters.into(), sizes, length: layout.len() })
    }

    /// Returns whether the arguments all fit.
    #[inline(always)]
    pub fn write(&self, arguments: &[Arg<'_>], frame: &mut DirectFrame<'_>) -> bool {
        if arguments.len() != self.parameters.len() {
            return false;
        }
        for (argument, parameter) in arguments.iter().zip(&self.parameters) {
            match (&argument.source, argument.scalar(), parameter.rank) {
                _ if argument.is_donated => return false,
                (_, Some(scalar), None) if parameter.element.is_compatible_with(scalar.element) => {
                    frame.push_scalar(&scalar.words[..scalar.element.parts()])
                }
                (Source::Array { array, is_mutable }, _, Some(rank))
                    if parameter.element.is_compatible_with(array.element)
                        && usize::from(rank) == array.shape.len()
                        && (*is_mutable || !parameter.is_written)
                        && frame.push_array(array.data, &array.shape, &array.strides) => {}
                _ => return false,
            }
        }
        true
    }
}

fn takes_row_major(layout: &Layout) -> bool {
    let mut strides = layout.strides.iter().rev();
    matches!(layout.offset, None | Some(0))
        && matches!(strides.next(), None | Some(None | Some(1)))
        && strides.all(Option::is_none)
}

/// A frame on the stack. Once inlined, every position in it is a constant.
#[derive(Debug)]
pub struct DirectFrame<'a> {
    words: &'a mut [MaybeUninit<u64>; WORDS],
    sizes: &'a [Demanded; WORDS],
    length: usize,
}

impl DirectFrame<'_> {
    #[inline(always)]
    pub(super) fn push_scalar(&mut self, words: &[u64]) {
        for &word in words {
            self.words[self.length].write(word);
            self.length += 1;
        }
    }

    /// Returns whether the array, which has the parameter's rank, is row-major and has its sizes.
    #[inline(always)]
    pub(crate) fn push_array(
        &mut self,
        data: *const u8,
        shape: &[usize],
        strides: &[isize],
    ) -> bool {
        self.push_scalar(&[0, data.expose_provenance() as u64, 0]);
        let (mut fits, mut step) = (true, 1usize);
        for axis in (0..shape.len()).rev() {
            let (size, (mask, demanded)) = (shape[axis], self.sizes[self.length + axis]);
            fits &= size & mask == demanded && (strides[axis] == step as isize || size == 1);
            self.words[self.length + axis].write(size as u64);
            self.words[self.length + shape.len() + axis].write(step as u64);
            step = step.wrapping_mul(size);
        }
        self.length += 2 * shape.len();
        fits
    }
}

impl Function {
    /// Makes the call if there is a shortcut and `write` says that the arguments fit.
    ///
    /// # Safety
    ///
    /// If `write` returns true, it has pushed an argument of the right kind, element type, rank and
    /// mutability for each parameter, and they stay borrowed until this returns.
    #[inline(always)]
    pub(super) unsafe fn call_directly<R>(
        &self,
        write: impl FnOnce(&Direct, &mut DirectFrame<'_>) -> bool,
        read: impl FnOnce(&mut ResultReader<'_>) -> Result<R>,
    ) -> Option<Result<R>> {
        let callable = &*self.callable;
        let direct = callable.direct.as_ref().filter(|_| self.module.turn.is_none())?;
        let mut words = [MaybeUninit::uninit(); WORDS];
        let mut frame = DirectFrame { words: &mut words, sizes: &direct.sizes, length: 0 };
        let first_result = write(direct, &mut frame).then_some(frame.length)?;
        let words = words.as_mut_ptr().cast::<u64>();
        // SAFETY: as in `Function::invoke`. The frame is long enough, as `Direct::new` saw, and an entry
        // that succeeds has written every word of its results.
        let results = unsafe {
            self.module.instance.run_alone(
                callable.returned,
                || (direct.entry)(words),
                move |outcome, heap| {
                    outcome?;
                    let words = std::slice::from_raw_parts(
                        words.add(first_result),
                        direct.length - first_result,
                    );
                    read(&mut ResultReader::new(
                        callable.signature.results(),
                        &callable.layout,
                        words,
                        heap,
                        &[],
                    ))
                },
            )
        };
        Some(results.map_err(|error| self.blame(error)))
    }
}
