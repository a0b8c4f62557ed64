//! Where only the caller knows whether the memrefs of a product overlap, tests that at run time. One
//! branch can then have a kernel, and the other keeps the order of plain loops.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use super::loops::is_reorderable;
use super::product::repays_packing;
use crate::analysis::aliases::Aliases;
use crate::analysis::contraction::is_multiplication;
use crate::analysis::epilogue::Step;
use crate::analysis::structured::Generic;
use crate::marks::{COMPARED, VALUES};

pub(crate) fn test_at_run_time(module: Op) {
    let is_on_memrefs = |generic: &Generic| generic.op.results().is_empty() && may_gain(generic);
    let generics: Vec<_> = module.walk().filter_map(Generic::of).filter(is_on_memrefs).collect();
    if generics.is_empty() {
        return;
    }
    let aliases = Aliases::of(module);
    for generic in generics.into_iter().filter(|own| !is_reorderable(own, &aliases)) {
        let (op, b) = (generic.op, Builder::before(generic.op));
        op.flag(VALUES);
        let only_overlap_is_in_the_way = is_reorderable(&generic, &aliases);
        op.remove_attr(VALUES);
        if only_overlap_is_in_the_way {
            let apart = |b: Builder| b.copy(op, &mut HashMap::new()).flag(VALUES);
            b.if_else(are_apart(b, &generic), apart, |b| b.move_here(op));
        }
    }
}

fn may_gain(generic: &Generic) -> bool {
    let Some(step) = Step::of(generic) else { return false };
    let can_be_measured = |memref: Value| {
        let ty = memref.ty();
        ty.layout().is_some() && !ty.has_memory_space() && ty.element().size().is_some()
    };
    (step.ops.iter().copied().any(is_multiplication)
        || generic.inputs.iter().any(|own| generic.has_window(own)))
        && step.ops.iter().all(|op| op.regions().is_empty())
        && repays_packing(generic)
        && memrefs(generic).all(can_be_measured)
}

fn memrefs(generic: &Generic) -> impl Iterator<Item = Value> {
    generic.op.captures().into_iter().filter(|value| value.ty().is_memref())
}

/// Whether the output has distinct elements, and shares no byte with another memref.
fn are_apart(b: Builder, generic: &Generic) -> Value {
    let output = generic.outputs[0].value;
    let [start, end] = extent(b, output);
    let others = memrefs(generic).filter(|&memref| memref != output);
    others.fold(has_distinct_elements(b, output), |all, other| {
        let [other_start, other_end] = extent(b, other);
        let is_before = b.compare(end, Predicate::Ule, other_start);
        b.and(all, b.or(is_before, b.compare(other_end, Predicate::Ule, start)))
    })
}

/// The address of its first byte, and the one after its last.
fn extent(b: Builder, memref: Value) -> [Value; 2] {
    let (_, offset, strides) = b.metadata(memref);
    let (zero, one) = (b.index(0), b.index(1));
    let (mut low, mut high) = (offset, b.add(offset, one));
    for (size, stride) in b.dims(memref).into_iter().zip(strides) {
        let reach = b.mul(b.sub(size, one), stride);
        (low, high) = (b.add(low, b.min(reach, zero)), b.add(high, b.max(reach, zero)));
    }
    let address =
        b.op("memref.extract_aligned_pointer_as_index", &[memref]).attr(COMPARED, b.context.unit());
    let (address, size) = (address.value(b.context.index()), memref.ty().element().size());
    [low, high].map(|elements| b.add(address, b.mul(elements, b.index(size.unwrap_or(1)))))
}

/// Whether each axis steps over all of the later ones, or each over all of the earlier ones.
fn has_distinct_elements(b: Builder, memref: Value) -> Value {
    if memref.ty().has_identity_layout() {
        return b.boolean(true);
    }
    let (axes, one): (Vec<_>, _) =
        (b.dims(memref).into_iter().zip(b.metadata(memref).2).collect(), b.index(1));
    let nest = |(all, reach): (Value, Value), &(size, stride): &(Value, Value)| {
        let clears =
            b.or(b.compare(size, Predicate::Sle, one), b.compare(reach, Predicate::Slt, stride));
        (b.and(all, clears), b.add(reach, b.mul(b.sub(size, one), stride)))
    };
    let start = (b.boolean(true), b.index(0));
    b.or(axes.iter().rev().fold(start, nest).0, axes.iter().fold(start, nest).0)
}
