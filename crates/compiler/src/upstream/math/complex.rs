//! Complex functions. Upstream's formulas overflow midway, cancel, and miss the sides of branch cuts.
//!
//! All are computed in `f64`, which for narrower types leaves only the last rounding.

use std::f64::consts::FRAC_PI_2;

use mlir_memref_ir::{Builder, Op, Order, Value};

use super::libm::Libm;
use super::number::{Complex, Real};

pub(super) fn expand(op: Op, libm: &Libm) -> Option<Value> {
    let name = op.name().strip_prefix("complex.")?;
    let part = op.operands().first()?.ty().complex_part()?;
    let is_narrow = part.float_bits().filter(|&bits| bits <= 64)? < 64;
    let (b, functions) = (Builder::before(op), Functions { libm, is_narrow });
    let operand = |index| Complex::of(b, op.operand(index)).map(|part| part.at_least(64));
    let result = match name {
        "abs" => return Some(functions.abs(operand(0)).to(part).value),
        "angle" => {
            // `math.atan2` might still be folded, and wrongly for zeros.
            let Complex { re, im } = operand(0);
            return Some(re.with(libm.call(b, "atan2", &[im.value, re.value])).to(part).value);
        }
        "cos" | "exp" | "log" | "sin" | "sqrt" | "tan" | "tanh" => {
            functions.call(&format!("c{name}"), operand(0))
        }
        "atan2" => functions.atan2(operand(0), operand(1)),
        "div" => functions.div(operand(0), operand(1)),
        "expm1" => functions.expm1(operand(0)),
        "log1p" => functions.log1p(operand(0)),
        "mul" if part.float_bits()? < 32 => {
            let [x, y] =
                [0, 1].map(|index| Complex::of(b, op.operand(index)).map(|part| part.at_least(32)));
            x.binary(op.name(), y)
        }
        "pow" => functions.pow(operand(0), operand(1)),
        "powi" => {
            let z = operand(0);
            let re = z.re.with(b.cast("arith.sitofp", op.operand(1), z.re.value.ty()));
            functions.pow(z, Complex { re, im: re.constant(0.0) })
        }
        "rsqrt" => {
            let root = functions.call("csqrt", operand(0));
            root.constant(1.0, 0.0).binary("complex.div", root)
        }
        "sign" => functions.sign(operand(0)),
        _ => return None,
    };
    Some(result.map(|wide| wide.to(part)).value())
}

struct Functions<'a> {
    libm: &'a Libm,
    /// Whether the arguments were widened, so that no square of theirs can overflow or underflow.
    is_narrow: bool,
}

impl Functions<'_> {
    fn call(&self, name: &str, z: Complex) -> Complex {
        Complex::of(z.re.b, self.libm.call(z.re.b, name, &[z.value()]))
    }

    fn abs(&self, z: Complex) -> Real {
        let Complex { re, im } = z;
        if self.is_narrow {
            let is_infinite = z.size().is(Order::Equal, f64::INFINITY);
            (re * re + im * im).unary("math.sqrt").unless(is_infinite, f64::INFINITY)
        } else {
            re.with(self.libm.call(re.b, "hypot", &[re.value, im.value]))
        }
    }

    /// A power of two that takes `z` away from both ends of the range.
    fn scale(&self, z: Complex) -> Real {
        let one = z.re.constant(1.0);
        if self.is_narrow {
            return one;
        }
        let size = z.size();
        one.unless(size.is(Order::Greater, f64::MAX / 4.0), 0.25)
            .unless(size.is(Order::Less, 2f64.powi(-900)), 2f64.powi(200))
    }

    /// Upstream's division is Smith's, which is sound away from the ends of the range.
    fn div(&self, x: Complex, y: Complex) -> Complex {
        let (x_scale, y_scale) = (self.scale(x), self.scale(y));
        let quotient = x.map(|x| x * x_scale).binary("complex.div", y.map(|y| y * y_scale));
        let back = y_scale / x_scale;
        quotient.map(|part| part * back)
    }

    fn sign(&self, z: Complex) -> Complex {
        let scale = self.scale(z);
        let scaled = z.map(|part| part * scale);
        let length = self.abs(scaled);
        scaled.map(|part| part / length).unless(z.equals(0.0), z)
    }

    fn expm1(&self, z: Complex) -> Complex {
        let near = |Complex { re: x, im: y }| {
            let (grown, half_sine) = (x.unary("math.expm1"), (y * 0.5).unary("math.sin"));
            Complex {
                re: grown * y.unary("math.cos") - half_sine * half_sine * 2.0,
                im: x.unary("math.exp") * y.unary("math.sin"),
            }
        };
        let far = |z| {
            let power = self.call("cexp", z);
            Complex { re: power.re - 1.0, ..power }
        };
        z.branch(z.re.abs().is(Order::Less, 1.0), near, far)
    }

    fn log1p(&self, z: Complex) -> Complex {
        let plus_one = |z: Complex| Complex { re: z.re + 1.0, ..z };
        let near = |z @ Complex { re: x, im: y }| Complex {
            re: (x * (x + 2.0) + y * y).unary("math.log1p") * 0.5,
            im: plus_one(z).angle(),
        };
        z.branch(z.size().is(Order::Less, 0.5), near, |z| self.call("clog", plus_one(z)))
    }

    /// `cpow` goes through a logarithm, so it would miss even the whole powers of whole numbers.
    fn pow(&self, x: Complex, y: Complex) -> Complex {
        let (b, length) = (x.re.b, self.abs(x));
        let power = length.binary("math.powf", y.re);
        let is_normal =
            |size: Real| b.op("math.isnormal", &[size.value]).value(b.context.integer(1));
        let is_polar =
            b.and(y.im.is(Order::Equal, 0.0), b.and(is_normal(length), is_normal(power)));
        let polar = |x: Complex| {
            let angle = x.angle() * y.re;
            Complex { re: angle.unary("math.cos") * power, im: angle.unary("math.sin") * power }
        };
        let general = |x: Complex| {
            let (b, y) = (x.re.b, y.map(|part| x.re.with(part.value)));
            Complex::of(b, self.libm.call(b, "cpow", &[x.value(), y.value()]))
        };
        x.branch(is_polar, polar, general)
            .unless(b.or(y.equals(0.0), x.equals(1.0)), x.constant(1.0, 0.0))
    }

    /// This is defined as `-i log((x + iy) / sqrt(x² + y²))`, which cancels. It differs from
    /// `atan(y / x)` by nothing or by π, so it serves only to tell which.
    fn atan2(&self, y: Complex, x: Complex) -> Complex {
        let principal = self.call("catan", self.div(y, x));
        let size = x.size().binary("arith.maxnumf", y.size());
        let [x, y] = [x, y].map(|z| z.map(|part| part / size));
        let squares = x.binary("complex.mul", x).binary("complex.add", y.binary("complex.mul", y));
        let root = self.call("csqrt", squares);
        // Of `x + iy` and `x - iy`, whose angles about the root are opposite, one has not cancelled.
        let plus = Complex { re: x.re - y.im, im: x.im + y.re };
        let minus = Complex { re: x.re + y.im, im: x.im - y.re };
        let rough = plus.binary("complex.div", root).angle().unless(
            plus.size().is(Order::Less, minus.size()),
            root.binary("complex.div", minus).angle(),
        );
        // This is 0 or -π. The sign that keeps the result within ±π is known exactly.
        let turn =
            ((rough - principal.re).unary("math.cos").unary("math.roundeven") - 1.0) * FRAC_PI_2;
        Complex { re: principal.re - turn.binary("math.copysign", principal.re), ..principal }
    }
}
