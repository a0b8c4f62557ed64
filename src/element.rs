//! Element types, as Rust holds them.

use std::fmt;

use half::{bf16, f16};
use num_complex::Complex;

pub use mlir_memref_format::ElementType;

use crate::error::{Result, bail};

/// Checks that data of this type can be read as `T`.
pub(crate) fn require_readable_as<T: Element>(element: ElementType) -> Result<()> {
    if !element.is_compatible_with(T::TYPE) {
        bail!(Mismatch, "elements of type {element} cannot be read as {}", T::TYPE);
    }
    Ok(())
}

/// A Rust type with the memory layout of an MLIR scalar type.
///
/// This trait is sealed.
pub trait Element:
    sealed::Bits + Copy + Default + PartialEq + fmt::Debug + Send + Sync + 'static
{
    /// The MLIR type that this type stands for.
    const TYPE: ElementType;
}

pub(crate) mod sealed {
    pub trait Bits {
        /// Each part's bits, in the low end of a word.
        fn to_words(self) -> [u64; 2];
        fn from_words(words: [u64; 2]) -> Self;
        /// The sum as a kernel would compute it: integers wrap, and booleans are or-ed.
        fn plus(self, other: Self) -> Self;
    }
}

macro_rules! element {
    ($rust:ty, $mlir:ident, $to_words:expr, $from_words:expr, $plus:expr) => {
        impl Element for $rust {
            const TYPE: ElementType = ElementType::$mlir;
        }

        impl sealed::Bits for $rust {
            #[inline]
            fn to_words(self) -> [u64; 2] {
                let convert: fn(Self) -> [u64; 2] = $to_words;
                convert(self)
            }

            #[inline]
            fn from_words(words: [u64; 2]) -> Self {
                let convert: fn([u64; 2]) -> Self = $from_words;
                convert(words)
            }

            fn plus(self, other: Self) -> Self {
                let plus: fn(Self, Self) -> Self = $plus;
                plus(self, other)
            }
        }
    };
}

macro_rules! integers {
    ($($rust:ty: $mlir:ident),*) => {$(
        element!($rust, $mlir, |x| [x as u64, 0], |[bits, _]| bits as Self, Self::wrapping_add);
    )*};
}

macro_rules! wide_integers {
    ($($rust:ty: $mlir:ident),*) => {$(
        element!(
            $rust,
            $mlir,
            |x| [x as u64, (x >> 64) as u64],
            |[low, high]| Self::from(high) << 64 | Self::from(low),
            Self::wrapping_add
        );
    )*};
}

macro_rules! floats {
    ($($rust:ty: $mlir:ident),*) => {$(
        element!($rust, $mlir, |x| [x.to_bits().into(), 0], |[bits, _]| Self::from_bits(bits as _), |a, b| a + b);
    )*};
}

macro_rules! complex {
    ($($part:ty: $mlir:ident),*) => {$(
        element!(
            Complex<$part>,
            $mlir,
            |z| [z.re.to_bits().into(), z.im.to_bits().into()],
            |[re, im]| Self::new(<$part>::from_bits(re as _), <$part>::from_bits(im as _)),
            |a, b| a + b
        );
    )*};
}

// Only the lowest bit of an `i1` is defined.
element!(bool, Bool, |x| [x.into(), 0], |[bits, _]| bits & 1 == 1, |a, b| a | b);
integers!(i8: Si8, i16: Si16, i32: Si32, i64: Si64, isize: Index);
integers!(u8: Ui8, u16: Ui16, u32: Ui32, u64: Ui64, usize: Index);
wide_integers!(i128: Si128, u128: Ui128);
floats!(f16: F16, bf16: Bf16, f32: F32, f64: F64);
complex!(f32: ComplexF32, f64: ComplexF64);

/// Evaluates `$body` with `$T` as the Rust type of `$element`. Signless integers count as signed,
/// and floats of 8 bits as their bits.
macro_rules! with_element {
    ($element:expr, $T:ident => $body:expr) => {
        $crate::element::with_element!($element, $T => $body;
            Bool: bool, I8 | Si8: i8, I16 | Si16: i16, I32 | Si32: i32, I64 | Si64 | Index: i64,
            Ui8 | F8E5M2 | F8E4M3 | F8E3M4 | F8E4M3Fn | F8E5M2Fnuz | F8E4M3Fnuz | F8E4M3B11Fnuz | F8E8M0Fnu: u8,
            Ui16: u16, Ui32: u32, Ui64 | Pointer: u64, I128 | Si128: i128, Ui128: u128,
            F16: half::f16, Bf16: half::bf16, F32: f32, F64: f64,
            ComplexF32: num_complex::Complex32, ComplexF64: num_complex::Complex64
        )
    };
    ($element:expr, $T:ident => $body:expr; $($($variant:ident)|+: $rust:ty),+) => {
        match $element {
            $($($crate::element::ElementType::$variant)|+ => {
                type $T = $rust;
                $body
            })+
            other => unreachable!("{other} has no Rust type"),
        }
    };
}

pub(crate) use with_element;

/// One element whose type is known at run time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar {
    pub element: ElementType,
    pub words: [u64; 2],
}

impl Scalar {
    #[inline]
    pub fn new<T: Element>(value: T) -> Self {
        Self { element: T::TYPE, words: value.to_words() }
    }

    /// Reads as many of `words` as the type has parts.
    #[inline]
    pub fn from_words(element: ElementType, words: &[u64]) -> Self {
        let words = match element {
            ElementType::Bool => [words[0] & 1, 0],
            // Only `Arg::pointer` makes a pointer, so that safe code cannot hand one back.
            ElementType::Pointer => return Self::new(words[0] as usize),
            _ if element.parts() == 2 => [words[0], words[1]],
            _ => [words[0], 0],
        };
        Self { element, words }
    }

    pub fn get<T: Element>(self) -> Result<T> {
        require_readable_as::<T>(self.element)?;
        Ok(T::from_words(self.words))
    }

    /// The value of an integer, taking a signless one as signed. A large `u128` wraps.
    pub fn to_integer(self) -> i128 {
        if self.element.is_wide_integer() {
            return sealed::Bits::from_words(self.words);
        }
        let unused = 64 - 8 * self.element.part_size() as u32;
        let high = self.words[0] << unused;
        if self.element.is_signed() || self.element.is_signless() {
            (high as i64 >> unused).into()
        } else {
            (high >> unused).into()
        }
    }
}
