//! The kernel for contractions and convolutions: a blocked matrix product `C += A B`, generated once
//! for each mix of element types.
//!
//! Every operand is linear in every loop, so an element's address is a sum of one offset from each
//! group of loops. Tables of those offsets describe any layout, transposition, stride or window.
//!
//! A block of B is packed into panels, a few vectors wide, that stay in the L2 cache. A is read
//! where it lies, one broadcast element at a time. A tile of C stays in registers for the depth of
//! the block. Where the target has a dot product of narrow integers, each lane takes a *group* of
//! neighbours along the depth at once.

mod finish;
mod packing;
mod panels;
mod parameters;
mod plan;
mod runs;
mod site;
mod staging;
mod tables;
mod tasks;
mod tiles;
mod weights;

pub(crate) use packing::Packing;
pub(super) use plan::{LEAST_COLUMNS, plan, repays_packing};
pub(super) use site::Products;

use std::cell::RefCell;
use std::collections::HashSet;

use mlir_memref_format::target::{DotProduct, Target};
use mlir_memref_ir::{Builder, Op, Ty, Value};

use crate::analysis::plan::Tile;
use crate::marks::{OUT_OF_LINE, OVERWRITTEN};
use crate::request::Options;
use parameters::{Kind, Parameters};

/// What all of a module's products share.
struct Shared<'a> {
    module: Op,
    target: &'a Target,
    options: &'a Options,
    /// The routines that have been generated.
    defined: RefCell<HashSet<String>>,
}

/// What one product's code is for.
#[derive(Clone, Copy)]
struct Gemm<'a> {
    shared: &'a Shared<'a>,
    /// B's elements, with the cast that makes factors of them.
    source: (Ty, Option<&'static str>),
    /// The elements of A and of the panels.
    factor: Ty,
    sum: Ty,
    tile: Tile,
    /// The columns of a panel. They are the tile's, except at the narrow end of a block.
    panel_width: i64,
    /// Whether the columns past the last whole panel get tiles of one register.
    has_narrow_end: bool,
    dot: Option<&'static DotProduct>,
    subtracts: bool,
    /// Whether B's neighbours in memory lie along the depth.
    is_transposed: bool,
    /// The rows of the product, if they are static.
    rows: Option<i64>,
    /// Whether all of B is in panels already.
    is_packed: bool,
}

fn scratch(b: Builder, ty: &str, sizes: &[Value]) -> Value {
    b.located(b.location.marked(OVERWRITTEN)).allocate("memref.alloc", b.context.ty(ty), sizes)
}

fn round_up(b: Builder, count: Value, unit: Value) -> Value {
    b.mul(b.div_ceil(count, unit), unit)
}

impl Gemm<'_> {
    /// A function that takes `P`, and then values of the types of `rest`.
    fn function<P: Parameters>(
        &self,
        name: &str,
        rest: &[Value],
        body: impl FnOnce(Builder, P, &[Value]),
    ) -> Op {
        let top = Builder::at_end(self.shared.module.body());
        let ty = |kind: &Kind| match kind {
            Kind::Pointer => top.context.pointer(),
            Kind::Index => top.context.index(),
            Kind::Flag => top.context.integer(1),
            Kind::Sum => self.sum,
        };
        let types: Vec<_> =
            P::KINDS.iter().map(ty).chain(rest.iter().map(|own| own.ty())).collect();
        let function = top.function(name, &types, |b, values| {
            let (fixed, rest) = values.split_at(P::KINDS.len());
            body(b, P::from_values(fixed), rest)
        });
        function.flag(OUT_OF_LINE);
        function
    }

    /// Calls a routine, which is generated at its first use. `name` says all that its code depends on.
    fn call<P: Parameters>(
        &self,
        b: Builder,
        name: &str,
        parameters: P,
        body: impl FnOnce(Builder, P),
    ) {
        let name = format!("mlir_memref.gemm.{name}");
        if self.shared.defined.borrow_mut().insert(name.clone()) {
            keep_loops(self.function(&name, &[], |b, parameters, _| body(b, parameters)));
        }
        b.call(&name, &parameters.into_values());
    }

    /// The columns of a tile.
    fn width(&self) -> i64 {
        self.tile.columns
    }

    fn height(&self) -> i64 {
        self.tile.rows as i64
    }

    /// The sums in a register.
    fn lanes(&self) -> i64 {
        self.shared.target.vector_unit().bytes / self.sum.size().unwrap_or(8)
    }

    fn group(&self) -> i64 {
        self.dot.map_or(1, |dot| dot.group)
    }

    fn factor_size(&self) -> i64 {
        self.factor.size().unwrap_or(8)
    }
}

/// What should be vectors already is, and only the loop that holds a tile gains by unrolling.
fn keep_loops(function: Op) {
    for repeat in function.find(&["scf.for"]) {
        let unroll = if repeat.results().is_empty() { "disable = true" } else { "count = 2 : i32" };
        repeat.hint(&format!("vectorize = <disable = true>, unroll = <{unroll}>"));
    }
}
