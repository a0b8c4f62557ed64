//! The circular functions and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use mlir_memref_ir::{Order, Predicate, Value};

use super::fits::{ASIN, ATAN, COS, SIN};
use super::floats::{Bits, Floats, exact_sum, unless_rare};
use crate::upstream::math::each_lane;
use crate::upstream::math::number::Real;

/// π / 2 as a sum of three, for fused operations.
const QUARTER_PARTS: [[f64; 3]; 2] = [
    [1.570_796_370_506_286_6, -4.371_138_828_673_793e-8, -1.715_124_510_005_882e-15],
    [QUARTER[0], QUARTER[1], -1.497_384_904_859_169_8e-33],
];
/// The same in parts so short that their products with a count are exact, but for the last.
const SHORT_QUARTER_PARTS: [f64; 4] = [
    1.570_796_327_665_448_2,
    -8.705_515_692_000_731e-10,
    -3.503_434_396_954_818e-19,
    -1.135_111_860_752_220_2e-28,
];
/// As an `f64`, and what that leaves out.
const QUARTER: [f64; 2] = [FRAC_PI_2, 6.123_233_995_736_766e-17];
/// Larger angles would need more digits of π, and go to libm.
const LARGEST_ANGLE: [f64; 2] = [(1 << 17) as f64, (1 << 23) as f64];

/// `|x| = n π/2 + r`.
struct Reduced {
    n: Bits,
    sin: Real,
    cos: Real,
}

impl Reduced {
    fn is_odd(&self) -> Value {
        self.n.moved_to_sign(0).is(Predicate::Slt, 0)
    }
}

/// Changes the sign of `x` if the highest of these bits is set.
fn flipped(x: Real, by: Bits) -> Real {
    by.and_bits("arith.andi", x.constant(-0.0).bits()).and_bits("arith.xori", x.bits()).real()
}

/// Leaves large angles, infinities and NaN to libm's function.
fn or_libm(name: &str, x: Real, usual: Real) -> Real {
    let is_usual = x.abs().is(Order::Less, x.pick(LARGEST_ANGLE));
    unless_rare(usual, is_usual, |b| each_lane(b, x.value, |b, lane| b.apply(name, &[lane])))
}

impl Floats {
    fn reduce_angle(self, x: Real) -> Reduced {
        let n = self.nearest(x.abs(), FRAC_2_PI, 0);
        let r = if self.has_fma {
            x.pick(QUARTER_PARTS)
                .iter()
                .fold(x.abs(), |rest, part| self.mul_add(n.real, -part, rest))
        } else {
            let count = n.real.at_least(64);
            let [first, second, third, fourth] = SHORT_QUARTER_PARTS.map(|part| count * -part);
            let [rounded, rest] = exact_sum(x.abs().at_least(64) + first, second);
            (rounded + (rest + third) + fourth).to(x.value.ty().element())
        };
        let z = r * r;
        let cos = self.mul_add(z, self.polynomial(z, x.pick(COS)), 1.0);
        Reduced { n: n.bits, sin: self.odd_polynomial(r, z, x.pick(SIN)), cos }
    }

    pub(super) fn sin(self, x: Real) -> Real {
        let angle = self.reduce_angle(x);
        let sign = angle.n.moved_to_sign(1).and_bits("arith.xori", x.bits());
        or_libm("math.sin", x, flipped(angle.sin.unless(angle.is_odd(), angle.cos), sign))
    }

    pub(super) fn cos(self, x: Real) -> Real {
        let angle = self.reduce_angle(x);
        let sign = angle.n.with("arith.addi", 1).moved_to_sign(1);
        or_libm("math.cos", x, flipped(angle.cos.unless(angle.is_odd(), angle.sin), sign))
    }

    pub(super) fn tan(self, x: Real) -> Real {
        let angle = self.reduce_angle(x);
        let (Reduced { sin, cos, n }, is_odd) = (&angle, angle.is_odd());
        let ratio = sin.unless(is_odd, *cos) / cos.unless(is_odd, *sin);
        or_libm("math.tan", x, flipped(ratio, n.moved_to_sign(0).and_bits("arith.xori", x.bits())))
    }

    /// `count π/2 - angle`, for a count of 1 or 2.
    fn quarters_less(count: f64, angle: Real) -> Real {
        (angle - count * angle.rest_of(QUARTER)).taken_from(count * QUARTER[0])
    }

    /// Whether `|x|` is over a half, and then half of `acos |x|`, but otherwise `asin |x|`.
    fn arc(self, x: Real) -> (Value, Real) {
        let size = x.abs();
        let (is_steep, rest) = (size.is(Order::Greater, 0.5), self.mul_add(size, -0.5, 0.5));
        let (s, z) =
            (size.unless(is_steep, rest.unary("math.sqrt")), (x * x).unless(is_steep, rest));
        (is_steep, self.odd_polynomial(s, z, x.pick(ASIN)))
    }

    pub(super) fn asin(self, x: Real) -> Real {
        let (is_steep, arc) = self.arc(x);
        arc.unless(is_steep, Self::quarters_less(1.0, arc + arc)).signed_like(x)
    }

    pub(super) fn acos(self, x: Real) -> Real {
        let (is_steep, arc) = self.arc(x);
        let twice = arc + arc;
        let steep = twice.unless(x.is(Order::Less, 0.0), Self::quarters_less(2.0, twice));
        Self::quarters_less(1.0, arc.signed_like(x)).unless(is_steep, steep)
    }

    /// `atan(slope)` for a slope of at most 1, or the rest of the right angle if `is_steep`.
    fn angle_of(self, slope: Real, is_steep: Value) -> Real {
        let angle = self.odd_polynomial(slope, slope * slope, slope.pick(ATAN));
        angle.unless(is_steep, Self::quarters_less(1.0, angle))
    }

    pub(super) fn atan(self, x: Real) -> Real {
        let (size, is_steep) = (x.abs(), x.abs().is(Order::Greater, 1.0));
        self.angle_of(size.unless(is_steep, x.constant(1.0) / size), is_steep).signed_like(x)
    }

    pub(super) fn atan2(self, y: Real, x: Real) -> Real {
        let (rise, run) = (y.abs(), x.abs());
        let is_steep = rise.is(Order::Greater, run);
        // Neither two zeros nor two infinities have a quotient.
        let diagonal = x.constant(1.0).unless(run.is(Order::Equal, 0.0), 0.0);
        let slope = (rise.unless(is_steep, run) / run.unless(is_steep, rise))
            .unless(rise.is(Order::Equal, run), diagonal);
        let angle = self.angle_of(slope, is_steep);
        angle.unless(x.bits().is(Predicate::Slt, 0), Self::quarters_less(2.0, angle)).signed_like(y)
    }
}
