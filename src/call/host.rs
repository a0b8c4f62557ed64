//! Rust closures that kernels call.

use std::sync::Arc;

use ndarray::{Array, ArrayView, ArrayViewMut, Dimension};
use smallvec::SmallVec;

use super::markers::{Marker, Markers, Pattern, for_each_tuple};
use super::typed::check_patterns;
use super::{In, InOut};
use crate::abi::frame::FrameLayout;
use crate::abi::shape::{is_row_major, may_overlap_itself, row_major_strides};
use crate::abi::strided::Strided;
use crate::dense::{Allocation, Buffer, OwnedArray};
use crate::element::{Element, ElementType, Scalar};
use crate::error::{BoxError, Result, bail, error};
use crate::runtime::{HostFunction, is_constant};
use crate::signature::{Signature, Type, shape_matches};

/// An argument from a kernel that has been checked for its marker: an array is aligned, holds
/// valid elements, and if it is to be written, is no constant and shares none with another argument.
#[derive(Debug)]
pub struct Checked(Incoming);

#[derive(Debug)]
enum Incoming {
    Scalar(Scalar),
    Array(Strided),
}

impl Checked {
    fn array(&self) -> Result<&Strided> {
        match &self.0 {
            Incoming::Array(array) => Ok(array),
            Incoming::Scalar(_) => Err(error!(Mismatch, "expected an array")),
        }
    }
}

/// One parameter of a host function: an [`Element`], [`In`] or [`InOut`].
///
/// This trait is sealed.
pub trait HostParam: Marker {
    /// What the closure receives: the scalar, an [`ArrayView`] or an [`ArrayViewMut`].
    type View<'a>;

    #[doc(hidden)]
    fn view(argument: &Checked) -> Result<Self::View<'_>>;
}

impl<T: Element> HostParam for T {
    type View<'a> = T;

    fn view(argument: &Checked) -> Result<T> {
        match &argument.0 {
            Incoming::Scalar(scalar) => scalar.get(),
            Incoming::Array(_) => Err(error!(Mismatch, "expected a scalar")),
        }
    }
}

impl<T: Element, D: Dimension> HostParam for In<T, D> {
    type View<'a> = ArrayView<'a, T, D>;

    fn view(argument: &Checked) -> Result<Self::View<'_>> {
        // SAFETY: the array is checked, and the kernel waits while the view lives.
        Ok(unsafe { argument.array()?.raw_view()?.deref_into_view() })
    }
}

impl<T: Element, D: Dimension> HostParam for InOut<T, D> {
    type View<'a> = ArrayViewMut<'a, T, D>;

    fn view(argument: &Checked) -> Result<Self::View<'_>> {
        // SAFETY: as for `In`, and no other view shares these elements.
        Ok(unsafe { argument.array()?.raw_view_mut()?.deref_into_view_mut() })
    }
}

/// The parameters of a host function: one [`HostParam`], or a tuple of up to twelve.
///
/// This trait is sealed.
pub trait HostParams: Markers + 'static {
    /// What the closure receives.
    type Views<'a>;

    #[doc(hidden)]
    fn views(arguments: &[Checked]) -> Result<Self::Views<'_>>;
}

impl<P: HostParam + 'static> HostParams for P {
    type Views<'a> = P::View<'a>;

    fn views(arguments: &[Checked]) -> Result<Self::Views<'_>> {
        P::view(&arguments[0])
    }
}

/// Takes the results of a host function, in order.
#[derive(Debug)]
pub struct Outgoing<'a> {
    types: std::slice::Iter<'a, Type>,
    words: std::slice::IterMut<'a, u64>,
    /// The memory of the arrays, for the call to own.
    memory: Vec<Allocation>,
}

impl Outgoing<'_> {
    fn push(&mut self, words: impl IntoIterator<Item = u64>) {
        words.into_iter().zip(&mut self.words).for_each(|(word, place)| *place = word);
    }

    fn push_array(&mut self, array: OwnedArray) -> Result<()> {
        let (ty, shape) = (self.types.next(), array.strided().shape.clone());
        if let Some(ty) = ty.filter(|ty| !ty.shape().is_some_and(|own| shape_matches(own, &shape)))
        {
            bail!(Host, "expected the result {ty}, got an array of shape {shape:?}");
        }
        let strides = row_major_strides(&shape);
        let (array, memory) = match is_row_major(&shape, &array.strided().strides) {
            true => array.into_parts(),
            // SAFETY: the array owns its elements.
            false => unsafe { OwnedArray::copy_of(array.strided(), strides.clone())? }.into_parts(),
        };
        let allocated = memory.as_ref().map_or(0, |memory| memory.start().expose_provenance());
        self.memory.extend(memory);
        let head = [allocated, array.data.expose_provenance(), 0].into_iter().chain(shape);
        self.push(head.map(|word| word as u64).chain(strides.iter().map(|&stride| stride as u64)));
        Ok(())
    }
}

/// One result of a host function. It cannot be named outside the crate.
pub trait HostResult: Marker + 'static {
    fn give(self, results: &mut Outgoing<'_>) -> Result<()>;
}

impl<T: Element> HostResult for T {
    fn give(self, results: &mut Outgoing<'_>) -> Result<()> {
        results.types.next();
        results.push(self.to_words().into_iter().take(T::TYPE.parts()));
        Ok(())
    }
}

impl<T: Element, D: Dimension + 'static> HostResult for Array<T, D> {
    fn give(self, results: &mut Outgoing<'_>) -> Result<()> {
        results.push_array(Buffer::from(self).into())
    }
}

/// The results of a host function: one [`Element`] or [`Array`], or a tuple of up to twelve.
///
/// The kernel's call takes an array over, and frees it when it ends, or at a `memref.dealloc`.
///
/// This trait is sealed.
pub trait HostResults: Markers + 'static {
    #[doc(hidden)]
    fn give_all(self, results: &mut Outgoing<'_>) -> Result<()>;
}

impl<R: HostResult> HostResults for R {
    fn give_all(self, results: &mut Outgoing<'_>) -> Result<()> {
        self.give(results)
    }
}

macro_rules! tuple {
    ($($name:ident $field:tt)*) => {
        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($name: HostParam + 'static),*> HostParams for ($($name,)*) {
            type Views<'a> = ($($name::View<'a>,)*);

            fn views(arguments: &[Checked]) -> Result<Self::Views<'_>> {
                Ok(($($name::view(&arguments[$field])?,)*))
            }
        }

        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($name: HostResult),*> HostResults for ($($name,)*) {
            fn give_all(self, results: &mut Outgoing<'_>) -> Result<()> {
                $(self.$field.give(results)?;)*
                Ok(())
            }
        }
    };
}

for_each_tuple!(tuple);

type Body = dyn Fn(&[Checked], &mut Outgoing<'_>) -> Result<()> + Send + Sync;

/// A closure with its types erased, not yet matched with a declaration.
#[derive(Clone)]
pub(crate) struct Binding {
    parameters: &'static [Pattern],
    results: &'static [Pattern],
    body: Arc<Body>,
}

impl Binding {
    pub(super) fn new<P: HostParams, R: HostResults>(
        closure: impl Fn(P::Views<'_>) -> Result<R, BoxError> + Send + Sync + 'static,
    ) -> Self {
        let body = move |arguments: &[Checked], results: &mut Outgoing<'_>| {
            closure(P::views(arguments)?)
                .map_err(|cause| error!(Host, "{cause}").caused_by(cause))?
                .give_all(results)
        };
        Self { parameters: P::PATTERNS, results: R::PATTERNS, body: Arc::new(body) }
    }

    pub(crate) fn matched_with(&self, name: &str, signature: &Signature) -> Result<HostFunction> {
        check_patterns(signature, self.parameters, self.results)?;
        for (index, (parameter, pattern)) in
            signature.parameters().iter().zip(self.parameters).enumerate()
        {
            if pattern.is_mutable() && !parameter.is_written() {
                bail!(
                    Mismatch,
                    "argument {index}: {parameter} may not be written, so it must be `In`"
                );
            }
        }
        let (binding, signature, layout) =
            (self.clone(), signature.clone(), FrameLayout::new(signature));
        let frame_length = layout.len();
        let body = move |frame: &mut [u64]| {
            let mut arguments = SmallVec::<[Checked; 4]>::new();
            for (index, parameter) in signature.parameters().iter().enumerate() {
                let argument =
                    binding.check(parameter.ty(), &frame[layout.argument(index)], &arguments);
                arguments.push(
                    argument.map_err(|error| error.context(format_args!("argument {index}")))?,
                );
            }
            let (types, words) = (signature.results().iter(), frame[layout.results()].iter_mut());
            let mut results = Outgoing { types, words, memory: Vec::new() };
            (binding.body)(&arguments, &mut results).map(|()| results.memory)
        };
        Ok(HostFunction { name: name.into(), frame_length, body: Box::new(body) })
    }

    fn check(&self, ty: &Type, words: &[u64], earlier: &[Checked]) -> Result<Checked> {
        if let Type::Scalar(element) = ty {
            return Ok(Checked(Incoming::Scalar(Scalar::from_words(*element, words))));
        }
        let ranked =
        // SAFETY: the kernel passes valid descriptors.
            if ty.shape().is_some() { words } else { unsafe { Strided::ranked_words(words)? } };
        let array = Strided::from_descriptor(ty.element(), ranked)?;
        let is_mutable = self.parameters[earlier.len()].is_mutable();
        if !array.is_aligned() {
            bail!(Host, "the elements are not aligned");
        }
        if is_mutable && is_constant(&array, ranked[0]) {
            bail!(Host, "it is a constant global, so it cannot be written: take it as `In`");
        }
        if is_mutable && may_overlap_itself(&array.shape, &array.strides) {
            bail!(
                Host,
                "an array with the strides {:?} overlaps itself, so it cannot be written",
                array.strides
            );
        }
        for (index, (other, pattern)) in earlier.iter().zip(self.parameters).enumerate() {
            if let Incoming::Array(other) = &other.0
                && (is_mutable || pattern.is_mutable())
                && other
                    .bytes()
                    .zip(array.bytes())
                    .is_none_or(|(a, b)| a.start.max(b.start) < a.end.min(b.end))
            {
                bail!(Host, "it overlaps argument {index}, and one of the two may be written");
            }
        }
        let mut is_valid = true;
        if array.element == ElementType::Bool {
            // SAFETY: the address is that of an element.
            array.for_each_element(|byte| is_valid &= unsafe { *byte } <= 1);
        }
        if !is_valid {
            bail!(Host, "an i1 element is neither 0 nor 1");
        }
        Ok(Checked(Incoming::Array(array)))
    }
}
