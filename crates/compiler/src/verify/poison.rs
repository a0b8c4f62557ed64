//! Gives a value to all that would be poison in a verified module.
//!
//! A check of poison proves nothing: LLVM may take it as one number in the check and as another in
//! the access. The flags that lowerings put on integer instructions are dropped by the backend.

use std::collections::HashMap;

use mlir_memref_ir::{Attr, Builder, Op, Value};

/// Drops the source's promises about overflow, and makes its poison zero.
pub(crate) fn define_source(module: Op) {
    let none = module.context().attr("#arith.overflow<none>");
    for op in module.descendants() {
        if op.is("ub.poison") && !op.result().ty().is_tensor() {
            let zero = Builder::before(op).zero(op.result().ty());
            op.replace_with(&[zero.expect("every number has a zero")]);
        } else if op.dialect() == "arith" && op.attr("overflowFlags").is_some_and(|own| own != none)
        {
            op.set_attr("overflowFlags", none);
        }
    }
}

/// Fixes the results of shifts and conversions that may be out of range, which takes no instruction,
/// drops the promises that no float is NaN or infinite, and zeroes the globals that have no value.
pub(crate) fn freeze(module: Op) {
    let (context, mut lessened) = (module.context(), HashMap::new());
    for op in module.descendants() {
        if let Some(old) = op.attr("fastmathFlags") {
            let lessen = || old.without_flag(context, "nnan").without_flag(context, "ninf");
            op.set_attr("fastmathFlags", *lessened.entry(old).or_insert_with(lessen));
        }
        let may_be_poison = match op.name() {
            "llvm.fptosi" | "llvm.fptoui" => true,
            "llvm.shl" | "llvm.lshr" | "llvm.ashr" => !is_small_shift(op.operand(1)),
            _ => false,
        };
        if may_be_poison {
            let result = op.result();
            result.retype(result.ty(), |b, ty| b.op("llvm.freeze", &[result]).value(ty));
        } else if op.is("llvm.mlir.undef")
            && op.parent().is_some_and(|own| own.is("llvm.mlir.global"))
        {
            op.replace_with(&[Builder::before(op).llvm_zero(op.result().ty())]);
        }
    }
}

fn is_small_shift(amount: Value) -> bool {
    let constant = amount.defined_by("llvm.mlir.constant").and_then(|op| op.attr("value"));
    let known = constant.map(|value| value.splat_value().unwrap_or(value)).and_then(Attr::integer);
    let bits = amount.ty().element().integer_bits();
    known.zip(bits).is_some_and(|(known, bits)| (0..bits.into()).contains(&known))
}
