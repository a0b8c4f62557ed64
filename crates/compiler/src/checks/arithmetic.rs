//! Checks integer divisions and powers, and the steps of loops.

use mlir_memref_ir::{Builder, Op, Predicate};

use super::Checker;

const SIGNED: [&str; 8] = [
    "arith.ceildivsi",
    "arith.divsi",
    "arith.floordivsi",
    "arith.remsi",
    "index.ceildivs",
    "index.divs",
    "index.floordivs",
    "index.rems",
];
const UNSIGNED: [&str; 6] =
    ["arith.ceildivui", "arith.divui", "arith.remui", "index.ceildivu", "index.divu", "index.remu"];

pub(super) fn check_division(checker: &mut Checker, op: Op) {
    let is_signed = SIGNED.contains(&op.name());
    if !(is_signed || UNSIGNED.contains(&op.name())) || op.result().ty().is_tensor() {
        return;
    }
    let (b, dividend, divisor, ty) =
        (Builder::before(op), op.operand(0), op.operand(1), op.result().ty());
    checker.require(
        op,
        b.all(b.compare(divisor, Predicate::Ne, b.integer(0, ty))),
        "division by zero",
        &[],
    );
    let is_not_minus_one = b.compare(divisor, Predicate::Ne, b.integer(-1, ty));
    if is_signed && is_not_minus_one.integer() != Some(-1) {
        let bits = ty.element().integer_bits().unwrap_or(64);
        let lowest =
            b.apply("arith.shli", &[b.integer(-1, ty), b.integer(i64::from(bits) - 1, ty)]);
        let holds = b.or(is_not_minus_one, b.compare(dividend, Predicate::Ne, lowest));
        checker.require(op, b.all(holds), "dividing the lowest integer by -1 overflows", &[]);
    }
}

/// A negative power is a division.
pub(super) fn check_power(checker: &mut Checker, op: Op) {
    if !op.is("math.ipowi") || op.result().ty().is_tensor() {
        return;
    }
    let b = Builder::before(op);
    let zero = b.integer(0, op.result().ty());
    let holds = b.or(
        b.compare(op.operand(0), Predicate::Ne, zero),
        b.compare(zero, Predicate::Sle, op.operand(1)),
    );
    checker.require(op, b.all(holds), "zero has no negative power", &[]);
}

pub(super) fn check_step(checker: &mut Checker, op: Op) {
    let steps = match op.name() {
        "scf.for" => vec![op.operand(2)],
        "scf.parallel" | "scf.forall" => op.operand_groups().swap_remove(2),
        _ => return,
    };
    let b = Builder::before(op);
    for step in steps {
        let predicate =
            if op.attr("unsignedCmp").is_some() { Predicate::Ult } else { Predicate::Slt };
        checker.require(
            op,
            b.compare(b.integer(0, step.ty()), predicate, step),
            "the step {a} is not positive",
            &[b.to_index(step)],
        );
    }
}
