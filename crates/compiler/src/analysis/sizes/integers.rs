//! The formulas of integers.
//!
//! Only arithmetic of 64 bits is followed. A formula gives nothing where that would wrap, or where its
//! signed and unsigned forms would differ.

use mlir_memref_format::formula::Formula;
use mlir_memref_format::formula::Operator::{self, *};
use mlir_memref_ir::{self as ir, Expr, Op};

/// The formula of an operation's one result, from those of its operands.
pub(super) fn formula(op: Op, operands: &[Option<Formula>]) -> Option<Formula> {
    let operand = |position: usize| operands.get(position)?.clone();
    let both = |operator| operand(0)?.combine(operator, &operand(1)?);
    let power =
        || Some(Formula::number(1i64.checked_shl(op.operand(1).integer()?.try_into().ok()?)?));
    let (ty, name) = (op.result().ty(), op.name().split_once('.')?.1);
    let is_wide = |ty: ir::Ty| ty.is_index() || ty.integer_bits() == Some(64);
    if op.is("arith.cmpi") && is_wide(op.operand(0).ty()) {
        return compare(op.attr("predicate")?.integer()?, &operand(0)?, &operand(1)?);
    }
    if !is_wide(ty) {
        return None;
    }
    match (op.dialect(), name) {
        ("affine", "apply" | "min" | "max") => {
            let results = op.attr("map")?.map().results;
            let parts = results.iter().map(|result| affine(result, operands));
            super::fold(if name == "min" { Min } else { Max }, parts)
        }
        ("arith" | "index", _) => match name {
            "addi" | "add" => both(Add),
            "subi" | "sub" => both(Subtract),
            "muli" | "mul" => both(Multiply),
            "divsi" | "divui" | "divs" | "divu" | "floordivsi" | "floordivs" => both(Divide),
            "ceildivsi" | "ceildivui" | "ceildivs" | "ceildivu" => both(DivideUp),
            "remsi" | "remui" | "rems" | "remu" => both(Remainder),
            "maxsi" | "maxui" | "maxs" | "maxu" => both(Max),
            "minsi" | "minui" | "mins" | "minu" => both(Min),
            "shli" | "shl" => operand(0)?
                .combine(Multiply, &power().filter(|_| op.operand(1).integer() < Some(63))?),
            "shrsi" | "shrui" | "shrs" | "shru" => operand(0)?.combine(Divide, &power()?),
            // A true `i1` is -1 to these.
            "index_cast" | "casts" | "extsi" if op.operand(0).ty().integer_bits() != Some(1) => {
                operand(0)
            }
            "index_castui" | "castu" | "extui" => operand(0)?.combine(Divide, &Formula::number(1)),
            "select" if op.operand(0).defined_by("arith.cmpi").is_some() => {
                let step = operand(1)?.combine(Subtract, &operand(2)?)?;
                operand(0)?.combine(Multiply, &step)?.combine(Add, &operand(2)?)
            }
            _ => None,
        },
        _ => None,
    }
}

/// 1 or 0. The predicates are `eq ne slt sle sgt sge ult ule ugt uge`.
fn compare(predicate: i64, a: &Formula, b: &Formula) -> Option<Formula> {
    let (test, is_negated) = match predicate {
        0 | 1 => (a.combine(Equal, b), predicate == 1),
        2 | 6 => (a.combine(Less, b), false),
        3 | 7 => (b.combine(Less, a), true),
        4 | 8 => (b.combine(Less, a), false),
        _ => (a.combine(Less, b), true),
    };
    if is_negated { Formula::number(1).combine(Subtract, &test?) } else { test }
}

fn affine(expression: &Expr, inputs: &[Option<Formula>]) -> Option<Formula> {
    match expression {
        Expr::Input(position) => inputs[*position].clone(),
        Expr::Constant(number) => Some(Formula::number(*number)),
        Expr::Binary(operator, left, right) => {
            let operator: Operator = match operator {
                ir::Operator::Add => Add,
                ir::Operator::Mul => Multiply,
                ir::Operator::Mod => Remainder,
                ir::Operator::FloorDiv => Divide,
                ir::Operator::CeilDiv => DivideUp,
            };
            affine(left, inputs)?.combine(operator, &affine(right, inputs)?)
        }
    }
}
