//! Generates the blocked matrix product `C += A B`, once for each mix of element types.
//!
//! A block of B is packed into panels, a few vectors wide, that stay in the L2 cache. A is read
//! where it lies, one broadcast element at a time. A tile of C stays in registers for the depth of
//! the block. Each element is summed in the order that the operation's own loops would use.

use super::math::allow;
use super::outline::{OUT_OF_LINE, PARALLEL};
use crate::jit::Compiler;
use crate::jit::backend::Target;
use crate::jit::ir::{Builder, Op, Predicate, Ty, Value};
use crate::jit::lower::OVERWRITTEN;

/// Six rows leave registers for B's vectors, and for the rows' addresses.
const TILE_ROWS: usize = 6;
/// Half of a small L2 cache.
const BLOCK_BYTES: i64 = 256 << 10;
/// The deepest block, in bytes of one row of A. A tile's rows then share the L1 cache with a panel.
const DEPTH_BYTES: i64 = 3 << 10;
/// A vector multiply-add costs about as much as one of the scalar operations that work is counted in.
const LANES_PER_OPERATION: i64 = 4;

/// The element types. A and B each come with the cast that widens them to C's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Types {
    pub a: (Ty, Option<String>),
    pub b: (Ty, Option<String>),
    pub c: Ty,
}

/// For one group of loops, the offset of each of its points in each of some operands.
pub(super) struct Tables {
    memory: Value,
    count: Value,
    offsets: Vec<Value>,
}

impl Tables {
    /// `strides` has, for each operand, its stride along each of the loops that have these `sizes`.
    pub fn build(b: Builder, gemm: &Gemm, sizes: &[Value], strides: &[Vec<Value>]) -> Self {
        let room = b.product(sizes.iter().map(|&size| b.max(size, b.index(1))));
        let memory = scratch(b, &format!("memref<{}x?xi64>", strides.len()), room);
        let table = |(operand, strides): (usize, &Vec<Value>)| {
            let table = words(b, b.pointer_to(memory), b.mul(room, b.index(operand as i64)));
            b.write(b.llvm_integer(0, 64), table);
            sizes.iter().zip(strides).rev().fold(b.index(1), |count, (&size, &stride)| {
                b.call(&gemm.name("extend"), &[table, count, size, stride]);
                b.mul(count, size)
            });
            table
        };
        Self {
            memory,
            count: b.product(sizes.iter().copied()),
            offsets: strides.iter().enumerate().map(table).collect(),
        }
    }
}

pub(super) struct Product {
    /// A, B and C.
    pub pointers: [Value; 3],
    /// Offsets in A, B and C.
    pub batches: Tables,
    /// Offsets in A and C.
    pub rows: Tables,
    /// Offsets in B and C.
    pub columns: Tables,
    /// Offsets in A and B.
    pub depth: Tables,
    /// All of B, already packed.
    pub packed: Option<Value>,
    /// What to take every element of C for, in place of reading it.
    pub initial: Option<Value>,
}

#[derive(Clone)]
pub(super) struct Gemm {
    number: usize,
    types: Types,
    /// The columns of a tile, and of a panel.
    width: i64,
    threads: i64,
    is_exact: bool,
}

fn scratch(b: Builder, ty: &str, length: Value) -> Value {
    b.located(b.location.marked(OVERWRITTEN)).allocate("memref.alloc", b.context.ty(ty), &[length])
}

fn words(b: Builder, table: Value, index: Value) -> Value {
    b.offset(table, index, b.context.integer(64))
}

fn look_up(b: Builder, table: Value, index: Value) -> Value {
    b.read(words(b, table, index), b.context.integer(64))
}

fn array<const N: usize>(values: &[Value]) -> [Value; N] {
    std::array::from_fn(|index| values[index])
}

impl Gemm {
    pub fn generate(
        module: Op,
        number: usize,
        types: Types,
        target: &Target,
        options: &Compiler,
    ) -> Self {
        let vectors = if target.vector_registers() >= 32 { 4 } else { 2 };
        let width = vectors * target.vector_bytes() / types.c.size().unwrap_or(8);
        let gemm = Self {
            number,
            types,
            width,
            threads: options.threads as i64,
            is_exact: options.exact_arithmetic,
        };

        let top = Builder::at_end(module.body());
        let (pointer, index, flag) =
            (top.context.pointer(), top.context.index(), top.context.integer(1));
        let define = |name: &str, groups: &[&[Ty]], body: fn(&Self, Builder, &[Value])| {
            let function = top.function(&gemm.name(name), &groups.concat(), |b, arguments| {
                body(&gemm, b, arguments)
            });
            function.set_attr(OUT_OF_LINE, top.context.unit());
            // What should be vectors already is, and only the loop that holds a tile gains by unrolling.
            for repeat in function.find(&["scf.for"]) {
                let unroll =
                    if repeat.results().is_empty() { "disable = true" } else { "count = 2 : i32" };
                repeat.hint(&format!("vectorize = <disable = true>, unroll = <{unroll}>"));
            }
        };
        define("extend", &[&[pointer], &[index; 3]], Self::extend);
        define("pack", &[&[pointer; 4], &[index; 3]], Self::pack);
        define("block", &[&[pointer; 7], &[index; 4], &[flag, gemm.types.c]], Self::block);
        define(
            "tasks",
            &[&[index; 3], &[pointer; 13], &[index; 6], &[flag, flag, gemm.types.c]],
            Self::tasks,
        );
        gemm
    }

    fn name(&self, part: &str) -> String {
        format!("mlir_memref.gemm.{}.{part}", self.number)
    }

    fn vector(&self) -> Ty {
        self.types.c.vector_of(self.width)
    }

    fn element_size(&self) -> i64 {
        self.types.c.size().unwrap_or(8)
    }

    pub fn packed_length(&self, columns: i64, depth: i64) -> i64 {
        (columns + self.width - 1) / self.width * self.width * depth
    }

    pub fn pack_whole(
        &self,
        b: Builder,
        target: Value,
        source: Value,
        columns: Tables,
        depth: Tables,
    ) {
        let panel = b.mul(depth.count, b.index(self.width));
        b.call(
            &self.name("pack"),
            &[
                target,
                source,
                columns.offsets[0],
                depth.offsets[0],
                columns.count,
                depth.count,
                panel,
            ],
        );
        [columns, depth].iter().for_each(|tables| b.deallocate(tables.memory));
    }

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
        // Each range of rows packs B anew, unless it is packed already.
        let wanted =
            if self.threads == 1 { 1 } else { self.threads * if packed.is_some() { 8 } else { 3 } };
        let block_rows = even_share(
            rows.count,
            b.div_ceil(b.index(wanted), b.max(blocks, one)),
            b.index(TILE_ROWS as i64),
        );
        let count = b.mul(blocks, b.div_ceil(rows.count, block_rows));

        let work = b.div(
            b.product([batches.count, rows.count, columns.count, depth.count]),
            b.index(LANES_PER_OPERATION),
        );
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

    /// Adds an outer loop to a table of `count` offsets.
    fn extend(&self, b: Builder, arguments: &[Value]) {
        let [table, count, size, stride] = array(arguments);
        b.range_loop(b.index(1), size, |b, outer| {
            let shift = b.cast("arith.index_cast", b.mul(outer, stride), b.context.integer(64));
            b.count_loop(count, |b, inner| {
                b.write(
                    b.add(look_up(b, table, inner), shift),
                    words(b, table, b.add(b.mul(outer, count), inner)),
                )
            });
        });
    }

    fn tasks(&self, b: Builder, arguments: &[Value]) {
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

    /// Whether a whole panel's columns are left, and lie side by side.
    fn is_contiguous(&self, b: Builder, offsets: Value, left: Value) -> Value {
        let lanes = b.context.integer(64).vector_of(self.width);
        let compare = |b: Builder| {
            let steps = b.cast(
                "arith.index_cast",
                b.op("vector.step", &[]).value(b.context.index().vector_of(self.width)),
                lanes,
            );
            vec![b.all(b.compare(
                b.read(offsets, lanes),
                Predicate::Eq,
                b.add(b.broadcast(b.read(offsets, lanes.element()), lanes), steps),
            ))]
        };
        b.choose(
            b.compare(b.index(self.width), Predicate::Sle, left),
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
        (element, cast): &(Ty, Option<String>),
        ty: Ty,
    ) -> Value {
        let value = b.read(b.offset(start, offset, *element), ty.with_element(*element));
        cast.as_ref().map_or(value, |cast| b.cast(cast, value, ty))
    }

    /// Copies B into panels, each of which holds one row of a tile's width after another.
    fn pack(&self, b: Builder, arguments: &[Value]) {
        let [panels, source, column_offsets, depth_offsets, columns, depth, panel_length] =
            array(arguments);
        let (types, width) = (&self.types, b.index(self.width));
        b.count_loop(b.div_ceil(columns, width), |b, number| {
            let (offsets, left) = (
                words(b, column_offsets, b.mul(number, width)),
                b.sub(columns, b.mul(number, width)),
            );
            let panel = b.offset(panels, b.mul(number, panel_length), types.c);
            let copy_rows = |b: Builder, column: Value, ty: Ty| {
                let (from, to) = (
                    b.offset(
                        source,
                        look_up(b, offsets, b.min(column, b.sub(left, b.index(1)))),
                        types.b.0,
                    ),
                    b.offset(panel, column, types.c),
                );
                b.count_loop(depth, |b, level| {
                    b.write(
                        self.read_widened(b, from, look_up(b, depth_offsets, level), &types.b, ty),
                        b.offset(to, b.mul(level, width), types.c),
                    );
                });
            };
            // Lanes past the last column repeat it. They are computed, but never stored.
            let by_column = |b: Builder| {
                b.count_loop(width, |b, column| copy_rows(b, column, types.c));
            };
            b.if_else(
                self.is_contiguous(b, offsets, left),
                |b| copy_rows(b, b.index(0), self.vector()),
                by_column,
            );
        });
    }

    /// Multiplies some rows of A by a packed block of B.
    fn block(&self, b: Builder, arguments: &[Value]) {
        let [
            a,
            panels,
            c,
            row_a,
            depth_a,
            row_c,
            column_c,
            rows,
            columns,
            depth,
            panel_length,
            starts_afresh,
            initial,
        ] = array(arguments);
        let (element, width) = (self.types.c, b.index(self.width));
        let spare = b.pointer_to(b.allocate(
            "memref.alloca",
            b.context.ty(&format!("memref<{TILE_ROWS}x{}x{element}>", self.width)),
            &[],
        ));
        let spare_rows: [Value; TILE_ROWS] =
            std::array::from_fn(|row| b.offset(spare, b.index(row as i64 * self.width), element));
        spare_rows.iter().for_each(|&row| b.write(b.broadcast(initial, self.vector()), row));
        b.step_loop([b.index(0), rows, b.index(TILE_ROWS as i64)], |b, first| {
            // Rows past the last one repeat it, and store the same values again.
            let numbers: [Value; TILE_ROWS] = std::array::from_fn(|row| {
                b.min(b.add(first, b.index(row as i64)), b.sub(rows, b.index(1)))
            });
            let a_rows = numbers.map(|row| b.offset(a, look_up(b, row_a, row), self.types.a.0));
            let c_rows = numbers.map(|row| b.offset(c, look_up(b, row_c, row), element));
            b.count_loop(b.div_ceil(columns, width), |b, number| {
                let (offsets, left) = (
                    words(b, column_c, b.mul(number, width)),
                    b.sub(columns, b.mul(number, width)),
                );
                // A tile that is not whole vectors in C goes through `spare`.
                let is_direct = self.is_contiguous(b, offsets, left);
                let exchange = |b: Builder, copy: fn(Builder, Value, Value, Ty)| {
                    b.count_loop(b.min(left, width), |b, column| {
                        let offset = look_up(b, offsets, column);
                        c_rows.iter().zip(spare_rows).for_each(|(&row, spare)| {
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
                let places: [Value; TILE_ROWS] = std::array::from_fn(|row| {
                    b.select(
                        is_direct,
                        b.offset(c_rows[row], first_column, element),
                        spare_rows[row],
                    )
                });
                let load = |b: Builder| {
                    b.if_else(
                        is_direct,
                        |_| {},
                        |b| exchange(b, |b, place, spare, ty| b.write(b.read(place, ty), spare)),
                    );
                    places.map(|place| b.read(place, self.vector())).to_vec()
                };
                let tile = b
                    .choose(
                        starts_afresh,
                        &[self.vector(); TILE_ROWS],
                        |b| vec![b.broadcast(initial, self.vector()); TILE_ROWS],
                        load,
                    )
                    .results();
                let tile = self.accumulate(
                    b,
                    &tile,
                    &a_rows,
                    depth_a,
                    b.offset(panels, b.mul(number, panel_length), element),
                    depth,
                );
                tile.into_iter().zip(places).for_each(|(sums, place)| b.write(sums, place));
                b.if_else(
                    is_direct,
                    |_| {},
                    |b| exchange(b, |b, place, spare, ty| b.write(b.read(spare, ty), place)),
                );
            });
        });
    }

    /// The innermost loop: one outer product for each level of depth.
    fn accumulate(
        &self,
        b: Builder,
        tile: &[Value],
        a_rows: &[Value],
        depth_a: Value,
        panel: Value,
        depth: Value,
    ) -> Vec<Value> {
        let (element, is_float) = (self.types.c, self.types.c.float_bits().is_some());
        let step = |b: Builder, level: Value, tile: &[Value]| {
            let operate = |float: &str, integer: &str, operands: &[Value]| {
                let op = b
                    .op(if is_float { float } else { integer }, operands)
                    .results(&[self.vector()])
                    .build();
                if is_float && !self.is_exact {
                    allow(op, "contract");
                }
                op.result()
            };
            let (offset, row_of_b) = (
                look_up(b, depth_a, level),
                b.read(b.offset(panel, b.mul(level, b.index(self.width)), element), self.vector()),
            );
            let update = |(&sums, &row): (&Value, &Value)| {
                let factor = b.broadcast(
                    self.read_widened(b, row, offset, &self.types.a, element),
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
        b.fold_loop([b.index(0), depth, b.index(1)], tile, step).results()
    }
}
