//! Keeps uninitialised memory out of results.
//!
//! Every allocation is zeroed, unless it has been marked as written in full before it is read.

use mlir_memref_ir::{Builder, Op, Value};

use crate::analysis::aliases::first_user;
use crate::analysis::structured::Generic;
use crate::marks::OVERWRITTEN;

pub(crate) fn mark_or_zero(module: Op) {
    for copy in module.find(&["memref.copy"]) {
        copy_as_generic(copy);
    }
    for allocation in module.find(&["memref.alloc", "memref.alloca"]) {
        let buffer = allocation.result();
        if is_overwritten(buffer) {
            allocation.set_location(allocation.location().marked(OVERWRITTEN));
        } else if allocation.is("memref.alloca") {
            let b = Builder::after(allocation);
            if let Some(zero) = b.zero(buffer.ty().element()) {
                b.elementwise(&[], buffer, |_, _| zero);
            }
        }
    }
}

/// A copy with strides would otherwise call the runtime's generic routine.
fn copy_as_generic(copy: Op) {
    let types = [copy.operand(0).ty(), copy.operand(1).ty()];
    if types.iter().all(|ty| ty.layout().is_some())
        && !types.iter().all(|ty| ty.has_identity_layout())
    {
        Builder::before(copy)
            .elementwise(&[copy.operand(0)], copy.operand(1), |_, elements| elements[0]);
        copy.erase();
    }
}

fn is_overwritten(buffer: Value) -> bool {
    let Some(first) = first_user(buffer, None) else { return false };
    let uses_in_first = buffer
        .uses()
        .iter()
        .filter(|(user, _)| {
            !user.is("memref.dim") && user.ancestor_in(buffer.block()) == Some(first)
        })
        .count();
    let overwrites = |generic: Generic| {
        generic
            .outputs
            .iter()
            .any(|output| output.value == buffer && generic.ignores_old_contents(output))
    };
    uses_in_first == 1
        && ((first.is("memref.copy") && first.operand(1) == buffer)
            || Generic::of(first).is_some_and(overwrites)
            || stores_everywhere(first, buffer))
}

/// Whether `nest` always reaches a store whose indices each count up through one axis of a new buffer.
fn stores_everywhere(nest: Op, buffer: Value) -> bool {
    let is_store = |&(user, position): &(Op, usize)| {
        user.is("memref.store") && position == 1 && user.ancestor_in(buffer.block()) == Some(nest)
    };
    let Some((store, _)) = buffer.uses().into_iter().find(is_store) else { return false };
    let mut loops: Vec<_> =
        store.ancestors().skip(1).take_while(|&op| Some(op) != nest.parent()).collect();
    let mut given = buffer.definition().map(Op::operands).unwrap_or_default().into_iter();
    let mut counts_through = |(index, known): (Value, Option<i64>)| {
        let size = known.is_none().then(|| given.next()).flatten();
        let is_own = |repeat: &Op| {
            repeat.is("scf.for")
                && repeat.body().argument(0) == index
                && [0, 2].map(|bound| repeat.operand(bound).integer()) == [Some(0), Some(1)]
                && size
                    .map_or(repeat.operand(1).integer() == known, |size| repeat.operand(1) == size)
        };
        loops.iter().position(is_own).map(|position| loops.remove(position)).is_some()
    };
    store.operands().into_iter().skip(2).zip(buffer.ty().shape()).all(&mut counts_through)
        && loops.is_empty()
        && buffer.ty().has_identity_layout()
}
