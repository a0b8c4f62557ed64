//! Keeps the stack from growing with each iteration of a loop.

use std::collections::HashSet;

use mlir_memref_ir::{Builder, Op};

use crate::analysis::aliases::Aliases;
use crate::analysis::effects::repeats;

/// A static `memref.alloca` is hoisted out of its loops. A loop with anything else that takes room
/// on the stack gives that back at the end of each iteration, unless it is carried on.
pub(crate) fn bound_stack(module: Op) {
    let takes_stack = |op: &Op| {
        op.is("memref.alloca")
            || (op.results().iter().any(|result| result.ty().is_unranked())
                && op.regions().is_empty())
    };
    let takers: Vec<_> = module.descendants().into_iter().filter(takes_stack).collect();
    if takers.is_empty() {
        return;
    }
    let aliases = Aliases::of(module);
    let (mut bodies, mut carrying, mut hoisted) = (Vec::new(), HashSet::new(), Vec::new());
    for op in takers {
        let is_structured = |outer: &Op| outer.dialect() == "scf" || repeats(*outer);
        let around: Vec<_> = op.ancestors().skip(1).take_while(is_structured).collect();
        let Some(&innermost) = around.iter().find(|&&outer| repeats(outer)) else { continue };
        let Some(body) =
            op.ancestors().find(|inner| inner.parent() == Some(innermost)).map(Op::block)
        else {
            continue;
        };
        let is_local = op.results().into_iter().all(|result| {
            let (fate, users) = aliases.follow(result);
            let stays =
                |user: &Op| user.ancestor_in(body).is_some_and(|outer| outer != body.terminator());
            // An unranked descriptor is on the stack, but a ranked view of the same memory is not.
            let is_ranked_onwards = || {
                !op.is("memref.alloca")
                    && body.terminator().operands().iter().all(|value| !value.ty().is_unranked())
            };
            !fate.escapes && (users.iter().all(stays) || is_ranked_onwards())
        });
        if !is_local {
            carrying.extend(around);
        } else if op.is("memref.alloca") && op.operands().is_empty() {
            hoisted.extend(around.last().map(|&outermost| (op, outermost)));
        } else {
            bodies.push(body);
        }
    }
    hoisted
        .into_iter()
        .for_each(|(alloca, outermost)| Builder::before(outermost).move_here(alloca));
    let mut seen = HashSet::new();
    for body in
        bodies.into_iter().filter(|&body| !carrying.contains(&body.parent()) && seen.insert(body))
    {
        let start = Builder::at_start(body);
        let level = start.op("llvm.intr.stacksave", &[]).value(start.context.pointer());
        Builder::before(body.terminator()).op("llvm.intr.stackrestore", &[level]).build();
    }
}

/// Allocates on the heap what would be used after its function has returned, or after its iteration.
pub(crate) fn move_lasting_to_heap(module: Op) {
    let aliases = Aliases::of(module);
    for alloca in module.find(&["memref.alloca"]) {
        let (fate, users) = aliases.follow(alloca.result());
        let repeat = alloca.ancestors().find(|outer| outer.parent().is_some_and(repeats));
        let is_carried = repeat.is_some_and(|inner| users.contains(&inner.block().terminator()));
        if fate.is_returned || is_carried {
            let heap =
                alloca.rebuild_as("memref.alloc", &alloca.operands(), &[alloca.result().ty()]);
            alloca.replace_with(&heap.results());
        }
    }
}
