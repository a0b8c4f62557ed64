//! Packs a block of B into panels.

use mlir_memref_ir::{Builder, Ty, Value};

use super::Gemm;
use super::parameters::Pack;
use super::tables::{is_contiguous, look_up, words};

/// The side of the squares in which B is transposed, unless a register is narrower.
const SQUARE: i64 = 8;

/// One panel, and where its elements come from.
#[derive(Clone, Copy)]
struct Panel {
    start: Value,
    source: Value,
    column_offsets: Value,
    depth_offsets: Value,
    /// The columns that are left, this panel's included.
    left: Value,
}

impl Panel {
    /// Lanes past the last column are computed, but never stored, so they may repeat it.
    fn clamp(self, b: Builder, column: Value) -> Value {
        b.min(column, b.sub(self.left, b.index(1)))
    }
}

impl Gemm<'_> {
    pub(super) fn pack(&self, b: Builder, parameters: Pack) {
        let ((source, cast), factor, sum) = (self.source, self.factor, self.sum);
        let name = format!(
            "{}.{source}{}.{factor}.{}x{sum}",
            if self.is_transposed { "transpose" } else { "pack" },
            if cast == Some("arith.extui") { "u" } else { "" },
            self.width(),
        );
        self.call(b, &name, parameters, |b, block| {
            b.count_loop(b.div_ceil(block.columns, b.index(self.width())), |b, number| {
                let first = b.mul(number, b.index(self.width()));
                let panel = Panel {
                    start: b.offset(block.panels, b.mul(number, block.panel_length), factor),
                    source: block.source,
                    column_offsets: words(b, block.column_offsets, first),
                    depth_offsets: block.depth_offsets,
                    left: b.sub(block.columns, first),
                };
                match self.is_transposed {
                    true => self.copy_squares(b, panel, block.depth),
                    false => self.copy_rows(b, panel, block.depth),
                }
            });
        });
    }

    fn column(&self, b: Builder, panel: Panel, column: Value) -> Value {
        let offset = look_up(b, panel.column_offsets, panel.clamp(b, column));
        b.offset(panel.source, offset, self.source.0)
    }

    fn address(&self, b: Builder, panel: Panel, column: Value, step: Value) -> Value {
        b.offset(column, look_up(b, panel.depth_offsets, step), self.source.0)
    }

    fn factors_of(&self, b: Builder, elements: Value) -> Value {
        let ty = elements.ty().with_element(self.factor);
        self.source.1.map_or(elements, |cast| b.cast(cast, elements, ty))
    }

    /// Reads one factor, or a vector of neighbours.
    fn read(&self, b: Builder, panel: Panel, column: Value, step: Value, ty: Ty) -> Value {
        let place = self.address(b, panel, column, step);
        self.factors_of(b, b.read(place, ty.with_element(self.source.0)))
    }

    fn place(&self, b: Builder, panel: Panel, column: Value, step: Value) -> Value {
        let group = b.index(self.group());
        let lane = b.add(b.mul(b.div(step, group), b.index(self.width())), column);
        b.offset(panel.start, b.add(b.mul(lane, group), b.rem(step, group)), self.factor)
    }

    fn copy_elements(&self, b: Builder, panel: Panel, columns: [Value; 2], steps: [Value; 2]) {
        b.range_loop(columns[0], columns[1], |b, column| {
            let source = self.column(b, panel, column);
            b.range_loop(steps[0], steps[1], |b, step| {
                let value = self.read(b, panel, source, step, self.factor);
                b.write(value, self.place(b, panel, column, step));
            });
        });
    }

    /// Copies the vectors that `load` gives for each address of one column.
    fn copy_vectors(
        &self,
        b: Builder,
        panel: Panel,
        column: Value,
        depth: Value,
        load: impl Fn(Builder, Value) -> Value,
    ) {
        let source = self.column(b, panel, column);
        b.step_loop([b.index(0), depth, b.index(self.group())], |b, first| {
            let row = |step| {
                let place = self.address(b, panel, source, b.add(first, b.index(step)));
                self.factors_of(b, load(b, place))
            };
            let rows: Vec<_> = (0..self.group()).map(row).collect();
            b.write(b.interleave(&rows), self.place(b, panel, column, first));
        });
    }

    fn copy_rows(&self, b: Builder, panel: Panel, depth: Value) {
        let (zero, lanes, element) = (b.index(0), b.index(self.lanes()), self.source.0);
        let whole = |b: Builder, place| b.read(place, element.vector_of(self.width()));
        let by_register = |b: Builder| {
            b.step_loop([zero, b.index(self.width()), lanes], |b, first| {
                let left = b.sub(panel.left, first);
                let run = |b: Builder, place| self.read_run(b, place, left, element);
                b.if_else(
                    self.is_run(b, words(b, panel.column_offsets, panel.clamp(b, first)), left),
                    |b| self.copy_vectors(b, panel, first, depth, run),
                    |b| self.copy_elements(b, panel, [first, b.add(first, lanes)], [zero, depth]),
                );
            });
        };
        b.if_else(
            is_contiguous(b, panel.column_offsets, self.width(), panel.left),
            |b| self.copy_vectors(b, panel, zero, depth, whole),
            by_register,
        );
    }

    /// Transposes squares of lanes, each of which is a group of factors.
    fn copy_squares(&self, b: Builder, panel: Panel, depth: Value) {
        let (zero, side) = (b.index(0), self.lanes().min(SQUARE));
        let steps = side * self.group();
        b.step_loop([zero, depth, b.index(steps)], |b, step| {
            let by_square = |b: Builder| {
                b.step_loop([zero, b.index(self.width()), b.index(side)], |b, first| {
                    let column = |number| {
                        let source = self.column(b, panel, b.add(first, b.index(number)));
                        let run = self.read(b, panel, source, step, self.factor.vector_of(steps));
                        b.cast("vector.bitcast", run, self.sum.vector_of(side))
                    };
                    let square = b.interleave(&(0..side).map(column).collect::<Vec<_>>());
                    let corner = self.place(b, panel, first, step);
                    for row in 0..side {
                        let lanes = b.pick_lanes([square; 2], row * side..(row + 1) * side);
                        b.write(lanes, b.offset(corner, b.index(row * self.width()), self.sum));
                    }
                });
            };
            let offsets = words(b, panel.depth_offsets, step);
            b.if_else(is_contiguous(b, offsets, steps, b.sub(depth, step)), by_square, |b| {
                let end = b.min(depth, b.add(step, b.index(steps)));
                self.copy_elements(b, panel, [zero, b.index(self.width())], [step, end])
            });
        });
    }
}
