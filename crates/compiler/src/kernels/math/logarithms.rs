//! `log`, and the functions that are made of it.

use std::f64::consts;

use mlir_memref_ir::Order;

use super::exponentials::LN_2;
use super::fits::ATANH;
use super::floats::Floats;
use crate::upstream::math::number::Real;

/// A minimax fit of `(log(1 + r) - r) / r²` for `√½ ≤ 1 + r ≤ √2`.
const LOG_F32: &[f64] = &[
    -0.499_999_88,
    0.333_333_25,
    -0.250_015_85,
    0.200_019_82,
    -0.166_090_65,
    0.141_816_81,
    -0.132_429_69,
    0.129_052_43,
    -0.076_227_81,
];
/// In two parts, as [`LN_2`] is.
const LOG10_2: [[f64; 2]; 2] = [
    [1233.0 / 4096.0, consts::LOG10_2 - 1233.0 / 4096.0],
    [20_686_623_784.0 / (1u64 << 36) as f64, -1.904_312_846_716_427_4e-12],
];
/// Each as an `f64`, and what that leaves out.
const LOG2_E: [f64; 2] = [consts::LOG2_E, 2.035_527_374_093_103_3e-17];
const LOG10_E: [f64; 2] = [consts::LOG10_E, 1.098_319_650_216_765e-17];

/// `n` and `r` such that `x = 2ⁿ (1 + r)` and `√½ ≤ 1 + r ≤ √2`, if `x` is positive and finite.
pub(super) fn split(x: Real) -> (Real, Real) {
    let (digits, rounder) = (x.fraction_bits(), x.rounder());
    let is_subnormal = x.is(Order::Less, x.pick([f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE]));
    let normal = x.unless(is_subnormal, x * (1i64 << digits) as f64);
    let root_half = x.pick([
        std::f32::consts::FRAC_1_SQRT_2.to_bits().into(),
        consts::FRAC_1_SQRT_2.to_bits() as i64,
    ]);
    // Now the exponent steps up at √½, and not at 1.
    let moved = normal.bits().with("arith.addi", (x.bias() << digits) - root_half);
    let mantissa = moved.with("arith.andi", (1 << digits) - 1).with("arith.addi", root_half);
    // AVX2 cannot convert a 64-bit integer, so the exponent is set into a float's low bits.
    let biased =
        moved.with("arith.shrui", digits).and_bits("arith.ori", x.constant(rounder).bits());
    let excess = rounder + x.bias() as f64;
    let n = biased.real() - x.constant(excess).unless(is_subnormal, excess + digits as f64);
    (n, mantissa.real() - 1.0)
}

/// Any logarithm of `x`, given the one for a positive and finite `x`.
pub(super) fn with_special_values(x: Real, finite: Real) -> Real {
    let others = x.constant(f64::NAN).unless(x.is(Order::Equal, 0.0), f64::NEG_INFINITY);
    let positive = finite.unless(x.is(Order::Equal, f64::INFINITY), x);
    others.unless(x.is(Order::Greater, 0.0), positive)
}

impl Floats {
    /// `log(1 + r) - r`.
    fn curve(self, r: Real) -> Real {
        if r.width() == 32 {
            return r * r * self.polynomial(r, LOG_F32);
        }
        // `log(1 + r) = 2 atanh(s)`, and `2 s = r - r²/2 + s r²/2`.
        let (s, half_square) = (r / (r + 2.0), r * r * 0.5);
        let z = s * s;
        let rest = self.mul_add(z + z, self.polynomial(z, ATANH), half_square);
        self.mul_add(s, rest, half_square.unary("arith.negf"))
    }

    /// `log(x) + tiny`.
    fn log_plus(self, x: Real, tiny: Option<Real>) -> Real {
        let ((n, r), [high, low]) = (split(x), x.pick(LN_2));
        let small = self.mul_add(n, low, self.curve(r));
        with_special_values(x, self.mul_add(n, high, tiny.map_or(small, |tiny| small + tiny) + r))
    }

    pub(super) fn log(self, x: Real) -> Real {
        self.log_plus(x, None)
    }

    /// In the base whose logarithms of e and of 2 are these.
    fn log_in_base(self, x: Real, of_e: [f64; 2], [high, low]: [f64; 2]) -> Real {
        let (n, r) = split(x);
        let tiny = self.mul_add(r, x.rest_of(of_e), n * low);
        let small = self.mul_add(r, of_e[0], self.mul_add(self.curve(r), of_e[0], tiny));
        with_special_values(x, self.mul_add(n, high, small))
    }

    pub(super) fn log2(self, x: Real) -> Real {
        self.log_in_base(x, LOG2_E, [1.0, 0.0])
    }

    pub(super) fn log10(self, x: Real) -> Real {
        self.log_in_base(x, LOG10_E, x.pick(LOG10_2))
    }

    pub(super) fn log1p(self, x: Real) -> Real {
        let sum = x + 1.0;
        self.log_plus(sum, Some((x - (sum - 1.0)) / sum)).unless(x.is(Order::Equal, 0.0), x)
    }

    /// `log(1 + usual)`, or `log(2 x)` where that is the same and `x²` might be infinite.
    fn area(self, x: Real, usual: Real) -> Real {
        let is_large = x.is(Order::Greater, 2f64.powi(55));
        self.log1p(usual.unless(is_large, x)) + x.constant(0.0).unless(is_large, consts::LN_2)
    }

    pub(super) fn asinh(self, x: Real) -> Real {
        let (size, square) = (x.abs(), x * x);
        self.area(size, size + square / ((square + 1.0).unary("math.sqrt") + 1.0)).signed_like(x)
    }

    pub(super) fn acosh(self, x: Real) -> Real {
        let excess = x - 1.0;
        let root = self.mul_add(excess, excess, excess + excess).unary("math.sqrt");
        self.area(x, excess + root).unless(x.is(Order::Less, 1.0), f64::NAN)
    }

    pub(super) fn atanh(self, x: Real) -> Real {
        let size = x.abs();
        (self.log1p((size + size) / size.taken_from(1.0)) * 0.5).signed_like(x)
    }
}
