//! Finds what can be proved about loops that the sparsifier or the user wrote.

use super::aliases::Aliases;
use super::outline::{Freedom, Kernels, PARALLEL, captures};
use crate::jit::checks::CHECK;
use crate::jit::ir::{Op, Value};

pub(super) fn outline_loops(module: Op, aliases: &Aliases, kernels: &mut Kernels) {
    let is_outermost = |nest: &Op| {
        nest.ancestors()
            .skip(1)
            .all(|outer| matches!(outer.name(), "scf.if" | "func.func" | "builtin.module"))
    };
    let nests: Vec<_> = module
        .find(&["scf.for"])
        .into_iter()
        .filter(|nest| nest.results().is_empty() && is_outermost(nest))
        .collect();
    for nest in nests {
        match freedom(nest, aliases) {
            Freedom::None => {}
            freedom => kernels.outline(nest, freedom),
        }
    }
}

/// Whether all that `op` does to memory shows in its being a `memref.load` or a `memref.store`.
pub(super) fn is_transparent(op: Op) -> bool {
    !op.results().iter().any(|result| result.ty().is_memref())
        && (matches!(op.dialect(), "arith" | "math" | "complex" | "index" | "ub")
            || matches!(
                op.name(),
                "scf.for"
                    | "scf.if"
                    | "scf.while"
                    | "scf.yield"
                    | "scf.condition"
                    | "linalg.index"
                    | "linalg.yield"
            )
            || matches!(
                op.name(),
                "memref.load"
                    | "memref.store"
                    | "memref.dim"
                    | "memref.prefetch"
                    | "builtin.unrealized_conversion_cast"
            )
            || op.callee() == CHECK)
}

fn freedom(nest: Op, aliases: &Aliases) -> Freedom {
    let inside = nest.descendants();
    let stores = inside.iter().filter(|op| op.is("memref.store"));
    let written: Vec<_> = stores.map(|store| store.operand(1)).collect();
    let memrefs: Vec<_> =
        captures(nest).into_iter().filter(|value| value.ty().is_memref()).collect();
    if !inside.iter().copied().all(is_transparent) || !aliases.are_independent(&written, &memrefs) {
        return Freedom::None;
    }
    let counter = nest.body().arguments()[0];
    // Each pass keeps to its own slice if the counter is the same index of every access.
    let is_sliced = |memref: &Value| {
        let accesses: Vec<_> = memref
            .uses()
            .into_iter()
            .filter(|(user, _)| {
                !user.is("memref.dim") && user.ancestors().any(|outer| outer == nest)
            })
            .collect();
        (0..memref.ty().rank()).any(|axis| {
            accesses.iter().all(|&(access, position)| {
                access.operands().get(position + 1 + axis) == Some(&counter)
            })
        })
    };
    let is_countable = counter.ty().is_index()
        && nest.operand(2).integer() == Some(1)
        && nest.attr("unsignedCmp").is_none();
    if is_countable && (nest.attr(PARALLEL).is_some() || written.iter().all(is_sliced)) {
        Freedom::Parallel
    } else {
        Freedom::Disjoint
    }
}
