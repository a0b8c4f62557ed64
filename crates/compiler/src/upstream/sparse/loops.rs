//! The sparsifier's bufferization refuses a loop that yields a new tensor, as iterative solvers do,
//! and has no option to allow it.

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use crate::analysis::sparse::{buffers, reassemble, sparse_type};
use crate::analysis::structured::shape_source;
use crate::checks;

const LOOPS: [&str; 2] = ["scf.for", "scf.while"];

pub(super) fn carry_tensors(module: Op) -> bool {
    module
        .find(&LOOPS)
        .iter()
        .flat_map(|repeat| repeat.results())
        .any(|result| result.ty().is_tensor())
}

/// Makes every loop yield the dense tensors that it was given, and carry sparse ones as buffers.
pub(super) fn yield_in_place(module: Op) {
    for repeat in module.find(&LOOPS).into_iter().rev() {
        repeat.blocks().into_iter().for_each(|block| copy_back(block.terminator(), repeat));
        if repeat.is("scf.for") {
            carry_buffers(repeat);
        }
    }
    checks::declare(module);
}

/// The tensor that `value` is an update of.
fn origin(mut value: Value) -> Value {
    while let Some(op) = value.definition() {
        match op.name() {
            "tensor.insert" | "tensor.insert_slice" => value = op.operand(1),
            "scf.for" => value = op.operand(3 + value.position()),
            _ => break,
        }
    }
    value
}

fn copy_back(terminator: Op, repeat: Op) {
    let b = Builder::before(terminator);
    let arguments = terminator.block().arguments().split_off(usize::from(repeat.is("scf.for")));
    let yielded = terminator
        .operands()
        .into_iter()
        .enumerate()
        .skip(usize::from(terminator.is("scf.condition")));
    let is_new = |&((_, new), old): &((usize, Value), Value)| {
        new.ty() == old.ty() && new.ty().is_tensor() && !new.ty().is_sparse() && origin(new) != old
    };
    // One that may share a buffer with the loop's own tensors is saved before those are overwritten.
    let saved = |((position, new), old): ((usize, Value), Value)| {
        let is_apart = shape_source(new).defined_by("tensor.empty").is_some();
        (position, if is_apart { new } else { b.copy_tensor(new) }, old)
    };
    for (position, new, old) in
        yielded.zip(arguments.iter().copied()).filter(is_new).map(saved).collect::<Vec<_>>()
    {
        for (new_size, old_size) in b.dynamic_dims(new).into_iter().zip(b.dynamic_dims(old)) {
            let message = "beside sparse tensors, a loop's dense tensor must keep its shape, but a size went from {a} to {b}";
            checks::require(
                b,
                b.compare(old_size, Predicate::Eq, new_size),
                message,
                &[old_size, new_size],
            );
        }
        terminator
            .set_operand(position, b.elementwise(&[new], old, |_, elements| elements[0]).result());
    }
}

fn carry_buffers(repeat: Op) {
    let (body, results) = (repeat.body(), repeat.results());
    let is_replaced = |result: &Value| {
        sparse_type(result.ty()).is_some()
            && origin(body.terminator().operand(result.position()))
                != body.arguments()[1 + result.position()]
    };
    let replaced: Vec<_> = results.iter().map(is_replaced).collect();
    if !replaced.contains(&true) {
        return;
    }
    let take_apart = |b: Builder, values: &[Value]| -> Vec<Value> {
        let parts = |(&value, &is_replaced): (&Value, &bool)| {
            if is_replaced { <[_; 2]>::from(buffers(b, value)).concat() } else { vec![value] }
        };
        values.iter().zip(&replaced).flat_map(parts).collect()
    };
    let put_together = |b: Builder, parts: &[Value]| -> Vec<Value> {
        let mut parts = parts.iter().copied();
        let whole = |(result, &is_replaced): (&Value, &bool)| {
            let Some(ty) = sparse_type(result.ty()).filter(|_| is_replaced) else {
                return parts.next();
            };
            let [buffers, sizes] = [ty.encoding().buffers().len(), ty.encoding().levels().len()]
                .map(|count| parts.by_ref().take(count).collect::<Vec<_>>());
            Some(reassemble(b, result.ty(), &buffers, &sizes))
        };
        results.iter().zip(&replaced).filter_map(whole).collect()
    };

    let (b, operands) = (Builder::before(repeat), repeat.operands());
    let bounds = [0, 1, 2].map(|position| b.to_index(operands[position]));
    let rebuilt = b.fold_loop(bounds, &take_apart(b, &operands[3..]), |b, counter, parts| {
        let counter = b.cast("arith.index_cast", counter, operands[0].ty());
        body.arguments()
            .into_iter()
            .zip([counter].into_iter().chain(put_together(b, parts)))
            .for_each(|(old, new)| old.replace_uses(new));
        let terminator = body.terminator();
        body.ops().into_iter().filter(|&op| op != terminator).for_each(|op| b.move_here(op));
        take_apart(b, &terminator.operands())
    });
    repeat.replace_with(&put_together(b, &rebuilt.results()));
}
