//! Makes the checks on a nest's affine indices once, before it.
//!
//! If they hold for the whole range of its counters, a nest without them runs. If not, the nest runs as
//! it was written, so that a failure has the same index and leaves the same writes behind.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Builder, Op, hints};

use super::ranges::Ranges;
use super::repeats::erase_with_operands;
use crate::analysis::effects::{Effect, effect_of};
use crate::marks::{CHECK, PARALLEL, SPARSE_LOOP};

/// A larger nest is not copied, though the loops inside it may be.
const MOST_OPERATIONS: usize = 1000;
/// Nor is any with more loops or branches inside one another.
const DEEPEST: usize = 12;

pub(crate) fn hoist(module: Op) {
    let checks = module.find(&["func.call"]).into_iter().filter(|call| call.callee() == CHECK);
    let mut with_checks = HashSet::new();
    for check in checks {
        check.ancestors().take_while(|&outer| with_checks.insert(outer)).for_each(drop);
    }
    let mut unfit = HashSet::new();
    for op in module.descendants() {
        let first = if is_costly(op) { Some(op) } else { op.ancestors().nth(DEEPEST) };
        let outer = first.into_iter().flat_map(Op::ancestors);
        outer.take_while(|&outer| unfit.insert(outer)).for_each(drop);
    }
    // Outer loops come first. Their copies are not met, and what they leave is for the inner ones.
    for nest in module.descendants() {
        if is_loop(nest)
            && with_checks.contains(&nest)
            && !unfit.contains(&nest)
            && nest.descendants().len() <= MOST_OPERATIONS
        {
            hoist_from(nest);
        }
    }
}

fn is_loop(op: Op) -> bool {
    matches!(op.name(), "scf.for" | "scf.parallel")
}

/// Beside these, a check costs nothing and a copy much. Sparse kernels have their indices from memory.
fn is_costly(op: Op) -> bool {
    op.dialect() == "linalg"
        || op.has(SPARSE_LOOP)
        || op.has(PARALLEL)
        || matches!(effect_of(op), Effect::Allocate | Effect::Free)
}

fn hoist_from(nest: Op) {
    let (b, mut ranges) = (Builder::before(nest), Ranges::before(nest));
    let start = b.boolean(true);
    // A branch may be what keeps an index in bounds.
    let always_runs =
        |check: &Op| check.ancestors().skip(1).take_while(|&op| op != nest).all(is_loop);
    let (mut holds, mut hoisted) = (start, Vec::new());
    for check in nest
        .find(&["func.call"])
        .into_iter()
        .filter(|call| call.callee() == CHECK)
        .filter(always_runs)
    {
        match ranges.always(check.operand(0)) {
            Some(condition) if condition.integer() == Some(-1) => erase_with_operands(check),
            Some(condition) if condition.integer().is_none() => {
                holds = b.and(holds, condition);
                hoisted.push(check);
            }
            _ => {}
        }
    }
    if hoisted.is_empty() {
        return;
    }
    let types: Vec<_> = nest.results().iter().map(|result| result.ty()).collect();
    let as_written = |b: Builder| {
        let copy = b.copy(nest, &mut HashMap::new());
        for repeat in copy.find(&["scf.for"]).into_iter().chain(copy.is("scf.for").then_some(copy))
        {
            repeat.hint(hints::UNTOUCHED);
        }
        copy.results()
    };
    let choice = b.choose(holds, &types, |_| Vec::new(), as_written);
    nest.results().into_iter().zip(choice.results()).for_each(|(old, new)| old.replace_uses(new));
    Builder::at_start(choice.body()).move_here(nest);
    choice.body().terminator().set_operands(&nest.results());
    hoisted.into_iter().for_each(erase_with_operands);
}
