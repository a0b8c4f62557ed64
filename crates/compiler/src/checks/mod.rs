//! Inserts the checks that turn a bad request into an error. docs/safety.md lists them.
//!
//! Upstream's `generate-runtime-verification` misses many of these, doubles the code, and cannot
//! report the numbers involved. A check here is a call to [`CHECK`], which every pass leaves in
//! place until `entry` turns it into a branch.

mod access;
mod allocation;
mod arithmetic;
mod casts;
mod checker;
mod hoisting;
mod origins;
mod ranges;
mod repeats;
mod reshapes;
mod shapes;
mod size;
mod sparse;
mod structured;
mod tosa;

pub(crate) use checker::{declare, require};
pub(crate) use hoisting::hoist;
pub(crate) use origins::note_origins;
pub(crate) use repeats::drop_repeats;
pub(crate) use size::Size;

use mlir_memref_ir::{Builder, Op};

use crate::analysis::structured::{is_fresh, touches_sparse};
use crate::marks::DEFERRED;
use checker::Checker;

/// Checks sizes ahead of TOSA's lowering, which also folds the operations of other dialects.
pub(crate) fn sizes(module: Op) {
    each_op(module, |checker, op| {
        if !is_in_sparse_body(op) {
            check_sizes(checker, op);
        }
    });
}

/// Checks sizes and indices. It runs before anything can fold on the assumption that they hold.
pub(crate) fn sizes_and_indices(module: Op) {
    each_op(module, |checker, op| {
        if is_in_sparse_body(op) {
            return op.set_location(op.location().marked(DEFERRED));
        }
        check_sizes(checker, op);
        sparse::check(checker, op);
        tosa::check_indices(checker, op);
        access::check(checker, op);
        arithmetic::check_step(checker, op);
    });
}

fn check_sizes(checker: &mut Checker, op: Op) {
    for check in [tosa::check, structured::check, shapes::check, reshapes::check, casts::check] {
        check(checker, op);
    }
}

fn is_in_sparse_body(op: Op) -> bool {
    op.ancestors().skip(1).any(|outer| outer.dialect() == "linalg" && touches_sparse(outer))
}

/// Checks divisions, and the accesses that were deferred. It runs on buffers where it can, so that
/// the bodies of tensor operations stay free for schedules to vectorise.
pub(crate) fn scalar_operations(module: Op) {
    each_op(module, |checker, op| {
        arithmetic::check_division(checker, op);
        arithmetic::check_power(checker, op);
        if op.is("memref.load") && op.location().has_mark(DEFERRED) {
            access::check(checker, op);
        }
    });
}

/// Checks that the size of each allocation can be computed.
pub(crate) fn allocations(module: Op) {
    each_op(module, allocation::check);
}

/// Checks each new sparse tensor, by when the sparsifier has made those that it needs itself.
pub(crate) fn sparse_allocations(module: Op) {
    each_op(module, |checker, op| {
        if op.results().first().is_some_and(|&result| is_fresh(result)) {
            sparse::new_tensor(checker, op);
        }
    });
}

/// Every operation but those of a device, on which no check could fail the call.
fn on_host(module: Op) -> Vec<Op> {
    let mut ops = module.descendants();
    if ops.iter().any(|op| op.dialect() == "gpu") {
        ops.retain(|op| op.ancestors().all(|outer| outer.dialect() != "gpu"));
    }
    ops
}

fn each_op(module: Op, mut check: impl FnMut(&mut Checker, Op)) {
    let mut checker = Checker::default();
    on_host(module).into_iter().for_each(|op| check(&mut checker, op));
    declare(module);
}

/// Upstream lowers `cf.assert` to `abort`, and takes cubic time to name the messages.
pub(crate) fn assertions(module: Op) {
    for assertion in on_host(module).into_iter().filter(|op| op.is("cf.assert")) {
        require(Builder::before(assertion), assertion.operand(0), &assertion.text("msg"), &[]);
        assertion.erase();
    }
    declare(module);
}
