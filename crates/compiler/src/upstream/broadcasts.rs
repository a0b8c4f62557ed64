//! Drops the run-time broadcasts of TOSA's lowering that cannot be needed.
//!
//! It asks of every dynamic size of every operand whether it is 1, and if so stretches the operand
//! to the largest size. Along a chain, most operands have that size already. Their branches would
//! stop fusion, and make compile time quadratic.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Expr, Op, Predicate, Value};

use crate::analysis::structured::{Generic, given_size, shape_source};

pub(crate) fn drop_needless_broadcasts(module: Op) {
    // For each maximum, the sizes that it is the largest of.
    let mut maxima = HashMap::<Value, HashSet<Value>>::new();
    let mut needless = Vec::new();
    for op in module.find(&["tensor.dim", "arith.maxui", "scf.if"]) {
        let same = match op.name() {
            "tensor.dim" => {
                op.operand(1).integer().and_then(|axis| created_size(op.operand(0), axis as usize))
            }
            "arith.maxui" => {
                let [a, b] = [0, 1].map(|side| {
                    maxima
                        .get(&op.operand(side))
                        .cloned()
                        .unwrap_or_else(|| [op.operand(side)].into())
                });
                maxima.insert(op.result(), &a | &b);
                [a.is_superset(&b), b.is_superset(&a)]
                    .iter()
                    .position(|&covers| covers)
                    .map(|side| op.operand(side))
            }
            _ => unstretched(op),
        };
        if let Some(same) = same {
            op.result().replace_uses(same);
            needless.push(op);
        }
    }
    needless.into_iter().rev().for_each(Op::erase);
}

/// The dynamic size that a tensor was created with along an axis.
fn created_size(tensor: Value, axis: usize) -> Option<Value> {
    given_size(shape_source(tensor), axis)
}

fn is_size_of(size: Value, tensor: Value, axis: usize) -> bool {
    let asks_for_it =
        |dim: Op| dim.operand(0) == tensor && dim.operand(1).integer() == Some(axis as i64);
    Some(size) == created_size(tensor, axis)
        || size.defined_by("tensor.dim").is_some_and(asks_for_it)
}

/// The operand of a branch that would stretch a size of 1 to that same size.
fn unstretched(branch: Op) -> Option<Value> {
    let (&[then, otherwise], &[_]) = (&branch.blocks()[..], &branch.results()[..]) else {
        return None;
    };
    let (operand, copy) = (
        otherwise.terminator().operand(0),
        Generic::of(then.terminator().operand(0).definition()?)?,
    );
    let ([input], test) = (&copy.inputs[..], branch.operand(0).defined_by("arith.cmpi")?) else {
        return None;
    };
    let axis = input.map.results.iter().position(|result| *result == Expr::Constant(0))?;
    let is_own_size = |other: usize| match created_size(copy.op.result(), other) {
        Some(size) if other == axis => size == test.operand(0) && is_size_of(size, operand, axis),
        Some(size) => is_size_of(size, operand, other),
        None => other != axis,
    };
    let is_stretch = input.value == operand
        && copy.yielded() == [input.element]
        && copy.outputs[0]
            .map
            .results
            .iter()
            .zip(&input.map.results)
            .enumerate()
            .all(|(other, (to, from))| other == axis || to == from)
        && test.attr("predicate")?.integer() == Some(Predicate::Eq as i64)
        && test.operand(1).integer() == Some(1)
        && otherwise.ops().len() == 1
        && then.ops().iter().all(|op| {
            *op == copy.op
                || matches!(
                    op.name(),
                    "tensor.empty" | "tensor.dim" | "arith.constant" | "scf.yield"
                )
        });
    (is_stretch && (0..operand.ty().rank()).all(is_own_size)).then_some(operand)
}
