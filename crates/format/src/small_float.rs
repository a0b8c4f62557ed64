//! The floats of 8 bits and fewer, which no CPU computes with.
#![allow(missing_docs, reason = "the names explain themselves")]

/// How a float spends its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SmallFloat {
    /// MLIR's name.
    pub name: &'static str,
    pub bits: u32,
    pub mantissa_bits: u32,
    pub bias: i32,
    pub specials: Specials,
}

/// Which bit patterns are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specials {
    /// The highest exponent is for infinities and NaNs.
    Ieee,
    /// All ones, of either sign, is NaN.
    HighestIsNan,
    /// What would be -0 is NaN.
    NegativeZeroIsNan,
    None,
    /// There is only an exponent, with no sign and no zero. All ones is NaN.
    PowerOfTwo,
}

const fn row(
    name: &'static str,
    bits: u32,
    mantissa_bits: u32,
    bias: i32,
    specials: Specials,
) -> SmallFloat {
    SmallFloat { name, bits, mantissa_bits, bias, specials }
}

pub const SMALL_FLOATS: [SmallFloat; 11] = [
    row("f8E5M2", 8, 2, 15, Specials::Ieee),
    row("f8E4M3", 8, 3, 7, Specials::Ieee),
    row("f8E3M4", 8, 4, 3, Specials::Ieee),
    row("f8E4M3FN", 8, 3, 7, Specials::HighestIsNan),
    row("f8E5M2FNUZ", 8, 2, 16, Specials::NegativeZeroIsNan),
    row("f8E4M3FNUZ", 8, 3, 8, Specials::NegativeZeroIsNan),
    row("f8E4M3B11FNUZ", 8, 3, 11, Specials::NegativeZeroIsNan),
    row("f8E8M0FNU", 8, 0, 127, Specials::PowerOfTwo),
    row("f6E2M3FN", 6, 3, 1, Specials::None),
    row("f6E3M2FN", 6, 2, 3, Specials::None),
    row("f4E2M1FN", 4, 1, 1, Specials::None),
];

impl SmallFloat {
    /// The sign's bit, or zero if there is none.
    pub const fn sign(self) -> u8 {
        if matches!(self.specials, Specials::PowerOfTwo) { 0 } else { 1 << (self.bits - 1) }
    }

    /// The bits of the largest finite number.
    pub const fn largest(self) -> u8 {
        match self.specials {
            Specials::Ieee => self.sign() - 1 - (1 << self.mantissa_bits),
            Specials::HighestIsNan => self.sign() - 2,
            Specials::NegativeZeroIsNan | Specials::None => self.sign() - 1,
            Specials::PowerOfTwo => 0xfe,
        }
    }

    /// The bits of a NaN, or of the largest number if there is none.
    pub const fn nan(self) -> u8 {
        match self.specials {
            Specials::Ieee => self.largest() + 1 + (1 << (self.mantissa_bits - 1)),
            Specials::None => self.largest(),
            _ => self.largest() + 1,
        }
    }

    /// The value that these bits would have if all patterns were finite and positive.
    fn magnitude(self, bits: u8) -> f64 {
        let (exponent, unit) = (i32::from(bits >> self.mantissa_bits), 1 << self.mantissa_bits);
        let fraction = f64::from(bits % unit) / f64::from(unit);
        match exponent == 0 && self.specials != Specials::PowerOfTwo {
            true => fraction * 2f64.powi(1 - self.bias),
            false => (1.0 + fraction) * 2f64.powi(exponent - self.bias),
        }
    }

    pub fn decode(self, bits: u8) -> f32 {
        let size = bits & !self.sign();
        let value = match self.specials {
            Specials::NegativeZeroIsNan if bits == self.sign() => f32::NAN,
            Specials::Ieee if size == self.largest() + 1 => f32::INFINITY,
            _ if size > self.largest() => f32::NAN,
            _ => self.magnitude(size) as f32,
        };
        if bits == size { value } else { -value }
    }

    /// The nearest value, unless the type has nothing of this size, sign or kind.
    pub fn encode(self, value: f64) -> Option<u8> {
        let size = match self.specials {
            Specials::None if !value.is_finite() => return None,
            _ if value.is_nan() => return Some(self.nan()),
            Specials::PowerOfTwo if value <= 0.0 => return None,
            Specials::Ieee if value.is_infinite() => self.largest() + 1,
            _ => (0..=self.largest()).find(|&bits| {
                let halfway = self.magnitude(bits).midpoint(self.magnitude(bits + 1));
                value.abs() < halfway || (value.abs() == halfway && bits % 2 == 0)
            })?,
        };
        let has_sign = size != 0 || self.specials != Specials::NegativeZeroIsNan;
        Some(if has_sign && value.is_sign_negative() { size | self.sign() } else { size })
    }
}
