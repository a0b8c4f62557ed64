//! The kernel for contractions and convolutions: a blocked matrix product `C += A B`, generated once
//! for each mix of element types.
//!
//! Every operand is linear in every loop, so an element's address is a sum of one offset from each
//! group of loops. Tables of those offsets describe any layout, transposition, stride or window.
//!
//! A block of B is packed into panels, a few vectors wide, that stay in the L2 cache. A is read
//! where it lies, one broadcast element at a time. A tile of C stays in registers for the depth of
//! the block. Each element is summed in the order that the operation's own loops would use.

mod packing;
mod parameters;
mod plan;
mod site;
mod tables;
mod tasks;
mod tiles;

pub(crate) use packing::Packing;
pub(super) use plan::{plan, take_initial};
pub(super) use site::Products;

use mlir_memref_format::target::Caches;
use mlir_memref_ir::{Builder, Op, Ty, Value};

use crate::analysis::plan::Tile;
use crate::marks::{OUT_OF_LINE, OVERWRITTEN};
use parameters::{Kind, Parameters};
use tables::Tables;

/// What one generated product is for. A and B each come with the cast that widens them to C's type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    a: (Ty, Option<&'static str>),
    b: (Ty, Option<&'static str>),
    c: Ty,
    tile: Tile,
}

struct Product {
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

#[derive(Clone, Copy)]
struct Gemm {
    number: usize,
    variant: Variant,
    caches: Caches,
    threads: i64,
    is_exact: bool,
}

fn scratch(b: Builder, ty: &str, sizes: &[Value]) -> Value {
    b.located(b.location.marked(OVERWRITTEN)).allocate("memref.alloc", b.context.ty(ty), sizes)
}

impl Gemm {
    fn generate(&self, module: Op) {
        self.define(module, Self::extend);
        self.define(module, Self::pack);
        self.define(module, Self::block);
        self.define(module, Self::tasks);
    }

    fn define<P: Parameters>(&self, module: Op, body: fn(&Self, Builder, P)) {
        let top = Builder::at_end(module.body());
        let ty = |kind: &Kind| match kind {
            Kind::Pointer => top.context.pointer(),
            Kind::Index => top.context.index(),
            Kind::Flag => top.context.integer(1),
            Kind::Sum => self.variant.c,
        };
        let types: Vec<_> = P::KINDS.iter().map(ty).collect();
        let function = top
            .function(&self.name::<P>(), &types, |b, values| body(self, b, P::from_values(values)));
        function.flag(OUT_OF_LINE);
        // What should be vectors already is, and only the loop that holds a tile gains by unrolling.
        for repeat in function.find(&["scf.for"]) {
            let unroll =
                if repeat.results().is_empty() { "disable = true" } else { "count = 2 : i32" };
            repeat.hint(&format!("vectorize = <disable = true>, unroll = <{unroll}>"));
        }
    }

    fn call<P: Parameters>(&self, b: Builder, parameters: P) -> Op {
        b.call(&self.name::<P>(), &parameters.into_values())
    }

    fn name<P: Parameters>(&self) -> String {
        format!("mlir_memref.gemm.{}.{}", self.number, P::FUNCTION)
    }

    /// The columns of a tile, and of a panel.
    fn width(&self) -> i64 {
        self.variant.tile.columns
    }

    fn height(&self) -> i64 {
        self.variant.tile.rows as i64
    }

    fn vector(&self) -> Ty {
        self.variant.c.vector_of(self.width())
    }

    fn element_size(&self) -> i64 {
        self.variant.c.size().unwrap_or(8)
    }
}
