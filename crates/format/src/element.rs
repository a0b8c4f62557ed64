//! Element types, as MLIR names them.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result, error};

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

    #[doc(hidden)]
    pub fn is_signless(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Index)
    }

    #[doc(hidden)]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Si8 | Self::Si16 | Self::Si32 | Self::Si64)
    }

    #[doc(hidden)]
    pub fn is_integer(self) -> bool {
        self.is_signless()
            || self.is_signed()
            || matches!(self, Self::Ui8 | Self::Ui16 | Self::Ui32 | Self::Ui64)
    }

    /// How many machine scalars make one element.
    #[inline]
    #[doc(hidden)]
    pub const fn parts(self) -> usize {
        match self {
            Self::ComplexF32 | Self::ComplexF64 => 2,
            _ => 1,
        }
    }

    /// The size of each part, which is also the element's alignment.
    #[doc(hidden)]
    pub const fn part_size(self) -> usize {
        self.size() / self.parts()
    }
}
