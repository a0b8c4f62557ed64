//! `exp`, and the functions that are made of it.

use std::f64::consts;

use mlir_memref_ir::Order;

use super::fits::{EXPM1, SINH};
use super::floats::{Bits, Floats, Whole};
use crate::upstream::math::number::Real;

/// A minimax fit of `(exp(r) - 1 - r) / r²` that is good enough once 1 is added.
const EXP_F32: &[f64] = &[0.499_999_94, 0.166_665_21, 0.041_668_39, 0.008_368_736, 0.001_381_455_9];

/// `tanh(x) / x` in `f32`, as a minimax ratio of polynomials in `x²`, up to where it rounds to 1.
const TANH_F32: OddRatio = OddRatio {
    numerator: &[1.0, 0.133_797_2, 0.003_494_036_4, 2.058_351e-5, 1.331_910_8e-8],
    denominator: &[1.0, 0.467_130_33, 0.025_871_081, 0.000_328_309_57, 7.762_035e-7],
    limit: 9.02,
};

/// ln 2 in two parts. The first is short, so that its product with an exponent is exact.
pub(super) const LN_2: [[f64; 2]; 2] = [
    [355.0 / 512.0, consts::LN_2 - 355.0 / 512.0],
    [47_632_711_549.0 / (1u64 << 36) as f64, 1.646_594_958_289_708_2e-12],
];
/// Past these, `exp` is 0 and half of it is infinite.
const LOWEST: [f64; 2] = [-104.0, -746.0];
const HIGHEST: [f64; 2] = [90.0, 711.0];

pub(super) struct OddRatio {
    pub numerator: &'static [f64],
    pub denominator: &'static [f64],
    pub limit: f64,
}

/// `2ⁿ`, given the bits of `n` plus twice the bias, as two normal floats. Together they reach both the
/// subnormals and infinity.
pub(super) fn factors(biased: Bits) -> [Real; 2] {
    let half = biased.with("arith.shrui", 1);
    [half, biased.and_bits("arith.subi", half)].map(Bits::power_of_two)
}

impl Floats {
    /// `n` and `r` such that `x = n ln 2 + r`.
    fn reduce(self, x: Real, offset: i64) -> (Whole, Real) {
        let n = self.nearest(x, consts::LOG2_E, offset);
        (n, x.pick(LN_2).iter().fold(x, |rest, part| self.mul_add(n.real, -part, rest)))
    }

    /// `2ⁿ (1 + q)`, given the bits of `n` plus twice the bias.
    pub(super) fn scale(self, q: Real, biased: Bits) -> Real {
        let [first, second] = factors(biased);
        self.mul_add(q, first, first) * second
    }

    /// `exp(r) - 1` for `|r| ≤ ln 2 / 2`, to as many digits as count once 1 is added. The terms are
    /// taken in pairs, since one chain of them would keep the CPU waiting.
    fn growth(self, r: Real) -> Real {
        let square = r * r;
        let pairs = r.pick([EXP_F32, EXPM1[1]]).chunks(2).map(|pair| self.polynomial(r, pair));
        let rest = pairs.rev().reduce(|sum, pair| self.mul_add(sum, square, pair));
        self.mul_add(rest.expect("there are coefficients"), square, r)
    }

    /// `2^shift exp(x)`.
    fn shifted_exp(self, x: Real, shift: i64) -> Real {
        let (n, r) = self.reduce(x, 2 * x.bias() + shift);
        self.scale(self.growth(r), n.bits)
    }

    pub(super) fn exp(self, x: Real) -> Real {
        self.shifted_exp(x.clamp(x.pick(LOWEST), x.pick(HIGHEST)), 0)
    }

    /// `exp(x + rest) = 2ⁿ (1 + q)`, where `rest` is tiny. Gives `q`, and `n` for [`scale`](Self::scale).
    pub(super) fn exp_of_sum(self, x: Real, rest: Real) -> (Real, Bits) {
        let ([high, low], x) = (x.pick(LN_2), x.clamp(x.pick(LOWEST), x.pick(HIGHEST)));
        let n = self.nearest(x, consts::LOG2_E, 2 * x.bias());
        let (exact, rest) = (self.mul_add(n.real, -high, x), self.mul_add(n.real, -low, rest));
        let r = exact + rest;
        (exact + self.mul_add(r * r, self.polynomial(r, r.pick(EXPM1)), rest), n.bits)
    }

    pub(super) fn exp2(self, x: Real) -> Real {
        let x = x.clamp(x.pick([-151.0, -1076.0]), x.pick([128.0, 1024.0]));
        let n = self.nearest(x, 1.0, 2 * x.bias());
        self.scale(self.growth((x - n.real) * consts::LN_2), n.bits)
    }

    pub(super) fn expm1(self, x: Real) -> Real {
        let bounded = x.clamp(-40.0, x.pick([88.75, 709.8]));
        // Half of `2ⁿ`, since the whole may be infinite.
        let (n, r) = self.reduce(bounded, x.bias() - 1);
        let (half, small) =
            (n.bits.power_of_two(), self.mul_add(r * r, self.polynomial(r, r.pick(EXPM1)), r));
        let is_tiny = x.abs().is(Order::Less, 2f64.powi(-60));
        (self.mul_add(half, small, half - 0.5) * 2.0).unless(is_tiny, x)
    }

    /// `exp(|x|) / 2` and `exp(-|x|) / 2`.
    fn halves(self, x: Real) -> (Real, Real) {
        let large = self.shifted_exp(x.abs().at_most(x.pick(HIGHEST)), -1);
        (large, x.constant(0.25) / large)
    }

    pub(super) fn cosh(self, x: Real) -> Real {
        let (large, small) = self.halves(x);
        large + small
    }

    pub(super) fn sinh(self, x: Real) -> Real {
        let ((large, small), size) = (self.halves(x), x.abs());
        let near_zero = self.odd_polynomial(size, x * x, x.pick(SINH));
        (large - small).unless(size.is(Order::Less, 1.0), near_zero).signed_like(x)
    }

    pub(super) fn tanh(self, x: Real) -> Real {
        if x.width() == 32 {
            return self.odd_ratio(x, &TANH_F32);
        }
        let grown = self.expm1(x.abs().at_most(20.0) * 2.0);
        (grown / (grown + 2.0)).signed_like(x)
    }

    pub(super) fn odd_ratio(self, x: Real, ratio: &OddRatio) -> Real {
        let square = x * x;
        let quotient =
            self.polynomial(square, ratio.numerator) / self.polynomial(square, ratio.denominator);
        // Past the limit, clamping `x` itself gives exactly ±1, whatever the polynomials did.
        x.unless(square.is(Order::Less, ratio.limit * ratio.limit), x * quotient).clamp(-1.0, 1.0)
    }
}
