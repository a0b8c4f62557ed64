//! Keeps upstream from folding by identities that do not hold. Almost any pass may fold, and
//! inlining or fusion may bring the operations together, so each is disguised from the start.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Order, Ty, Value};

use super::conversions;
use super::number::Real;
use crate::analysis::structured::touches_sparse;
use crate::marks::GUARDED_ANGLE;

pub(crate) fn prevent_folds(module: Op) {
    for op in module.descendants() {
        match op.name() {
            // `(a + b) - b` and `(a - b) + b` would become `a`.
            "complex.sub" => {
                let b = Builder::before(op);
                let negated = b.apply("complex.neg", &[op.operand(1)]);
                let sum = b.apply("complex.add", &[op.operand(0), negated]);
                if let Some((add, flags)) = sum.definition().zip(op.attr("fastmath")) {
                    add.set_attr("fastmath", flags);
                }
                op.replace_with(&[sum]);
            }
            // `a + 0` would keep a negative zero, and so the wrong side of a branch cut.
            "complex.add" if op.operand(1).defined_by("complex.constant").is_some() => {
                op.set_operands(&[op.operand(1), op.operand(0)]);
            }
            // `log(exp(a))` and `exp(log(a))` would become `a`, whatever its imaginary part.
            "complex.log" => {
                op.set_operand(0, disguise(Builder::before(op), op.operand(0)));
                op.result().retype(op.result().ty(), |b, _| disguise(b, op.result()));
            }
            // One that crops as much as it adds would become its source.
            "tensor.pad" if op.operand(0).ty() == op.result().ty() => op.flag("nofold"),
            // Only tensors of a static shape are constants.
            "math.atan2" if is_static(op.result().ty()) => guard_angle(op),
            _ => {}
        }
    }
}

/// What had to wait until elementwise operations on tensors had become scalar.
pub(crate) fn prevent_scalar_folds(module: Op) {
    module.find(&["math.atan2"]).into_iter().for_each(guard_angle);
    for op in module.find(&["arith.truncf"]).into_iter().filter(|op| op.has("roundingmode")) {
        if op.parent().is_some_and(|parent| parent.dialect() == "linalg" && touches_sparse(parent))
        {
            hide_from_sparsifier(op);
        } else if let Some(rounded) = conversions::round(op) {
            op.replace_with(&[rounded]);
        }
    }
}

/// The sparsifier drops the rounding mode of an operation that it rebuilds, but copies a region.
fn hide_from_sparsifier(op: Op) {
    let (b, x) = (Builder::before(op), op.operand(0));
    let unary = b.op("sparse_tensor.unary", &[x]).results(&[op.result().ty()]).regions(2).build();
    let (present, arguments) = b.add_block(unary, 0, &[x.ty()]);
    let copy = present.copy(op, &mut HashMap::from([(x, arguments[0])]));
    present.op("sparse_tensor.yield", &[copy.result()]).build();
    op.replace_with(&[unary.result()]);
}

fn is_static(ty: Ty) -> bool {
    !ty.is_sparse() && !ty.is_unranked() && ty.element_count().is_some()
}

/// `atan2(±0, ±0)` would become NaN. The smallest `x` of the same sign has the right angle.
fn guard_angle(op: Op) {
    if op.location().has_mark(GUARDED_ANGLE) {
        return;
    }
    op.set_location(op.location().marked(GUARDED_ANGLE));
    let b = Builder::before(op);
    let [y, x] = [0, 1].map(|index| Real { b, value: op.operand(index) });
    let is_origin = x.abs().is(Order::Equal, y.abs().unary("arith.negf"));
    let integers = x.shaped(b.context.integer(x.width()));
    let bits =
        [b.cast("arith.bitcast", x.value, integers), b.cast("arith.extui", is_origin, integers)];
    op.set_operand(1, b.cast("arith.bitcast", b.apply("arith.ori", &bits), x.value.ty()));
}

/// Adds a negative zero, which changes no number. Only LLVM sees that.
fn disguise(b: Builder, z: Value) -> Value {
    let zero = b.float(-0.0, z.ty().complex_part().expect("it is complex"));
    b.apply("complex.add", &[b.op("complex.create", &[zero; 2]).value(z.ty()), z])
}
