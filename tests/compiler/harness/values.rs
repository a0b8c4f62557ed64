//! Copying and comparing values of any element type.

use std::fmt::Display;

use mlir_memref::half::{bf16, f16};
use mlir_memref::num_complex::{Complex, Complex64};
use mlir_memref::signature::Type;
use mlir_memref::{Element, Sparse, Value};
use ndarray::{CowArray, Dimension, IxDyn, arr0};

use super::{Result, ensure};

pub trait Number: Element + Display {
    fn parse(text: &str) -> Option<Self>;
    /// Makes an element of a generated array.
    fn near(value: f64) -> Self;
    /// Gives nothing for integers, which are always compared exactly.
    fn widened(self) -> Option<Complex64>;
}

macro_rules! numbers {
    ($($rust:ty),* => $near:expr, $widened:expr) => {$(
        impl Number for $rust {
            fn parse(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            fn near(value: f64) -> Self {
                ($near as fn(f64) -> Self)(value)
            }

            fn widened(self) -> Option<Complex64> {
                ($widened as fn(Self) -> Option<Complex64>)(self)
            }
        }
    )*};
}

numbers!(bool => |x| x > 0.0, |_| None);
numbers!(i8, i16, i32, i64 => |x| x as Self, |_| None);
numbers!(u8, u16, u32, u64 => |x| x.abs() as Self, |_| None);
numbers!(f16, bf16 => Self::from_f64, |x| Some(x.to_f64().into()));
numbers!(f32, f64 => |x| x as Self, |x| Some(Complex::new(x as _, 0.0)));
numbers!(Complex<f32>, Complex<f64> => |x| Self::new(x as _, (x * x % 3.0) as _), |z| Some(Complex::new(z.re as _, z.im as _)));

/// Evaluates `$body` with `$number` as the Rust type of an element type.
macro_rules! with_number {
    ($element:expr, $number:ident => $body:expr) => {
        with_number!(
            @each $element, $number, $body,
            bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64,
            mlir_memref::half::f16, mlir_memref::half::bf16,
            mlir_memref::num_complex::Complex32, mlir_memref::num_complex::Complex64
        )
    };
    (@each $element:expr, $number:ident, $body:expr, $($rust:ty),*) => {
        $(if $element.is_compatible_with(<$rust as mlir_memref::Element>::TYPE) {
            type $number = $rust;
            $body
        } else)* {
            Err(format!("tests do not know the type {}", $element).into())
        }
    };
}
pub(super) use with_number;

/// Copies a dense array into a value of the parameter's kind.
pub fn argument(input: &Value, ty: &Type) -> Result<Value> {
    fn typed<T: Number>(input: &Value, ty: &Type) -> Result<Value> {
        let array = input.view::<T, IxDyn>()?;
        Ok(match ty {
            Type::Scalar(_) if array.ndim() == 0 => array[[]].into(),
            Type::Sparse(sparse) => Sparse::from_dense(sparse.encoding(), &array)?.into(),
            _ => array.to_owned().into(),
        })
    }
    with_number!(ty.element(), T => typed::<T>(input, ty))
}

#[derive(Clone, Copy)]
pub enum Closeness {
    /// Equal, and zeros have the same sign.
    Identical,
    /// Absolute up to 1, and relative beyond.
    Within(f64),
}

impl Closeness {
    fn holds(self, got: f64, expected: f64) -> bool {
        (got.is_nan() && expected.is_nan())
            || match self {
                Self::Within(tolerance) if expected.is_finite() => {
                    (got - expected).abs() <= tolerance * expected.abs().max(1.0)
                }
                _ => got.to_bits() == expected.to_bits(),
            }
    }
}

pub fn compare(got: &Value, expected: &Value, closeness: Closeness) -> Result {
    let (element, is_sparse) = (got.ty().element(), matches!(got.ty(), Type::Sparse(_)));
    let closeness = match closeness {
        // A zero that is not stored has no sign.
        Closeness::Identical if is_sparse => Closeness::Within(0.0),
        other => other,
    };
    with_number!(element, T => compare_as::<T>(got, expected, closeness))
}

fn dense<T: Number>(value: &Value) -> Result<CowArray<'_, T, IxDyn>> {
    Ok(match value.ty() {
        Type::Scalar(_) => arr0(value.scalar::<T>()?).into_dyn().into(),
        Type::Sparse(_) => value.sparse::<T>()?.to_dense()?.into(),
        _ => value.view::<T, IxDyn>()?.into(),
    })
}

fn compare_as<T: Number>(got: &Value, expected: &Value, closeness: Closeness) -> Result {
    let (got, expected) = (dense::<T>(got)?, dense::<T>(expected)?);
    ensure!(
        got.shape() == expected.shape(),
        "the shape is {:?}, not {:?}",
        got.shape(),
        expected.shape()
    );
    // Large arrays are mostly the same to the bit, and unoptimised code is slow to see that.
    if bytes(&got).is_some_and(|own| Some(own) == bytes(&expected)) {
        return Ok(());
    }
    let differ = |(&got, &expected): (&T, &T)| match got.widened().zip(expected.widened()) {
        Some((a, b)) => !(closeness.holds(a.re, b.re) && closeness.holds(a.im, b.im)),
        None => got != expected,
    };
    let Some(position) = got.iter().zip(&expected).position(differ) else { return Ok(()) };
    let (at, own) = got.indexed_iter().nth(position).expect("it was just found");
    Err(format!("{:?} is {own}, not {}, in\n{got}", at.slice(), expected[&at]).into())
}

fn bytes<'a, T: Number>(array: &'a CowArray<T, IxDyn>) -> Option<&'a [u8]> {
    let elements = array.as_slice()?;
    // SAFETY: no element type has padding.
    Some(unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) })
}
