//! Leaves only the kinds of control flow whose memory can be planned.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Block, Builder, Ir, Op, Value};

use crate::analysis::effects::{Effect, effect_of};
use crate::marks::OWNED;

/// Makes loops and branches of the jumps in a module that has memory to look after.
pub(crate) fn lift_jumps(ir: &mut Ir) -> Result<()> {
    let needs_memory = |op: Op| {
        (effect_of(op) == Effect::Allocate && !op.location().has_mark(OWNED))
            || op
                .operands()
                .iter()
                .chain(&op.results())
                .any(|value| value.ty().is_tensor() || value.ty().is_unranked())
            || (op.is("func.call") && op.results().iter().any(|result| result.ty().is_memref()))
    };
    let ops = ir.module().descendants();
    // The flag would be cut to an index.
    if ops.iter().any(|op| op.is("cf.switch") && op.operand(0).ty().integer_bits() > Some(64)) {
        return Ok(());
    }
    if ops.iter().any(|op| op.dialect() == "cf" && !op.successors().is_empty())
        && ops.into_iter().any(needs_memory)
    {
        // Jumps that it refuses still work, but what they allocate is freed only when the call ends.
        ir.try_run("lift-cf-to-scf")?;
    }
    Ok(())
}

/// Puts the one block of an `scf.execute_region` in its place.
pub(crate) fn dissolve_regions(module: Op) {
    for op in module.find(&["scf.execute_region"]) {
        let &[body] = &op.blocks()[..] else { continue };
        if body.terminator().is("scf.yield") {
            op.replace_with(&Builder::before(op).splice(body));
        }
    }
}

/// Runs the iterations of each `scf.forall` in order, which upstream can do only on buffers.
pub(crate) fn order_foralls(module: Op) {
    for op in module.find(&["scf.forall"]).into_iter().rev() {
        let (b, groups) = (Builder::before(op), op.operand_groups());
        let [starts, ends, steps] =
            [(0, "staticLowerBound"), (1, "staticUpperBound"), (2, "staticStep")]
                .map(|(group, name)| b.mixed(&op.integers(name), &groups[group]));
        let bounds: Vec<_> =
            (0..starts.len()).map(|axis| [starts[axis], ends[axis], steps[axis]]).collect();
        op.replace_with(&nest(b, op.body(), &bounds, &[], &groups[3]));
    }
}

fn nest(
    b: Builder,
    body: Block,
    bounds: &[[Value; 3]],
    counters: &[Value],
    shared: &[Value],
) -> Vec<Value> {
    if let Some(&range) = bounds.get(counters.len()) {
        let inner = |b, counter, shared: &[Value]| {
            nest(b, body, bounds, &[counters, &[counter]].concat(), shared)
        };
        let repeat = b.fold_loop(range, shared, inner);
        repeat.remove_attr("loop_annotation");
        return repeat.results();
    }
    let (terminator, mut updated) = (body.terminator(), shared.to_vec());
    body.steps().into_iter().for_each(|op| b.move_here(op));
    for op in terminator.body().ops() {
        if !op.is("tensor.parallel_insert_slice") {
            b.move_here(op);
            continue;
        }
        let (mut operands, output) = (op.operands(), op.operand(1).position() - counters.len());
        operands[1] = updated[output];
        let (attrs, draft) =
            (op.attrs(), b.located(op.location()).op("tensor.insert_slice", &operands));
        updated[output] = attrs
            .iter()
            .fold(draft, |draft, (name, value)| draft.attr(name, *value))
            .value(operands[1].ty());
    }
    body.arguments()
        .into_iter()
        .zip(counters.iter().chain(shared))
        .for_each(|(old, &new)| old.replace_uses(new));
    updated
}
