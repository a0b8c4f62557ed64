//! Runs several iterations of a loop at once in the loop inside it, where they all update the same
//! elements, as `k` does in `c[i, j] += a[i, k] * b[k, j]`. An element is then loaded and stored once for
//! them all, and still takes its terms in order.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Predicate, Value, hints};

use crate::analysis::effects::is_pure_step;
use crate::marks::SPARSE_LOOP;

const AT_ONCE: i64 = 4;
/// A longer body gains little, and would be copied four times.
const MOST_STEPS: usize = 24;

/// No memref that `nest` writes may overlap another that it uses. Returns the loop that now holds it all.
pub(super) fn jam_within(mut nest: Op) -> Op {
    if updating_loop(nest).is_some() {
        let (b, whole) = (Builder::before(nest), nest);
        nest = b.count_loop(b.index(1), |b, _| b.move_here(whole));
    }
    for outer in nest.find(&["scf.for"]) {
        if let Some(inner) = updating_loop(outer) {
            jam(outer, inner);
        }
    }
    nest
}

/// The loop that ends `outer`, if each of its iterations updates elements of its own, and the same ones
/// in every iteration of `outer`.
fn updating_loop(outer: Op) -> Option<Op> {
    // A loop with hints is a kernel's, or one that is expected to fail.
    let is_plain = |repeat: Op| {
        repeat.is("scf.for")
            && repeat.results().is_empty()
            && repeat.operand(2).integer() == Some(1)
            && repeat.operand(2).ty().is_index()
            && repeat.attrs().iter().all(|(name, _)| name == SPARSE_LOOP)
    };
    let mut before = outer.body().steps();
    let inner = before.pop().filter(|&inner| is_plain(outer) && is_plain(inner))?;
    let (body, counter) = (inner.body().steps(), inner.body().argument(0));
    let is_fixed = |value: &Value| !value.is_inside(outer);
    let stores: Vec<_> = body.iter().filter(|op| op.is("memref.store")).collect();
    let keeps_to_element = |store: &&Op| {
        let place = &store.operands()[1..];
        let is_same = |op: &Op| op.operands().ends_with(place) && op.parent() == Some(inner);
        place.contains(&counter)
            && place.iter().all(|own| *own == counter || is_fixed(own))
            && before
                .iter()
                .chain(&body)
                .filter(|op| op.operands().contains(&place[0]))
                .all(is_same)
    };
    let only_reads =
        |op: &Op| is_pure_step(*op) || op.is("memref.load") || op.is("memref.prefetch");
    let fits = !stores.is_empty()
        && [&before, &body]
            .iter()
            .all(|ops| ops.iter().filter(|op| !op.is("arith.constant")).count() <= MOST_STEPS)
        && inner.operands().iter().all(is_fixed)
        && inner.operand(1).integer().is_none_or(|end| end > 2 * AT_ONCE)
        && before.iter().all(only_reads)
        && body.iter().all(|op| only_reads(op) || op.is("memref.store"))
        && stores.iter().all(keeps_to_element);
    fits.then_some(inner)
}

/// `outer` stays, for the iterations that are left over.
fn jam(outer: Op, inner: Op) {
    let (b, start, end) = (Builder::before(outer), outer.operand(0), outer.operand(1));
    let left_over = b.rem(b.sub(end, start), b.index(AT_ONCE));
    let split = b.select(b.compare(start, Predicate::Slt, end), b.sub(end, left_over), start);
    b.step_loop([start, split, b.index(AT_ONCE)], |b, first| {
        let iteration = |number| {
            let mut mapping =
                HashMap::from([(outer.body().argument(0), b.add(first, b.index(number)))]);
            for op in outer.body().steps().into_iter().filter(|&op| op != inner) {
                b.copy(op, &mut mapping);
            }
            mapping
        };
        let mappings: Vec<_> = (0..AT_ONCE).map(iteration).collect();
        b.range_loop(inner.operand(0), inner.operand(1), |b, counter| {
            for mut mapping in mappings {
                mapping.insert(inner.body().argument(0), counter);
                for op in inner.body().steps() {
                    b.copy(op, &mut mapping);
                }
            }
        });
    });
    outer.set_operand(0, split);
    inner.hint(hints::ONE_VECTOR);
}
