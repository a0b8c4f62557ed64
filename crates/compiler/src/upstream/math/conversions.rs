//! Conversions between number types.

use mlir_memref_ir::{Builder, Op, Order, Predicate, Rounding, Ty, Value};

use super::number::Real;

pub(super) fn expand(op: Op) -> Option<Value> {
    match op.name() {
        "arith.truncf" => round(op),
        "arith.sitofp" | "arith.uitofp" => to_bf16(op),
        "complex.bitcast" => {
            let b = Builder::before(op);
            Some(from_bits(b, to_bits(b, op.operand(0)), op.result().ty()))
        }
        _ => None,
    }
}

/// LLVM takes a rounding mode as a promise about the processor's state, and rounds to nearest.
pub(super) fn round(op: Op) -> Option<Value> {
    let mode = op.rounding()?;
    let (b, ty) = (Builder::before(op), op.result().ty());
    let x = Real { b, value: op.operand(0) };
    let nearest = x.to(ty.element());
    if mode == Rounding::NearestEven {
        return Some(nearest.value);
    }
    let widen = |value| x.with(value).to(x.value.ty().element());
    let step = |name, from: Value, condition| {
        let bits = to_bits(b, from);
        from_bits(b, b.apply(name, &[bits, b.cast("arith.extui", condition, bits.ty())]), ty)
    };
    let back = widen(nearest.value);
    let inner = step("arith.subi", nearest.value, back.abs().is(Order::Greater, x.abs()));
    let outer = step("arith.addi", inner, back.is(Order::Different, x));
    Some(match mode {
        Rounding::Downward => b.select(x.is(Order::Less, 0.0), outer, inner),
        Rounding::Upward => b.select(x.is(Order::Greater, 0.0), outer, inner),
        Rounding::TowardZero => inner,
        _ => b.select((x - widen(inner)).is(Order::Equal, widen(outer) - x), outer, nearest.value),
    })
}

/// LLVM goes through `f32`, and rounds twice. That does no harm once the bits that `f32` would
/// drop have been gathered into one.
fn to_bf16(op: Op) -> Option<Value> {
    let (b, x, ty) = (Builder::before(op), op.operand(0), op.result().ty());
    let bits = x.ty().element().integer_bits().filter(|&bits| bits > 24)?;
    (ty.element() == b.context.ty("bf16")).then_some(())?;
    let number = |value: i64| b.integer(value, x.ty());
    let size = if op.is("arith.sitofp") { b.apply("math.absi", &[x]) } else { x };
    // Sixteen bits are kept, or all if there are no more.
    let spare =
        b.apply("arith.subi", &[number(i64::from(bits) - 16), b.apply("math.ctlz", &[size])]);
    let unit = b.apply("arith.shli", &[number(1), b.apply("arith.maxsi", &[spare, number(0)])]);
    let dropped = b.apply("arith.andi", &[x, b.apply("arith.subi", &[unit, number(1)])]);
    let sticky = b.select(b.compare(dropped, Predicate::Ne, number(0)), unit, number(0));
    let odd = b.apply("arith.ori", &[b.apply("arith.xori", &[x, dropped]), sticky]);
    Some(b.cast(op.name(), odd, ty))
}

/// The integer, or vector of them, with as many bits as `ty`.
fn bits_of(ty: Ty) -> Ty {
    let width = |ty: Ty| ty.bits().expect("it is a number");
    let bits = ty.complex_part().map_or_else(|| width(ty.element()), |part| 2 * width(part));
    ty.with_element(ty.context().integer(bits))
}

fn half_width(b: Builder, ty: Ty) -> Value {
    b.integer(ty.integer_bits().map_or(0, |bits| bits / 2).into(), ty)
}

/// Upstream has no lowering for `complex.bitcast`. The real part is the low half, as in memory.
fn to_bits(b: Builder, value: Value) -> Value {
    let ty = bits_of(value.ty());
    let Some(part) = value.ty().complex_part() else { return b.cast("arith.bitcast", value, ty) };
    let [re, im] = ["complex.re", "complex.im"]
        .map(|name| b.cast("arith.extui", to_bits(b, b.op(name, &[value]).value(part)), ty));
    b.apply("arith.ori", &[re, b.apply("arith.shli", &[im, half_width(b, ty)])])
}

fn from_bits(b: Builder, bits: Value, ty: Ty) -> Value {
    let Some(part) = ty.complex_part() else { return b.cast("arith.bitcast", bits, ty) };
    let halves = [bits, b.apply("arith.shrui", &[bits, half_width(b, bits.ty())])];
    let parts = halves.map(|half| from_bits(b, b.cast("arith.trunci", half, bits_of(part)), part));
    b.op("complex.create", &parts).value(ty)
}
