//! Packs panels of B, and multiplies them into tiles of C.

use mlir_memref_ir::{Builder, Predicate, Ty, Value};

use super::Gemm;
use super::parameters::{MultiplyBlock, Pack};
use super::tables::{look_up, words};
use crate::kernels::streams::CACHE_LINE;

impl Gemm {
    /// Whether a whole panel's columns are left, and lie side by side.
    fn is_contiguous(&self, b: Builder, offsets: Value, left: Value) -> Value {
        let lanes = b.context.integer(64).vector_of(self.width());
        let compare = |b: Builder| {
            let steps = b.cast(
                "arith.index_cast",
                b.op("vector.step", &[]).value(b.context.index().vector_of(self.width())),
                lanes,
            );
            vec![b.all(b.compare(
                b.read(offsets, lanes),
                Predicate::Eq,
                b.add(b.broadcast(b.read(offsets, lanes.element()), lanes), steps),
            ))]
        };
        b.choose(
            b.compare(b.index(self.width()), Predicate::Sle, left),
            &[b.context.integer(1)],
            compare,
            |b| vec![b.boolean(false)],
        )
        .result()
    }

    fn read_widened(
        &self,
        b: Builder,
        start: Value,
        offset: Value,
        (element, cast): &(Ty, Option<&'static str>),
        ty: Ty,
    ) -> Value {
        let value = b.read(b.offset(start, offset, *element), ty.with_element(*element));
        cast.map_or(value, |cast| b.cast(cast, value, ty))
    }

    pub(super) fn pack(&self, b: Builder, parameters: Pack) {
        let Pack { panels, source, column_offsets, depth_offsets, columns, depth, panel_length } =
            parameters;
        let (variant, width) = (&self.variant, b.index(self.width()));
        b.count_loop(b.div_ceil(columns, width), |b, number| {
            let (offsets, left) = (
                words(b, column_offsets, b.mul(number, width)),
                b.sub(columns, b.mul(number, width)),
            );
            let panel = b.offset(panels, b.mul(number, panel_length), variant.c);
            let copy_rows = |b: Builder, column: Value, ty: Ty| {
                let (from, to) = (
                    b.offset(
                        source,
                        look_up(b, offsets, b.min(column, b.sub(left, b.index(1)))),
                        variant.b.0,
                    ),
                    b.offset(panel, column, variant.c),
                );
                b.count_loop(depth, |b, step| {
                    b.write(
                        self.read_widened(b, from, look_up(b, depth_offsets, step), &variant.b, ty),
                        b.offset(to, b.mul(step, width), variant.c),
                    );
                });
            };
            // Lanes past the last column repeat it. They are computed, but never stored.
            let by_column = |b: Builder| {
                b.count_loop(width, |b, column| copy_rows(b, column, variant.c));
            };
            b.if_else(
                self.is_contiguous(b, offsets, left),
                |b| copy_rows(b, b.index(0), self.vector()),
                by_column,
            );
        });
    }

    pub(super) fn block(&self, b: Builder, block: MultiplyBlock) {
        let MultiplyBlock { panels, rows, columns, depth, initial, .. } = block;
        let (element, width) = (self.variant.c, b.index(self.width()));
        let spare = b.pointer_to(b.allocate(
            "memref.alloca",
            b.context.ty(&format!("memref<{}x{}x{element}>", self.height(), self.width())),
            &[],
        ));
        let spare_rows: Vec<_> = (0..self.height())
            .map(|row| b.offset(spare, b.index(row * self.width()), element))
            .collect();
        spare_rows.iter().for_each(|&row| b.write(b.broadcast(initial, self.vector()), row));
        b.step_loop([b.index(0), rows, b.index(self.height())], |b, first| {
            // Rows past the last one repeat it, and store the same values again.
            let number = |row| b.min(b.add(first, b.index(row)), b.sub(rows, b.index(1)));
            let starts = |start, table, ty| {
                (0..self.height())
                    .map(|row| b.offset(start, look_up(b, table, number(row)), ty))
                    .collect::<Vec<_>>()
            };
            let (a_rows, c_rows) = (
                starts(block.a, block.row_a, self.variant.a.0),
                starts(block.c, block.row_c, element),
            );
            b.count_loop(b.div_ceil(columns, width), |b, number| {
                let (offsets, left) = (
                    words(b, block.column_c, b.mul(number, width)),
                    b.sub(columns, b.mul(number, width)),
                );
                // A tile that is not whole vectors in C goes through `spare`.
                let is_direct = self.is_contiguous(b, offsets, left);
                let exchange = |b: Builder, copy: fn(Builder, Value, Value, Ty)| {
                    b.count_loop(b.min(left, width), |b, column| {
                        let offset = look_up(b, offsets, column);
                        c_rows.iter().zip(&spare_rows).for_each(|(&row, &spare)| {
                            copy(
                                b,
                                b.offset(row, offset, element),
                                b.offset(spare, column, element),
                                element,
                            )
                        });
                    });
                };
                let first_column = b.read(offsets, b.context.integer(64));
                let place = |(&row, &spare)| {
                    b.select(is_direct, b.offset(row, first_column, element), spare)
                };
                let places: Vec<_> = c_rows.iter().zip(&spare_rows).map(place).collect();
                let load = |b: Builder| {
                    b.if_else(
                        is_direct,
                        |_| {},
                        |b| exchange(b, |b, place, spare, ty| b.write(b.read(place, ty), spare)),
                    );
                    places.iter().map(|&place| b.read(place, self.vector())).collect()
                };
                let tile = b
                    .choose(
                        block.starts_afresh,
                        &vec![self.vector(); places.len()],
                        |b| vec![b.broadcast(initial, self.vector()); places.len()],
                        load,
                    )
                    .results();
                let panel = b.offset(panels, b.mul(number, block.panel_length), element);
                let next = self.share_of_next_panel(b, panel, depth, first);
                let tile = self.accumulate(b, &tile, &a_rows, block.depth_a, [panel, next], depth);

                tile.into_iter().zip(places).for_each(|(sums, place)| b.write(sums, place));
                b.if_else(
                    is_direct,
                    |_| {},
                    |b| exchange(b, |b, place, spare, ty| b.write(b.read(spare, ty), place)),
                );
            });
        });
    }

    /// What the tile that starts at `row` should prefetch, at one cache line for each step of depth.
    /// Packed weights go on after `panel`, and come from memory, so the first tiles share that out.
    fn share_of_next_panel(&self, b: Builder, panel: Value, depth: Value, row: Value) -> Value {
        let lines = (self.width() * self.element_size() / CACHE_LINE).max(1);
        let share = b.min(b.div(row, b.index(self.height())), b.index(lines - 1));
        let skipped = b.add(b.index(self.width()), b.mul(share, b.index(self.width() / lines)));
        b.offset(panel, b.mul(depth, skipped), self.variant.c)
    }

    /// The innermost loop: one outer product for each step of depth.
    fn accumulate(
        &self,
        b: Builder,
        tile: &[Value],
        a_rows: &[Value],
        depth_a: Value,
        [panel, next]: [Value; 2],
        depth: Value,
    ) -> Vec<Value> {
        let (element, is_float) = (self.variant.c, self.variant.c.float_bits().is_some());
        let iteration = |b: Builder, step: Value, tile: &[Value]| {
            let operate = |float: &str, integer: &str, operands: &[Value]| {
                let op = b
                    .op(if is_float { float } else { integer }, operands)
                    .results(&[self.vector()])
                    .build();
                if is_float && !self.is_exact {
                    op.allow("contract");
                }
                op.result()
            };
            let (offset, row_of_b) = (
                look_up(b, depth_a, step),
                b.read(b.offset(panel, b.mul(step, b.index(self.width())), element), self.vector()),
            );
            let line = self.width().min(CACHE_LINE / self.element_size());
            b.prefetch_address(b.offset(next, b.mul(step, b.index(line)), element));
            let update = |(&sums, &row): (&Value, &Value)| {
                let factor = b.broadcast(
                    self.read_widened(b, row, offset, &self.variant.a, element),
                    self.vector(),
                );
                operate(
                    "arith.addf",
                    "arith.addi",
                    &[sums, operate("arith.mulf", "arith.muli", &[factor, row_of_b])],
                )
            };
            tile.iter().zip(a_rows).map(update).collect()
        };
        b.fold_loop([b.index(0), depth, b.index(1)], tile, iteration).results()
    }
}
