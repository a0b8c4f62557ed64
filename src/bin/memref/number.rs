//! Each element type, as text and as the bytes of a file.

use std::fmt::Display;
use std::ops::Neg;

use mlir_memref::half::{bf16, f16};
use mlir_memref::num_complex::Complex;
use mlir_memref::{Element, ElementType};

pub trait Number: Element + Display {
    /// NumPy's letter for this kind of type.
    const KIND: char;
    /// The bytes that a change of byte order reverses together.
    const PART_SIZE: usize = size_of::<Self>();

    /// A type in which negation and addition do not wrap.
    type Wide: Copy + Default + Display + PartialEq + Neg<Output = Self::Wide>;

    fn parse(text: &str) -> Option<Self>;
    fn from_bytes(little_endian: &[u8]) -> Self;
    fn write_bytes(self, little_endian: &mut Vec<u8>);
    /// A signless integer does not know its own sign, so its source must say.
    fn widened(self, is_unsigned: bool) -> Self::Wide;
    /// The value, if `element` can hold it. A signless integer holds those of either sign.
    fn narrowed(wide: Self::Wide, element: ElementType) -> Option<Self>;
    /// The sum, unless it overflows.
    fn add(a: Self::Wide, b: Self::Wide) -> Option<Self::Wide>;

    /// As [`parse`](Self::parse), except that a signless integer may be written with either sign.
    fn parse_as(text: &str, _element: ElementType) -> Option<Self> {
        Self::parse(text)
    }

    fn conjugated(wide: Self::Wide) -> Self::Wide {
        wide
    }

    fn from_parts(_real: &str, _imaginary: &str) -> Option<Self> {
        None
    }
}

/// Evaluates `$body` with `$number` as the Rust type for an element type. Signless integers are
/// taken as signed, and floats of 8 bits as their bits.
macro_rules! with_number {
    ($element:expr, $number:ident => $body:expr) => {
        with_number!(
            @match $element, $number, $body,
            Bool => bool, I8 | Si8 => i8, I16 | Si16 => i16, I32 | Si32 => i32, I64 | Si64 | Index => i64,
            Ui8 | F8E5M2 | F8E4M3 | F8E3M4 | F8E4M3Fn | F8E5M2Fnuz | F8E4M3Fnuz | F8E4M3B11Fnuz | F8E8M0Fnu => u8,
            Ui16 => u16, Ui32 => u32, Ui64 => u64, I128 | Si128 => i128, Ui128 => u128,
            F16 => mlir_memref::half::f16, Bf16 => mlir_memref::half::bf16, F32 => f32, F64 => f64,
            ComplexF32 => mlir_memref::num_complex::Complex32, ComplexF64 => mlir_memref::num_complex::Complex64
        )
    };
    (@match $element:expr, $number:ident, $body:expr, $($($variant:ident)|+ => $rust:ty),*) => {
        match $element {
            $($(mlir_memref::ElementType::$variant)|+ => {
                type $number = $rust;
                $body
            })*
            other => Err(format!("the command does not know the type {other}").into()),
        }
    };
}

pub(crate) use with_number;

macro_rules! bytes {
    () => {
        fn from_bytes(little_endian: &[u8]) -> Self {
            Self::from_le_bytes(std::array::from_fn(|index| little_endian[index]))
        }

        fn write_bytes(self, little_endian: &mut Vec<u8>) {
            little_endian.extend(self.to_le_bytes());
        }
    };
}

/// For floats, which do not wrap.
macro_rules! is_its_own_wide_type {
    () => {
        type Wide = Self;

        fn widened(self, _: bool) -> Self {
            self
        }

        fn narrowed(wide: Self, _: ElementType) -> Option<Self> {
            Some(wide)
        }
    };
}

macro_rules! integers {
    ($($integer:ty: $kind:literal $unsigned:ty),*) => {$(
        impl Number for $integer {
            const KIND: char = $kind;
            type Wide = i128;

            fn parse(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            fn parse_as(text: &str, element: ElementType) -> Option<Self> {
                if element.is_float8() {
                    return element.float8_to_bits(Number::parse(text)?).map(|bits| bits as Self);
                }
                let unsigned = || text.parse::<$unsigned>().ok().filter(|_| element.is_compatible_with(<$unsigned>::TYPE));
                text.parse().ok().and_then(|wide| Self::narrowed(wide, element)).or_else(|| Some(unsigned()? as Self))
            }

            bytes!();

            fn widened(self, is_unsigned: bool) -> i128 {
                if is_unsigned { self as $unsigned as i128 } else { self as i128 }
            }

            fn narrowed(wide: i128, element: ElementType) -> Option<Self> {
                let unsigned = || <$unsigned>::try_from(wide).ok().filter(|_| element.is_compatible_with(<$unsigned>::TYPE));
                Self::try_from(wide).ok().or_else(|| Some(unsigned()? as Self))
            }

            fn add(a: i128, b: i128) -> Option<i128> {
                a.checked_add(b)
            }
        }
    )*};
}

integers!(i8: 'i' u8, i16: 'i' u16, i32: 'i' u32, i64: 'i' u64);
integers!(u8: 'u' u8, u16: 'u' u16, u32: 'u' u32, u64: 'u' u64);
// NumPy has none this wide.
integers!(i128: 'V' u128, u128: 'V' u128);

macro_rules! floats {
    ($($float:ty: $kind:literal),*) => {$(
        impl Number for $float {
            const KIND: char = $kind;

            /// A number that is too large for the type is refused, not read as infinity.
            fn parse(text: &str) -> Option<Self> {
                text.parse::<Self>().ok().filter(|value| !value.is_infinite() || text.to_ascii_lowercase().contains("inf"))
            }

            bytes!();

            is_its_own_wide_type!();

            fn add(a: Self, b: Self) -> Option<Self> {
                Some(a + b).filter(|sum| sum.is_finite() || !a.is_finite() || !b.is_finite())
            }
        }
    )*};
}

// NumPy has no bf16. Its extensions save one as two opaque bytes.
floats!(f16: 'f', bf16: 'V', f32: 'f', f64: 'f');

impl Number for bool {
    const KIND: char = 'b';
    type Wide = i128;

    fn parse(text: &str) -> Option<Self> {
        match text {
            "true" | "True" | "1" => Some(true),
            "false" | "False" | "0" => Some(false),
            _ => None,
        }
    }

    fn from_bytes(little_endian: &[u8]) -> Self {
        little_endian[0] != 0
    }

    fn write_bytes(self, little_endian: &mut Vec<u8>) {
        little_endian.push(self.into());
    }

    fn widened(self, _: bool) -> i128 {
        self.into()
    }

    fn narrowed(wide: i128, _: ElementType) -> Option<Self> {
        (0..=1).contains(&wide).then_some(wide == 1)
    }

    fn add(a: i128, b: i128) -> Option<i128> {
        a.checked_add(b)
    }
}

macro_rules! complex {
    ($($part:ty),*) => {$(
        impl Number for Complex<$part> {
            const KIND: char = 'c';
            const PART_SIZE: usize = size_of::<$part>();

            fn parse(text: &str) -> Option<Self> {
                let Some(both) = text.strip_suffix(['i', 'j']) else { return Self::from_parts(text, "0") };
                // An imaginary part of -0 is printed with both signs.
                if let Some(real) = both.strip_suffix("+-0") {
                    return Self::from_parts(real, "-0");
                }
                let is_sign = |&(at, _): &(usize, &str)| at > 0 && !both[..at].ends_with(['e', 'E']);
                match both.rmatch_indices(['+', '-']).find(is_sign) {
                    Some((at, _)) => Self::from_parts(both[..at].trim(), &format!("{}{}", &both[at..=at], both[at + 1..].trim())),
                    None => Self::from_parts("0", both),
                }
            }

            fn from_bytes(little_endian: &[u8]) -> Self {
                Self::new(Number::from_bytes(little_endian), Number::from_bytes(&little_endian[Self::PART_SIZE..]))
            }

            fn write_bytes(self, little_endian: &mut Vec<u8>) {
                self.re.write_bytes(little_endian);
                self.im.write_bytes(little_endian);
            }

            is_its_own_wide_type!();

            fn add(a: Self, b: Self) -> Option<Self> {
                Some(Self::new(<$part as Number>::add(a.re, b.re)?, <$part as Number>::add(a.im, b.im)?))
            }

            fn conjugated(wide: Self) -> Self {
                wide.conj()
            }

            fn from_parts(real: &str, imaginary: &str) -> Option<Self> {
                Some(Self::new(Number::parse(real)?, Number::parse(imaginary)?))
            }
        }
    )*};
}

complex!(f32, f64);
