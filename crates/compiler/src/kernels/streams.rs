//! Prefetches what a loop over a sparse row will read.

use mlir_memref_format::target::Target;
use mlir_memref_ir::{Builder, Op, Predicate, Value, hints};

use super::CACHE_LINE;
use crate::analysis::effects::is_transparent;
use crate::marks::{SPARSE_LOOP, SPARSE_SUM};
use crate::request::Options;

/// How many entries early each is asked for: the entry itself, an element that it picks, and a row.
const STREAMED_AHEAD: i64 = 256;
const PICKED_AHEAD: i64 = 32;
pub(crate) const GATHERED_AHEAD: i64 = 12;
/// The CPU's own prefetcher takes over a dense row after this many cache lines.
const GATHERED_LINES: i64 = 3;
const AT_ONCE: i64 = 4;
/// A longer body hides its loads anyway, and would be copied for each entry of a step.
const MOST_STEPS: usize = 32;

pub(crate) fn prefetch(module: Op, _: &Options, target: &Target) {
    // The sparsifier labels its loops. A compressed level's starts at a position that was loaded.
    let is_row = |row: &Op| row.has(SPARSE_LOOP) && row.operand(0).integer().is_none();
    for row in module.find(&["scf.for"]).into_iter().filter(is_row) {
        let is_stream = |load: &Op| {
            load.is("memref.load")
                && load.operands().len() == 2
                && load.block() == row.body()
                && !load.operand(0).is_inside(row)
        };
        let users = row.body().argument(0).uses().into_iter().map(|(user, _)| user);
        let (streams, body): (Vec<_>, _) = (users.filter(is_stream).collect(), row.descendants());
        let is_short = body.len() <= MOST_STEPS
            && body.iter().all(|&op| op.regions().is_empty() && is_transparent(op));
        if !is_short {
            streams.into_iter().for_each(|stream| prefetch_dense_rows(row, stream));
        } else if !streams.is_empty() && row.operand(2).integer() == Some(1) {
            go_in_steps(row, &streams, 4 * target.caches.block_bytes);
        }
    }
}

/// The arrays of this rank that are read at the coordinate which `stream` loads.
fn picked_from(row: Op, stream: Op, rank: usize) -> Vec<Value> {
    let (mut names, mut arrays) = (vec![stream.result()], Vec::new());
    while let Some(name) = names.pop() {
        for (user, position) in name.uses() {
            if matches!(user.name(), "arith.extui" | "arith.index_cast" | "arith.index_castui") {
                names.push(user.result());
            } else if user.is("memref.load")
                && position == 1
                && user.operands().len() == 1 + rank
                && !user.operand(0).is_inside(row)
            {
                arrays.push(user.operand(0));
            }
        }
    }
    arrays
}

fn coordinate(b: Builder, stream: Op, entry: Value) -> Value {
    b.cast("arith.index_castui", b.load(stream.operand(0), &[entry]), b.context.index())
}

/// If `stream` loads a coordinate that picks a row of a dense matrix, asks for a later entry's row.
fn prefetch_dense_rows(row: Op, stream: Op) {
    let (b, entry) = (Builder::before(stream), stream.operand(1));
    for matrix in picked_from(row, stream, 2) {
        let last = b.sub(b.dim(stream.operand(0), 0), b.index(1));
        let later = coordinate(b, stream, b.min(b.add(entry, b.index(GATHERED_AHEAD)), last));
        let size = matrix.ty().element().size().unwrap_or(8);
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

/// Asks for what a later step will pick from each vector that is too large for the cache.
fn prefetch_picked(b: Builder, row: Op, stream: Op, first: Value, cached_bytes: i64) {
    for vector in picked_from(row, stream, 1) {
        let cached = b.index(cached_bytes / vector.ty().element().size().unwrap_or(8).max(1));
        let ask = |b: Builder| {
            let last_step = b.sub(b.dim(stream.operand(0), 0), b.index(AT_ONCE));
            let later = b.min(b.add(first, b.index(PICKED_AHEAD)), last_step);
            for number in 0..AT_ONCE {
                b.prefetch(vector, &[coordinate(b, stream, b.add(later, b.index(number)))], true);
            }
        };
        b.if_else(b.compare(cached, Predicate::Ult, b.dim(vector, 0)), ask, |_| {});
    }
}

/// Takes a row's entries several at a time, with one prefetch of each stream for them all. `row` stays,
/// for the entries that are left over.
fn go_in_steps(row: Op, streams: &[Op], cached_bytes: i64) {
    let (b, start, end) = (Builder::before(row), row.operand(0), row.operand(1));
    let (body, step) = (row.body(), b.index(AT_ONCE));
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
        // Gathers and scatters keep the CPU from running ahead along the streams, which would also push
        // the gathered operand out of the cache.
        for &stream in streams {
            b.prefetch(stream.operand(0), &[b.add(first, b.index(STREAMED_AHEAD))], false);
            if !so_far.is_empty() {
                prefetch_picked(b, row, stream, first, cached_bytes);
            }
        }
        let initial = if is_loose { vec![b.float(-0.0, so_far[0].ty())] } else { so_far.to_vec() };
        let next = (0..AT_ONCE).fold(initial, |carried, number| {
            b.inline(body, &[vec![b.add(first, b.index(number))], carried].concat())
        });
        if is_loose { vec![b.apply("arith.addf", &[so_far[0], next[0]])] } else { next }
    });
    row.set_operands(&[&[split, end, row.operand(2)], &steps.results()[..]].concat());
    row.hint(hints::UNTOUCHED);
    steps.flag(SPARSE_LOOP);
}
