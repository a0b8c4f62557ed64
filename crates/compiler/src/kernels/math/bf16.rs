//! Spells `bf16` arithmetic as `f32` and integer operations, which give the same results. LLVM would
//! call a routine to round each element.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Order, Value};

use crate::upstream::math::number::Real;

/// `f32` has more than twice the digits, so rounding its result once more does no harm.
const WIDENED: [&str; 9] = [
    "arith.addf",
    "arith.cmpf",
    "arith.divf",
    "arith.maximumf",
    "arith.maxnumf",
    "arith.minimumf",
    "arith.minnumf",
    "arith.mulf",
    "arith.subf",
];

pub(super) fn widen(module: Op) {
    let [half, single] = ["bf16", "f32"].map(|name| module.context().ty(name));
    for op in module.find(&[&WIDENED[..], &["arith.extf", "arith.truncf"]].concat()) {
        let (b, source, ty) = (Builder::before(op), op.operand(0), op.result().ty());
        let types = [source.ty().element(), ty.element()];
        let result = match op.name() {
            _ if !source.ty().is_vector() || ty.is_scalable() => continue,
            "arith.extf" if types == [half, single] => extend(b, source),
            "arith.truncf" if types == [single, half] && !op.has("roundingmode") => {
                round(b, source)
            }
            name if WIDENED.contains(&name) && types[0] == half => {
                let operands = op.operands().into_iter().map(|own| (own, extend(b, own)));
                let wide = b.copy(op, &mut HashMap::from_iter(operands)).result();
                if types[1] == half {
                    wide.set_ty(ty.with_element(single));
                    round(b, wide)
                } else {
                    wide
                }
            }
            _ => continue,
        };
        op.replace_with(&[result]);
    }
}

/// Casts each lane to the type that has this name.
fn cast(b: Builder, name: &str, value: Value, element: &str) -> Value {
    b.cast(name, value, value.ty().with_element(b.context.ty(element)))
}

fn extend(b: Builder, value: Value) -> Value {
    let bits = cast(b, "arith.extui", cast(b, "arith.bitcast", value, "i16"), "i32");
    cast(b, "arith.bitcast", b.apply("arith.shli", &[bits, b.integer(16, bits.ty())]), "f32")
}

/// To the nearest, and to the even one of two.
fn round(b: Builder, value: Value) -> Value {
    let x = Real { b, value };
    let last = x.bits().with("arith.shrui", 16).with("arith.andi", 1);
    let rounded = x.bits().with("arith.addi", 0x7fff).and_bits("arith.addi", last).real();
    let quiet = x.bits().with("arith.ori", 1 << 22).real();
    let high = rounded.unless(x.is(Order::Unordered, x), quiet).bits().with("arith.shrui", 16);
    cast(b, "arith.bitcast", cast(b, "arith.trunci", high.value, "i16"), "bf16")
}
