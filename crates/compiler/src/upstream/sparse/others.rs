//! Rewrites the operations other than linalg's that the sparsifier has no rule for.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Attr, Builder, Ir, Op, Predicate, Ty};

use super::densify;
use crate::analysis::extents::reshaped_groups;
use crate::analysis::sparse::sparse_type;
use crate::analysis::structured::touches_sparse;
use crate::lower;

const ON_DENSE_COPIES: [&str; 7] = [
    "tensor.extract_slice",
    "tensor.insert_slice",
    "tensor.pad",
    "tensor.concat",
    "tensor.generate",
    "tensor.splat",
    "tensor.from_elements",
];

pub(super) fn rewrite(module: Op) {
    for op in module.descendants() {
        let is_slice = |ty: Ty| sparse_type(ty).is_none() && ty.is_sparse();
        match op.name() {
            _ if !touches_sparse(op) || op.results().iter().any(|own| is_slice(own.ty())) => {}
            name if ON_DENSE_COPIES.contains(&name) => densify::operation(op),
            "tensor.expand_shape" if has_open_group(op) => densify::operation(op),
            "arith.constant" => convert_constant(op),
            "sparse_tensor.convert" => convert_elements_apart(op),
            "tensor.dim" if op.operand(1).integer().is_none() => choose_size(op),
            "tensor.extract" => extract_from_copy(op),
            _ => {}
        }
    }
}

fn choose_size(op: Op) {
    let b = Builder::before(op);
    let size = (0..).zip(b.dims(op.operand(0))).fold(b.index(0), |other, (axis, size)| {
        b.select(b.compare(op.operand(1), Predicate::Eq, b.index(axis)), size, other)
    });
    op.replace_with(&[size]);
}

fn convert_constant(op: Op) {
    let (b, ty) = (Builder::before(op), op.result().ty());
    let dense = ty.tensor_with(ty.element());
    let elements = op.attr("value").and_then(Attr::raw_elements);
    if let Some(element) = op.attr("value").and_then(Attr::splat_value) {
        let (value, empty) =
            (b.constant(element, ty.element()), b.op("tensor.empty", &[]).value(ty));
        op.replace_with(&b.elementwise(&[], empty, |_, _| value).results());
    } else if let Some(value) = elements.and_then(|elements| dense.dense_attr(&elements)) {
        op.replace_with(&[densify::convert(b, b.constant(value, dense), ty)]);
    }
}

/// The sparsifier changes the type of the elements only within one format.
fn convert_elements_apart(op: Op) {
    let (from, to) = (op.operand(0).ty(), op.result().ty());
    if from.element() != to.element() && from.sparse_encoding() != to.sparse_encoding() {
        let (format, other) = if from.is_sparse() { (from, to) } else { (to, from) };
        let Some(encoding) = format.sparse_encoding() else { return };
        let halfway = densify::encoded(format.tensor_with(other.element()), encoding);
        op.set_operand(0, densify::convert(Builder::before(op), op.operand(0), halfway));
    }
}

/// One copy, made where the tensor is, serves all the reads of it.
fn extract_from_copy(op: Op) {
    let tensor = op.operand(0);
    let dense = densify::to_dense(Builder::after_value(tensor).located(op.location()), tensor);
    for (user, position) in tensor.uses() {
        if user.is("tensor.extract") {
            user.set_operand(position, dense);
        }
    }
}

fn has_open_group(expansion: Op) -> bool {
    let shape = expansion.result().ty().shape();
    let open = |group: &Vec<usize>| group.iter().filter(|&&axis| shape[axis].is_none()).count();
    reshaped_groups(expansion).iter().any(|group| open(group) > 1)
}

/// The lowering of a `foreach` frees its body's arguments, and then reads those that are yielded as
/// they are. So a number goes through a region first, which nothing folds.
pub(super) fn hide_yielded_arguments(each: Op) {
    let (arguments, end) = (each.body().arguments(), each.body().terminator());
    for (position, value) in end.operands().into_iter().enumerate() {
        if arguments.contains(&value) && !value.ty().is_shaped() {
            let b = Builder::before(end);
            let region = b.op("scf.execute_region", &[]).results(&[value.ty()]).regions(1).build();
            b.add_block(region, 0, &[]).0.op("scf.yield", &[value]).build();
            end.set_operand(position, region.result());
        } else if value == arguments[arguments.len() - each.results().len() + position] {
            end.set_operand(position, each.operand(1 + position));
        }
    }
}

/// The sparsifier changes the types that loops and branches carry, but not those of jumps.
pub(super) fn lift_jumps(ir: &mut Ir) -> Result<()> {
    let carries = |op: &Op| op.dialect() == "cf" && touches_sparse(*op);
    let gives = |op: &Op| op.is("scf.execute_region") && touches_sparse(*op);
    if !ir.module().descendants().iter().any(|op| carries(op) || gives(op)) {
        return Ok(());
    }
    lower::control::lift_jumps(ir)?;
    lower::control::dissolve_regions(ir.module());
    if let Some(jump) = ir.module().descendants().into_iter().find(carries) {
        return Err(ir.error_at(jump, "this jump cannot carry a sparse tensor: use `scf` instead"));
    }
    // Lifting gives these to the paths on which a value is never read.
    for poison in ir.module().find(&["ub.poison"]).into_iter().filter(|&op| touches_sparse(op)) {
        let (b, ty) = (Builder::before(poison), poison.result().ty());
        let sizes: Vec<_> = ty.shape().iter().filter(|n| n.is_none()).map(|_| b.index(0)).collect();
        poison.replace_with(&[b.op("tensor.empty", &sizes).value(ty)]);
    }
    Ok(())
}
