//! Iteration and arithmetic on a borrowed [`Buffer`], which `Deref` does not give to operators.
#![forbid(unsafe_code)]

use std::ops::{Add, Div, Mul, Neg, Sub};

use ndarray::iter::{Iter, IterMut};
use ndarray::{Array, ArrayBase, ArrayRef, Data, DimMax, Dimension};

use super::Buffer;
use crate::element::Element;

// There is no impl by value, which would change what `buffer.into_iter()` means through `Deref`.
impl<'a, T: Element, D: Dimension> IntoIterator for &'a Buffer<T, D> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T, D>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Element, D: Dimension> IntoIterator for &'a mut Buffer<T, D> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T, D>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: Element + Neg<Output = T>, D: Dimension> Neg for &Buffer<T, D> {
    type Output = Array<T, D>;

    fn neg(self) -> Self::Output {
        self.mapv(T::neg)
    }
}

macro_rules! between_arrays {
    ($trait:ident $method:ident, $left:ty, $right:ty $(, $storage:ident)?) => {
        impl<T, D, E $(, $storage: Data<Elem = T>)?> $trait<&$right> for &$left
        where
            T: Element + $trait<Output = T>,
            D: Dimension + DimMax<E>,
            E: Dimension,
        {
            type Output = Array<T, <D as DimMax<E>>::Output>;

            #[track_caller]
            fn $method(self, other: &$right) -> Self::Output {
                let (left, right): (&ArrayRef<T, D>, &ArrayRef<T, E>) = (self, other);
                left.$method(right)
            }
        }
    };
}

macro_rules! scalar_first {
    ($trait:ident $method:ident, $($scalar:ty),*) => {$(
        impl<D: Dimension> $trait<&Buffer<$scalar, D>> for $scalar {
            type Output = Array<$scalar, D>;

            fn $method(self, buffer: &Buffer<$scalar, D>) -> Self::Output {
                buffer.mapv(|element| self.$method(element))
            }
        }
    )*};
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        between_arrays!($trait $method, Buffer<T, D>, Buffer<T, E>);
        between_arrays!($trait $method, Buffer<T, D>, ArrayRef<T, E>);
        between_arrays!($trait $method, ArrayRef<T, D>, Buffer<T, E>);
        between_arrays!($trait $method, Buffer<T, D>, ArrayBase<S, E>, S);
        between_arrays!($trait $method, ArrayBase<S, D>, Buffer<T, E>, S);
        scalar_first!($trait $method, f32, f64);

        impl<T: Element + $trait<Output = T>, D: Dimension> $trait<T> for &Buffer<T, D> {
            type Output = Array<T, D>;

            fn $method(self, scalar: T) -> Self::Output {
                self.mapv(|element| element.$method(scalar))
            }
        }

        impl<T, D, E> $trait<&Buffer<T, E>> for Array<T, D>
        where
            T: Element + $trait<Output = T>,
            D: Dimension + DimMax<E>,
            E: Dimension,
        {
            type Output = Array<T, <D as DimMax<E>>::Output>;

            #[track_caller]
            fn $method(self, buffer: &Buffer<T, E>) -> Self::Output {
                self.$method(&**buffer)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);
