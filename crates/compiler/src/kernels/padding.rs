//! Has an operation whose result is padded write it into the middle of the padding, with no copy.

use mlir_memref_ir::{Builder, Op, Value};

use crate::analysis::structured::{Generic, shape_source, touches_sparse};

pub(crate) fn pad_in_place(module: Op) {
    for pad in module.find(&["tensor.pad"]) {
        surround(pad);
    }
}

fn surround(pad: Op) -> Option<()> {
    let (inner, ty) = (pad.operand(0), pad.result().ty());
    let producer = Generic::of(inner.definition()?)?;
    let [output] = &producer.outputs[..] else { return None };
    let (low, high) = (pad.integers("static_low"), pad.integers("static_high"));
    let padding = pad.body().terminator().operand(0);
    // Any other user would want the result as an array of its own.
    let reads_in_place = |&(user, position): &(Op, usize)| {
        user == pad
            || user.is("tensor.dim")
            || Generic::of(user)
                .is_some_and(|own| position < own.inputs.len() && !touches_sparse(user))
    };
    let is_earlier = |op: Op| op.block() != pad.block() || op.is_before(producer.op);
    let holds = producer.ignores_old_contents(output)
        && producer.op.block() == pad.block()
        && !touches_sparse(producer.op)
        && !touches_sparse(pad)
        && low.iter().chain(&high).all(|&amount| amount >= 0)
        && pad.body().ops().iter().rev().skip(1).all(|step| step.is("arith.constant"))
        && (padding.constant().is_some()
            || (!padding.is_inside(pad) && padding.definition().is_none_or(is_earlier)))
        && inner.uses().iter().all(reads_in_place);
    holds.then_some(())?;

    let (b, users) = (Builder::before(producer.op).located(pad.location()), inner.uses());
    let padding = padding.constant().map_or(padding, |value| b.constant(value, padding.ty()));
    let sizes = b.dims(shape_source(output.value));
    let grow = |axis: usize| b.add(b.add(sizes[axis], b.index(low[axis])), b.index(high[axis]));
    let empty = b.empty_tensor(ty, &(0..sizes.len()).map(grow).collect::<Vec<_>>());
    let middle = |b: Builder, whole: Value| b.part(whole, &low, &sizes, inner.ty());
    let place = middle(b, b.elementwise(&[], empty, |_, _| padding).result());
    producer.op.set_operand(producer.inputs.len(), place);

    let b = Builder::after(producer.op);
    let whole = b.put_back(inner, place.definition()?);
    pad.replace_with(&[whole]);
    for (user, position) in users.into_iter().filter(|&(user, _)| user != pad) {
        user.set_operand(position, middle(Builder::before(user), whole));
    }
    Some(())
}
