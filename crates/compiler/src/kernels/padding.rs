//! Has an operation whose result is padded write it into the middle of the padding, with no copy.

use mlir_memref_ir::{Builder, Op, Value, hints};

use super::outliner::{Freedom, Outliner};
use crate::analysis::structured::{Generic, shape_source, touches_sparse};
use crate::marks::BORDERS;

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
        && pad.body().steps().iter().all(|step| step.is("arith.constant"))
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
    let fill = b.elementwise(&[], empty, |_, _| padding);
    fill.set_attr(BORDERS, b.context.i64s(&[&low[..], &high].concat()));
    let place = middle(b, fill.result());
    producer.op.set_operand(producer.inputs.len(), place);

    let b = Builder::after(producer.op);
    let whole = b.put_back(inner, place.definition()?);
    pad.replace_with(&[whole]);
    for (user, position) in users.into_iter().filter(|&(user, _)| user != pad) {
        user.set_operand(position, middle(Builder::before(user), whole));
    }
    Some(())
}

/// Emits a fill of padding, without its middle.
pub(super) fn fill_borders(fill: &Generic, outliner: &mut Outliner) {
    let widths = fill.op.integers(BORDERS);
    let Some(value) = fill.fill_value().filter(|_| !widths.is_empty()) else { return };
    let (b, (low, high)) = (Builder::before(fill.op), widths.split_at(widths.len() / 2));
    let borders = Borders { memref: fill.outputs[0].value, value, low, high };
    let nest = b.count_loop(b.index(1), |b, _| borders.fill(b, &[], false));
    fill.op.erase();
    outliner.outline(nest, Freedom::Disjoint);
}

struct Borders<'a> {
    memref: Value,
    value: Value,
    low: &'a [i64],
    high: &'a [i64],
}

impl Borders<'_> {
    /// Fills the borders of the part that these indices pick, or all of that part.
    fn fill(&self, b: Builder, indices: &[Value], is_border: bool) {
        let axis = indices.len();
        if !is_border && self.low[axis..].iter().chain(&self.high[axis..]).all(|&width| width == 0)
        {
            return;
        }
        if axis == self.low.len() {
            return b.store(self.value, self.memref, indices);
        }
        let each = |start: Value, end: Value, is_border: bool| {
            let fill = |b: Builder, index| self.fill(b, &[indices, &[index]].concat(), is_border);
            b.range_loop(start, end, fill).hint(hints::ONE_VECTOR);
        };
        let (zero, size) = (b.index(0), b.dim(self.memref, axis));
        if is_border {
            return each(zero, size, true);
        }
        let (start, end) = (b.index(self.low[axis]), b.sub(size, b.index(self.high[axis])));
        each(start, end, false);
        let sides = [(self.low[axis], zero, start), (self.high[axis], end, size)];
        sides
            .into_iter()
            .filter(|side| side.0 > 0)
            .for_each(|(_, start, end)| each(start, end, true));
    }
}
