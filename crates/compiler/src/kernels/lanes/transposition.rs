//! Elementwise operations whose inputs run across the output. Tiles of those are turned in registers.

use mlir_memref_ir::{Builder, Predicate, Value};

use super::body::Body;
use super::space::{Nest, Space};

/// Shuffles are cheap only within this many bytes of a register, on every target.
const SHUFFLED_BYTES: i64 = 16;
/// The bytes of each input row that a block takes, and its elements of each output row.
const BLOCK_ACROSS: i64 = 64;
const BLOCK_ALONG: i64 = 64;
/// A tile holds a copy of the body for each of its rows, and so many operations at most.
const MOST_COPIED: i64 = 256;

pub(super) struct Transposition {
    /// The axis along which the turned inputs run.
    pub across: usize,
    turned: Vec<usize>,
    /// A tile's sizes in the output.
    rows: i64,
    lanes: i64,
}

impl Transposition {
    pub fn of(space: &Space, body: &Body, register: i64) -> Option<Self> {
        let (generic, (inner, outer)) = (space.generic, space.axes.split_last()?);
        let turned: Vec<_> = (0..generic.inputs.len())
            .filter(|&input| space.jumps(&generic.inputs[input]))
            .collect();
        let inputs = || turned.iter().map(|&input| &generic.inputs[input]);
        let bytes = inputs().next()?.element.ty().size()?;
        let across = outer
            .iter()
            .position(|axis| inputs().all(|input| input.static_stride(axis.number) == Some(1)))?;
        let fitting =
            |most: i64, known: Option<i64>| 1 << most.min(known.unwrap_or(most)).max(1).ilog2();
        let rows: i64 = fitting(SHUFFLED_BYTES / bytes, outer[across].known);
        let lanes: i64 = fitting(register / bytes, inner.known);
        let rows = rows.min(lanes);
        let is_suited = space.axes.iter().all(|axis| !axis.is_reduction)
            && !generic.outputs.iter().any(|output| space.jumps(output))
            && inputs().all(|input| input.element.ty().size() == Some(bytes))
            && 2 * rows * bytes >= SHUFFLED_BYTES
            && rows > 1
            && outer[across].known.is_none_or(|length| length > 3 || length == rows)
            && rows * body.cost() <= MOST_COPIED;
        is_suited.then_some(Self { across, turned, rows, lanes })
    }

    /// The sizes of a block, which are multiples of a tile's.
    fn block(&self) -> [i64; 2] {
        [self.rows * BLOCK_ACROSS / SHUFFLED_BYTES, BLOCK_ALONG]
    }

    /// The two axes, each with its number of blocks.
    pub fn blocks(&self, b: Builder, sizes: &[Value]) -> [(usize, Value); 2] {
        let axes = [self.across, sizes.len() - 1];
        [0, 1].map(|side| (axes[side], b.div_ceil(sizes[axes[side]], b.index(self.block()[side]))))
    }

    /// The rows of a tile, given a way to load each of its columns.
    fn turn(&self, b: Builder, column: impl Fn(i64) -> Value) -> Vec<Value> {
        let (rows, half) = (self.rows, self.rows as usize / 2);
        // Each vector holds columns that are `rows` apart, so no shuffle has to leave its group.
        let gather = |first: i64| {
            let mut parts: Vec<_> =
                (first..self.lanes).step_by(rows as usize).map(&column).collect();
            while parts.len() > 1 {
                let both = 2 * self.lanes / parts.len() as i64;
                parts =
                    parts.chunks(2).map(|pair| b.pick_lanes([pair[0], pair[1]], 0..both)).collect();
            }
            parts[0]
        };
        let interleave = |pair: [Value; 2], start: i64| {
            let source =
                |lane: i64| lane / rows * rows + start + lane % rows / 2 + lane % 2 * self.lanes;
            b.pick_lanes(pair, (0..self.lanes).map(source))
        };
        (0..rows.ilog2()).fold((0..rows).map(gather).collect(), |old: Vec<_>, _| {
            let pairs = (0..half).map(|first| [old[first], old[first + half]]);
            pairs.flat_map(|pair| [0, rows / 2].map(|start| interleave(pair, start))).collect()
        })
    }
}

impl Nest<'_> {
    /// One block, whose numbers the point has in place of two indices.
    pub fn transpose(&self, b: Builder, point: &[Value], tile: &Transposition) {
        let (axes, steps) = ([tile.across, self.last()], [tile.rows, tile.lanes]);
        let at = |row: Value, column: Value| {
            let mut point = self.along(point, column);
            point[tile.across] = row;
            point
        };
        // Where the block starts, where its whole tiles end, and where it ends.
        let [rows, columns] = [0, 1].map(|side| {
            let (length, step) = (b.index(tile.block()[side]), b.index(steps[side]));
            let start = b.mul(point[axes[side]], length);
            let end = b.min(b.add(start, length), self.sizes[axes[side]]);
            [start, b.sub(end, b.rem(end, step)), end]
        });
        b.step_loop([columns[0], columns[1], b.index(tile.lanes)], |b, column| {
            b.step_loop([rows[0], rows[1], b.index(tile.rows)], |b, row| {
                let turn = |&input: &usize| {
                    let input = &self.generic.inputs[input];
                    let load = |lane| {
                        self.load_run(b, input, &at(row, b.add(column, b.index(lane))), tile.rows)
                    };
                    (input.element, tile.turn(b, load))
                };
                let turned: Vec<_> = tile.turned.iter().map(turn).collect();
                for number in 0..tile.rows {
                    let given: Vec<_> = turned
                        .iter()
                        .map(|(element, rows)| (*element, rows[number as usize]))
                        .collect();
                    self.store_lanes(
                        b,
                        &at(b.add(row, b.index(number)), column),
                        tile.lanes,
                        None,
                        &given,
                    );
                }
            });
        });
        let is_even = |side: usize| {
            self.axes[axes[side]].known.is_some_and(|length| length % steps[side] == 0)
        };
        if is_even(0) && is_even(1) {
            return;
        }
        let first = b.select(b.compare(columns[1], Predicate::Eq, columns[2]), rows[1], rows[0]);
        b.range_loop(first, rows[2], |b, row| {
            let start = b.select(b.compare(row, Predicate::Slt, rows[1]), columns[1], columns[0]);
            b.range_loop(start, columns[2], |b, column| {
                self.store_lanes(b, &at(row, column), 1, None, &[]);
            });
        });
    }
}
