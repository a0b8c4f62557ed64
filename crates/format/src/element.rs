//! Element types, as MLIR names them.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result, error};
use crate::small_float::{SMALL_FLOATS, SmallFloat};

macro_rules! element_types {
    ($($variant:ident $name:literal $size:literal,)*) => {
        /// An MLIR scalar type that can cross the call boundary.
        ///
        /// Signless integers and `index` pair with Rust integers of their width and either sign.
        /// A float of 8 bits pairs with the `u8` that has its bits.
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

            const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }

        impl fmt::Display for ElementType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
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
    I128 "i128" 16, Si128 "si128" 16, Ui128 "ui128" 16,
    F8E5M2 "f8E5M2" 1, F8E4M3 "f8E4M3" 1, F8E3M4 "f8E3M4" 1, F8E4M3Fn "f8E4M3FN" 1,
    F8E5M2Fnuz "f8E5M2FNUZ" 1, F8E4M3Fnuz "f8E4M3FNUZ" 1, F8E4M3B11Fnuz "f8E4M3B11FNUZ" 1,
    F8E8M0Fnu "f8E8M0FNU" 1,
    Pointer "!llvm.ptr" 8,
}

impl ElementType {
    /// Whether data of one type can stand for the other: they are equal, or they are integers of
    /// one width and at least one has no sign, or they are `ui8` and a float of 8 bits.
    #[inline]
    pub fn is_compatible_with(self, other: Self) -> bool {
        self == other
            || (self.size() == other.size()
                && self.is_integer()
                && other.is_integer()
                && (self.is_signless() || other.is_signless()))
            || (self.is_float8() && other == Self::Ui8)
            || (other.is_float8() && self == Self::Ui8)
    }

    /// Whether it is a float of 8 bits.
    #[inline]
    pub fn is_float8(self) -> bool {
        self.size() == 1 && !self.is_integer() && self != Self::Bool
    }

    /// The number that these bits stand for, if this is a float of 8 bits.
    pub fn float8_from_bits(self, bits: u8) -> Option<f32> {
        Some(self.small_float()?.decode(bits))
    }

    /// The bits of the nearest number, if this is a float of 8 bits that has one of that size.
    ///
    /// ```
    /// # use mlir_memref_format::ElementType;
    /// let bits = ElementType::F8E4M3Fn.float8_to_bits(0.3).unwrap();
    /// assert_eq!(ElementType::F8E4M3Fn.float8_from_bits(bits), Some(0.3125));
    /// assert_eq!(ElementType::F8E4M3Fn.float8_to_bits(500.0), None);
    /// ```
    pub fn float8_to_bits(self, value: f64) -> Option<u8> {
        self.small_float()?.encode(value)
    }

    fn small_float(self) -> Option<SmallFloat> {
        SMALL_FLOATS.into_iter().find(|float| float.name == self.name())
    }

    #[doc(hidden)]
    pub fn is_signless(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128 | Self::Index)
    }

    #[doc(hidden)]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Si8 | Self::Si16 | Self::Si32 | Self::Si64 | Self::Si128)
    }

    #[doc(hidden)]
    pub fn is_integer(self) -> bool {
        self.is_signless()
            || self.is_signed()
            || matches!(self, Self::Ui8 | Self::Ui16 | Self::Ui32 | Self::Ui64 | Self::Ui128)
    }

    /// How many words of a frame make one element.
    #[inline]
    #[doc(hidden)]
    pub const fn parts(self) -> usize {
        match self {
            Self::ComplexF32 | Self::ComplexF64 | Self::I128 | Self::Si128 | Self::Ui128 => 2,
            _ => 1,
        }
    }

    #[doc(hidden)]
    pub const fn part_size(self) -> usize {
        self.size() / self.parts()
    }

    #[doc(hidden)]
    pub const fn alignment(self) -> usize {
        match self {
            Self::ComplexF32 | Self::ComplexF64 => self.part_size(),
            _ => self.size(),
        }
    }

    #[doc(hidden)]
    pub const fn is_wide_integer(self) -> bool {
        self.alignment() > 8
    }
}
