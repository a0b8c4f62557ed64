//! Tables of offsets, which stand for an operand's layout.

use mlir_memref_ir::{Builder, Predicate, Value};

use super::parameters::Extend;
use super::{Gemm, scratch};

/// One loop of a product.
#[derive(Clone)]
pub(super) struct Loop {
    pub size: Value,
    /// The size with padding, whose points repeat the last one.
    pub padded: Value,
    /// Each operand's stride.
    pub strides: Vec<Value>,
}

/// For one group of loops, the offset of each of its points in each of some operands.
pub(super) struct Tables {
    pub memory: Value,
    pub count: Value,
    offsets: Vec<(usize, Value)>,
}

impl Loop {
    pub fn new(size: Value, strides: Vec<Value>) -> Self {
        Self { size, padded: size, strides }
    }
}

impl Tables {
    pub fn build(b: Builder, gemm: &Gemm, loops: &[Loop], operands: &[usize]) -> Self {
        // With an axis for each loop, the allocation's check finds a product that overflows.
        let lengths: Vec<_> = loops.iter().map(|own| b.max(own.padded, b.index(1))).collect();
        let ty = format!("memref<{}x{}i64>", operands.len(), "?x".repeat(loops.len()));
        let (memory, room) = (scratch(b, &ty, &lengths), b.product(lengths));
        let table = |(position, &operand): (i64, &usize)| {
            let table = words(b, b.pointer_to(memory), b.mul(room, b.index(position)));
            b.write(b.llvm_integer(0, 64), table);
            loops.iter().rev().fold(b.index(1), |count, own| {
                let (last, stride) = (b.sub(own.size, b.index(1)), own.strides[operand]);
                gemm.call(
                    b,
                    "extend",
                    Extend { table, count, size: own.padded, last, stride },
                    extend,
                );
                b.mul(count, own.padded)
            });
            (operand, table)
        };
        Self {
            memory,
            count: b.product(loops.iter().map(|own| own.padded)),
            offsets: (0..).zip(operands).map(table).collect(),
        }
    }

    pub fn find(&self, operand: usize) -> Option<Value> {
        self.offsets.iter().find(|(own, _)| *own == operand).map(|&(_, table)| table)
    }

    pub fn of(&self, operand: usize) -> Value {
        self.find(operand).expect("the table was asked for")
    }
}

pub(super) fn words(b: Builder, table: Value, index: Value) -> Value {
    b.offset(table, index, b.context.integer(64))
}

pub(super) fn look_up(b: Builder, table: Value, index: Value) -> Value {
    b.read(words(b, table, index), b.context.integer(64))
}

/// A vector that counts up from the first of `offsets`.
pub(super) fn consecutive(b: Builder, offsets: Value, count: i64) -> Value {
    let lanes = b.context.integer(64).vector_of(count);
    let first = b.broadcast(b.read(offsets, lanes.element()), lanes);
    b.add(first, b.cast("arith.index_cast", b.lane_numbers(count), lanes))
}

/// Whether at least `count` offsets are left, and the first `count` are consecutive.
pub(super) fn is_contiguous(b: Builder, offsets: Value, count: i64, left: Value) -> Value {
    let compare = |b: Builder| {
        let wanted = consecutive(b, offsets, count);
        vec![b.all(b.compare(b.read(offsets, wanted.ty()), Predicate::Eq, wanted))]
    };
    let are_left = b.compare(b.index(count), Predicate::Sle, left);
    b.choose(are_left, &[b.context.integer(1)], compare, |b| vec![b.boolean(false)]).result()
}

fn extend(b: Builder, Extend { table, count, size, last, stride }: Extend) {
    b.range_loop(b.index(1), size, |b, outer| {
        let shift = b.mul(b.min(outer, last), stride);
        let shift = b.cast("arith.index_cast", shift, b.context.integer(64));
        b.count_loop(count, |b, inner| {
            b.write(
                b.add(look_up(b, table, inner), shift),
                words(b, table, b.add(b.mul(outer, count), inner)),
            )
        });
    });
}
