//! Cuts a product into blocks that fit the caches, and that threads can share.

use mlir_memref_format::table::SERIAL_WORK;
use mlir_memref_ir::{Builder, Predicate, Value};

use super::tables::{look_up, words};
use super::{Gemm, Product, TILE_ROWS, array, scratch};
use crate::marks::PARALLEL;

/// Half of a small L2 cache.
const BLOCK_BYTES: i64 = 256 << 10;
/// The deepest block, in bytes of one row of A. A tile's rows then share the L1 cache with a panel.
const DEPTH_BYTES: i64 = 3 << 10;
/// A vector multiply-add costs about as much as one of the scalar operations that work is counted in.
const LANES_PER_OPERATION: i64 = 4;

impl Gemm {
    /// Cuts the product into tasks, each of one batch, one block of columns and a range of rows.
    pub fn multiply(&self, b: Builder, product: Product) {
        let Product { pointers, batches, rows, columns, depth, packed, initial } = product;
        let (one, width) = (b.index(1), b.index(self.width));
        let even_share = |total: Value, parts: Value, unit: Value| {
            b.max(b.mul(b.div_ceil(b.div_ceil(total, b.max(parts, one)), unit), unit), unit)
        };
        let block_depth = even_share(
            depth.count,
            b.div_ceil(depth.count, b.index(DEPTH_BYTES / self.element_size())),
            one,
        );
        let widest =
            b.max(b.div(b.index(BLOCK_BYTES / self.element_size() / self.width), block_depth), one);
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
        let block_rows = even_share(
            rows.count,
            b.div_ceil(wanted, b.max(blocks, one)),
            b.index(TILE_ROWS as i64),
        );
        let count = b.mul(blocks, b.div_ceil(rows.count, block_rows));

        let arguments = [
            &[b.index(0), count, work][..],
            &pointers,
            &[packed.unwrap_or(pointers[1])],
            &batches.offsets,
            &rows.offsets,
            &columns.offsets,
            &depth.offsets,
            &[rows.count, columns.count, depth.count, block_rows, block_width, block_depth],
            &[b.boolean(packed.is_some()), b.boolean(initial.is_some())],
            &[initial.or_else(|| b.zero(self.types.c)).expect("C holds numbers")],
        ];
        let call = b.call(&self.name("tasks"), &arguments.concat());
        if self.threads > 1 {
            call.set_attr(PARALLEL, b.context.unit());
        }
        [batches, rows, columns, depth].iter().for_each(|tables| b.deallocate(tables.memory));
    }

    /// Runs a range of the tasks.
    pub(super) fn tasks(&self, b: Builder, arguments: &[Value]) {
        let [
            first,
            end,
            _,
            a,
            b_start,
            c,
            prepacked,
            batch_a,
            batch_b,
            batch_c,
            row_a,
            row_c,
            column_b,
            column_c,
            depth_a,
            depth_b,
        ] = array(arguments);
        let [
            rows,
            columns,
            depth,
            block_rows,
            block_width,
            block_depth,
            is_packed,
            has_initial,
            initial,
        ] = array(&arguments[16..]);
        let (types, zero, width) = (&self.types, b.index(0), b.index(self.width));
        let buffer = scratch(
            b,
            &format!("memref<?x{}>", types.c),
            b.select(is_packed, zero, b.mul(block_width, block_depth)),
        );
        let (row_blocks, column_blocks) =
            (b.div_ceil(rows, block_rows), b.div_ceil(columns, block_width));
        b.range_loop(first, end, |b, task| {
            let (row, outer) =
                (b.mul(b.rem(task, row_blocks), block_rows), b.div(task, row_blocks));
            let (column, batch) =
                (b.mul(b.rem(outer, column_blocks), block_width), b.div(outer, column_blocks));
            let (height, breadth) =
                (b.min(block_rows, b.sub(rows, row)), b.min(block_width, b.sub(columns, column)));
            let [a, source, c] =
                [(a, batch_a, types.a.0), (b_start, batch_b, types.b.0), (c, batch_c, types.c)]
                    .map(|(start, table, ty)| b.offset(start, look_up(b, table, batch), ty));
            // One pass even at depth zero, which still has to give C its initial value.
            b.step_loop([zero, b.max(depth, b.index(1)), block_depth], |b, level| {
                let deep = b.min(block_depth, b.sub(depth, level));
                let panel = b.mul(b.select(is_packed, depth, deep), width);
                let panels = b.select(
                    is_packed,
                    b.offset(prepacked, b.add(b.mul(column, depth), b.mul(level, width)), types.c),
                    b.pointer_to(buffer),
                );
                b.if_else(
                    is_packed,
                    |_| {},
                    |b| {
                        b.call(
                            &self.name("pack"),
                            &[
                                panels,
                                source,
                                words(b, column_b, column),
                                words(b, depth_b, level),
                                breadth,
                                deep,
                                panel,
                            ],
                        );
                    },
                );
                let tables = [
                    words(b, row_a, row),
                    words(b, depth_a, level),
                    words(b, row_c, row),
                    words(b, column_c, column),
                ];
                let starts_afresh = b.and(has_initial, b.compare(level, Predicate::Eq, zero));
                b.call(
                    &self.name("block"),
                    &[
                        &[a, panels, c][..],
                        &tables,
                        &[height, breadth, deep, panel, starts_afresh, initial],
                    ]
                    .concat(),
                );
            });
        });
        b.deallocate(buffer);
    }
}
