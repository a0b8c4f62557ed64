//! Computes with floats of 8 bits and fewer, which LLVM only stores.
//!
//! Each operation works in `f32`, and its result is rounded. The conversions are integer arithmetic,
//! so they vectorise and call nothing.

use std::collections::HashMap;

use mlir_memref_format::small_float::{SMALL_FLOATS, SmallFloat, Specials};
use mlir_memref_ir::{Attr, Builder, Op, Predicate, Rounding, Ty, Value};

pub(crate) fn emulate(module: Op) {
    // Kernels read through pointers, which only LLVM's own types can do.
    for op in module.find(&["llvm.load", "llvm.getelementptr"]) {
        let ty = op.attr("elem_type").and_then(Attr::as_ty).unwrap_or(op.result().ty());
        let Some(format) = format(ty) else { continue };
        let bits = ty.with_element(ty.context().integer(format.bits));
        match op.is("llvm.load") {
            true => op.result().retype(bits, |b, _| b.cast("arith.bitcast", op.result(), ty)),
            false => op.set_attr("elem_type", bits.to_attr()),
        }
    }
    for op in module.descendants().into_iter().filter(|&op| computes(op)) {
        let (b, operands, results) = (Builder::before(op), op.operands(), op.results());
        let is_scaling = op.name().starts_with("arith.scaling_");
        if !is_scaling && operands.iter().chain(&results).all(|value| format(value.ty()).is_none())
        {
            continue;
        }
        let mode = op.rounding().unwrap_or(Rounding::NearestEven);
        let wide = match op.name() {
            "arith.extf" | "arith.truncf" => vec![widened(b, operands[0])],
            _ if is_scaling => vec![scaled(b, op)],
            _ => {
                let pairs = operands.iter().filter(|operand| format(operand.ty()).is_some());
                let mut mapping: HashMap<_, _> = pairs.map(|&old| (old, widened(b, old))).collect();
                let results = b.copy(op, &mut mapping).results();
                // `f32` would round a long integer once before we do.
                let wide = b.context.ty(if op.name().ends_with("itofp") { "f64" } else { "f32" });
                let small = results.iter().filter(|result| format(result.ty()).is_some());
                small.for_each(|result| result.set_ty(result.ty().with_element(wide)));
                results
            }
        };
        let rounded = wide.into_iter().zip(results).map(|(x, old)| rounded(b, x, old.ty(), mode));
        op.replace_with(&rounded.collect::<Vec<_>>());
    }
}

fn computes(op: Op) -> bool {
    match op.name().split_once('.') {
        Some(("arith", name)) => !matches!(name, "constant" | "select" | "bitcast"),
        Some(("vector", name)) => matches!(
            name,
            "contract" | "fma" | "multi_reduction" | "outerproduct" | "print" | "reduction"
        ),
        other => matches!(other, Some(("math", _))),
    }
}

fn format(ty: Ty) -> Option<SmallFloat> {
    ty.element().float_bits().filter(|&bits| bits <= 8)?;
    SMALL_FLOATS.into_iter().find(|own| ty.context().ty(own.name) == ty.element())
}

/// Only the exponent of a scale counts.
fn scaled(b: Builder, op: Op) -> Value {
    let (x, scale) = (widened(b, op.operand(0)), op.operand(1));
    let power = scale.ty().with_element(b.context.ty("f8E8M0FNU"));
    let power = widened(b, rounded(b, widened(b, scale), power, Rounding::NearestEven));
    let name = if op.is("arith.scaling_extf") { "arith.mulf" } else { "arith.divf" };
    b.apply(name, &[x, rounded(b, power, x.ty(), Rounding::NearestEven)])
}

/// The same number, in at least 32 bits.
fn widened(b: Builder, value: Value) -> Value {
    let single = value.ty().with_element(b.context.ty("f32"));
    match format(value.ty()) {
        Some(format) => decode(Bits::like(b, single), value, format),
        None if value.ty().element().float_bits() < Some(32) => b.cast("arith.extf", value, single),
        None => value,
    }
}

/// Converts a float of at least 32 bits, and leaves anything of type `ty` as it is.
fn rounded(b: Builder, x: Value, ty: Ty, mode: Rounding) -> Value {
    match format(ty) {
        Some(format) if x.ty().element().float_bits() <= Some(64) => {
            let code = encode(Bits::like(b, x.ty()), x, format, mode);
            let narrow = ty.with_element(b.context.integer(format.bits));
            b.cast("arith.bitcast", b.cast("arith.trunci", code, narrow), ty)
        }
        Some(_) => {
            let double = b.cast("arith.truncf", x, ty.with_element(b.context.ty("f64")));
            rounded(b, double, ty, mode)
        }
        None if ty.element().float_bits() > x.ty().element().float_bits() => {
            b.cast("arith.extf", x, ty)
        }
        None => b.cast("arith.truncf", x, ty),
    }
}

/// Arithmetic on the bits of an `f32` or an `f64`, or of a vector of them.
#[derive(Clone, Copy)]
struct Bits {
    b: Builder,
    float: Ty,
    integer: Ty,
    width: i64,
    mantissa_bits: i64,
    bias: i64,
}

impl Bits {
    fn like(b: Builder, float: Ty) -> Self {
        let is_single = float.element().float_bits() == Some(32);
        let (width, mantissa_bits, bias) = if is_single { (32, 23, 127) } else { (64, 52, 1023) };
        let integer = float.with_element(b.context.integer(width as u32));
        Self { b, float, integer, width, mantissa_bits, bias }
    }

    fn number(self, value: impl Into<i64>) -> Value {
        self.b.integer(value.into(), self.integer)
    }

    fn apply(self, name: &str, x: Value, y: Value) -> Value {
        self.b.apply(&format!("arith.{name}"), &[x, y])
    }

    fn with(self, name: &str, x: Value, y: impl Into<i64>) -> Value {
        self.apply(name, x, self.number(y))
    }

    fn is(self, x: Value, predicate: Predicate, y: impl Into<i64>) -> Value {
        self.b.compare(x, predicate, self.number(y))
    }

    fn infinity(self) -> i64 {
        (2 * self.bias + 1) << self.mantissa_bits
    }
}

fn decode(bits: Bits, value: Value, format: SmallFloat) -> Value {
    let (b, kept, bias) = (bits.b, i64::from(format.mantissa_bits), i64::from(format.bias));
    let narrow = value.ty().with_element(b.context.integer(format.bits));
    let code = b.cast("arith.extui", b.cast("arith.bitcast", value, narrow), bits.integer);
    let size = bits.with("andi", code, !format.sign());
    let shifted = bits.with("shli", size, bits.mantissa_bits - kept);
    let normal = bits.with("addi", shifted, (bits.bias - bias) << bits.mantissa_bits);
    let subnormal = match format.specials {
        Specials::PowerOfTwo => b.float(f64::from(format.decode(0)), bits.float),
        _ => {
            let least = b.float(f64::from(format.decode(1)), bits.float);
            bits.apply("mulf", b.cast("arith.sitofp", size, bits.float), least)
        }
    };
    let subnormal = b.cast("arith.bitcast", subnormal, bits.integer);
    let mut wide = b.select(bits.is(size, Predicate::Ult, 1 << kept), subnormal, normal);
    let is_number = match format.specials {
        Specials::NegativeZeroIsNan => bits.is(code, Predicate::Ne, format.sign()),
        _ => bits.is(size, Predicate::Ule, format.largest()),
    };
    wide = b.select(is_number, wide, bits.number(bits.infinity() | 1 << (bits.mantissa_bits - 1)));
    if format.specials == Specials::Ieee {
        let is_infinite = bits.is(size, Predicate::Eq, format.largest() + 1);
        wide = b.select(is_infinite, bits.number(bits.infinity()), wide);
    }
    let sign = bits.with("andi", code, format.sign());
    let sign = bits.with("shli", sign, bits.width - i64::from(format.bits));
    b.cast("arith.bitcast", bits.apply("ori", wide, sign), bits.float)
}

fn encode(bits: Bits, x: Value, format: SmallFloat, mode: Rounding) -> Value {
    let (b, kept, full) = (bits.b, i64::from(format.mantissa_bits), bits.mantissa_bits);
    let all = b.cast("arith.bitcast", x, bits.integer);
    let size = bits.with("andi", all, i64::MAX >> (64 - bits.width));
    let exponent = bits.with("shrui", size, full);
    if format.specials == Specials::PowerOfTwo {
        // As in upstream's own expansion, this takes the exponent and does not round.
        let exponent = bits.with("subi", exponent, bits.bias - i64::from(format.bias));
        return bits.with("minsi", bits.with("maxsi", exponent, 0), format.nan());
    }

    // How many powers of two the number lies above the least normal one.
    let above = bits.with("subi", exponent, bits.bias + 1 - i64::from(format.bias));
    let dropped = bits.apply("subi", bits.number(full - kept), bits.with("minsi", above, 0));
    let dropped = bits.with("minsi", dropped, full + 2);
    let leading = bits.with("shli", bits.with("minsi", exponent, 1), full);
    let digits = bits.apply("ori", bits.with("andi", size, (1i64 << full) - 1), leading);
    let unit = bits.apply("shli", bits.number(1), dropped);
    let goes_inward = match mode {
        Rounding::Downward => Some(b.compare(all, Predicate::Eq, size)),
        Rounding::Upward => Some(b.compare(all, Predicate::Ne, size)),
        Rounding::TowardZero => Some(bits.is(size, Predicate::Ne, -1)),
        _ => None,
    };
    let nudge = match goes_inward {
        Some(inward) => b.select(inward, bits.number(0), bits.with("subi", unit, 1)),
        None if mode == Rounding::NearestEven => {
            let is_odd = bits.with("andi", bits.apply("shrui", digits, dropped), 1);
            bits.apply("addi", bits.with("subi", bits.with("shrui", unit, 1), 1), is_odd)
        }
        None => bits.with("shrui", unit, 1),
    };
    let steps = bits.apply("shrui", bits.apply("addi", digits, nudge), dropped);
    let code = bits.apply("addi", bits.with("shli", bits.with("maxsi", above, 0), kept), steps);

    // What follows the largest number is infinity or NaN, if the type has either.
    let mut most = bits.number(format.largest() + u8::from(format.specials != Specials::None));
    if let Some(inward) = goes_inward {
        let stops = b.and(inward, bits.is(size, Predicate::Ult, bits.infinity()));
        most = b.select(stops, bits.number(format.largest()), most);
    }
    let is_number = bits.is(size, Predicate::Ule, bits.infinity());
    let code = b.select(is_number, bits.apply("minsi", code, most), bits.number(format.nan()));
    let sign = bits.with("shrui", all, bits.width - i64::from(format.bits));
    let signed = bits.apply("ori", code, bits.with("andi", sign, format.sign()));
    match format.specials {
        Specials::NegativeZeroIsNan => b.select(bits.is(code, Predicate::Eq, 0), code, signed),
        _ => signed,
    }
}
