//! The Rust types that stand for parameters, and what each type says of itself.
#![forbid(unsafe_code)]

use std::marker::PhantomData;

use ndarray::{Array, ArrayRef, Dimension, Ix1};

use super::direct::DirectFrame;
use super::{Arg, Donated};
use crate::dense::Buffer;
use crate::element::{Element, ElementType};
use crate::signature::Type;
use crate::sparse::Sparse;

/// Marks an array parameter that is only read. Its argument is `&array`.
#[derive(Debug)]
pub struct In<T, D>(PhantomData<fn() -> (T, D)>);

/// Marks a memref parameter that may be written. Its argument is `&mut array`.
#[derive(Debug)]
pub struct InOut<T, D>(PhantomData<fn() -> (T, D)>);

/// Marks a sparse parameter. Its argument is `&`[`Sparse`].
#[derive(Debug)]
pub struct SparseIn<T>(PhantomData<fn() -> T>);

/// What a Rust type says about the MLIR type that it stands for.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub(super) element: ElementType,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Scalar,
    Array { rank: Option<usize>, is_mutable: bool },
    Donated { rank: Option<usize> },
    Sparse,
}

impl Pattern {
    pub(super) fn matches(self, ty: &Type) -> bool {
        let is_address = ty.element() == ElementType::Pointer && self.element == ElementType::Index;
        (is_address || self.element.is_compatible_with(ty.element()))
            && match (self.kind, ty) {
                (Kind::Scalar, Type::Scalar(_)) | (Kind::Sparse, Type::Sparse(_)) => true,
                (Kind::Array { rank, .. } | Kind::Donated { rank }, Type::Array(_)) => {
                    rank.zip(ty.shape()).is_none_or(|(rank, shape)| rank == shape.len())
                }
                _ => false,
            }
    }

    pub(super) fn is_mutable(self) -> bool {
        matches!(self.kind, Kind::Array { is_mutable: true, .. })
    }

    pub(super) fn is_donated(self) -> bool {
        matches!(self.kind, Kind::Donated { .. })
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind {
            Kind::Scalar => write!(f, "{}", self.element),
            Kind::Array { rank, .. } | Kind::Donated { rank } => write!(
                f,
                "memref<{}{}>",
                rank.map_or("*x".into(), |rank| "?x".repeat(rank)),
                self.element
            ),
            Kind::Sparse => write!(f, "a sparse tensor of {}", self.element),
        }
    }
}

/// Cannot be named outside the crate, which seals the traits below.
pub trait Marker {
    const PATTERN: Pattern;
}

/// As [`Marker`], for one of them or a tuple.
pub trait Markers {
    const PATTERNS: &[Pattern];
}

impl<T: Element> Marker for T {
    const PATTERN: Pattern = Pattern { element: T::TYPE, kind: Kind::Scalar };
}

impl<T: Element, D: Dimension> Marker for In<T, D> {
    const PATTERN: Pattern =
        Pattern { element: T::TYPE, kind: Kind::Array { rank: D::NDIM, is_mutable: false } };
}

impl<T: Element, D: Dimension> Marker for InOut<T, D> {
    const PATTERN: Pattern =
        Pattern { element: T::TYPE, kind: Kind::Array { rank: D::NDIM, is_mutable: true } };
}

impl<T: Element, D: Dimension> Marker for Donated<'_, T, D> {
    const PATTERN: Pattern = Pattern { element: T::TYPE, kind: Kind::Donated { rank: D::NDIM } };
}

impl<T: Element> Marker for &[T] {
    const PATTERN: Pattern = In::<T, Ix1>::PATTERN;
}

impl<T: Element> Marker for &mut [T] {
    const PATTERN: Pattern = InOut::<T, Ix1>::PATTERN;
}

impl<T: Element, D: Dimension> Marker for Buffer<T, D> {
    const PATTERN: Pattern = InOut::<T, D>::PATTERN;
}

impl<T: Element, D: Dimension> Marker for Array<T, D> {
    const PATTERN: Pattern = InOut::<T, D>::PATTERN;
}

impl<T: Element> Marker for SparseIn<T> {
    const PATTERN: Pattern = Pattern { element: T::TYPE, kind: Kind::Sparse };
}

impl<T: Element> Marker for Sparse<'static, T> {
    const PATTERN: Pattern = SparseIn::<T>::PATTERN;
}

impl<M: Marker> Markers for M {
    const PATTERNS: &[Pattern] = &[M::PATTERN];
}

/// One parameter of a [`TypedFunction`](crate::TypedFunction): an [`Element`], [`In`], [`InOut`],
/// [`Donated`], [`SparseIn`], or a slice. `&[T]` and `&mut [T]` stand for an array of rank 1, and also take a
/// borrow of a `Vec` or of a `[T; N]`. With their features, the views of faer (`MatRef`, `MatMut`,
/// `ColRef`, `ColMut`) and of nalgebra (`MatrixView`, `MatrixViewMut`) stand for themselves.
///
/// This trait is sealed.
pub trait Param: Marker {
    /// What the caller passes.
    type Argument<'a>: Into<Arg<'a>>;

    #[doc(hidden)]
    fn write(argument: &mut Self::Argument<'_>, frame: &mut DirectFrame<'_>) -> bool;
}

impl<T: Element> Param for T {
    type Argument<'a> = T;

    #[inline(always)]
    fn write(argument: &mut T, frame: &mut DirectFrame<'_>) -> bool {
        frame.push_scalar(&argument.to_words()[..T::TYPE.parts()]);
        true
    }
}

impl<T: Element, D: Dimension + 'static> Param for In<T, D> {
    type Argument<'a> = &'a ArrayRef<T, D>;

    #[inline(always)]
    fn write(array: &mut &ArrayRef<T, D>, frame: &mut DirectFrame<'_>) -> bool {
        frame.push_array(array.as_ptr().cast(), array.shape(), array.strides())
    }
}

impl<T: Element, D: Dimension + 'static> Param for InOut<T, D> {
    type Argument<'a> = &'a mut ArrayRef<T, D>;

    #[inline(always)]
    fn write(array: &mut &mut ArrayRef<T, D>, frame: &mut DirectFrame<'_>) -> bool {
        frame.push_array(array.as_ptr().cast(), array.shape(), array.strides())
    }
}

impl<T: Element, D: Dimension> Param for Donated<'_, T, D> {
    type Argument<'a> = Donated<'a, T, D>;

    fn write(_: &mut Donated<'_, T, D>, _: &mut DirectFrame<'_>) -> bool {
        false
    }
}

impl<T: Element> Param for &[T] {
    type Argument<'a> = &'a [T];

    #[inline(always)]
    fn write(slice: &mut &[T], frame: &mut DirectFrame<'_>) -> bool {
        frame.push_array(slice.as_ptr().cast(), &[slice.len()], &[1])
    }
}

impl<T: Element> Param for &mut [T] {
    type Argument<'a> = &'a mut [T];

    #[inline(always)]
    fn write(slice: &mut &mut [T], frame: &mut DirectFrame<'_>) -> bool {
        frame.push_array(slice.as_mut_ptr().cast_const().cast(), &[slice.len()], &[1])
    }
}

impl<T: Element> Param for SparseIn<T> {
    type Argument<'a> = &'a Sparse<'a, T>;

    fn write(_: &mut &Sparse<'_, T>, _: &mut DirectFrame<'_>) -> bool {
        false
    }
}

/// The parameters of a [`TypedFunction`](crate::TypedFunction): one [`Param`], or a tuple of up to 32.
///
/// This trait is sealed.
pub trait Params: Markers {
    /// What the caller passes.
    type Arguments<'a>;

    #[doc(hidden)]
    fn write_all(arguments: &mut Self::Arguments<'_>, frame: &mut DirectFrame<'_>) -> bool;

    #[doc(hidden)]
    fn erase<'a>(arguments: Self::Arguments<'a>) -> impl AsMut<[Arg<'a>]>;
}

impl<P: Param> Params for P {
    type Arguments<'a> = P::Argument<'a>;

    #[inline(always)]
    fn write_all(argument: &mut Self::Arguments<'_>, frame: &mut DirectFrame<'_>) -> bool {
        P::write(argument, frame)
    }

    fn erase<'a>(argument: Self::Arguments<'a>) -> impl AsMut<[Arg<'a>]> {
        [argument.into()]
    }
}

/// Invokes `$implement` with each tuple's type names and field numbers, up to twelve of them or
/// through those that are given.
macro_rules! for_each_tuple {
    ($implement:ident $(, $($more:tt)+)?) => {
        for_each_tuple!($implement; [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 $($($more)+)?);
    };
    ($implement:ident; [$($done:tt)*]) => {
        $implement!($($done)*);
    };
    ($implement:ident; [$($done:tt)*] $name:ident $field:tt $($rest:tt)*) => {
        $implement!($($done)*);
        for_each_tuple!($implement; [$($done)* $name $field] $($rest)*);
    };
}

/// The same, up to 32.
macro_rules! for_each_long_tuple {
    ($implement:ident) => {
        for_each_tuple!(
            $implement, M 12 N 13 O 14 P 15 Q 16 R 17 S 18 T 19 U 20 V 21 W 22 X 23 Y 24 Z 25
            A2 26 B2 27 C2 28 D2 29 E2 30 F2 31
        );
    };
}

pub(super) use {for_each_long_tuple, for_each_tuple};

macro_rules! tuple {
    ($($name:ident $field:tt)*) => {
        impl<$($name: Marker),*> Markers for ($($name,)*) {
            const PATTERNS: &[Pattern] = &[$($name::PATTERN),*];
        }

        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($name: Param),*> Params for ($($name,)*) {
            type Arguments<'a> = ($($name::Argument<'a>,)*);

            #[inline(always)]
            fn write_all(arguments: &mut Self::Arguments<'_>, frame: &mut DirectFrame<'_>) -> bool {
                $($name::write(&mut arguments.$field, frame) &&)* true
            }

            fn erase<'a>(arguments: Self::Arguments<'a>) -> impl AsMut<[Arg<'a>]> {
                [$(arguments.$field.into()),*] as [Arg<'a>; _]
            }
        }
    };
}

for_each_long_tuple!(tuple);
