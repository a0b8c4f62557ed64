//! Inserts the checks that turn a bad request into an error. docs/safety.md lists them.
//!
//! Upstream's `generate-runtime-verification` misses many of these, doubles the code, and cannot
//! report the numbers involved. A check here is a call to [`CHECK`], which every pass leaves in
//! place until `entry` turns it into a branch.
#![forbid(unsafe_code)]

mod access;
mod allocation;
mod arithmetic;
mod checker;
mod shapes;
mod structured;

use checker::Checker;
pub(super) use checker::{CHECK, MESSAGE, declare, require};

use super::ir::Op;
use super::structured::touches_sparse;

/// The sparsifier rebuilds the body of a sparse operation and would drop its checks, so accesses
/// there are marked, and checked afterwards.
const DEFERRED: &str = "mlir_memref.unchecked";

/// Checks sizes and indices. It runs before anything can fold on the assumption that they hold.
pub(super) fn sizes_and_indices(module: Op) {
    each_op(module, |checker, op| {
        if op.ancestors().skip(1).any(|outer| outer.dialect() == "linalg" && touches_sparse(outer))
        {
            return op.set_location(op.location().marked(DEFERRED));
        }
        structured::check(checker, op);
        shapes::check(checker, op);
        access::check(checker, op);
        arithmetic::check_step(checker, op);
    });
}

/// Checks divisions, and the accesses that were deferred. It runs on buffers where it can, so that
/// the bodies of tensor operations stay free for schedules to vectorise.
pub(super) fn scalar_operations(module: Op) {
    each_op(module, |checker, op| {
        arithmetic::check_division(checker, op);
        if op.is("memref.load") && op.location().has_mark(DEFERRED) {
            access::check(checker, op);
        }
    });
}

/// Checks that the size of each allocation can be computed.
pub(super) fn allocations(module: Op) {
    each_op(module, allocation::check);
}

fn each_op(module: Op, mut check: impl FnMut(&mut Checker, Op)) {
    let mut checker = Checker::default();
    module.descendants().into_iter().for_each(|op| check(&mut checker, op));
    declare(module);
}
