//! Converts between formats by counting, in time that is linear in the entries. The sparsifier would
//! sort a list of them by comparing, and then insert them one by one.

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use super::counting::{flatten, sorted};
use super::entries::{Entries, line_count};
use super::form::Form;
use super::{PLANNED, buffer, widened, zeros};
use crate::analysis::structured::{Generic, is_fresh};

pub(super) fn emit(op: Op) {
    let (b, [from, to]) = (Builder::before(op), forms(op).expect(PLANNED));
    let shape = Generic::of(op).map_or_else(|| b.dims(op.operand(0)), |generic| generic.sizes(b));
    let source = Entries::read(b, op.operand(0), from, &shape);
    op.replace_with(&[convert(b, &source, &to).into_tensor(b, op.result().ty())]);
}

/// Those of a `convert`, or of an operation that only copies or transposes.
pub(super) fn forms(op: Op) -> Option<[Form; 2]> {
    if op.is("sparse_tensor.convert") {
        let (from, to) = (op.operand(0).ty(), op.result().ty());
        let applies =
            from.element() == to.element() && from.sparse_encoding() != to.sparse_encoding();
        return Some([Form::of(from).filter(|_| applies)?, Form::of(to)?]);
    }
    let generic = Generic::of(op)?;
    let ([input], [output]) = (&generic.inputs[..], &generic.outputs[..]) else { return None };
    let applies = generic.yielded() == [input.element]
        && generic.body().is_empty()
        && generic.operands().all(|operand| operand.map.is_permutation())
        && is_fresh(output.value);
    Some([Form::of_operand(input).filter(|_| applies)?, Form::of_operand(output)?])
}

/// `source` itself if it has these levels and is in order, or else a copy that is.
pub(super) fn arranged(b: Builder, source: Entries, like: &Form) -> Entries {
    let form = &source.form;
    if form.is_ordered && form.keys == like.keys && form.listed == like.listed {
        return source;
    }
    convert(b, &source, &form.with_levels(like.keys.clone(), like.listed.clone()))
}

pub(super) fn convert(b: Builder, source: &Entries, form: &Form) -> Entries {
    if form.has_blocks() {
        return gather_blocks(b, source, form);
    }
    let needs_order = form.needs_order || form.is_nested;
    let unsorted = if needs_order { source.form.levels_to_sort(form) } else { 0 };
    sorted(b, source, form, unsorted)
}

/// Is given a value's coordinates, its entry and the number of its block.
type Visit<'a> = &'a dyn Fn(Builder, &[Value], Value, Value);

/// Sorts the values by their blocks, and then fills each block that has any.
fn gather_blocks(b: Builder, source: &Entries, form: &Form) -> Entries {
    let (shape, zero, one) = (&source.shape, b.index(0), b.index(1));
    let loose_form = source.form.with_levels(form.keys.clone(), form.listed.start..form.keys.len());
    let loose = sorted(b, source, &loose_form, source.form.levels_to_sort(form));
    let outer = form.listed.len();
    // Visits a line's values, and returns the number after that of its last block.
    let each_value = |b: Builder, line: Value, first: Value, visit: Visit| {
        let start = loose.start(b, line);
        let step = |b: Builder, entry: Value, next: &[Value]| {
            let own = loose.coordinates(b, entry);
            let before = loose.coordinates(b, b.max(b.sub(entry, one), start));
            let differences =
                (0..outer).map(|level| b.compare(own[level], Predicate::Ne, before[level]));
            let is_first =
                differences.fold(b.compare(entry, Predicate::Eq, start), |any, own| b.or(any, own));
            let next = b.add(next[0], widened(b, is_first));
            visit(b, &own, entry, b.sub(next, one));
            vec![next]
        };
        b.fold_loop([start, loose.end(b, line), one], &[first], step).result()
    };

    let lines = line_count(b, form, shape);
    let counts = buffer(b, b.context.index(), &[lines]);
    b.count_loop(lines, |b, line| {
        b.store(each_value(b, line, zero, &|_, _, _, _| {}), counts, &[line])
    });
    let mut target = Entries::counted(b, form, shape, source.element(), counts);
    target.values = zeros(b, source.element(), &[b.dim(target.values, 0)]);
    b.count_loop(lines, |b, line| {
        each_value(b, line, target.start(b, line), &|b, coordinates, entry, block| {
            let indices = loose.indices(b, line, coordinates, zero);
            let element = flatten(b, &form.keys[form.listed.end..], shape, &indices);
            target.set_coordinates(b, block, coordinates);
            b.store(loose.value(b, entry, zero), target.values, &[target.slot(b, block, element)]);
        });
    });
    target
}
