//! Prefetches what a loop over a sparse row will read.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Value};

use crate::marks::{SPARSE_LOOP, SPARSE_SUM};

const STREAMED_AHEAD: i64 = 128;
const SUMMED_AT_ONCE: i64 = 4;
pub(crate) const GATHERED_AHEAD: i64 = 12;
/// The CPU's own prefetcher takes over a dense row after this many cache lines.
const GATHERED_LINES: i64 = 3;
pub(crate) const CACHE_LINE: i64 = 64;

pub(crate) fn prefetch(module: Op) {
    // The sparsifier labels its loops. A compressed level's starts at a position that was loaded.
    let is_row = |row: &Op| row.has(SPARSE_LOOP) && row.operand(0).integer().is_none();
    for row in module.find(&["scf.for"]).into_iter().filter(is_row) {
        let entry = row.body().arguments()[0];
        let is_sum =
            !row.results().is_empty() && row.descendants().iter().all(|op| op.regions().is_empty());
        let is_stream = |load: &Op| {
            load.is("memref.load") && load.operands().len() == 2 && load.block() == row.body()
        };
        let mut loads: Vec<_> =
            entry.uses().into_iter().map(|(user, _)| user).filter(is_stream).collect();
        loads.retain(|load| !load.operand(0).is_inside(row));
        if !is_sum {
            loads.into_iter().for_each(|stream| prefetch_dense_rows(row, stream));
        } else if !loads.is_empty() && row.operand(2).integer() == Some(1) {
            sum_in_steps(row, &Vec::from_iter(loads.iter().map(|load| load.operand(0))));
        }
    }
}

/// If `stream` loads a coordinate that picks a row of a dense matrix, asks for a later entry's row.
fn prefetch_dense_rows(row: Op, stream: Op) {
    let (b, coordinates, entry) = (Builder::before(stream), stream.operand(0), stream.operand(1));
    let mut names: Vec<Value> = vec![stream.result()];
    while let Some(name) = names.pop() {
        for (user, position) in name.uses() {
            if matches!(user.name(), "arith.extui" | "arith.index_cast" | "arith.index_castui") {
                names.push(user.result());
            } else if user.is("memref.load")
                && position == 1
                && user.operands().len() == 3
                && !user.operand(0).is_inside(row)
            {
                let last = b.sub(b.dim(coordinates, 0), b.index(1));
                let later =
                    b.load(coordinates, &[b.min(b.add(entry, b.index(GATHERED_AHEAD)), last)]);
                let later = b.cast("arith.index_castui", later, b.context.index());
                let (matrix, size) = (user.operand(0), user.result().ty().size().unwrap_or(8));
                let last_column = b.sub(b.dim(matrix, 1), b.index(1));
                for line in 0..GATHERED_LINES {
                    b.prefetch(
                        matrix,
                        &[later, b.min(b.index(line * CACHE_LINE / size), last_column)],
                        true,
                    );
                }
            }
        }
    }
}

/// Takes the entries of a row's sum several at a time, with one prefetch of each stream for them all.
/// `row` stays, for the entries that are left over.
fn sum_in_steps(row: Op, streams: &[Value]) {
    let (b, start, end) = (Builder::before(row), row.operand(0), row.operand(1));
    let (body, step) = (row.body(), b.index(SUMMED_AT_ONCE));
    let (arguments, yielded) = (body.arguments(), body.terminator().operands());
    // Terms that may be reordered are added up apart, so that one step need not wait for the last.
    let is_loose = match (&arguments[1..], &yielded[..]) {
        (&[sum], &[next]) => {
            matches!(sum.uses()[..], [(user, _)] if Some(user) == next.defined_by("arith.addf"))
                && next.definition().is_some_and(|add| add.location().has_mark(SPARSE_SUM))
        }
        _ => false,
    };
    let split = b.sub(end, b.rem(b.max(b.sub(end, start), b.index(0)), step));
    let steps = b.fold_loop([start, split, step], &row.operands()[3..], |b, first, so_far| {
        // The sum's gathers keep the CPU from running ahead along the streams, which would also push
        // the gathered operand out of the cache.
        for &stream in streams {
            b.prefetch(stream, &[b.add(first, b.index(STREAMED_AHEAD))], false);
        }
        let initial = if is_loose { vec![b.float(-0.0, so_far[0].ty())] } else { so_far.to_vec() };
        let next = (0..SUMMED_AT_ONCE).fold(initial, |carried, number| {
            let given = [b.add(first, b.index(number))].into_iter().chain(carried);
            let mut mapping: HashMap<_, _> = arguments.iter().copied().zip(given).collect();
            for op in body.ops().into_iter().filter(|op| op.next().is_some()) {
                b.copy(op, &mut mapping);
            }
            yielded.iter().map(|own| *mapping.get(own).unwrap_or(own)).collect()
        });
        if is_loose { vec![b.apply("arith.addf", &[so_far[0], next[0]])] } else { next }
    });
    row.set_operands(&[&[split, end, row.operand(2)], &steps.results()[..]].concat());
    row.hint("unroll = <disable = true>, vectorize = <disable = true>");
    steps.flag(SPARSE_LOOP);
}
