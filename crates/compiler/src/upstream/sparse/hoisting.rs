//! The sparsifier hoists invariant operations out of loops after it has decided which ones work in
//! place. A hoisted fill then runs only once, and a hoisted access runs before its check. Nothing is
//! hoisted out of a branch, so each body is put in one that is always taken.

use mlir_memref_ir::{Block, Builder, Op, Value};

use crate::marks::FENCE;

const LOOPS: [&str; 5] =
    ["scf.for", "scf.while", "scf.parallel", "scf.forall", "sparse_tensor.foreach"];

/// Canonicalisation takes the branches away again.
pub(super) fn fence_loops(module: Op) {
    module.find(&LOOPS).into_iter().flat_map(Op::blocks).for_each(fence);
}

pub(super) fn remove_fences(module: Op) {
    for fence in module.find(&["scf.if"]).into_iter().filter(|op| op.attr(FENCE).is_some()) {
        let (b, mut ops) = (Builder::before(fence), fence.blocks()[0].ops());
        let results = ops.pop().map(Op::operands).unwrap_or_default();
        ops.into_iter().for_each(|op| b.move_here(op));
        fence.replace_with(&results);
    }
}

fn fence(body: Block) {
    let mut ops = body.ops();
    let Some(terminator) = ops.pop() else { return };
    let is_computed = |value: Value| value.definition().is_some_and(|op| op.block() == body);
    let mut uses = Vec::new();
    for user in [terminator].into_iter().chain(terminator.descendants()) {
        let operands = user.operands().into_iter().enumerate();
        uses.extend(operands.filter(|&(_, value)| is_computed(value)).map(|used| (user, used)));
    }

    // Bufferization must see that both branches yield the buffer that the loop carries.
    let carried = |user: Op, position: usize, value: Value| {
        let arguments = body.arguments();
        let from_end = user.operands().len() - position;
        let argument = *arguments.get(arguments.len().checked_sub(from_end)?)?;
        (user == terminator && argument.ty() == value.ty()).then_some(argument)
    };
    let others: Vec<_> = uses.iter().map(|&(user, (at, value))| carried(user, at, value)).collect();
    let values: Vec<_> = uses.iter().map(|&(_, (_, value))| value).collect();
    if values.iter().zip(&others).any(|(value, other)| value.ty().is_tensor() && other.is_none()) {
        return;
    }

    let (b, types) = (Builder::before(terminator), values.iter().map(|value| value.ty()));
    let taken = |b: Builder| {
        ops.into_iter().for_each(|op| b.move_here(op));
        values.clone()
    };
    let not_taken = |b: Builder| {
        let stand_in = |(other, value): (&Option<Value>, &Value)| {
            other.unwrap_or_else(|| b.op("ub.poison", &[]).value(value.ty()))
        };
        others.iter().zip(&values).map(stand_in).collect()
    };
    let fence = b.choose(b.boolean(true), &types.collect::<Vec<_>>(), taken, not_taken);
    fence.set_attr(FENCE, b.context.unit());
    for ((user, (position, _)), result) in uses.into_iter().zip(fence.results()) {
        user.set_operand(position, result);
    }
}
