//! Arithmetic on whole numbers, which stand for elements of every type.

use std::fmt;

use super::{Outcome, require};
use crate::program::Element;

/// An integer is held sign-extended, so `true` is -1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub re: i64,
    pub im: i64,
}

impl Number {
    pub const ZERO: Self = Self::real(0);
    /// What new memory holds. It may be moved, but not computed with or returned.
    pub const UNDEFINED: Self = Self { re: 0, im: i64::MIN };

    pub const fn real(re: i64) -> Self {
        Self { re, im: 0 }
    }

    pub fn index(index: usize) -> Self {
        Self::real(index as i64)
    }

    pub fn truth(is_true: bool) -> Self {
        Self::real(-i64::from(is_true))
    }

    pub fn wrapped(value: i64, element: Element) -> Self {
        let unused = 64 - element.width();
        Self::real(value << unused >> unused)
    }

    pub fn assert_defined(self) {
        assert!(self.im != Self::UNDEFINED.im, "the generator read new memory");
    }

    pub fn magnitude(self) -> i128 {
        i128::from(self.re).abs() + i128::from(self.im).abs()
    }

    /// The same number, if the type can hold it.
    pub fn exactly(self, element: Element) -> Outcome<Self> {
        self.assert_defined();
        if element.is_integer() {
            require(Self::wrapped(self.re, element) == self)?;
        } else {
            require_exact(self.magnitude(), element)?;
        }
        Ok(self)
    }

    /// A signed conversion.
    pub fn cast(self, from: Element, to: Element) -> Outcome<Self> {
        self.assert_defined();
        if from.is_integer() && to.is_integer() {
            Ok(Self::wrapped(self.re, to))
        } else {
            self.exactly(to)
        }
    }

    /// The number as an MLIR attribute shows it.
    pub fn literal(self, element: Element) -> String {
        match element {
            Element::BOOL => (self.re != 0).to_string(),
            _ if element.is_integer() => self.re.to_string(),
            _ if element.is_complex() => format!("({}.0, {}.0)", self.re, self.im),
            _ => format!("{}.0", self.re),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.im == 0 { write!(f, "{}", self.re) } else { write!(f, "{}{:+}i", self.re, self.im) }
    }
}

/// Requires that a float type holds every whole number up to this one.
pub fn require_exact(magnitude: i128, element: Element) -> Outcome<()> {
    let digits = match element.part() {
        Element::Bf16 => 8,
        Element::F16 => 11,
        Element::F32 => 24,
        _ => 53,
    };
    require(magnitude <= 1 << digits)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Max,
    Min,
    And,
    Or,
    Xor,
}

impl Binary {
    pub fn name(self, element: Element) -> String {
        let stem = format!("{self:?}").to_lowercase();
        let is_choice = matches!(self, Self::Max | Self::Min);
        match (element.is_integer(), is_choice) {
            _ if element.is_complex() => format!("complex.{stem}"),
            (true, true) => format!("arith.{stem}si"),
            (true, false) => format!("arith.{stem}i"),
            (false, true) => format!("arith.{stem}imumf"),
            (false, false) => format!("arith.{stem}f"),
        }
    }

    pub fn apply(self, element: Element, a: Number, b: Number) -> Outcome<Number> {
        a.assert_defined();
        b.assert_defined();
        if self == Self::Mul && !element.is_integer() {
            require_exact(a.magnitude() * b.magnitude(), element)?;
            return Ok(Number { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re });
        }
        let (re, im) = match self {
            Self::Add => (a.re.wrapping_add(b.re), a.im + b.im),
            Self::Sub => (a.re.wrapping_sub(b.re), a.im - b.im),
            Self::Mul => (a.re.wrapping_mul(b.re), 0),
            Self::Max => (a.re.max(b.re), 0),
            Self::Min => (a.re.min(b.re), 0),
            Self::And => (a.re & b.re, 0),
            Self::Or => (a.re | b.re, 0),
            Self::Xor => (a.re ^ b.re, 0),
        };
        if element.is_integer() {
            Ok(Number::wrapped(re, element))
        } else {
            Number { re, im }.exactly(element)
        }
    }
}
