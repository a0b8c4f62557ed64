//! Cuts a product into blocks that fit the caches, and that threads can share.

use mlir_memref_format::table::SERIAL_WORK;
use mlir_memref_ir::{Builder, Predicate, Value};

use super::parameters::{MultiplyBlock, Pack, Tasks};
use super::tables::{look_up, words};
use super::{Gemm, Product, scratch};
use crate::marks::PARALLEL;

/// A vector multiply-add costs about as much as one of the scalar operations that work is counted in.
const LANES_PER_OPERATION: i64 = 4;

impl Gemm {
    /// Cuts the product into tasks, each of one batch, one block of columns and a range of rows.
    pub(super) fn multiply(&self, b: Builder, product: Product) {
        let Product { pointers, batches, rows, columns, depth, packed, initial } = product;
        let (one, width) = (b.index(1), b.index(self.width()));
        let even_share = |total: Value, parts: Value, unit: Value| {
            b.max(b.mul(b.div_ceil(b.div_ceil(total, b.max(parts, one)), unit), unit), unit)
        };
        let block_depth = even_share(
            depth.count,
            b.div_ceil(depth.count, b.index(self.caches.row_bytes / self.element_size())),
            one,
        );
        let widest = b.max(
            b.div(
                b.index(self.caches.block_bytes / self.element_size() / self.width()),
                block_depth,
            ),
            one,
        );
        let block_width =
            even_share(columns.count, b.div_ceil(columns.count, b.mul(widest, width)), width);
        let blocks = b.mul(batches.count, b.div_ceil(columns.count, block_width));
        let work = b.div(
            b.product([batches.count, rows.count, columns.count, depth.count]),
            b.index(LANES_PER_OPERATION),
        );
        // Each range of rows packs B anew, unless it is packed already.
        let wanted =
            if self.threads == 1 { 1 } else { self.threads * if packed.is_some() { 8 } else { 3 } };
        let is_small = b.compare(work, Predicate::Ult, b.index(SERIAL_WORK as i64));
        let wanted = b.select(is_small, one, b.index(wanted));
        let block_rows =
            even_share(rows.count, b.div_ceil(wanted, b.max(blocks, one)), b.index(self.height()));
        let count = b.mul(blocks, b.div_ceil(rows.count, block_rows));

        let call = self.call(
            b,
            Tasks {
                first: b.index(0),
                end: count,
                work,
                a: pointers[0],
                b: pointers[1],
                c: pointers[2],
                packed: packed.unwrap_or(pointers[1]),
                batch_a: batches.offsets[0],
                batch_b: batches.offsets[1],
                batch_c: batches.offsets[2],
                row_a: rows.offsets[0],
                row_c: rows.offsets[1],
                column_b: columns.offsets[0],
                column_c: columns.offsets[1],
                depth_a: depth.offsets[0],
                depth_b: depth.offsets[1],
                rows: rows.count,
                columns: columns.count,
                depth: depth.count,
                block_rows,
                block_width,
                block_depth,
                is_packed: b.boolean(packed.is_some()),
                has_initial: b.boolean(initial.is_some()),
                initial: initial.or_else(|| b.zero(self.variant.c)).expect("C holds numbers"),
            },
        );
        if self.threads > 1 {
            call.set_attr(PARALLEL, b.context.unit());
        }
        [batches, rows, columns, depth].iter().for_each(|tables| b.deallocate(tables.memory));
    }

    pub(super) fn tasks(&self, b: Builder, all: Tasks) {
        let Tasks { rows, columns, depth, block_rows, block_width, block_depth, is_packed, .. } =
            all;
        let (variant, zero, width) = (&self.variant, b.index(0), b.index(self.width()));
        let buffer = scratch(
            b,
            &format!("memref<?x{}>", variant.c),
            &[b.select(is_packed, zero, b.mul(block_width, block_depth))],
        );
        let (row_blocks, column_blocks) =
            (b.div_ceil(rows, block_rows), b.div_ceil(columns, block_width));
        b.range_loop(all.first, all.end, |b, task| {
            let (row, outer) =
                (b.mul(b.rem(task, row_blocks), block_rows), b.div(task, row_blocks));
            let (column, batch) =
                (b.mul(b.rem(outer, column_blocks), block_width), b.div(outer, column_blocks));
            let (rows, columns) =
                (b.min(block_rows, b.sub(rows, row)), b.min(block_width, b.sub(columns, column)));
            let [a, source, c] = [
                (all.a, all.batch_a, variant.a.0),
                (all.b, all.batch_b, variant.b.0),
                (all.c, all.batch_c, variant.c),
            ]
            .map(|(start, table, ty)| b.offset(start, look_up(b, table, batch), ty));
            // One iteration even at depth zero, which still has to give C its initial value.
            b.step_loop([zero, b.max(depth, b.index(1)), block_depth], |b, start| {
                let skipped = b.add(b.mul(column, depth), b.mul(start, width));
                let panels = b.select(
                    is_packed,
                    b.offset(all.packed, skipped, variant.c),
                    b.pointer_to(buffer),
                );
                let depth = b.min(block_depth, b.sub(depth, start));
                let panel_length = b.mul(b.select(is_packed, all.depth, depth), width);
                let pack = |b: Builder| {
                    let (column_offsets, depth_offsets) =
                        (words(b, all.column_b, column), words(b, all.depth_b, start));
                    self.call(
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
                };
                b.if_else(is_packed, |_| {}, pack);
                self.call(
                    b,
                    MultiplyBlock {
                        a,
                        panels,
                        c,
                        row_a: words(b, all.row_a, row),
                        depth_a: words(b, all.depth_a, start),
                        row_c: words(b, all.row_c, row),
                        column_c: words(b, all.column_c, column),
                        rows,
                        columns,
                        depth,
                        panel_length,
                        starts_afresh: b
                            .and(all.has_initial, b.compare(start, Predicate::Eq, zero)),
                        initial: all.initial,
                    },
                );
            });
        });
        b.deallocate(buffer);
    }
}
