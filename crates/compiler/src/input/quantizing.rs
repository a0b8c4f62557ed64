//! Has upstream lower `quant.qcast` and `dcast`, and keeps the rounding and clamping that it loses.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Ir, Op, Ty, Value};

use crate::analysis::types::plain_type;
use crate::marks::OWN_CONVERSION;

const CONVERSIONS: [&str; 2] = ["arith.fptosi", "arith.fptoui"];
// Predicates of `arith.cmpf`, by their numbers.
const ABOVE: i64 = 2;
const AT_LEAST: i64 = 3;

pub(super) fn lower(ir: &mut Ir) -> Result<()> {
    let casts = ir.module().find(&["quant.qcast", "quant.dcast"]);
    if casts.is_empty() {
        return Ok(());
    }
    casts.into_iter().for_each(keep_rounding);
    ir.module().find(&CONVERSIONS).into_iter().for_each(|op| op.flag(OWN_CONVERSION));
    ir.run("func.func(lower-quant-ops)")?;
    for op in ir.module().find(&CONVERSIONS) {
        if op.has(OWN_CONVERSION) { op.remove_attr(OWN_CONVERSION) } else { saturate(op) }
    }
    Ok(())
}

/// Upstream would fold a `dcast` of a `qcast` to the number as it was, neither rounded nor clamped.
fn keep_rounding(cast: Op) {
    let (b, quantized) = (Builder::before(cast), cast.operand(0));
    let (ty, is_round_trip) = (quantized.ty(), quantized.defined_by("quant.qcast").is_some());
    if let Some(bits) = plain_type(ty).element().integer_bits().filter(|_| is_round_trip) {
        let stored = b.cast("quant.scast", quantized, ty.holding(b.context.integer(bits)));
        cast.set_operand(0, b.cast("quant.scast", stored, ty));
    }
}

/// Upstream clamps only after it converts, by when a number that the storage cannot hold is poison.
fn saturate(conversion: Op) {
    let (b, source) = (Builder::before(conversion), conversion.operand(0));
    let ty = conversion.result().ty();
    let convert = |b, number| nearest_in_range(b, conversion.name(), number, ty.element());
    let stored = if ty.is_tensor() {
        let output = b.empty_tensor(ty, &b.dims(source));
        b.elementwise(&[source], output, |b, elements| convert(b, elements[0])).result()
    } else {
        convert(b, source)
    };
    conversion.replace_with(&[stored]);
}

/// NaN becomes the least integer.
fn nearest_in_range(b: Builder, conversion: &str, number: Value, ty: Ty) -> Value {
    let count = 1i64 << ty.integer_bits().expect("storage is an integer of at most 32 bits");
    let least = if conversion == "arith.fptosi" { -count / 2 } else { 0 };
    let is = |predicate, bound: i64| {
        b.op("arith.cmpf", &[number, b.float(bound as f64, number.ty())])
            .attr("predicate", b.context.integer(64).integer_attr(predicate))
            .value(b.context.integer(1))
    };
    let raised = b.select(is(ABOVE, least), b.cast(conversion, number, ty), b.integer(least, ty));
    b.select(is(AT_LEAST, least + count), b.integer(!least, ty), raised)
}
