//! One argument of a dynamic call.
#![deny(unsafe_code)]

use std::marker::PhantomData;

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension};

use super::Value;
use super::value::Contents;
use crate::abi::strided::Strided;
use crate::abi::{DynMemRef, MemRef};
use crate::dense::Buffer;
use crate::element::{Element, ElementType, Scalar};
use crate::signature::Type;
use crate::sparse::{Sparse, Storage};

/// An argument whose type is known at run time. [`args!`](crate::args) builds a list of them.
///
/// It comes, through [`From`] and with no copy, from a scalar, a view, a descriptor, or a borrow
/// of an array, slice, vector, [`Buffer`], [`Sparse`] or [`Value`]. A kernel may only read what is
/// borrowed with `&`, and may also write what is borrowed with `&mut`.
#[derive(Debug)]
pub struct Arg<'a> {
    pub(super) source: Source<'a>,
    /// Why an array may not be written although it was borrowed with `&mut`.
    pub(crate) why_read_only: Option<&'static str>,
    pub(super) is_donated: bool,
    borrow: PhantomData<&'a mut ()>,
}

#[derive(Debug)]
pub(super) enum Source<'a> {
    Scalar(Scalar),
    Array {
        array: Strided,
        is_mutable: bool,
    },
    Sparse(&'a Storage<'a>),
    /// A scalar or a sparse tensor, which a result may replace.
    Variable(&'a mut Value),
}

/// An argument that the caller has given up: see [`donate`].
///
/// `Donated<T, D>` also marks such a parameter of a [`TypedFunction`](crate::TypedFunction).
#[derive(Debug)]
pub struct Donated<'a, T, D> {
    arg: Arg<'a>,
    types: PhantomData<fn() -> (T, D)>,
}

/// Gives up an array, so that the function can update it where it lies.
///
/// Its parameter must be a [donor](crate::signature::Parameter::is_donor). The array receives the
/// result that it is [donated to](crate::signature::Parameter::donated_to), which the call leaves
/// out of its results. If there is no such result, or if the kernel fails, the array holds
/// unspecified values of its type. A call that is refused beforehand leaves it as it was.
pub fn donate<T: Element, D: Dimension>(array: &mut ArrayRef<T, D>) -> Donated<'_, T, D> {
    Donated { arg: Arg::from(array).donate(), types: PhantomData }
}

impl<'a, T, D> From<Donated<'a, T, D>> for Arg<'a> {
    #[inline]
    fn from(donated: Donated<'a, T, D>) -> Self {
        donated.arg
    }
}

/// Builds the arguments of [`Function::call`](crate::Function::call): an array with
/// [`Arg::from`](crate::Arg) applied to each item.
///
/// ```
/// let (input, mut output) = ([1.0f32, 2.0], [0.0f32; 2]);
/// let arguments = mlir_memref::args![&input, 2.5f32, &mut output];
/// assert_eq!(arguments.len(), 3);
/// ```
#[macro_export]
macro_rules! args {
    () => { [] as [$crate::Arg<'_>; 0] };
    ($($argument:expr),+ $(,)?) => { [$($crate::Arg::from($argument)),+] };
}

impl<'a> Arg<'a> {
    #[inline]
    fn new(source: Source<'a>) -> Self {
        Self { source, why_read_only: None, is_donated: false, borrow: PhantomData }
    }

    /// The caller must have borrowed the elements for `'a`, and exclusively if `is_mutable`.
    #[inline]
    pub(crate) fn array(array: Strided, is_mutable: bool) -> Self {
        Self::new(Source::Array { array, is_mutable })
    }

    /// The argument for a `!llvm.ptr`. Such a result comes back as its address, a `usize`.
    ///
    /// # Safety
    ///
    /// The function that this is given to may do all that it does with the pointer: nothing is checked.
    #[expect(unsafe_code, reason = "it is the call that relies on the promise")]
    pub unsafe fn pointer<T>(pointer: *const T) -> Self {
        let words = [pointer.expose_provenance() as u64, 0];
        Self::new(Source::Scalar(Scalar { element: ElementType::Pointer, words }))
    }

    /// As [`donate`], for any array that was borrowed with `&mut`.
    #[must_use]
    pub fn donate(self) -> Self {
        Self { is_donated: true, ..self }
    }

    #[inline]
    pub(super) fn scalar(&self) -> Option<&Scalar> {
        match &self.source {
            Source::Scalar(scalar) | Source::Variable(Value(Contents::Scalar(scalar))) => {
                Some(scalar)
            }
            _ => None,
        }
    }

    pub(super) fn sparse(&self) -> Option<&Storage<'a>> {
        match &self.source {
            Source::Sparse(storage) => Some(storage),
            Source::Variable(Value(Contents::Sparse(storage))) => Some(storage),
            _ => None,
        }
    }

    pub(super) fn dense(&self) -> Option<&Strided> {
        match &self.source {
            Source::Array { array, .. } => Some(array),
            _ => None,
        }
    }

    /// The size of an array or a sparse tensor along an axis.
    pub(super) fn size(&self, axis: usize) -> Option<usize> {
        let shape = self.dense().map(|array| &array.shape[..]);
        shape.or_else(|| Some(self.sparse()?.shape()))?.get(axis).copied()
    }

    /// The array, unless it cannot be written. Then the error completes a sentence with the reason.
    pub(super) fn writable(&self) -> Result<&Strided, String> {
        match (&self.source, self.why_read_only) {
            (Source::Array { array, is_mutable: true }, _) => Ok(array),
            (_, Some(why)) => Err(format!("but {why}")),
            _ => Err("so it must be borrowed with `&mut`".into()),
        }
    }

    /// The argument's type, worded like the parameter's.
    pub(super) fn ty(&self, parameter: &Type) -> Type {
        match &self.source {
            Source::Variable(value) => value.ty(),
            Source::Scalar(scalar) => Type::Scalar(scalar.element),
            Source::Array { array, .. } => {
                Type::of_array(array.element, &array.shape, parameter.is_memref())
            }
            Source::Sparse(storage) => storage.ty(),
        }
    }
}

impl<T: Element> From<T> for Arg<'_> {
    #[inline]
    fn from(scalar: T) -> Self {
        Self::new(Source::Scalar(Scalar::new(scalar)))
    }
}

macro_rules! borrowed_arrays {
    ($is_mutable:literal, $view:ident, $data:ident, $as_ptr:ident $(, $mut:tt)?) => {
        impl<'a, T: Element, D: Dimension> From<&'a $($mut)? ArrayRef<T, D>> for Arg<'a> {
            #[inline]
            fn from(array: &'a $($mut)? ArrayRef<T, D>) -> Self {
                Self::array(Strided::of_array(array), $is_mutable)
            }
        }

        impl<'a, T: Element, S: $data<Elem = T>, D: Dimension> From<&'a $($mut)? ArrayBase<S, D>> for Arg<'a> {
            #[inline]
            fn from(array: &'a $($mut)? ArrayBase<S, D>) -> Self {
                Self::from(&$($mut)? **array)
            }
        }

        impl<'a, T: Element, D: Dimension> From<&'a $($mut)? Buffer<T, D>> for Arg<'a> {
            #[inline]
            fn from(buffer: &'a $($mut)? Buffer<T, D>) -> Self {
                Self::from(&$($mut)? **buffer)
            }
        }

        impl<'a, T: Element, D: Dimension> From<$view<'a, T, D>> for Arg<'a> {
            #[inline]
            fn from(view: $view<'a, T, D>) -> Self {
                Self::array(Strided::of_array(&view), $is_mutable)
            }
        }

        impl<'a, T: Element> From<&'a $($mut)? [T]> for Arg<'a> {
            #[inline]
            fn from(slice: &'a $($mut)? [T]) -> Self {
                Self::array(Strided::contiguous(T::TYPE, slice.$as_ptr() as *mut u8, &[slice.len()]), $is_mutable)
            }
        }

        impl<'a, T: Element, const N: usize> From<&'a $($mut)? [T; N]> for Arg<'a> {
            #[inline]
            fn from(array: &'a $($mut)? [T; N]) -> Self {
                Self::from(&$($mut)? array[..])
            }
        }

        impl<'a, T: Element> From<&'a $($mut)? Vec<T>> for Arg<'a> {
            #[inline]
            fn from(vector: &'a $($mut)? Vec<T>) -> Self {
                Self::from(&$($mut)? vector[..])
            }
        }

        impl<'a, T: Element, const N: usize> From<MemRef<&'a $($mut)? T, N>> for Arg<'a> {
            fn from(descriptor: MemRef<&'a $($mut)? T, N>) -> Self {
                Self::array(descriptor.strided(), $is_mutable)
            }
        }

        impl<'a, T: Element> From<DynMemRef<&'a $($mut)? T>> for Arg<'a> {
            fn from(descriptor: DynMemRef<&'a $($mut)? T>) -> Self {
                Self::array(descriptor.strided(), $is_mutable)
            }
        }
    };
}

borrowed_arrays!(false, ArrayView, Data, as_ptr);
borrowed_arrays!(true, ArrayViewMut, DataMut, as_mut_ptr, mut);

impl<'a, T: Element> From<&'a Sparse<'_, T>> for Arg<'a> {
    #[inline]
    fn from(tensor: &'a Sparse<'_, T>) -> Self {
        Self::new(Source::Sparse(tensor.storage()))
    }
}

impl<'a> From<&'a Value> for Arg<'a> {
    fn from(value: &'a Value) -> Self {
        match &value.0 {
            Contents::Scalar(scalar) => Self::new(Source::Scalar(*scalar)),
            Contents::Array(array) => Self::array(array.strided().clone(), false),
            Contents::Sparse(storage) => Self::new(Source::Sparse(storage)),
        }
    }
}

impl<'a> From<&'a mut Value> for Arg<'a> {
    fn from(value: &'a mut Value) -> Self {
        match &value.0 {
            Contents::Array(array) => Self::array(array.strided().clone(), true),
            _ => Self::new(Source::Variable(value)),
        }
    }
}
