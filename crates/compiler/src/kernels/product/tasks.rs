//! Cuts a product into blocks that fit the caches, and that threads can share.

use mlir_memref_format::table::SERIAL_WORK;
use mlir_memref_ir::{Builder, Predicate, Value};

use super::finish::Finish;
use super::parameters::{FinishStrip, MultiplyBlock, Pack, Parameters, Tasks};
use super::tables::{Loop, Tables, look_up, words};
use super::tiles::PANELS_IN_A_LINE;
use super::{Gemm, keep_loops, round_up, scratch};
use crate::kernels::outliner::Outliner;
use crate::marks::{BLOCKS, PARALLEL};

/// A vector multiply-add costs about as much as one of the scalar operations that work is counted in.
const LANES_PER_OPERATION: i64 = 4;
/// With so few rows, the time goes to reading B. Its blocks are then as shallow as the number of
/// streams that the processor can prefetch.
const FEW_ROWS: i64 = 12;
const STREAMS: i64 = 16;
/// These bound the sums that wait for an epilogue.
const MOST_WAITING_ROWS: i64 = 1536;
const MOST_WAITING_PANELS: i64 = 32;

/// The operands, as [`Loop`] and [`Tables`] number them. An epilogue's inputs follow.
pub(super) const A: usize = 0;
pub(super) const B: usize = 1;
pub(super) const C: usize = 2;

pub(super) struct Product<'a> {
    pub pointers: [Value; 3],
    pub batches: Tables,
    pub rows: Tables,
    pub columns: Tables,
    pub depth: Tables,
    /// What to take every element of C for, in place of reading it.
    pub initial: Option<Value>,
    pub finish: Option<Finish<'a>>,
}

/// Whether threads already share a loop over blocks of rows that is round `b`.
fn is_one_of_several_blocks(b: Builder) -> Value {
    match b.block().parent().ancestors().find(|outer| outer.has(BLOCKS)) {
        Some(repeat) => {
            let [start, end, step] = [0, 1, 2].map(|position| repeat.operand(position));
            b.compare(b.add(start, step), Predicate::Slt, end)
        }
        None => b.boolean(false),
    }
}

impl Gemm<'_> {
    /// Cuts the product into tasks, each of one batch, one block of columns and a range of rows.
    pub(super) fn multiply(&self, b: Builder, product: Product, outliner: &mut Outliner) {
        let Product { pointers, batches, rows, columns, depth, initial, finish } = &product;
        let (caches, threads) = (self.shared.target.caches, self.shared.options.threads as i64);
        let (one, height) = (b.index(1), b.index(self.height()));
        let even_share = |total: Value, parts: Value, unit: Value| {
            b.max(round_up(b, b.div_ceil(total, b.max(parts, one)), unit), unit)
        };
        let share_up_to = |total, most, unit| even_share(total, b.div_ceil(total, most), unit);
        let has_at_most = |count: i64| b.compare(rows.count, Predicate::Ule, b.index(count));

        let mut deepest = b.index(caches.row_bytes / self.factor_size());
        if !self.is_packed && !self.is_transposed {
            deepest = b.select(has_at_most(FEW_ROWS), b.index(STREAMS), deepest);
        }
        let block_depth = share_up_to(depth.count, deepest, b.index(self.group()));
        let mut unit = b.index(self.width());
        if self.is_packed {
            unit = b.select(has_at_most(2), b.index(self.width() * PANELS_IN_A_LINE), unit);
        }
        let mut widest = b.div(b.index(caches.block_bytes / self.factor_size()), block_depth);
        if finish.is_some() {
            widest = b.min(widest, b.index(MOST_WAITING_PANELS * self.width()));
        }
        let widest = b.mul(b.max(b.div(widest, unit), one), unit);
        let work =
            b.product([batches.count, b.max(rows.count, height), columns.count, depth.count]);
        let work = b.div(work, b.index(LANES_PER_OPERATION));
        // Each range of rows packs B anew, unless it is packed already.
        let wanted = if threads == 1 { 1 } else { threads * if self.is_packed { 8 } else { 3 } };
        let is_small = b.compare(work, Predicate::Ult, b.index(SERIAL_WORK as i64));
        let is_whole = b.or(is_small, is_one_of_several_blocks(b));
        let wanted =
            b.div_ceil(b.select(is_whole, one, b.index(wanted)), b.max(batches.count, one));
        // Where rows are too few to share, columns are.
        let row_tiles = b.max(b.div(rows.count, b.index(4 * self.height())), one);
        let column_blocks = b.max(b.div_ceil(columns.count, widest), b.div_ceil(wanted, row_tiles));
        let block_width = even_share(columns.count, column_blocks, unit);
        let column_blocks = b.div_ceil(columns.count, block_width);
        let mut row_blocks = b.div_ceil(wanted, b.max(column_blocks, one));
        if finish.is_some() {
            row_blocks = b.max(row_blocks, b.div_ceil(rows.count, b.index(MOST_WAITING_ROWS)));
        }
        let block_rows = even_share(rows.count, row_blocks, height);

        // A strip of sums takes as much of the cache as the rows of A that a tile reads.
        let strip_tiles =
            b.div(b.index(caches.row_bytes / self.sum.size().unwrap_or(8)), block_width);
        let strip = b.min(block_rows, b.mul(b.max(strip_tiles, one), height));
        let waiting = finish.as_ref().map(|_| {
            let is_deep = b.compare(block_depth, Predicate::Ult, depth.count);
            [(b.select(is_deep, block_rows, strip), block_width), (block_width, one)].map(
                |(size, stride)| Tables::build(b, self, &[Loop::new(size, vec![stride])], &[0]),
            )
        });
        let [row_c, column_c] = match &waiting {
            Some(tables) => [tables[0].of(0), tables[1].of(0)],
            None => [rows.of(C), columns.of(C)],
        };
        // A table that the code does not look at needs no contents.
        let or_any = |table: Option<Value>| table.unwrap_or(row_c);
        let tasks = Tasks {
            first: b.index(0),
            end: b.product([batches.count, column_blocks, b.div_ceil(rows.count, block_rows)]),
            work,
            a: pointers[A],
            b: pointers[B],
            c: pointers[C],
            batch_a: batches.of(A),
            batch_b: or_any(batches.find(B)),
            batch_c: or_any(batches.find(C)),
            row_a: rows.of(A),
            row_c,
            column_b: or_any(columns.find(B)),
            column_c,
            depth_a: depth.of(A),
            depth_b: or_any(depth.find(B)),
            rows: rows.count,
            columns: columns.count,
            depth: depth.count,
            block_rows,
            block_width,
            block_depth,
            strip,
            has_initial: b.boolean(initial.is_some()),
            initial: initial.or_else(|| b.zero(self.sum)).expect("C holds numbers"),
        };

        let rest = finish.as_ref().map(Finish::arguments).unwrap_or_default();
        let finish = finish.as_ref().map(|own| outliner.adopt(own.function(self)));
        let function = self.function("tasks", &rest, |b, tasks, rest| {
            self.tasks(b, tasks, finish.as_deref().map(|name| (name, rest)))
        });
        keep_loops(function);
        let call = b.call(&outliner.adopt(function), &[tasks.into_values(), rest].concat());
        if threads > 1 {
            call.flag(PARALLEL);
        }
        let all = [batches, rows, columns, depth].into_iter().chain(waiting.iter().flatten());
        all.for_each(|tables| b.deallocate(tables.memory));
    }

    /// `finish` is the epilogue's function, with its last arguments.
    fn tasks(&self, b: Builder, all: Tasks, finish: Option<(&str, &[Value])>) {
        let Tasks { block_rows, block_width, block_depth, .. } = all;
        let (zero, width) = (b.index(0), b.index(self.width()));
        let room = |ty, count| scratch(b, &format!("memref<?x{ty}>"), &[count]);
        let panels = (!self.is_packed).then(|| room(self.factor, b.mul(block_width, block_depth)));
        let is_deep = b.compare(block_depth, Predicate::Ult, all.depth);
        let sums = finish
            .map(|_| room(self.sum, b.mul(b.select(is_deep, block_rows, all.strip), block_width)));
        let (row_blocks, column_blocks) =
            (b.div_ceil(all.rows, block_rows), b.div_ceil(all.columns, block_width));

        b.range_loop(all.first, all.end, |b, task| {
            let (row, outer) =
                (b.mul(b.rem(task, row_blocks), block_rows), b.div(task, row_blocks));
            let (column, batch) =
                (b.mul(b.rem(outer, column_blocks), block_width), b.div(outer, column_blocks));
            let rows = b.min(block_rows, b.sub(all.rows, row));
            let columns = b.min(block_width, b.sub(all.columns, column));
            let in_batch =
                |b: Builder, start, table, ty| b.offset(start, look_up(b, table, batch), ty);
            // One iteration even at depth zero, which still has to give C its initial value.
            b.step_loop([zero, b.max(all.depth, b.index(1)), block_depth], |b, start| {
                let depth = b.min(block_depth, b.sub(all.depth, start));
                let panel_length = b.mul(if self.is_packed { all.depth } else { depth }, width);
                let panels = panels.map(|own| b.pointer_to(own)).unwrap_or_else(|| {
                    let column = b.add(b.mul(batch, round_up(b, all.columns, width)), column);
                    let skipped = b.add(b.mul(column, all.depth), b.mul(start, width));
                    b.offset(all.b, skipped, self.factor)
                });
                if !self.is_packed {
                    let source = in_batch(b, all.b, all.batch_b, self.source.0);
                    let (column_offsets, depth_offsets) =
                        (words(b, all.column_b, column), words(b, all.depth_b, start));
                    self.pack(
                        b,
                        Pack {
                            panels,
                            source,
                            column_offsets,
                            depth_offsets,
                            columns,
                            depth,
                            panel_length,
                        },
                    );
                }
                let is_last = b.compare(all.depth, Predicate::Ule, b.add(start, block_depth));
                let mut ahead = zero;
                if self.is_packed {
                    let next_columns = b.sub(b.mul(block_width, all.depth), b.mul(start, width));
                    let size = b.index(self.factor_size());
                    ahead = b.mul(b.select(is_last, next_columns, b.mul(depth, width)), size);
                }
                let block = MultiplyBlock {
                    a: in_batch(b, all.a, all.batch_a, self.factor),
                    panels,
                    c: all.c,
                    row_a: words(b, all.row_a, row),
                    depth_a: words(b, all.depth_a, start),
                    row_c: all.row_c,
                    column_c: all.column_c,
                    rows,
                    columns,
                    depth,
                    panel_length,
                    ahead,
                    first_row: zero,
                    starts_afresh: b.and(all.has_initial, b.compare(start, Predicate::Eq, zero)),
                    initial: all.initial,
                };
                let Some(((name, rest), sums)) = finish.zip(sums) else {
                    let c = in_batch(b, all.c, all.batch_c, self.sum);
                    let (row_c, column_c) =
                        (words(b, all.row_c, row), words(b, all.column_c, column));
                    return self.multiply_block(b, MultiplyBlock { c, row_c, column_c, ..block });
                };
                b.step_loop([zero, rows, all.strip], |b, first| {
                    let skipped = b.mul(b.select(is_deep, first, zero), block_width);
                    let sums = b.offset(b.pointer_to(sums), skipped, self.sum);
                    let (row_a, rows) =
                        (words(b, block.row_a, first), b.min(all.strip, b.sub(rows, first)));
                    let whole = round_up(b, columns, b.index(self.narrowest_tile()));
                    self.multiply_block(
                        b,
                        MultiplyBlock {
                            c: sums,
                            row_a,
                            rows,
                            columns: whole,
                            first_row: first,
                            ..block
                        },
                    );
                    let row = b.add(row, first);
                    let strip = FinishStrip {
                        sums,
                        stride: block_width,
                        batch,
                        row,
                        column,
                        rows,
                        columns,
                    };
                    let call = |b: Builder| {
                        b.call(name, &[&strip.into_values(), rest].concat());
                    };
                    b.if_else(is_last, call, |_| {});
                });
            });
        });
        panels.into_iter().chain(sums).for_each(|buffer| b.deallocate(buffer));
    }
}
