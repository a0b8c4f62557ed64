//! One argument of a dynamic call.
#![forbid(unsafe_code)]

use std::marker::PhantomData;

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension};

use super::Value;
use super::value::Contents;
use crate::abi::strided::Strided;
use crate::abi::{DynMemRef, MemRef};
use crate::dense::Buffer;
use crate::element::{Element, Scalar};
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
    borrow: PhantomData<&'a mut ()>,
}

#[derive(Debug)]
pub(super) enum Source<'a> {
    Scalar(Scalar),
    Array { array: Strided, is_mutable: bool },
    Sparse(&'a Storage<'a>),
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
        Self { source, why_read_only: None, borrow: PhantomData }
    }

    /// The caller must have borrowed the elements for `'a`, and exclusively if `is_mutable`.
    #[inline]
    pub(crate) fn array(array: Strided, is_mutable: bool) -> Self {
        Self::new(Source::Array { array, is_mutable })
    }

    /// The argument's type, worded like the parameter's.
    pub(super) fn ty(&self, parameter: &Type) -> Type {
        match &self.source {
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

        impl<'a> From<&'a $($mut)? Value> for Arg<'a> {
            fn from(value: &'a $($mut)? Value) -> Self {
                match &value.0 {
                    Contents::Scalar(scalar) => Self::new(Source::Scalar(*scalar)),
                    Contents::Array(array) => Self::array(array.strided().clone(), $is_mutable),
                    Contents::Sparse(storage) => Self::new(Source::Sparse(storage)),
                }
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
