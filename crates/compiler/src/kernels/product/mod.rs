//! Generates the blocked matrix product `C += A B`, once for each mix of element types.
//!
//! A block of B is packed into panels, a few vectors wide, that stay in the L2 cache. A is read
//! where it lies, one broadcast element at a time. A tile of C stays in registers for the depth of
//! the block. Each element is summed in the order that the operation's own loops would use.

mod tables;
mod tasks;
mod tiles;

pub(super) use tables::Tables;

use mlir_memref_format::target::Target;
use mlir_memref_ir::{Builder, Op, Ty, Value};

use crate::marks::{OUT_OF_LINE, OVERWRITTEN};
use crate::request::Options;

/// Six rows leave registers for B's vectors, and for the rows' addresses.
const TILE_ROWS: usize = 6;
/// The element types. A and B each come with the cast that widens them to C's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Types {
    pub a: (Ty, Option<String>),
    pub b: (Ty, Option<String>),
    pub c: Ty,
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

fn array<const N: usize>(values: &[Value]) -> [Value; N] {
    std::array::from_fn(|index| values[index])
}

impl Gemm {
    pub fn generate(
        module: Op,
        number: usize,
        types: Types,
        target: &Target,
        options: &Options,
    ) -> Self {
        let width = target.vector_unit().tile_vectors * target.vector_unit().bytes
            / types.c.size().unwrap_or(8);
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
}
