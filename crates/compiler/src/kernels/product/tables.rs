//! Tables of offsets, which stand for an operand's layout.

use mlir_memref_ir::{Builder, Value};

use super::parameters::Extend;
use super::{Gemm, scratch};

/// For one group of loops, the offset of each of its points in each of some operands.
pub(super) struct Tables {
    pub(super) memory: Value,
    pub(super) count: Value,
    pub(super) offsets: Vec<Value>,
}

impl Tables {
    /// `strides` has, for each operand, its stride along each of the loops that have these `sizes`.
    pub fn build(b: Builder, gemm: &Gemm, sizes: &[Value], strides: &[Vec<Value>]) -> Self {
        // With an axis for each loop, the allocation's check finds a product that overflows.
        let lengths: Vec<_> = sizes.iter().map(|&size| b.max(size, b.index(1))).collect();
        let ty = format!("memref<{}x{}i64>", strides.len(), "?x".repeat(sizes.len()));
        let (memory, room) = (scratch(b, &ty, &lengths), b.product(lengths));
        let table = |(operand, strides): (usize, &Vec<Value>)| {
            let table = words(b, b.pointer_to(memory), b.mul(room, b.index(operand as i64)));
            b.write(b.llvm_integer(0, 64), table);
            sizes.iter().zip(strides).rev().fold(b.index(1), |count, (&size, &stride)| {
                gemm.call(b, Extend { table, count, size, stride });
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

pub(super) fn words(b: Builder, table: Value, index: Value) -> Value {
    b.offset(table, index, b.context.integer(64))
}

pub(super) fn look_up(b: Builder, table: Value, index: Value) -> Value {
    b.read(words(b, table, index), b.context.integer(64))
}

impl Gemm {
    pub(super) fn extend(&self, b: Builder, Extend { table, count, size, stride }: Extend) {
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
}
