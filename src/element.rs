//! Element types, as MLIR names them and as Rust holds them.

use std::fmt;
use std::str::FromStr;

use half::{bf16, f16};
use num_complex::Complex;

use crate::error::{Error, Result, bail, error};

macro_rules! element_types {
    ($($variant:ident $name:literal $size:literal,)*) => {
        /// An MLIR scalar type that can cross the call boundary.
        ///
        /// Signless integers and `index` pair with Rust integers of their width and either sign.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl ElementType {
            /// The bytes that one element takes in memory.
            #[inline]
            pub const fn size(self) -> usize {
                match self { $(Self::$variant => $size,)* }
            }
        }

        impl fmt::Display for ElementType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $name,)* })
            }
        }

        impl FromStr for ElementType {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(error!(Signature, "the type `{name}` is not supported")),
                }
            }
        }
    };
}

element_types! {
    Bool "i1" 1,
    I8 "i8" 1, I16 "i16" 2, I32 "i32" 4, I64 "i64" 8,
    Si8 "si8" 1, Si16 "si16" 2, Si32 "si32" 4, Si64 "si64" 8,
    Ui8 "ui8" 1, Ui16 "ui16" 2, Ui32 "ui32" 4, Ui64 "ui64" 8,
    Index "index" 8,
    F16 "f16" 2, Bf16 "bf16" 2, F32 "f32" 4, F64 "f64" 8,
    ComplexF32 "complex<f32>" 8, ComplexF64 "complex<f64>" 16,
}

impl ElementType {
    /// Whether data of one type can stand for the other: they are equal, or they are integers of
    /// one width and at least one has no sign.
    #[inline]
    pub fn is_compatible_with(self, other: Self) -> bool {
        self == other
            || (self.size() == other.size()
                && self.is_integer()
                && other.is_integer()
                && (self.is_signless() || other.is_signless()))
    }

    fn is_signless(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Index)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Si8 | Self::Si16 | Self::Si32 | Self::Si64)
    }

    pub(crate) fn is_integer(self) -> bool {
        self.is_signless()
            || self.is_signed()
            || matches!(self, Self::Ui8 | Self::Ui16 | Self::Ui32 | Self::Ui64)
    }

    /// How many machine scalars make one element.
    #[inline]
    pub(crate) const fn parts(self) -> usize {
        match self {
            Self::ComplexF32 | Self::ComplexF64 => 2,
            _ => 1,
        }
    }

    /// The size of each part, which is also the element's alignment.
    pub(crate) const fn part_size(self) -> usize {
        self.size() / self.parts()
    }

    /// Checks that data of this type can be read as `T`.
    pub(crate) fn expect<T: Element>(self) -> Result<()> {
        if !self.is_compatible_with(T::TYPE) {
            bail!(Mismatch, "elements of type {self} cannot be read as {}", T::TYPE);
        }
        Ok(())
    }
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
floats!(f16: F16, bf16: Bf16, f32: F32, f64: F64);
complex!(f32: ComplexF32, f64: ComplexF64);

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
            _ if element.parts() == 2 => [words[0], words[1]],
            _ => [words[0], 0],
        };
        Self { element, words }
    }

    pub fn get<T: Element>(self) -> Result<T> {
        self.element.expect::<T>()?;
        Ok(T::from_words(self.words))
    }

    /// The value of an integer, taking a signless one as signed.
    pub fn to_integer(self) -> i128 {
        let unused = 64 - 8 * self.element.part_size() as u32;
        let high = self.words[0] << unused;
        if self.element.is_signed() || self.element.is_signless() {
            (high as i64 >> unused).into()
        } else {
            (high >> unused).into()
        }
    }
}
