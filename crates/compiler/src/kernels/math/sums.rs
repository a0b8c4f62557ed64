//! Lets LLVM reorder the sums of reductions, and fuse them with the products that they add.

use mlir_memref_ir::{Op, Value};

use crate::analysis::structured::{Generic, touches_sparse};
use crate::marks::{APPROXIMATED, SPARSE_SUM};

pub(super) fn fuse_sparse_sums(module: Op) {
    for step in module.find(&["arith.addf", "arith.subf"]).into_iter().filter(is_sparse_sum) {
        if let Some(sum) = step.operands().into_iter().find(|&sum| is_running(sum, step)) {
            fuse(sum, step);
        }
    }
}

/// If `accumulator` is the running value of a linalg reduction, lets LLVM split the sum or product
/// that takes it to `next` over vector lanes, and fuse the sum with the product that it adds.
pub(crate) fn reassociate(accumulator: Value, next: Value) {
    let step = next.definition().filter(|op| op.operands().contains(&accumulator));
    let Some(step) = step.filter(|_| is_reduction(accumulator.block().parent())) else { return };
    if matches!(step.name(), "arith.addf" | "arith.mulf") {
        step.allow("reassoc");
    }
    fuse(accumulator, step);
}

pub(crate) fn mark_sparse_sums(module: Op) {
    let generics = module.find(&["linalg.generic"]).into_iter();
    for generic in generics.filter(|&op| touches_sparse(op) && is_reduction(op)) {
        // The sparsifier copies the bodies of `sparse_tensor.reduce` and its like, with their locations.
        for op in generic.find(&["arith.addf", "arith.subf"]).into_iter().chain([generic]) {
            op.set_location(op.location().marked(SPARSE_SUM));
        }
    }
}

fn is_reduction(op: Op) -> bool {
    Generic::of(op).is_some_and(|generic| generic.reductions.contains(&true))
}

fn is_sparse_sum(op: &Op) -> bool {
    op.location().has_mark(SPARSE_SUM)
}

/// Whether the sparsifier's loops carry `sum`, or keep it in the place where `step` is stored.
fn is_running(sum: Value, step: Op) -> bool {
    let Some(load) = sum.definition() else {
        let owner = sum.block().parent();
        return owner.dialect() == "scf" && is_sparse_sum(&owner);
    };
    let stores_back = |(user, _): &(Op, usize)| {
        user.is("memref.store") && user.operands()[1..] == load.operands()
    };
    load.is("memref.load") && step.result().uses().iter().any(stores_back)
}

/// LLVM fuses a multiply with an add only if both allow it, so flags in pairs reach no further.
fn fuse(sum: Value, step: Op) {
    let term = match (step.name(), &step.operands()[..]) {
        ("arith.addf" | "arith.subf", &[first, term]) if first == sum => term,
        ("arith.addf", &[term, _]) => term,
        _ => return,
    };
    // Any other use would see the product rounded, and the sum would not.
    let is_free = |product: &Op| term.uses().len() == 1 && !product.has(APPROXIMATED);
    if let Some(product) = term.defined_by("arith.mulf").filter(is_free) {
        product.allow("contract");
        step.allow("contract");
    }
}
