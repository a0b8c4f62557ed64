//! `pow` and `cbrt`.

use mlir_memref_ir::{Order, Predicate};

use super::exponentials::LN_2;
use super::fits::{ATANH_REST, CBRT};
use super::floats::{Floats, exact_sum};
use super::logarithms::{split, with_special_values};
use crate::upstream::math::number::Real;

/// As an `f64`, and what that leaves out.
const THIRD: [f64; 2] = [1.0 / 3.0, 1.850_371_707_708_594e-17];

impl Floats {
    pub(super) fn pow(self, x: Real, y: Real) -> Real {
        let (b, base) = (x.b, x.abs());
        let size = if x.width() == 32 { self.narrow_pow(base, y) } else { self.wide_pow(base, y) };
        let is_infinite = |x: Real| x.abs().is(Order::Equal, f64::INFINITY);
        let is_one = b.or(
            b.or(y.is(Order::Equal, 0.0), x.is(Order::Equal, 1.0)),
            b.and(x.is(Order::Equal, -1.0), is_infinite(y)),
        );
        let has_fraction = |y: Real| y.unary("math.trunc").is(Order::Different, y);
        let is_undefined = b.and(
            has_fraction(y),
            b.and(x.is(Order::Less, 0.0), x.is(Order::Greater, f64::NEG_INFINITY)),
        );
        let is_odd = b.and(y.unary("math.trunc").is(Order::Equal, y), has_fraction(y * 0.5));
        size.unless(is_odd, size.signed_like(x)).unless(is_undefined, f64::NAN).unless(is_one, 1.0)
    }

    /// The exponent needs more digits than `f32` has, and `f64` has them.
    fn narrow_pow(self, x: Real, y: Real) -> Real {
        let (n, r) = split(x);
        let (n, r) = (with_special_values(x, n).at_least(64), r.at_least(64));
        let s = r / (r + 2.0);
        let atanh =
            self.odd_polynomial(s, s * s, &[1.0 / 3.0, 0.2, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0]);
        let exponent = self.mul_add(n, std::f64::consts::LN_2, atanh + atanh) * y.at_least(64);
        self.exp(exponent).to(x.value.ty().element())
    }

    /// Each number that comes as two is their sum.
    fn wide_pow(self, x: Real, y: Real) -> Real {
        // `log(1 + r) = 2 (s + s³/3 + …)`, where `s = r / (2 + r)`.
        let (n, r) = split(x);
        let [divisor, divisor_rest] = exact_sum(x.constant(2.0), r);
        let inverse = x.constant(1.0) / divisor;
        let s = r * inverse;
        let [back, back_rest] = self.exact_product(s, divisor);
        let s_rest = (r - back - back_rest - s * divisor_rest) * inverse;
        let [z, z_rest] = self.exact_product(s, s);
        let [cube, cube_rest] = self.exact_product(s, z);
        let [third, third_rest] = self.exact_product(cube, x.constant(THIRD[0]));
        let third_rest = self.mul_add(
            self.mul_add(s, z_rest, cube_rest),
            THIRD[0],
            self.mul_add(cube, THIRD[1], third_rest),
        );
        let [atanh, atanh_rest] = exact_sum(s, third);
        let rest = atanh_rest + third_rest + self.mul_add(s_rest, z, s_rest);
        let rest = self.mul_add(cube * z, self.polynomial(z, ATANH_REST), rest);
        let [high, low] = x.pick(LN_2);
        let [log, log_rest] = exact_sum(n * high, atanh + atanh);
        let [log, log_rest] = exact_sum(log, self.mul_add(n, low, log_rest) + (rest + rest));

        let [exponent, rest] = self.exact_product(with_special_values(x, log), y);
        let is_in_range = exponent.abs().is(Order::Less, 800.0);
        let rest = x.constant(0.0).unless(is_in_range, self.mul_add(log_rest, y, rest));
        let (excess, biased) = self.exp_of_sum(exponent, rest);
        self.scale(excess, biased)
    }

    pub(super) fn cbrt(self, x: Real) -> Real {
        // `|x| = 8ᵏ m`, where `m = 2ʲ (1 + r)` and `j` is -1, 0 or 1.
        let (n, r) = split(x.abs());
        let k = self.nearest(n, THIRD[0], x.bias());
        let j = self.mul_add(k.real, -3.0, n);
        let power = |up: f64| {
            self.polynomial(j, &[1.0, (up - 1.0 / up) / 2.0, (up + 1.0 / up) / 2.0 - 1.0])
        };
        let m = (r + 1.0) * power(2.0);
        let guess = self.polynomial(r, x.pick(CBRT)) * power(1.259_921_049_894_873_2);
        // One step of Halley's method triples the digits.
        let [square, square_rest] = self.exact_product(guess, guess);
        let [cube, cube_rest] = self.exact_product(square, guess);
        let lack = m - cube - self.mul_add(square_rest, guess, cube_rest);
        let root = self.mul_add(guess, lack / (cube + cube + m), guess) * k.bits.power_of_two();
        let infinity = (2 * x.bias() + 1) << x.fraction_bits();
        let is_regular = x.abs().bits().with("arith.subi", 1).is(Predicate::Ult, infinity - 1);
        x.unless(is_regular, root.signed_like(x))
    }
}
