//! Finds what can be proved about loops that the sparsifier or the user wrote.

use mlir_memref_ir::{Op, Value};

use super::jam::jam_within;
use super::outliner::{Freedom, Outliner};
use crate::analysis::aliases::Aliases;
use crate::analysis::effects::is_transparent;
use crate::marks::PARALLEL;

pub(crate) fn outline_loops(module: Op, aliases: &Aliases, outliner: &mut Outliner) {
    for function in module.find(&["func.func"]) {
        outline_within(function, false, aliases, outliner);
    }
}

/// Outlines the outermost loops that something can be proved about, and looks inside the rest.
fn outline_within(parent: Op, is_repeated: bool, aliases: &Aliases, outliner: &mut Outliner) {
    for op in parent.blocks().into_iter().flat_map(|block| block.ops()) {
        // Inside another loop, a single one may be too short to repay a call.
        let is_nest = op.is("scf.for")
            && op.results().is_empty()
            && (!is_repeated || op.descendants().iter().any(|inner| inner.is("scf.for")));
        let freedom = if is_nest { freedom(op, aliases) } else { Freedom::None };
        if freedom != Freedom::None {
            outliner.outline(jam_within(op), freedom);
        } else if matches!(op.name(), "scf.if" | "scf.for" | "scf.while") {
            outline_within(op, is_repeated || !op.is("scf.if"), aliases, outliner);
        }
    }
}

fn freedom(nest: Op, aliases: &Aliases) -> Freedom {
    let inside = nest.descendants();
    let stores = inside.iter().filter(|op| op.is("memref.store"));
    let written: Vec<_> = stores.map(|store| store.operand(1)).collect();
    let memrefs: Vec<_> =
        nest.captures().into_iter().filter(|value| value.ty().is_memref()).collect();
    if !inside.iter().copied().all(is_transparent) {
        return Freedom::None;
    }
    // A rewrite of ours made this loop, and the buffer that it writes.
    if nest.attr(PARALLEL).is_some() {
        return Freedom::Parallel;
    }
    if !aliases.are_independent(&written, &memrefs) {
        return Freedom::None;
    }
    let counter = nest.body().arguments()[0];
    // Each iteration keeps to its own slice if the counter is the same index of every access.
    let is_sliced = |memref: &Value| {
        let accesses: Vec<_> = inside
            .iter()
            .filter(|user| !user.is("memref.dim"))
            .flat_map(|&user| {
                let operands = user.operands().into_iter().enumerate();
                operands.filter(|(_, own)| own == memref).map(move |(position, _)| (user, position))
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
    if is_countable && written.iter().all(is_sliced) {
        Freedom::Parallel
    } else {
        Freedom::Disjoint
    }
}
