//! The `math` dialect.

use mlir_memref_ir::{Builder, DYNAMIC, Op, Order, Predicate, Value};

use super::libm::Libm;
use super::number::Real;

pub(super) fn expand(op: Op, libm: &Libm) -> Option<Value> {
    let name = op.name().strip_prefix("math.")?;
    let (b, element) = (Builder::before(op), op.operand(0).ty().element());
    let Some(width) = element.float_bits() else { return on_integers(op) };
    let operand = |index| Real { b, value: op.operand(index) };
    let result = match name {
        // Upstream computes `exp(x) - 1` and `log(1 + x)`.
        "expm1" | "log1p" => call(libm, name, operand(0).at_least(32)),
        "acosh" | "asinh" | "atanh" | "cbrt" | "erf" | "erfc" if width > 64 => {
            call(libm, name, operand(0))
        }
        // LLVM's classes of floats, by their bits.
        "isfinite" => return Some(is_in(operand(0), 0b01_1111_1000)),
        "isinf" => return Some(is_in(operand(0), 0b10_0000_0100)),
        "isnan" => return Some(is_in(operand(0), 0b00_0000_0011)),
        "isnormal" => return Some(is_in(operand(0), 0b01_0000_1000)),
        "fpowi" => integer_power(operand(0), without_index(b, op.operand(1))),
        // Upstream rounds the root, and then its reciprocal.
        "rsqrt" if width < 32 => operand(0).at_least(32).unary(op.name()),
        "fma" if width < 32 => fused([0, 1, 2].map(|index| operand(index).at_least(64))),
        _ => return None,
    };
    Some(result.to(element).value)
}

/// The forms that upstream cannot lower.
fn on_integers(op: Op) -> Option<Value> {
    let (b, ty) = (Builder::before(op), op.result().ty());
    match op.name() {
        "math.ipowi" if ty.element().is_index() => {
            let operands = [0, 1].map(|index| without_index(b, op.operand(index)));
            Some(b.cast("arith.index_cast", b.apply(op.name(), &operands), ty))
        }
        "math.absi" | "math.ctlz" | "math.cttz" if ty.rank() > 1 => {
            Some(b.cast("vector.shape_cast", b.apply(op.name(), &[flatten(b, op.operand(0))]), ty))
        }
        _ => None,
    }
}

/// Upstream cannot lower it on vectors of several dimensions. LLVM joins the two calls again.
pub(super) fn split_sincos(op: Op) {
    op.replace_with(
        &["math.sin", "math.cos"].map(|name| Builder::before(op).apply(name, &op.operands())),
    );
}

fn without_index(b: Builder, integer: Value) -> Value {
    let ty = integer.ty();
    if ty.element().is_index() {
        b.cast("arith.index_cast", integer, ty.with_element(b.context.integer(64)))
    } else {
        integer
    }
}

/// Upstream lowers only two of these tests, and neither on vectors of several dimensions.
fn is_in(x: Real, classes: i64) -> Value {
    let (b, flat, bit) = (x.b, flatten(x.b, x.value), x.b.context.integer(1));
    let answer = b
        .op("llvm.intr.is.fpclass", &[flat])
        .attr("bit", b.context.integer(32).integer_attr(classes))
        .value(flat.ty().with_element(bit));
    b.cast("vector.shape_cast", answer, x.value.ty().with_element(bit))
}

fn flatten(b: Builder, value: Value) -> Value {
    match value.ty().element_count().filter(|_| value.ty().is_vector()) {
        Some(count) => b.cast("vector.shape_cast", value, value.ty().element().vector_of(count)),
        None => value,
    }
}

fn call(libm: &Libm, name: &str, x: Real) -> Real {
    let suffix = match x.width() {
        32 => "f",
        64 => "",
        80 => "l",
        _ => "f128",
    };
    x.with(each_lane(x.b, x.value, |b, lane| libm.call(b, &format!("{name}{suffix}"), &[lane])))
}

pub(crate) fn each_lane(
    b: Builder,
    value: Value,
    change: impl Fn(Builder, Value) -> Value,
) -> Value {
    let ty = value.ty();
    let Some(count) = ty.element_count().filter(|_| ty.is_vector()) else {
        return change(b, value);
    };
    let flat = flatten(b, value);
    let step = |b: Builder, index, held: &[Value]| {
        let at = |name, operands: &[Value]| {
            b.op(name, operands).attr("static_position", b.context.i64s(&[DYNAMIC]))
        };
        let lane = change(b, at("vector.extract", &[flat, index]).value(ty.element()));
        vec![at("vector.insert", &[lane, held[0], index]).value(flat.ty())]
    };
    let lanes = b.fold_loop([b.index(0), b.index(count), b.index(1)], &[flat], step);
    b.cast("vector.shape_cast", lanes.result(), ty)
}

/// Upstream squares repeatedly, so its error grows with the exponent, and a negative power can
/// overflow before it is inverted.
fn integer_power(x: Real, exponent: Value) -> Real {
    let (b, wide) = (x.b, x.at_least(64));
    let known = exponent.integer().and_then(|known| i32::try_from(known).ok());
    if let Some(known) = known.filter(|_| x.width() < 64) {
        // The wider type has digits and range to spare, and products vectorise.
        let exponent = b.integer(known.into(), b.context.integer(32));
        return wide.with(b.apply("math.fpowi", &[wide.value, exponent]));
    }
    let rounded = wide.with(b.cast("arith.sitofp", exponent, wide.value.ty()));
    let size = wide.abs().binary("math.powf", rounded);
    // Rounding makes a large exponent even.
    let last_bit = b.apply("arith.andi", &[exponent, b.integer(1, exponent.ty())]);
    let is_odd = b.compare(last_bit, Predicate::Ne, b.integer(0, exponent.ty()));
    size.unless(is_odd, size.binary("math.copysign", wide))
}

/// `x y + z` for half floats that were widened to `f64`, where their product is exact. LLVM goes
/// through `f32`, and rounds twice.
fn fused([x, y, z]: [Real; 3]) -> Real {
    let product = x * y;
    let sum = product + z;
    // A `z` too small to change the sum must still break a tie.
    let is_lost = x.b.and(sum.is(Order::Equal, product), z.is(Order::Different, 0.0));
    let nudge = x.constant(2f64.powi(-40)).binary("math.copysign", product * z);
    sum.unless(is_lost, product * (nudge + 1.0))
}
