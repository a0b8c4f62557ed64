//! Prefetches what a loop over a sparse row will read.

use mlir_memref_ir::{Builder, Op, Value};

use crate::marks::SPARSE_LOOP;

const STREAMED_AHEAD: i64 = 128;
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
        for stream in entry.uses().into_iter().map(|(user, _)| user).filter(is_stream) {
            if is_sum {
                // The sum's gathers keep the CPU from running ahead along the streams, which would
                // also push the gathered operand out of the cache.
                let b = Builder::before(stream);
                b.prefetch(stream.operand(0), &[b.add(entry, b.index(STREAMED_AHEAD))], false);
            } else {
                prefetch_dense_rows(row, stream);
            }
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
