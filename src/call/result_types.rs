//! The Rust types that stand for results.
#![forbid(unsafe_code)]

use ndarray::{ArrayRef, Dimension};

use super::Arg;
use super::markers::{Marker, Markers, for_each_long_tuple, for_each_tuple};
use super::results::ResultReader;
use crate::dense::Buffer;
use crate::element::Element;
use crate::error::Result;
use crate::sparse::Sparse;

/// One result of a [`TypedFunction`](crate::TypedFunction): an [`Element`], a [`Buffer`], or a
/// [`Sparse<'static, T>`](Sparse).
///
/// This trait is sealed.
pub trait Output: Marker + Sized {
    /// What [`call_into`](crate::TypedFunction::call_into) borrows for it.
    type Place: ?Sized + 'static;

    #[doc(hidden)]
    fn read(results: &mut ResultReader<'_>) -> Result<Self>;

    #[doc(hidden)]
    fn array(_place: &mut Self::Place) -> Option<Arg<'_>> {
        None
    }

    #[doc(hidden)]
    fn read_into(place: &mut Self::Place, results: &mut ResultReader<'_>) -> Result<()>;
}

impl<T: Element> Output for T {
    type Place = T;

    #[inline]
    fn read(results: &mut ResultReader<'_>) -> Result<Self> {
        Ok(results.scalar())
    }

    fn read_into(place: &mut T, results: &mut ResultReader<'_>) -> Result<()> {
        Self::read(results).map(|scalar| *place = scalar)
    }
}

impl<T: Element, D: Dimension + 'static> Output for Buffer<T, D> {
    type Place = ArrayRef<T, D>;

    fn read(results: &mut ResultReader<'_>) -> Result<Self> {
        results.value()?.into_buffer()
    }

    fn array(place: &mut ArrayRef<T, D>) -> Option<Arg<'_>> {
        Some(place.into())
    }

    /// The result is delivered to its array.
    fn read_into(_: &mut ArrayRef<T, D>, _: &mut ResultReader<'_>) -> Result<()> {
        Ok(())
    }
}

impl<T: Element> Output for Sparse<'static, T> {
    type Place = Self;

    fn read(results: &mut ResultReader<'_>) -> Result<Self> {
        results.value()?.sparse()
    }

    fn read_into(place: &mut Self, results: &mut ResultReader<'_>) -> Result<()> {
        Self::read(results).map(|tensor| *place = tensor)
    }
}

/// The results of a [`TypedFunction`](crate::TypedFunction): one [`Output`], or a tuple of up to 32.
///
/// This trait is sealed.
pub trait Results: Markers + Sized {
    /// What [`call_into`](crate::TypedFunction::call_into) takes: a `&mut` of each [`Output::Place`].
    type Outputs<'a>;

    #[doc(hidden)]
    fn read_all(results: &mut ResultReader<'_>) -> Result<Self>;

    #[doc(hidden)]
    fn arrays<'a>(outputs: &'a mut Self::Outputs<'_>) -> impl AsRef<[Option<Arg<'a>>]>;

    #[doc(hidden)]
    fn read_all_into(outputs: &mut Self::Outputs<'_>, results: &mut ResultReader<'_>)
    -> Result<()>;
}

impl<R: Output> Results for R {
    type Outputs<'a> = &'a mut R::Place;

    #[inline]
    fn read_all(results: &mut ResultReader<'_>) -> Result<Self> {
        R::read(results)
    }

    fn arrays<'a>(output: &'a mut Self::Outputs<'_>) -> impl AsRef<[Option<Arg<'a>>]> {
        [R::array(output)]
    }

    fn read_all_into(output: &mut Self::Outputs<'_>, results: &mut ResultReader<'_>) -> Result<()> {
        R::read_into(output, results)
    }
}

macro_rules! tuple {
    ($($name:ident $field:tt)*) => {
        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($name: Output),*> Results for ($($name,)*) {
            type Outputs<'a> = ($(&'a mut $name::Place,)*);

            #[inline]
            fn read_all(results: &mut ResultReader<'_>) -> Result<Self> {
                Ok(($($name::read(results)?,)*))
            }

            fn arrays<'a>(outputs: &'a mut Self::Outputs<'_>) -> impl AsRef<[Option<Arg<'a>>]> {
                [$($name::array(outputs.$field)),*] as [Option<Arg<'a>>; _]
            }

            fn read_all_into(outputs: &mut Self::Outputs<'_>, results: &mut ResultReader<'_>) -> Result<()> {
                $($name::read_into(outputs.$field, results)?;)*
                Ok(())
            }
        }
    };
}

for_each_long_tuple!(tuple);
