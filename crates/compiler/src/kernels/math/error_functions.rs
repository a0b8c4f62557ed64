//! `erf` and `erfc`.

use mlir_memref_ir::Order;

use super::exponentials::{OddRatio, factors};
use super::fits::{ERF, ERF_TAIL, ERFC};
use super::floats::Floats;
use crate::upstream::math::number::Real;

/// `erf(x) / x` in `f32`, as a minimax ratio of polynomials in `x²`, up to where it rounds to 1.
const ERF_F32: OddRatio = OddRatio {
    numerator: &[
        std::f64::consts::FRAC_2_SQRT_PI,
        0.190_407,
        0.052_748_796,
        0.003_765_640_3,
        0.000_284_883_43,
        2.050_085_4e-6,
    ],
    denominator: &[1.0, 0.502_076_57, 0.114_109_33, 0.014_969_263, 0.001_162_541_4, 3.809_173_4e-5],
    limit: 3.92,
};

/// Takes the positive numbers to those between -1 and 1.
fn folded(x: Real) -> Real {
    (x - 4.0) / (x + 4.0)
}

impl Floats {
    pub(super) fn erf(self, x: Real) -> Real {
        if x.width() == 32 {
            return self.odd_ratio(x, &ERF_F32);
        }
        let size = x.abs().at_most(6.0);
        let square = size * size;
        let near_zero = self.mul_add(size, self.polynomial(square, ERF), size);
        let tail = self.exp(square.unary("arith.negf")) * self.polynomial(folded(size), ERF_TAIL);
        tail.taken_from(1.0).unless(size.is(Order::Less, 1.0), near_zero).signed_like(x)
    }

    /// In `f32` its many roundings would add up to too much, so that goes through `f64`.
    pub(super) fn erfc(self, x: Real) -> Real {
        let size = x.abs().at_least(64).at_most(28.0);
        // Near zero, `folded` would lose the last digits.
        let t = self.mul_add(size / (size + 4.0), 2.0, -1.0);
        // `(1 + excess) / (1 + 2 x)`, as a sum of two.
        let (excess, twice) = (self.polynomial(t, ERFC), size + size);
        let inverse = size.constant(1.0) / (twice + 1.0);
        let ratio = self.mul_add(excess, inverse, inverse);
        let [back, back_rest] = self.exact_product(ratio, twice);
        let ratio_rest = (back.taken_from(1.0) - ratio + excess - back_rest) * inverse;

        let [exponent, rest] = self.exact_product(size, size.unary("arith.negf"));
        let (grown, biased) = self.exp_of_sum(exponent, rest);
        let [first, second] = factors(biased);
        let tail = (ratio + self.mul_add(ratio, grown, ratio_rest)) * first * second;
        tail.unless(x.is(Order::Less, 0.0), tail.taken_from(2.0)).to(x.value.ty().element())
    }
}
