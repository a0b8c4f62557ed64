//! Multiplies rows of A by panels of B, into tiles of C.

use mlir_memref_ir::{Builder, Predicate, Ty, Value};

use super::parameters::MultiplyBlock;
use super::plan::narrow_tile;
use super::tables::{is_contiguous, look_up, words};
use super::{Gemm, round_up};

/// A tile of one row is this many panels wide, to have enough sums, and streams from memory.
pub(super) const PANELS_IN_A_LINE: i64 = 4;
/// So many rows take less time one by one than as a whole tile.
const MOST_LINES: i64 = 2;
/// The tiles that share out the prefetching of the next block.
const SHARES: i64 = 8;
/// How far ahead in its panels a line prefetches.
const LINE_PREFETCH_BYTES: i64 = 1024;

/// The part of a tile that one panel gives.
struct Part {
    panel: Value,
    /// Its columns' offsets in C, and how many there are.
    offsets: Value,
    columns: Value,
    /// A part that is not whole vectors in C goes through `spare`, which has a pointer for each row.
    is_direct: Value,
    spare: Vec<Value>,
}

impl Gemm<'_> {
    fn call_tiles(&self, b: Builder, kind: &str, block: MultiplyBlock, height: i64, panels: i64) {
        let sign = if self.subtracts { "subtract" } else { "add" };
        let name = format!("{kind}.{sign}.{}.{}x{}", self.factor, self.panel_width, self.sum);
        self.call(b, &name, block, |b, block| self.tiles(b, block, height, panels));
    }

    /// Where the columns are rounded up to a multiple of this, every tile is whole.
    pub(super) fn narrowest_tile(&self) -> i64 {
        if self.has_narrow_end { self.lanes() } else { self.width() }
    }

    /// Takes each register of a last panel that is not needed whole as a panel of its own.
    fn multiply_with_narrow_end(&self, b: Builder, block: MultiplyBlock) {
        let (lanes, width) = (b.index(self.lanes()), b.index(self.width()));
        let panels = b.div(round_up(b, block.columns, lanes), width);
        let columns = b.min(block.columns, b.mul(panels, width));
        self.call_tiles(b, "tiles", MultiplyBlock { columns, ..block }, self.height(), 1);
        let end = MultiplyBlock {
            panels: b.offset(block.panels, b.mul(panels, block.panel_length), self.factor),
            panel_length: b.index(self.lanes() * self.group()),
            column_c: words(b, block.column_c, columns),
            columns: b.sub(block.columns, columns),
            ..block
        };
        let narrow = Gemm { tile: narrow_tile(self.lanes()), ..*self };
        narrow.call_tiles(b, "ends", end, narrow.height(), 1);
    }

    pub(super) fn multiply_block(&self, b: Builder, block: MultiplyBlock) {
        if self.has_narrow_end {
            return self.multiply_with_narrow_end(b, block);
        }
        let call = |kind, block, height, panels| self.call_tiles(b, kind, block, height, panels);
        // Beside packing, a whole tile for the last rows costs too little to be worth more code.
        let is_few = |rows: i64| (1..=MOST_LINES).contains(&rows);
        if !self.is_packed || self.rows.is_some_and(|rows| !is_few(rows % self.height())) {
            return call("tiles", block, self.height(), 1);
        }
        let rest = b.rem(block.rows, b.index(self.height()));
        let lines =
            b.select(b.compare(rest, Predicate::Ule, b.index(MOST_LINES)), rest, b.index(0));
        let rows = b.sub(block.rows, lines);
        if !self.rows.is_some_and(is_few) {
            call("tiles", MultiplyBlock { rows, ..block }, self.height(), 1);
        }
        let [row_a, row_c] = [block.row_a, block.row_c].map(|table| words(b, table, rows));
        call("lines", MultiplyBlock { row_a, row_c, rows: lines, ..block }, 1, PANELS_IN_A_LINE);
    }

    fn register(&self) -> Ty {
        self.sum.vector_of(self.lanes())
    }

    /// The address of each register's worth of a row of a panel, or of a tile.
    fn registers(&self, b: Builder, row: Value) -> impl Iterator<Item = Value> {
        let (sum, lanes) = (self.sum, self.lanes());
        (0..self.width() / lanes).map(move |number| b.offset(row, b.index(number * lanes), sum))
    }

    fn tiles(&self, b: Builder, block: MultiplyBlock, height: i64, panels: i64) {
        let (one, width, sum) = (b.index(1), b.index(self.width()), self.sum);
        let initial = b.broadcast(block.initial, self.register());
        let ty = sum.memref_of(&[Some(panels * height * self.width())]);
        let spare = b.pointer_to(b.allocate("memref.alloca", ty, &[]));
        let spare: Vec<_> = (0..panels * height)
            .map(|row| b.offset(spare, b.index(row * self.width()), sum))
            .collect();
        spare.iter().flat_map(|&row| self.registers(b, row)).for_each(|own| b.write(initial, own));
        let count = b.div_ceil(block.columns, width);

        // Rows and panels past the last one repeat it, and store the same values again.
        let clamped =
            |b: Builder, first, step, end| b.min(b.add(first, b.index(step)), b.sub(end, one));
        b.step_loop([b.index(0), block.rows, b.index(height)], |b, first_row| {
            let starts = |start, table, ty| {
                let offset = |row| look_up(b, table, clamped(b, first_row, row, block.rows));
                (0..height).map(|row| b.offset(start, offset(row), ty)).collect::<Vec<_>>()
            };
            let a_rows = starts(block.a, block.row_a, self.factor);
            let c_rows = starts(block.c, block.row_c, sum);
            b.step_loop([b.index(0), count, b.index(panels)], |b, first| {
                let part = |(step, spare): (i64, &[Value])| {
                    let number = clamped(b, first, step, count);
                    let offsets = words(b, block.column_c, b.mul(number, width));
                    let columns = b.min(b.sub(block.columns, b.mul(number, width)), width);
                    Part {
                        panel: b.offset(
                            block.panels,
                            b.mul(number, block.panel_length),
                            self.factor,
                        ),
                        offsets,
                        columns,
                        is_direct: is_contiguous(b, offsets, self.width(), columns),
                        spare: spare.to_vec(),
                    }
                };
                let parts: Vec<_> = (0..).zip(spare.chunks(height as usize)).map(part).collect();
                let places: Vec<_> =
                    parts.iter().flat_map(|part| self.places(b, part, &c_rows)).collect();
                let load = |b: Builder| {
                    parts.iter().for_each(|part| self.exchange(b, part, &c_rows, false));
                    places.iter().map(|&place| b.read(place, self.register())).collect()
                };
                let types = vec![self.register(); places.len()];
                let tile =
                    b.choose(block.starts_afresh, &types, |_| vec![initial; types.len()], load);
                let (ahead, pace) = self.prefetch(b, block, first_row, panels);
                let starts =
                    parts.iter().map(|part| b.offset(part.panel, ahead, b.context.integer(8)));
                let prefetched: Vec<_> = starts.map(|start| (start, pace)).collect();
                let tile = self.accumulate(b, &tile.results(), &a_rows, &parts, &prefetched, block);
                tile.into_iter().zip(places).for_each(|(sums, place)| b.write(sums, place));
                parts.iter().for_each(|part| self.exchange(b, part, &c_rows, true));
            });
        });
    }

    /// Where each of a part's registers is loaded from and stored.
    fn places(&self, b: Builder, part: &Part, c_rows: &[Value]) -> Vec<Value> {
        let first = b.read(part.offsets, b.context.integer(64));
        let place =
            |(&row, &spare)| b.select(part.is_direct, b.offset(row, first, self.sum), spare);
        c_rows.iter().zip(&part.spare).map(place).flat_map(|row| self.registers(b, row)).collect()
    }

    /// Copies a part that is not direct between C and `spare`.
    fn exchange(&self, b: Builder, part: &Part, c_rows: &[Value], is_done: bool) {
        let places = |b: Builder, column: Value| {
            let offset = look_up(b, part.offsets, column);
            let place = |(&row, &spare)| {
                (b.offset(row, offset, self.sum), b.offset(spare, column, self.sum))
            };
            c_rows.iter().zip(&part.spare).map(place).collect::<Vec<_>>()
        };
        let lanes = b.index(self.lanes());
        let copy = |b: Builder| {
            b.step_loop([b.index(0), part.columns, lanes], |b, first| {
                let left = b.sub(part.columns, first);
                let by_run = |b: Builder| {
                    for (own, spare) in places(b, first) {
                        match is_done {
                            true => self.write_run(b, b.read(spare, self.register()), own, left),
                            false => b.write(self.read_run(b, own, left, self.sum), spare),
                        }
                    }
                };
                b.if_else(self.is_run(b, words(b, part.offsets, first), left), by_run, |b| {
                    b.range_loop(first, b.add(first, b.min(left, lanes)), |b, column| {
                        for (own, spare) in places(b, column) {
                            let (from, to) = if is_done { (spare, own) } else { (own, spare) };
                            b.write(b.read(from, self.sum), to);
                        }
                    });
                });
            });
        };
        b.if_else(part.is_direct, |_| {}, copy);
    }

    /// How many bytes beyond its panel the tile that starts at `row` prefetches, and how many more with
    /// each step of depth. That is a constant, since one more register would make LLVM spill the tile.
    fn prefetch(
        &self,
        b: Builder,
        block: MultiplyBlock,
        row: Value,
        panels: i64,
    ) -> (Value, Value) {
        let bytes = self.width() * self.factor_size();
        if panels > 1 {
            return (b.index(LINE_PREFETCH_BYTES), b.index(bytes));
        }
        let tile = b.div(b.add(block.first_row, row), b.index(self.height()));
        let (share, pace) = (b.min(tile, b.index(SHARES - 1)), b.index(bytes / SHARES));
        (b.add(block.ahead, b.product([share, block.depth, pace])), pace)
    }

    /// The innermost loop: one outer product for each step of depth.
    fn accumulate(
        &self,
        b: Builder,
        tile: &[Value],
        a_rows: &[Value],
        parts: &[Part],
        prefetched: &[(Value, Value)],
        block: MultiplyBlock,
    ) -> Vec<Value> {
        let iteration = |b: Builder, step: Value, tile: &[Value]| {
            let offset = look_up(b, block.depth_a, step);
            for &(start, pace) in prefetched {
                b.prefetch_address(b.offset(start, b.mul(step, pace), b.context.integer(8)));
            }
            let (mut sums, mut next) = (tile.iter(), Vec::new());
            // A group of factors is as wide as a sum, and is moved as one.
            for part in parts {
                let row = b.offset(part.panel, b.mul(step, b.index(self.panel_width)), self.factor);
                let of_b: Vec<_> =
                    self.registers(b, row).map(|own| b.read(own, self.register())).collect();
                for &row in a_rows {
                    let of_a = b.read(b.offset(row, offset, self.factor), self.sum);
                    let of_a = b.broadcast(of_a, self.register());
                    let update = |(&of_b, &sums)| self.multiply_add(b, sums, [of_a, of_b]);
                    next.extend(of_b.iter().zip(&mut sums).map(update));
                }
            }
            next
        };
        b.fold_loop([b.index(0), block.depth, b.index(self.group())], tile, iteration).results()
    }

    fn multiply_add(&self, b: Builder, sums: Value, factors: [Value; 2]) -> Value {
        if let Some(dot) = self.dot {
            let narrow = self.factor.vector_of(self.lanes() * dot.group);
            let [x, y] = factors.map(|groups| b.cast("vector.bitcast", groups, narrow));
            if dot.largest_weight.is_some() {
                let words = b.context.integer(16).vector_of(2 * self.lanes());
                let pairs = self.shared.target.dot_products().find(|own| own.group == 2);
                let halves = [b.intrinsic(dot.intrinsic, &[x, y], words), b.integer(1, words)];
                return b.add(
                    sums,
                    b.intrinsic(pairs.expect("each unit has it").intrinsic, &halves, sums.ty()),
                );
            }
            return match dot.accumulates {
                true => b.intrinsic(dot.intrinsic, &[sums, x, y], sums.ty()),
                false => b.add(sums, b.intrinsic(dot.intrinsic, &[x, y], sums.ty())),
            };
        }
        if self.sum.is_signless() {
            let product = b.mul(factors[0], factors[1]);
            return if self.subtracts { b.sub(sums, product) } else { b.add(sums, product) };
        }
        let product = b.apply("arith.mulf", &factors);
        let next =
            b.apply(if self.subtracts { "arith.subf" } else { "arith.addf" }, &[sums, product]);
        if !self.shared.options.exact_arithmetic {
            [product, next]
                .into_iter()
                .filter_map(Value::definition)
                .for_each(|op| op.allow("contract"));
        }
        next
    }
}
