//! The steps that the formulas share, on `f32` or `f64`, and on scalars or vectors alike.

use mlir_memref_ir::{Builder, Order, Predicate, Value};

use crate::upstream::math::number::{Real, Term};

/// A formula of more terms than this is split in two chains, which the CPU can overlap.
const LONGEST_CHAIN: usize = 8;

/// What the formulas must know of the target.
#[derive(Clone, Copy)]
pub(super) struct Floats {
    pub has_fma: bool,
}

/// The bits of a float, as an integer.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    of: Real,
    pub value: Value,
}

/// A whole number, both as a float and in the low bits of an integer.
#[derive(Clone, Copy)]
pub(super) struct Whole {
    pub real: Real,
    pub bits: Bits,
}

impl Real {
    /// The first choice for `f32`, and the second for `f64`.
    pub(super) fn pick<T: Copy>(self, choices: [T; 2]) -> T {
        choices[usize::from(self.width() == 64)]
    }

    /// The bits after the point.
    pub(super) fn fraction_bits(self) -> i64 {
        self.pick([23, 52])
    }

    pub(super) fn bias(self) -> i64 {
        self.pick([127, 1023])
    }

    /// Adding this to a small number rounds it to a whole one, and leaves that in the low bits.
    pub(super) fn rounder(self) -> f64 {
        (3i64 << (self.fraction_bits() - 1)) as f64
    }

    pub(super) fn bits(self) -> Bits {
        let ty = self.shaped(self.b.context.integer(self.width()));
        Bits { of: self, value: self.b.cast("arith.bitcast", self.value, ty) }
    }

    /// NaN stays NaN.
    pub(super) fn at_most(self, limit: f64) -> Self {
        self.unless(self.is(Order::Greater, limit), limit)
    }

    pub(super) fn clamp(self, low: f64, high: f64) -> Self {
        self.unless(self.is(Order::Less, low), low).at_most(high)
    }

    /// `number - self`.
    pub(super) fn taken_from(self, number: f64) -> Self {
        self.constant(number) - self
    }

    pub(super) fn signed_like(self, other: Self) -> Self {
        self.binary("math.copysign", other)
    }

    /// What rounding to this type takes from a number whose `f64` leaves out `rest`.
    pub(super) fn rest_of(self, [number, rest]: [f64; 2]) -> f64 {
        self.pick([number - f64::from(number as f32), rest])
    }
}

impl Bits {
    pub fn with(self, name: &str, number: i64) -> Self {
        self.and_bits(name, Self { value: self.of.b.integer(number, self.value.ty()), ..self })
    }

    pub fn and_bits(self, name: &str, other: Self) -> Self {
        Self { value: self.of.b.apply(name, &[self.value, other.value]), ..self }
    }

    pub fn is(self, predicate: Predicate, number: i64) -> Value {
        self.of.b.compare(self.value, predicate, self.of.b.integer(number, self.value.ty()))
    }

    pub fn real(self) -> Real {
        self.of.with(self.of.b.cast("arith.bitcast", self.value, self.of.value.ty()))
    }

    /// The power of two whose biased exponent is in the low bits.
    pub fn power_of_two(self) -> Real {
        self.with("arith.shli", self.of.fraction_bits()).real()
    }

    /// One of the bits, moved to where the sign is.
    pub fn moved_to_sign(self, bit: i64) -> Self {
        self.with("arith.shli", i64::from(self.of.width()) - 1 - bit)
    }
}

impl Floats {
    /// `a b + c`, fused if the target can.
    pub fn mul_add(self, a: Real, b: impl Term, c: impl Term) -> Real {
        match self.has_fma {
            true => a.with(a.b.apply("math.fma", &[a.value, b.beside(a), c.beside(a)])),
            false => a * b + c,
        }
    }

    pub fn polynomial(self, x: Real, coefficients: &[f64]) -> Real {
        let chain = |x: Real, first: usize, step: usize| {
            let terms = coefficients[first..].iter().step_by(step).rev();
            let sum = terms.map(|&c| x.constant(c)).reduce(|sum, c| self.mul_add(sum, x, c));
            sum.expect("there are coefficients")
        };
        if coefficients.len() <= LONGEST_CHAIN {
            return chain(x, 0, 1);
        }
        // The constant comes last, so that only one rounding is as large as the result's.
        let square = x * x;
        let rest = self.mul_add(chain(square, 2, 2), x, chain(square, 1, 2));
        self.mul_add(rest, x, coefficients[0])
    }

    /// `x + x z p(z)`, where `z = x²`.
    pub fn odd_polynomial(self, x: Real, z: Real, coefficients: &[f64]) -> Real {
        self.mul_add(x * z, self.polynomial(z, coefficients), x)
    }

    /// The whole number nearest to `x * factor`. Its bits have `offset` added.
    pub fn nearest(self, x: Real, factor: f64, offset: i64) -> Whole {
        let rounder = x.rounder() + offset as f64;
        let shifted = if factor == 1.0 { x + rounder } else { self.mul_add(x, factor, rounder) };
        Whole { real: shifted - rounder, bits: shifted.bits() }
    }

    /// `a b` rounded, and what the rounding took away.
    pub fn exact_product(self, a: Real, b: Real) -> [Real; 2] {
        let product = a * b;
        if self.has_fma {
            return [product, self.mul_add(a, b, product.unary("arith.negf"))];
        }
        let halves = |x: Real| {
            let high = x.bits().with("arith.andi", -1 << (x.fraction_bits() / 2 + 1)).real();
            (high, x - high)
        };
        let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
        [product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low]
    }
}

/// `large + small` rounded, and what the rounding took away. `large` may also be zero.
pub(super) fn exact_sum(large: Real, small: Real) -> [Real; 2] {
    let sum = large + small;
    [sum, large - sum + small]
}

/// A branch that is laid out for the case that `is_usual` holds in every lane.
pub(super) fn unless_rare(
    usual: Real,
    is_usual: Value,
    rare: impl FnOnce(Builder) -> Value,
) -> Real {
    let b = usual.b;
    let is_all = b.apply("llvm.intr.expect", &[b.all(is_usual), b.boolean(true)]);
    let mended = |b: Builder| vec![b.select(is_usual, usual.value, rare(b))];
    usual.with(b.choose(is_all, &[usual.value.ty()], |_| vec![usual.value], mended).result())
}
