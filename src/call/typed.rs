//! Calls whose types are known when the Rust is written.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use ndarray::{ArrayRef, Dimension};

use super::markers::{Kind, Pattern};
use super::results::ResultReader;
use super::{Export, Function, Params, Results, Target};
use crate::element::{Element, ElementType};
use crate::error::{Result, bail};
use crate::runtime::{CallState, Entry};
use crate::signature::{Signature, Type};

/// Enough words for twelve arguments of rank 6, and a few results.
const DIRECT_WORDS: usize = 200;
const ANY_SIZE: usize = usize::MAX;

/// A [`Function`] whose signature has been matched with the Rust types `P` and `R`.
///
/// [`Function::typed`] makes one. Clones are cheap.
pub struct TypedFunction<P, R> {
    function: Function,
    direct: Option<Direct>,
    types: PhantomData<fn(P) -> R>,
}

/// All that a call needs when each array is row-major, which leaves only sizes to check.
#[derive(Clone)]
struct Direct {
    entry: Entry,
    /// For each word of the frame that holds a size, the size that the signature demands.
    sizes: std::sync::Arc<[usize; DIRECT_WORDS]>,
}

/// A frame on the stack. Once inlined, every position in it is a constant.
#[derive(Debug)]
pub struct DirectFrame<'a> {
    words: &'a mut [MaybeUninit<u64>; DIRECT_WORDS],
    sizes: &'a [usize; DIRECT_WORDS],
    length: usize,
}

impl DirectFrame<'_> {
    #[inline(always)]
    fn push(&mut self, word: u64) {
        self.words[self.length].write(word);
        self.length += 1;
    }

    #[inline(always)]
    pub(super) fn push_scalar<T: Element>(&mut self, scalar: T) {
        scalar.to_words().into_iter().take(T::TYPE.parts()).for_each(|word| self.push(word));
    }

    /// Returns whether the array is row-major and has the right sizes.
    #[inline(always)]
    pub(super) fn push_array<T, D: Dimension>(&mut self, array: &ArrayRef<T, D>) -> bool {
        let (shape, strides) = (array.shape(), array.strides());
        self.push(0);
        self.push(array.as_ptr().expose_provenance() as u64);
        self.push(0);
        let (mut fits, mut step) = (true, 1usize);
        for axis in (0..shape.len()).rev() {
            let (size, demanded) = (shape[axis], self.sizes[self.length + axis]);
            fits &= (demanded == size || demanded == ANY_SIZE)
                && (strides[axis] == step as isize || size == 1);
            self.words[self.length + axis].write(size as u64);
            self.words[self.length + shape.len() + axis].write(step as u64);
            step = step.wrapping_mul(size);
        }
        self.length += 2 * shape.len();
        fits
    }
}

impl<P: Params, R: Results> TypedFunction<P, R> {
    pub(super) fn new(function: &Function) -> Result<Self> {
        check_patterns(function.signature(), P::PATTERNS, R::PATTERNS)?;
        for (index, (parameter, pattern)) in
            function.signature().parameters.iter().zip(P::PATTERNS).enumerate()
        {
            if parameter.written && !pattern.is_mutable() {
                bail!(
                    Mismatch,
                    "argument {index}: the function may write to this {}, so it must be `InOut`",
                    parameter.ty
                );
            }
        }
        Ok(Self {
            function: function.clone(),
            direct: Direct::new(function, P::PATTERNS),
            types: PhantomData,
        })
    }

    /// Calls the function. Arrays are passed as `&array` or `&mut array`, whatever their storage.
    ///
    /// # Errors
    ///
    /// As for [`Function::call`], although only sizes and layouts can still be wrong.
    #[inline]
    pub fn call(&self, mut arguments: P::Arguments<'_>) -> Result<R> {
        let Some(direct) = &self.direct else { return self.call_general(arguments) };
        let mut words = [MaybeUninit::uninit(); DIRECT_WORDS];
        if !P::write_all(
            &mut arguments,
            &mut DirectFrame { words: &mut words, sizes: &direct.sizes, length: 0 },
        ) {
            return self.call_general(arguments);
        }
        let results = CallState::scoped(|state| {
            // SAFETY: as in `Function::invoke`. The frame is long enough, as `Direct::new` saw.
            let status = state.enter(|| unsafe { (direct.entry)(words.as_mut_ptr().cast()) });
            state.outcome(status)?;
            let Export { signature, layout, .. } = &*self.function.export;
            let range = if R::PATTERNS.is_empty() { 0..0 } else { layout.results() };
            // SAFETY: an entry that succeeds has written every word of its results.
            R::read_all(&mut unsafe {
                ResultReader::new(
                    &signature.results,
                    layout,
                    words[range].assume_init_ref(),
                    &mut state.heap,
                )
            })
        });
        results.map_err(|error| self.function.blame(error))
    }

    #[inline(never)]
    fn call_general(&self, arguments: P::Arguments<'_>) -> Result<R> {
        self.function.invoke(P::erase(arguments).as_mut(), R::read_all)
    }

    /// The same function, for its name, its signature and dynamic calls.
    pub fn function(&self) -> &Function {
        &self.function
    }
}

impl Direct {
    fn new(function: &Function, patterns: &[Pattern]) -> Option<Self> {
        let Export { signature, layout, target: Target::Entry(entry), .. } = &*function.export
        else {
            return None;
        };
        if function.module.turn.is_some() || layout.len() > DIRECT_WORDS {
            return None;
        }
        let mut sizes = [ANY_SIZE; DIRECT_WORDS];
        for (index, (parameter, pattern)) in signature.parameters.iter().zip(patterns).enumerate() {
            match (&parameter.ty, pattern.kind) {
                (Type::Scalar(_), _) if parameter.sizes.is_empty() => {}
                (Type::Array(ty), Kind::Array { rank: Some(_), .. }) => {
                    let takes_row_major = ty.layout.as_ref().is_none_or(|layout| {
                        let mut strides = layout.strides.iter().rev();
                        matches!(layout.offset, None | Some(0))
                            && matches!(strides.next(), None | Some(None | Some(1)))
                            && strides.all(Option::is_none)
                    });
                    if !takes_row_major || (parameter.written && ty.element == ElementType::Bool) {
                        return None;
                    }
                    for (word, size) in
                        sizes[layout.argument(index)][3..].iter_mut().zip(ty.shape.as_ref()?)
                    {
                        *word = size.unwrap_or(ANY_SIZE);
                    }
                }
                _ => return None,
            }
        }
        Some(Self { entry: *entry, sizes: sizes.into() })
    }
}

/// Checks the kinds, element types and ranks that Rust types give against a signature.
pub(super) fn check_patterns(
    signature: &Signature,
    parameters: &[Pattern],
    results: &[Pattern],
) -> Result<()> {
    let parameter_types: Vec<_> =
        signature.parameters.iter().map(|parameter| &parameter.ty).collect();
    for (what, types, patterns) in [
        ("argument", parameter_types, parameters),
        ("result", signature.results.iter().collect(), results),
    ] {
        if types.len() != patterns.len() {
            bail!(
                Mismatch,
                "the Rust types give {} {what}s, but the signature is {signature}",
                patterns.len()
            );
        }
        if let Some(index) = (0..types.len()).find(|&index| !patterns[index].matches(types[index]))
        {
            bail!(Mismatch, "{what} {index}: expected {}, got {}", types[index], patterns[index]);
        }
    }
    Ok(())
}

impl<P, R> Clone for TypedFunction<P, R> {
    fn clone(&self) -> Self {
        Self { function: self.function.clone(), direct: self.direct.clone(), types: PhantomData }
    }
}

impl<P, R> fmt::Debug for TypedFunction<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Typed{:?}", self.function)
    }
}
